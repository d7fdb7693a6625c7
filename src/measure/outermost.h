/* Tells a function's outermost call from one that recursion made, through whatever functions. */
#ifndef SWO_MEASURE_OUTERMOST_H
#define SWO_MEASURE_OUTERMOST_H

#include "measure/region.h"

/* For a core at the function's first instruction, and of unknown history. While the call stack
 * shows an earlier call, runs on to that one's end and the next start. `*certain` is false if the
 * stack could not be followed to its end. */
enum swo_status swo_region_enter_outermost(struct swo_run_control *control,
                                           struct swo_symbols *symbols,
                                           const struct swo_code_region *region, double deadline,
                                           struct swo_region_exit *exit, bool *certain,
                                           struct swo_error *err);

#endif
