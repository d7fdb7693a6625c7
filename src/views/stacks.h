/* The stacks view, and what stacks add to the profile. */
#ifndef SWO_VIEWS_STACKS_H
#define SWO_VIEWS_STACKS_H

#include "query/selection.h"

/* To a profile's result: with stacks, each function's total share; and, if the query asks for a
 * function's callers, those and its callees. */
void swo_stacks_add_to_profile(const struct swo_selection *selection, const struct swo_query *query,
                               json_t *result);

#endif
