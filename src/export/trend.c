#include "export/trend.h"

#include <math.h>

#include "base/alloc.h"
#include "views/counters.h"
#include "views/profile.h"

/* What a part needs for its load to mean something: a counter is known to 256 cycles. */
#define LEAST_CYCLES 32768
#define LEAST_SAMPLES 100

enum swo_status swo_trend_measure(const struct swo_export *export, struct swo_trend *trend,
                                  struct swo_error *err)
{
    struct swo_selection selection;
    SWO_TRY(swo_selection_open(&selection, export->recording, export->window, err));
    uint64_t from = selection.from;
    double length = swo_selection_cycles(&selection), samples = swo_sampling_of(&selection).samples;
    struct swo_cycle_breakdown whole = swo_cycle_breakdown_of(&selection);
    trend->sampled = !swo_available(whole.cpu_load);
    trend->has_ipc = swo_available(whole.ipc);
    trend->count = 0;
    trend->patchy = swo_selection_is_lossy(&selection);
    if (!(length > 0) || (trend->sampled && !samples))
        return SWO_OK;
    double most = trend->sampled ? samples / LEAST_SAMPLES : length / LEAST_CYCLES;
    trend->count = (size_t)fmax(fmin(most, SWO_TREND_LIMIT), 1);
    for (size_t i = 0; i < trend->count; i++) {
        struct swo_trend_part *part = &trend->parts[i];
        part->window = (struct swo_window){from + (uint64_t)(length * i / trend->count),
                                           from + (uint64_t)(length * (i + 1) / trend->count)};
        SWO_TRY(swo_selection_open(&selection, export->recording, part->window, err));
        struct swo_cycle_breakdown breakdown = swo_cycle_breakdown_of(&selection);
        part->load = trend->sampled ? swo_profile_cpu_load(&selection) : breakdown.cpu_load;
        part->ipc = breakdown.ipc;
        trend->patchy |=
            !swo_available(part->load) || (trend->has_ipc && !swo_available(part->ipc));
    }
    return SWO_OK;
}
