/* Wraps of the DWT's event counters. */
#ifndef SWO_ANALYSIS_COUNTERS_H
#define SWO_ANALYSIS_COUNTERS_H

#include "analysis/analysis.h"

#define SWO_WRAP 256
#define SWO_INTERVAL_COUNT 31 /* how many intervals POSTCNT can count */

struct swo_counters {
    struct swo_counter_totals {
        uint64_t by_mask[1 << SWO_COUNTER_COUNT]; /* packets, by which counters they name */
        /* Gaps between cycle events, by the interval that they match; last, those with no match. */
        uint64_t interval_votes[SWO_INTERVAL_COUNT + 1];
        uint64_t first_wrap, last_wrap; /* cycles; valid if there is any packet */
    } totals;
    uint64_t last_cycle_event; /* plus 1; 0 if the next gap cannot be measured */
};

extern const struct swo_analysis swo_counters_analysis;

uint64_t swo_counters_wraps(const struct swo_counters *counters, enum swo_counter counter);
/* Adds the wraps in a stretch's counter packets, from number `from` up to `to`. */
void swo_stretch_add_wraps(const struct swo_stretch *stretch, size_t from, size_t to,
                           uint64_t wraps[SWO_CYC]);
/* The cycle event's interval as the timestamps show it, or 0. */
unsigned swo_counters_cycle_interval(const struct swo_counters *counters);
/* The interval that POSTCNT can count which is nearest to `cycles`. */
unsigned swo_nearest_interval(double cycles);

#endif
