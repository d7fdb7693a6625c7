/* The profile view. */
#ifndef SWO_VIEWS_PROFILE_H
#define SWO_VIEWS_PROFILE_H

#include "estimate/shares.h"

/* Adds the members of the profile view to `result`. */
void swo_profile_describe(const struct swo_selection *selection, enum swo_profile_by by,
                          uint64_t limit, json_t *result);

#endif
