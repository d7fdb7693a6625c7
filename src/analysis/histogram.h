/* How durations are spread, and their quantiles.
 *
 * A duration whose timestamp came late is known only within wide limits. It has no place among the
 * others, so only its limits are kept, and they widen the quantiles. */
#ifndef SWO_ANALYSIS_HISTOGRAM_H
#define SWO_ANALYSIS_HISTOGRAM_H

#include "analysis/durations.h"

/* 32 buckets for each doubling, up to 2^32 cycles. Each knows its own extremes, so a quantile is
 * exact wherever durations repeat. */
#define SWO_HISTOGRAM_BUCKETS (28 * 32)

struct swo_bucket {
    uint64_t count;
    uint32_t min, max;
};

/* Zero-initialise. */
struct swo_histogram {
    struct swo_bucket precise[SWO_HISTOGRAM_BUCKETS];
    uint64_t most_under, most_over; /* the furthest that a precise one may lie from its value */
    uint64_t imprecise;             /* how many others there are */
    struct swo_bucket lows[SWO_HISTOGRAM_BUCKETS], highs[SWO_HISTOGRAM_BUCKETS]; /* of the others */
};

static inline void swo_bucket_add(struct swo_bucket *bucket, struct swo_bucket more)
{
    bucket->min = bucket->count && bucket->min < more.min ? bucket->min : more.min;
    bucket->max = SWO_MAX(bucket->max, more.max);
    bucket->count += more.count;
}

static inline void swo_buckets_add(struct swo_bucket *buckets, uint64_t duration)
{
    uint32_t cycles = (uint32_t)SWO_MIN(duration, UINT32_MAX);
    unsigned shift = 26 - (unsigned)__builtin_clz(cycles | 32);
    swo_bucket_add(&buckets[32 * shift + (cycles >> shift)],
                   (struct swo_bucket){1, cycles, cycles});
}

void swo_buckets_save(const struct swo_bucket *buckets, struct swo_buffer *out);
void swo_buckets_merge(struct swo_bucket *buckets, struct swo_fields *in);

/* `step` is the timestamps' resolution in cycles. A duration is precise if it is known to within
 * that at each end, and a bucket's width. */
static inline void swo_histogram_add(struct swo_histogram *histogram, struct swo_duration one,
                                     unsigned step)
{
    if (one.high - one.low > 2 * (uint64_t)step + one.low / 32) {
        histogram->imprecise++;
        swo_buckets_add(histogram->lows, one.low);
        swo_buckets_add(histogram->highs, one.high);
        return;
    }
    swo_buckets_add(histogram->precise, one.value);
    histogram->most_under = SWO_MAX(histogram->most_under, one.value - one.low);
    histogram->most_over = SWO_MAX(histogram->most_over, one.high - one.value);
}

/* The least duration that `share` of them do not exceed. `all` has the same durations. */
struct swo_duration swo_histogram_quantile(const struct swo_histogram *histogram,
                                           const struct swo_durations *all, double share);
void swo_histogram_save(const struct swo_histogram *histogram, struct swo_buffer *out);
void swo_histogram_merge(struct swo_histogram *histogram, struct swo_fields *in);

#endif
