#include "analysis/durations.h"

#include <math.h>

void swo_duration_save(struct swo_duration duration, struct swo_buffer *out)
{
    swo_put_number(out, duration.value);
    swo_put_number(out, duration.low);
    swo_put_number(out, duration.high);
}

struct swo_duration swo_duration_load(struct swo_fields *in)
{
    struct swo_duration duration;
    duration.value = swo_get_number(in);
    duration.low = swo_get_number(in);
    duration.high = swo_get_number(in);
    return duration;
}

void swo_durations_save(const struct swo_durations *all, struct swo_buffer *out)
{
    swo_put_number(out, all->count);
    if (!all->count)
        return;
    swo_duration_save(all->sum, out);
    swo_duration_save(all->min, out);
    swo_duration_save(all->max, out);
}

bool swo_durations_merge(struct swo_durations *all, struct swo_fields *in)
{
    uint64_t count = all->count + swo_get_number(in);
    if (count == all->count)
        return false;
    struct swo_duration sum = swo_duration_load(in);
    struct swo_duration min = swo_duration_load(in), max = swo_duration_load(in);
    if (!all->count) {
        *all = (struct swo_durations){count, sum, min, max};
        return true;
    }
    all->count = count;
    swo_duration_add(&all->sum, sum);
    bool shorter = min.high<all->min.high, longer = max.low> all->max.low;
    min.low = all->min.low = SWO_MIN(all->min.low, min.low);
    max.high = all->max.high = SWO_MAX(all->max.high, max.high);
    all->min = shorter ? min : all->min;
    all->max = longer ? max : all->max;
    return longer;
}

struct swo_duration swo_histogram_quantile(const struct swo_histogram *histogram,
                                           const struct swo_durations *all, double share)
{
    double rank = fmax(1, ceil(share * (double)all->count - 1e-9)), below = 0;
    for (size_t i = 0; i < SWO_HISTOGRAM_BUCKETS; i++) {
        struct swo_bucket bucket = histogram->buckets[i];
        double place = rank - below;
        below += (double)bucket.count;
        if (below < rank)
            continue;
        uint64_t least = below == rank ? bucket.max : bucket.min;
        uint64_t most = place == 1 ? bucket.min : bucket.max;
        uint64_t low = least - SWO_MIN(least, histogram->most_under);
        uint64_t value = least + (uint64_t)((double)(most - SWO_MIN(most, least)) * place /
                                            (double)bucket.count);
        return (struct swo_duration){value, SWO_MAX(low, all->min.low),
                                     SWO_MIN(most + histogram->most_over, all->max.high)};
    }
    return all->max;
}

void swo_histogram_save(const struct swo_histogram *histogram, struct swo_buffer *out)
{
    swo_put_number(out, histogram->most_under);
    swo_put_number(out, histogram->most_over);
    for (size_t i = 0; i < SWO_HISTOGRAM_BUCKETS; i++) {
        const struct swo_bucket *bucket = &histogram->buckets[i];
        if (!bucket->count)
            continue;
        swo_put_number(out, i + 1);
        swo_put_number(out, bucket->count);
        swo_put_number(out, bucket->min);
        swo_put_number(out, bucket->max);
    }
    swo_put_number(out, 0);
}

void swo_histogram_merge(struct swo_histogram *histogram, struct swo_fields *in)
{
    uint64_t under = swo_get_number(in), over = swo_get_number(in);
    histogram->most_under = SWO_MAX(histogram->most_under, under);
    histogram->most_over = SWO_MAX(histogram->most_over, over);
    for (uint64_t place; (place = swo_get_at_most(in, SWO_HISTOGRAM_BUCKETS));) {
        struct swo_bucket more;
        more.count = swo_get_number(in);
        more.min = (uint32_t)swo_get_at_most(in, UINT32_MAX);
        more.max = (uint32_t)swo_get_at_most(in, UINT32_MAX);
        swo_bucket_add(&histogram->buckets[place - 1], more);
    }
}
