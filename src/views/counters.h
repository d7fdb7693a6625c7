/* The dwt-counters view. */
#ifndef SWO_VIEWS_COUNTERS_H
#define SWO_VIEWS_COUNTERS_H

#include "estimate/cycle_breakdown.h"

/* Adds the members of the dwt-counters view to `result`. */
void swo_counters_describe(const struct swo_selection *selection, json_t *result);

#endif
