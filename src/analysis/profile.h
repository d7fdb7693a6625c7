/* PC samples by address. */
#ifndef SWO_ANALYSIS_PROFILE_H
#define SWO_ANALYSIS_PROFILE_H

#include "analysis/analysis.h"
#include "base/tally.h"

/* What `--profiling sampling` uses. */
#define SWO_SAMPLING_INTERVAL 16384

struct swo_profile {
    uint64_t samples; /* of every kind */
    uint64_t asleep, prohibited, polled;
    struct swo_tally addresses;
};

extern const struct swo_analysis swo_profile_analysis;
/* The same totals for the samples that were polled beside the pin's. */
extern const struct swo_analysis swo_polled_analysis;

/* Cycles between samples on the pin; 0 if there are none, it is unknown, or they pause for counter
 * windows. */
unsigned swo_profile_interval(const struct swo_settings *settings);

#endif
