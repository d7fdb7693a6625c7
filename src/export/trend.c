#include "export/trend.h"

#include <math.h>

#include "base/alloc.h"
#include "query/counters.h"
#include "query/profile.h"

/* What a part needs for its load to mean something: a counter is known to 256 cycles. */
#define LEAST_CYCLES 32768
#define LEAST_SAMPLES 100

enum swo_status swo_trend_measure(const struct swo_export *export, struct swo_trend *trend,
                                  struct swo_error *err)
{
    struct swo_scope scope;
    SWO_TRY(swo_scope_open(&scope, export->recording, export->window, err));
    uint64_t from = scope.from;
    double length = swo_scope_cycles(&scope), samples = swo_sampling_of(&scope).samples;
    struct swo_cycle_account whole = swo_cycle_account_of(&scope);
    trend->sampled = !swo_available(whole.cpu_load);
    trend->has_ipc = swo_available(whole.ipc);
    trend->count = 0;
    trend->patchy = swo_scope_is_lossy(&scope);
    if (!(length > 0) || (trend->sampled && !samples))
        return SWO_OK;
    double most = trend->sampled ? samples / LEAST_SAMPLES : length / LEAST_CYCLES;
    trend->count = (size_t)fmax(fmin(most, SWO_TREND_LIMIT), 1);
    for (size_t i = 0; i < trend->count; i++) {
        struct swo_trend_part *part = &trend->parts[i];
        part->window = (struct swo_window){from + (uint64_t)(length * i / trend->count),
                                           from + (uint64_t)(length * (i + 1) / trend->count)};
        SWO_TRY(swo_scope_open(&scope, export->recording, part->window, err));
        struct swo_cycle_account account = swo_cycle_account_of(&scope);
        part->load = trend->sampled ? swo_profile_cpu_load(&scope) : account.cpu_load;
        part->ipc = account.ipc;
        trend->patchy |=
            !swo_available(part->load) || (trend->has_ipc && !swo_available(part->ipc));
    }
    return SWO_OK;
}
