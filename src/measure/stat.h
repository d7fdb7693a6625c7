/* Exact counts for a piece of code, through a probe. */
#ifndef SWO_MEASURE_STAT_H
#define SWO_MEASURE_STAT_H

#include <signal.h>

#include "base/json.h"
#include "measure/pacing.h"
#include "settings/settings.h"

#define SWO_STAT_REPEAT_LIMIT 10000
#define SWO_STAT_REGION_LIMIT 1000

struct swo_stat_request {
    const struct swo_settings *settings;
    const char *const *functions;
    size_t function_count;
    const char *start, *stop;          /* if there are no functions */
    unsigned repeat;                   /* at least 1 */
    double start_timeout, end_timeout; /* seconds */
    uint64_t max_steps, max_paced_cycles;
    struct swo_progress progress; /* of a paced run, in cycles */
    bool mask_interrupts;
    const volatile sig_atomic_t *cancel; /* may be NULL */
};

/* Attaches, measures and detaches. Whatever happens, it leaves no breakpoint, puts the trace set-up
 * back, and lets a core that was running run on. `*result` is what `stat --json` prints. */
enum swo_status swo_stat(const struct swo_stat_request *request, json_t **result,
                         struct swo_error *err);

#endif
