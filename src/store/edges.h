/* What the packets just past a window's two edges say of the window. A packet is dated by the next
 * timestamp, so it may have happened, or been lost, on the other side of an edge. */
#ifndef SWO_STORE_EDGES_H
#define SWO_STORE_EDGES_H

#include "timeline/timeline.h"

struct swo_edge {
    uint32_t strays[SWO_COUNTER_COUNT]; /* wraps dated after the edge that may be from before it */
    uint32_t exception_doubt; /* how long before the edge a later exception packet may be from */
    bool in_gap;              /* the next time given is that of a loss */
    bool seen;
    uint64_t next_cycle;
};

struct swo_edges {
    struct swo_edge from, to;
};

/* Takes the packets of a batch from `first` on, which are those at or after `cycle`. */
void swo_edge_feed(struct swo_edge *edge, uint64_t cycle, const struct swo_batch *batch,
                   size_t first);

#endif
