#include "base/stats.h"

#include <math.h>
#include <stddef.h>

#include "base/alloc.h"

double swo_t95(double batches)
{
    static const double few[] = {12.706, 4.303, 3.182, 2.776};
    double freedom = floor(batches) - 1;
    if (freedom < 1)
        return INFINITY;
    size_t listed = SWO_COUNT(few);
    if (freedom <= (double)listed)
        return few[(size_t)freedom - 1];
    /* Fisher's expansion of Student's quantile. */
    return SWO_Z95 + (2.3723 + (2.8225 + 2.5558 / freedom) / freedom) / freedom;
}

void swo_ratio_add(struct swo_ratio *ratio, double count, double time)
{
    swo_ratio_merge(ratio,
                    &(struct swo_ratio){1, count, time, count * count, time * time, count * time});
}

void swo_ratio_merge(struct swo_ratio *ratio, const struct swo_ratio *more)
{
    ratio->batches += more->batches;
    ratio->count += more->count;
    ratio->time += more->time;
    ratio->count_squared += more->count_squared;
    ratio->time_squared += more->time_squared;
    ratio->product += more->product;
}

double swo_ratio_doubt(const struct swo_ratio *ratio)
{
    if (ratio->batches < 2 || !(ratio->time > 0))
        return INFINITY;
    double rate = ratio->count / ratio->time;
    double residue =
        ratio->count_squared - 2 * rate * ratio->product + rate * rate * ratio->time_squared;
    return swo_t95(ratio->batches) *
           sqrt(fmax(residue, 0) * ratio->batches / (ratio->batches - 1)) / ratio->time;
}
