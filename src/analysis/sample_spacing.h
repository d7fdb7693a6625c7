/* The sample interval as the timestamps show it, for a stream that came with no settings. */
#ifndef SWO_ANALYSIS_SAMPLE_SPACING_H
#define SWO_ANALYSIS_SAMPLE_SPACING_H

#include "analysis/analysis.h"

extern const struct swo_analysis swo_sample_spacing_analysis;

struct swo_sample_spacing;

/* Cycles; 0 if the samples keep to no interval that a core can have, or too few had a time. */
unsigned swo_sample_spacing_interval(const struct swo_sample_spacing *spacing);
/* Whether enough samples had a time to tell. */
bool swo_sample_spacing_is_known(const struct swo_sample_spacing *spacing);

#endif
