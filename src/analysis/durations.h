/* Statistics of durations whose ends are known only within limits. */
#ifndef SWO_ANALYSIS_DURATIONS_H
#define SWO_ANALYSIS_DURATIONS_H

#include "base/alloc.h"
#include "base/buffer.h"

/* Cycles: as the timestamps give it, and the least and most that it can have been. */
struct swo_duration {
    uint64_t value, low, high;
};

/* Zero-initialise. */
struct swo_durations {
    uint64_t count;
    struct swo_duration sum, min, max;
};

static inline struct swo_duration swo_duration_between(uint64_t start, uint32_t start_slack,
                                                       uint64_t end, uint32_t end_slack)
{
    uint64_t value = end - start;
    return (struct swo_duration){value, value - SWO_MIN(value, end_slack), value + start_slack};
}

static inline void swo_duration_add(struct swo_duration *sum, struct swo_duration more)
{
    sum->value += more.value;
    sum->low += more.low;
    sum->high += more.high;
}

/* Whether `one` is surely the better example of a long run. Of two that tie, the one with the
 * prompter timestamps is. */
static inline bool swo_duration_outlasts(struct swo_duration one, struct swo_duration other)
{
    return one.low > other.low || (one.low == other.low && one.value < other.value);
}

/* Returns whether it is the new maximum. The extremes are chosen by what is certain, so that a late
 * timestamp makes neither a false worst case nor a false best one. */
static inline bool swo_durations_add(struct swo_durations *all, struct swo_duration one)
{
    if (!all->count++) {
        all->sum = all->min = all->max = one;
        return true;
    }
    swo_duration_add(&all->sum, one);
    all->min.low = SWO_MIN(all->min.low, one.low);
    all->max.high = SWO_MAX(all->max.high, one.high);
    if (one.high < all->min.high) {
        all->min.high = one.high;
        all->min.value = one.value;
    }
    if (!swo_duration_outlasts(one, all->max))
        return false;
    all->max.low = one.low;
    all->max.value = one.value;
    return true;
}

void swo_duration_save(struct swo_duration duration, struct swo_buffer *out);
struct swo_duration swo_duration_load(struct swo_fields *in);
void swo_durations_save(const struct swo_durations *all, struct swo_buffer *out);
/* Returns whether the maximum came from `in`. */
bool swo_durations_merge(struct swo_durations *all, struct swo_fields *in);

#endif
