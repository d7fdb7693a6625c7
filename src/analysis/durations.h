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
    if (one.low <= all->max.low)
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

/* 32 buckets for each doubling, up to 2^32 cycles. Each knows its own extremes, so a quantile is
 * exact wherever durations repeat. */
#define SWO_HISTOGRAM_BUCKETS (28 * 32)

struct swo_histogram {
    struct swo_bucket {
        uint64_t count;
        uint32_t min, max;
    } buckets[SWO_HISTOGRAM_BUCKETS];
    uint64_t most_under, most_over; /* the furthest that any truth may lie from its value */
};

static inline void swo_bucket_add(struct swo_bucket *bucket, struct swo_bucket more)
{
    bucket->min = bucket->count && bucket->min < more.min ? bucket->min : more.min;
    bucket->max = SWO_MAX(bucket->max, more.max);
    bucket->count += more.count;
}

static inline void swo_histogram_add(struct swo_histogram *histogram, struct swo_duration one)
{
    uint32_t cycles = (uint32_t)SWO_MIN(one.value, UINT32_MAX);
    unsigned shift = 26 - (unsigned)__builtin_clz(cycles | 32);
    swo_bucket_add(&histogram->buckets[32 * shift + (cycles >> shift)],
                   (struct swo_bucket){1, cycles, cycles});
    histogram->most_under = SWO_MAX(histogram->most_under, one.value - one.low);
    histogram->most_over = SWO_MAX(histogram->most_over, one.high - cycles);
}

/* The least duration that `share` of them do not exceed. */
struct swo_duration swo_histogram_quantile(const struct swo_histogram *histogram,
                                           const struct swo_durations *all, double share);
void swo_histogram_save(const struct swo_histogram *histogram, struct swo_buffer *out);
void swo_histogram_merge(struct swo_histogram *histogram, struct swo_fields *in);

#endif
