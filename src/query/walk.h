/* Decodes part of a recording again, through the analyses that a view wants to hear, and tells the
 * context of any packet on the way. */
#ifndef SWO_QUERY_WALK_H
#define SWO_QUERY_WALK_H

#include "analysis/exceptions.h"
#include "analysis/regions.h"
#include "query/list.h"

struct swo_walker;

/* Whole chunks are delivered, so the listeners filter by the window. Each may be NULL. */
struct swo_walk {
    struct swo_replay replay; /* its window, and what may be skipped */
    bool needs_exception;     /* in swo_walker_context */
    bool needs_task;          /* likewise; it costs a pass of its own */
    bool needs_claims;        /* in each stretch */

    void (*exception)(void *context, struct swo_walker *walker,
                      const struct swo_exception_event *event);
    swo_region_run_fn *region;
    /* After the two above have heard what the stretch holds. */
    void (*stretch)(void *context, struct swo_walker *walker, const struct swo_stretch *stretch);
    /* After each batch. False ends the walk. */
    bool (*goes_on)(void *context, const struct swo_batch *batch);
    void *context;
};

enum swo_status swo_walk(struct swo_recording *recording, const struct swo_walk *walk,
                         struct swo_error *err);

/* Of the packet at that index of the stretch that is being heard. Ask in rising order. */
struct swo_context swo_walker_context(struct swo_walker *walker, const struct swo_stretch *stretch,
                                      size_t index);
/* The task that ran `earlier` cycles before a packet, or SWO_NO_TASK. */
unsigned swo_walker_task(struct swo_walker *walker, const struct swo_packet *packet,
                         uint32_t earlier);

#endif
