/* Marker words and wrap packets into the runs of regions. */
#ifndef SWO_ANALYSIS_REGION_RUNS_H
#define SWO_ANALYSIS_REGION_RUNS_H

#include "analysis/span.h"
#include "wire/marker.h"

#define SWO_REGION_NAME_LIMIT 48

struct swo_region_run {
    uint32_t address; /* of its name in the firmware */
    const char *name; /* "" unless it came with this run */
    uint64_t cycle;   /* of the begin marker */
    bool timed;       /* `cycle` is known */
    unsigned marker_cycles;
    unsigned counters_on; /* how many of the six ran throughout */
    struct swo_counts counts;
};

struct swo_region_slot {
    uint32_t begin_word, end_word; /* 0 until seen */
    uint32_t check;
    uint64_t begin_cycle, end_cycle;
    /* Up to the latest end word, and since: that word may come again. */
    uint64_t wraps[SWO_SMALL_COUNTERS], later_wraps[SWO_SMALL_COUNTERS];
    bool lossy, later_loss;
    bool nested, timed;
    uint32_t data[SWO_MARKER_DATA_WORDS];
    unsigned data_count, name_size;
    char name[SWO_REGION_NAME_LIMIT + 1];
};

/* Zero-initialise. */
struct swo_region_runs {
    struct swo_region_slot slots[SWO_MARKER_SLOTS];
    bool cycles_skip_sleep; /* the part's CYCCNT stops while it sleeps */
    bool multiplexed;       /* a counter may start or stop inside any run */
    unsigned counting;      /* the mask of slots that may yet get an end word */
    uint64_t lost;          /* runs that began, and whose words did not all arrive */
};

/* Returns true when the marker completes `run`, which is valid until the next call. */
bool swo_region_runs_marker(struct swo_region_runs *runs, const struct swo_packet *marker,
                            struct swo_region_run *run);
void swo_region_runs_wrap(struct swo_region_runs *runs, unsigned counters);
/* A loss, a break or a change of counters. */
void swo_region_runs_loss(struct swo_region_runs *runs, const struct swo_packet *loss);

/* The slots, and `counting`. */
void swo_region_runs_save(const struct swo_region_runs *runs, struct swo_buffer *out);
void swo_region_runs_load(struct swo_region_runs *runs, struct swo_fields *in);

#endif
