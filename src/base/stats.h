/* Standard errors, for 95 % intervals. */
#ifndef SWO_BASE_STATS_H
#define SWO_BASE_STATS_H

#define SWO_Z95 1.959963984540054

/* How many standard errors hold 95 %, when the error itself comes from `batches` values. */
double swo_t95(double batches);

/* Batches that each saw `count` events in `time`. Zero-initialise. */
struct swo_ratio {
    double batches, count, time;
    double count_squared, time_squared, product;
};

void swo_ratio_add(struct swo_ratio *ratio, double count, double time);
void swo_ratio_merge(struct swo_ratio *ratio, const struct swo_ratio *more);
/* Half the 95 % interval of count / time, from how the batches differ. Infinite below two. */
double swo_ratio_doubt(const struct swo_ratio *ratio);

#endif
