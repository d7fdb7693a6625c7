#include "query/walk.h"

#include "base/alloc.h"
#include "query/task_map.h"

struct swo_walker {
    const struct swo_walk *walk;
    unsigned core;
    struct swo_task_map tasks;
    const struct swo_exceptions *exceptions;
    /* Of the running exception, in the stretch at hand. */
    struct exception_change {
        uint64_t sequence;
        int running;
    } * changes;
    size_t change_count, change_capacity, passed;
};

static void take_exception(void *context, const struct swo_exception_event *event)
{
    struct swo_walker *walker = context;
    const struct swo_walk *walk = walker->walk;
    if (walk->needs_exception) {
        walker->changes = swo_grow(walker->changes, &walker->change_capacity,
                                   walker->change_count + 1, sizeof *walker->changes);
        walker->changes[walker->change_count++] =
            (struct exception_change){event->sequence, swo_exceptions_running(walker->exceptions)};
    }
    if (walk->exception)
        walk->exception(walk->context, walker, event);
}

static void take_stretch(void *context, const struct swo_stretch *stretch)
{
    struct swo_walker *walker = context;
    if (walker->walk->stretch)
        walker->walk->stretch(walker->walk->context, walker, stretch);
    walker->change_count = walker->passed = 0;
}

unsigned swo_walker_task(struct swo_walker *walker, const struct swo_packet *packet,
                         uint32_t earlier)
{
    if (packet->flags & (SWO_UNBOUNDED | SWO_UNTIMED))
        return SWO_NO_TASK;
    return swo_task_map_at(&walker->tasks, packet->cycle - SWO_MIN(earlier, packet->cycle), 0);
}

struct swo_context swo_walker_context(struct swo_walker *walker, const struct swo_stretch *stretch,
                                      size_t index)
{
    while (walker->passed < walker->change_count &&
           walker->changes[walker->passed].sequence < stretch->batch.sequence + index)
        walker->passed++;
    return (struct swo_context){
        .core = walker->core,
        .task = swo_walker_task(walker, &stretch->batch.packets[index], 0),
        .exception = !walker->walk->needs_exception ? SWO_UNKNOWN_CONTEXT
                     : walker->passed               ? walker->changes[walker->passed - 1].running
                                                    : walker->exceptions->ran_first,
    };
}

static unsigned analyses_for(const struct swo_walk *walk)
{
    return (walk->exception || walk->needs_exception ? 1u << SWO_ANALYSIS_EXCEPTIONS : 0) |
           (walk->region ? 1u << SWO_ANALYSIS_REGIONS : 0) |
           (walk->needs_claims ? (1u << SWO_ANALYSIS_TRAFFIC) - 1 : 0);
}

enum swo_status swo_walk(struct swo_recording *recording, const struct swo_walk *walk,
                         struct swo_error *err)
{
    const struct swo_settings *settings = swo_recording_settings(recording);
    struct swo_walker walker = {.walk = walk, .core = settings->connection.core_index};
    struct swo_replay replay = walk->replay;
    if (walk->needs_task)
        SWO_TRY(swo_task_map_load(recording, replay.window, &walker.tasks, err));
    replay.summary = swo_summary_create(settings);
    replay.visit = walk->goes_on;
    replay.context = walk->context;

    struct swo_exceptions *exceptions = swo_summary_part(replay.summary, SWO_ANALYSIS_EXCEPTIONS);
    walker.exceptions = exceptions;
    exceptions->listen = take_exception;
    exceptions->listener = &walker;
    struct swo_regions *regions = swo_summary_part(replay.summary, SWO_ANALYSIS_REGIONS);
    regions->listen = walk->region;
    regions->context = walk->context;
    swo_summary_select(replay.summary, analyses_for(walk));
    swo_summary_observe(replay.summary, take_stretch, &walker);

    enum swo_status status = swo_recording_replay(recording, &replay, err);
    swo_summary_destroy(replay.summary);
    swo_task_map_free(&walker.tasks);
    free(walker.changes);
    return status;
}
