#include "analysis/durations.h"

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
    bool shorter = min.high < all->min.high;
    bool longer = swo_duration_outlasts(max, all->max);
    min.low = all->min.low = SWO_MIN(all->min.low, min.low);
    max.high = all->max.high = SWO_MAX(all->max.high, max.high);
    all->min = shorter ? min : all->min;
    all->max = longer ? max : all->max;
    return longer;
}
