/* Totals for the regions that firmware marks. A run counts where its last word arrives. */
#ifndef SWO_ANALYSIS_REGIONS_H
#define SWO_ANALYSIS_REGIONS_H

#include "analysis/analysis.h"
#include "analysis/region_runs.h"

/* Runs of further regions count as lost. */
#define SWO_REGION_LIMIT 1024

struct swo_region {
    uint32_t address;                     /* of its name in the firmware */
    char name[SWO_REGION_NAME_LIMIT + 1]; /* "" until the wire has carried it */
    /* Only the runs with the most counters on are added up, or one from just after a capture turned
     * them off would make every total unavailable. */
    unsigned counters_on;
    uint64_t runs, exact_runs, uncounted_runs;
    /* Where those lie: before the first run that counts, after the last, or between two. */
    bool uncounted_first, uncounted_last, uncounted_between;
    unsigned marker_cycles; /* subtracted from each run; the most */
    struct swo_counts total;
    struct swo_figure min_cycles, max_cycles, min_instructions, max_instructions;
};

/* A run whose end marker had not come. */
struct swo_open_region {
    uint64_t cycle_1;     /* when it began, plus 1; or 0 for none */
    bool lossy;           /* something was lost since, which may be that marker */
    uint32_t low_address; /* its begin marker has only 12 bits of the name's address */
};

#define SWO_REGION_LOW_ADDRESS 0xfffu

typedef void swo_region_run_fn(void *context, const struct swo_region_run *run, uint64_t sequence,
                               uint64_t end_cycle);

struct swo_regions {
    const struct swo_settings *settings;
    struct swo_region_runs runs;
    struct swo_region *regions; /* in the order first seen */
    size_t count, capacity;
    bool has_ending;                                 /* the totals cover at least one packet */
    struct swo_open_region ending[SWO_MARKER_SLOTS]; /* after the last of those */
    swo_region_run_fn *listen;                       /* may be NULL */
    void *context;
};

extern const struct swo_analysis swo_regions_analysis;

/* A region of one run, with no name. */
struct swo_region swo_region_of_run(const struct swo_counts *counts);
/* Adds the runs of `more`, and its name if `region` has none. */
void swo_region_add(struct swo_region *region, const struct swo_region *more);

#endif
