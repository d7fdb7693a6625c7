#include "analysis/histogram.h"

#include <math.h>

/* The quantile of `count` durations, which lie in `buckets` and, unless it is NULL, in `more`. */
static struct swo_duration quantile(const struct swo_bucket *buckets, const struct swo_bucket *more,
                                    uint64_t count, double share)
{
    double rank = fmax(1, ceil(share * (double)count - 1e-9)), below = 0;
    for (size_t i = 0; i < SWO_HISTOGRAM_BUCKETS; i++) {
        struct swo_bucket bucket = buckets[i];
        if (more && more[i].count)
            swo_bucket_add(&bucket, more[i]);
        double place = rank - below;
        below += (double)bucket.count;
        if (below < rank)
            continue;
        uint64_t least = below == rank ? bucket.max : bucket.min;
        uint64_t most = SWO_MAX(least, place == 1 ? bucket.min : bucket.max);
        uint64_t value = least + (uint64_t)((double)(most - least) * place / (double)bucket.count);
        return (struct swo_duration){value, least, most};
    }
    return (struct swo_duration){UINT32_MAX, 0, UINT32_MAX};
}

struct swo_duration swo_histogram_quantile(const struct swo_histogram *histogram,
                                           const struct swo_durations *all, double share)
{
    uint64_t low = quantile(histogram->precise, histogram->lows, all->count, share).low;
    uint64_t high = quantile(histogram->precise, histogram->highs, all->count, share).high;
    low = SWO_MAX(low - SWO_MIN(low, histogram->most_under), all->min.low);
    high = high == UINT32_MAX ? all->max.high : SWO_MIN(high + histogram->most_over, all->max.high);
    uint64_t precise = all->count - SWO_MIN(histogram->imprecise, all->count);
    uint64_t value = quantile(histogram->precise, NULL, precise, share).value;
    value = SWO_MIN(SWO_MIN(value, all->max.value), high);
    return (struct swo_duration){SWO_MAX(value, low), low, high};
}

void swo_buckets_save(const struct swo_bucket *buckets, struct swo_buffer *out)
{
    for (size_t i = 0; i < SWO_HISTOGRAM_BUCKETS; i++) {
        if (!buckets[i].count)
            continue;
        swo_put_number(out, i + 1);
        swo_put_number(out, buckets[i].count);
        swo_put_number(out, buckets[i].min);
        swo_put_number(out, buckets[i].max);
    }
    swo_put_number(out, 0);
}

void swo_buckets_merge(struct swo_bucket *buckets, struct swo_fields *in)
{
    for (uint64_t place; (place = swo_get_at_most(in, SWO_HISTOGRAM_BUCKETS));) {
        struct swo_bucket more;
        more.count = swo_get_number(in);
        more.min = (uint32_t)swo_get_at_most(in, UINT32_MAX);
        more.max = (uint32_t)swo_get_at_most(in, UINT32_MAX);
        swo_bucket_add(&buckets[place - 1], more);
    }
}

void swo_histogram_save(const struct swo_histogram *histogram, struct swo_buffer *out)
{
    swo_put_number(out, histogram->most_under);
    swo_put_number(out, histogram->most_over);
    swo_put_number(out, histogram->imprecise);
    swo_buckets_save(histogram->precise, out);
    if (!histogram->imprecise)
        return;
    swo_buckets_save(histogram->lows, out);
    swo_buckets_save(histogram->highs, out);
}

void swo_histogram_merge(struct swo_histogram *histogram, struct swo_fields *in)
{
    uint64_t under = swo_get_number(in), over = swo_get_number(in);
    uint64_t imprecise = swo_get_number(in);
    histogram->most_under = SWO_MAX(histogram->most_under, under);
    histogram->most_over = SWO_MAX(histogram->most_over, over);
    histogram->imprecise += imprecise;
    swo_buckets_merge(histogram->precise, in);
    if (!imprecise)
        return;
    swo_buckets_merge(histogram->lows, in);
    swo_buckets_merge(histogram->highs, in);
}
