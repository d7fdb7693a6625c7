/* Sorts what a summary's analyses see into the lanes of a grid. It keeps no state, so a chunk that
 * is decoded again gives what it gave the index. */
#ifndef SWO_ANALYSIS_LANES_H
#define SWO_ANALYSIS_LANES_H

#include "analysis/grid.h"
#include "analysis/summary.h"

/* The analyses that it needs to be fed. */
#define SWO_LANE_ANALYSES                                                               \
    (1u << SWO_ANALYSIS_TASKS | 1u << SWO_ANALYSIS_WAITS | 1u << SWO_ANALYSIS_REGIONS | \
     1u << SWO_ANALYSIS_EXCEPTIONS | 1u << SWO_ANALYSIS_TURNS)

/* A span, a value, a PC sample or a message. */
struct swo_lane_event {
    uint64_t key, begin, end;
    /* A value's bits, or an address. In the low byte and above it: a blocked task's object and
     * reason, or the task and the exception that woke one. */
    uint32_t value;
    double number; /* a polled value */
    bool approximate;
    const char *text; /* valid during the call; or NULL */
    size_t size;
};

typedef void swo_lane_event_fn(void *context, const struct swo_lane_event *event);

struct swo_lanes {
    struct swo_grid *grid;
    swo_lane_event_fn *listen; /* may be NULL */
    void *context;
    bool takes_turns; /* the counters do; swo_lanes_attach sets it */
};

/* Takes over the summary's listeners. `lanes` stays where it is while the summary is fed. */
void swo_lanes_attach(struct swo_lanes *lanes, struct swo_summary *summary);

#endif
