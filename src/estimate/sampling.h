/* PC samples as shares of the time. */
#ifndef SWO_ESTIMATE_SAMPLING_H
#define SWO_ESTIMATE_SAMPLING_H

#include "analysis/profile.h"
#include "query/selection.h"

/* The names of the rows that are no function. */
#define SWO_SLEEP_ROW "(sleep)"
#define SWO_UNKNOWN_ROW "(unknown)"
#define SWO_PROHIBITED_ROW "(trace prohibited)"

/* How a window's samples stand for its time. */
struct swo_sampling {
    const struct swo_profile *profile; /* the samples; valid as long as the selection is */
    double samples;
    double lost;        /* that were due and never arrived; NAN if how many is unknown */
    double at_stake;    /* the lost ones that the intervals allow for */
    double never_taken; /* at least, if `paused` */
    bool paused;        /* they were never taken, since the sampling timer stood still */
    bool polled;
    bool beside;   /* polled beside the pin's own samples, one at a time */
    double bias;   /* by which any share may be out, however many samples there are */
    double unseen; /* the share that a function with no samples may still have */
};

/* The samples that came over the pin or, with no pin, from polling. For shares, use
 * swo_shares_of, which also weighs those polled beside the pin's. */
struct swo_sampling swo_sampling_of(const struct swo_selection *selection);
/* Those that were polled beside the pin's. */
struct swo_sampling swo_sampling_beside(const struct swo_selection *selection);
/* Cycles between the pin's samples, as stated or as the timestamps show it; 0 if unknown. */
unsigned swo_sampling_interval(const struct swo_selection *selection);

/* The share of the time that `hits` of the samples stand for. The lost ones could have fallen
 * anywhere, which widens the interval. */
struct swo_figure swo_sampled_share(struct swo_sampling sampling, double hits);

/* Adds the number of samples under `count_key`, and "asleep", "source", "rate_hz" and so on. */
void swo_sampling_describe(const struct swo_selection *selection, struct swo_sampling sampling,
                           json_t *result, const char *count_key);

#endif
