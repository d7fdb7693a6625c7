#include "store/edges.h"

#include "analysis/analysis.h"
#include "base/alloc.h"

void swo_edge_feed(struct swo_edge *edge, uint64_t cycle, const struct swo_batch *batch,
                   size_t first)
{
    for (size_t i = first; cycle && i < batch->count; i++) {
        const struct swo_packet *packet = &batch->packets[i];
        if (!edge->seen)
            *edge = (struct swo_edge){.seen = true, .next_cycle = packet->cycle};
        bool next = packet->cycle == edge->next_cycle;
        bool strayed = packet->slack > packet->cycle - cycle;
        if (!next && !strayed)
            return;
        edge->in_gap |= next && swo_is_loss(packet);
        if (strayed && packet->kind == SWO_EXCEPTION)
            edge->exception_doubt =
                SWO_MAX(edge->exception_doubt, packet->slack - (uint32_t)(packet->cycle - cycle));
        if (strayed && packet->kind == SWO_EVENT_COUNTER)
            for (enum swo_counter counter = SWO_CPI; counter < SWO_COUNTER_COUNT; counter++)
                edge->strays[counter] += packet->value >> counter & 1;
    }
}
