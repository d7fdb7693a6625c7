/* Cycles as time, where the clock changed: each run took its cycles at the clock then in force. */
#include <math.h>

#include "compare/trial.h"

/* With more changes than this, only the slowest and the fastest clock limit the time. */
#define STRETCH_LIMIT 16

static const char reason[] = "the clock changed, and a run across the change cannot be timed";

/* In a window with one clock. */
static struct swo_figure seconds_within(const struct swo_catalogue *catalogue,
                                        const struct swo_entry *entry, struct swo_window window)
{
    struct swo_catalogue part;
    struct swo_figure seconds = swo_unavailable(reason);
    if (swo_catalogue_load(&part, catalogue->recording, window, NULL) == SWO_OK) {
        seconds = swo_scale(swo_catalogue_counterpart(&part, entry),
                            1 / swo_recording_clock_at(catalogue->recording, window.from));
        seconds.reason = reason;
    }
    swo_catalogue_free(&part);
    return seconds;
}

/* What was seen at one clock bounds a total or a maximum from below, and a minimum from above. */
static void narrow(struct swo_figure *whole, struct swo_figure *sum,
                   const struct swo_metric *metric, struct swo_figure part)
{
    if (!swo_available(part) || part.quality == SWO_ESTIMATE)
        return;
    if (metric->adds == SWO_ADDS_TIME)
        part = *sum = swo_add(*sum, part);
    if (metric->loss == SWO_LOSS_LOWERS && part.low > whole->low) {
        whole->low = fmin(part.low, whole->high);
        whole->value = part.value;
    } else if (metric->loss == SWO_LOSS_RAISES && part.high < whole->high) {
        whole->high = fmax(part.high, whole->low);
        whole->value = part.value;
    }
}

struct swo_figure swo_entry_in_seconds(const struct swo_catalogue *catalogue,
                                       const struct swo_entry *entry)
{
    struct swo_figure whole = entry->figure, sum = swo_exact(0);
    if (!swo_available(whole))
        return whole;
    whole.value = whole.value / catalogue->clocks.fastest_hz;
    whole.low /= catalogue->clocks.fastest_hz;
    whole.high /= catalogue->clocks.slowest_hz;

    const json_t *breaks = json_object_get(swo_catalogue_view(catalogue, "overview"), "breaks");
    struct swo_window stretch = catalogue->window;
    size_t count = json_array_size(breaks);
    for (size_t i = 0; count <= STRETCH_LIMIT && i <= count; i++) {
        const json_t *next = json_array_get(breaks, i);
        double began = swo_json_get_number(json_object_get(next, "began"), "cycle");
        if (next && !isfinite(began))
            break;
        stretch.to = next ? (uint64_t)began : catalogue->window.to;
        if (stretch.from < stretch.to)
            narrow(&whole, &sum, entry->metric, seconds_within(catalogue, entry, stretch));
        stretch.from = next ? (uint64_t)swo_json_get_number(next, "cycle") + 1 : stretch.to;
    }
    return swo_ranged(whole.quality == SWO_EXACT ? SWO_BOUNDED : whole.quality, whole.value,
                      whole.low, whole.high, reason);
}
