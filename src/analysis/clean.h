/* The counters over the stretches between losses. */
#ifndef SWO_ANALYSIS_CLEAN_H
#define SWO_ANALYSIS_CLEAN_H

#include "analysis/analysis.h"

/* The shortest stretch that counts: each adds 255 counts of doubt. */
#define SWO_CLEAN_LEAST_CYCLES 16384

struct swo_clean_sum {
    uint64_t stretches, cycles, wraps[SWO_CYC];
    uint64_t longest_from, longest_to;
};

/* Packets with no loss among them. A stretch runs from the first of them whose time is certain to
 * the last. */
struct swo_clean_piece {
    uint64_t dated, from, to;
    uint64_t before[SWO_CYC], within[SWO_CYC], after[SWO_CYC]; /* wraps; `before` if not dated */
};

/* It has no state: the pieces at both ends stay open, and join their neighbours' in a merge. */
struct swo_clean {
    struct swo_clean_totals {
        uint64_t cut; /* if not, there is only `first` */
        struct swo_clean_piece first, last;
        struct swo_clean_sum between;
    } totals;
    unsigned step; /* of the timestamps */
};

extern const struct swo_analysis swo_clean_analysis;

struct swo_clean_sum swo_clean_sum_of(const struct swo_clean *clean);

#endif
