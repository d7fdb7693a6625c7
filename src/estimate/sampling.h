/* PC samples as shares of the time. */
#ifndef SWO_ESTIMATE_SAMPLING_H
#define SWO_ESTIMATE_SAMPLING_H

#include "query/selection.h"

/* How a window's samples stand for its time. */
struct swo_sampling {
    double samples;
    double
        lost; /* that were taken and never arrived; NAN if some may have, and how many is unknown */
    bool polled;
};

struct swo_sampling swo_sampling_of(const struct swo_selection *selection);
/* The share of the time that `hits` of the samples stand for. The lost ones could have fallen
 * anywhere, which widens the interval. */
struct swo_figure swo_sampled_share(struct swo_sampling sampling, double hits);

/* The share of samples that found the core awake. */
struct swo_figure swo_profile_cpu_load(const struct swo_selection *selection);

/* Adds the number of samples under `count_key`, and "asleep", "source", "rate_hz" and so on. */
void swo_profile_describe_sampling(const struct swo_selection *selection, json_t *result,
                                   const char *count_key);

#endif
