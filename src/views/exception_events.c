/* The list of exception events. */
#include "query/task_events.h"
#include "query/walk.h"
#include "views/exceptions.h"

static const char *const columns[] = {
    "cycle",       "seconds",     "action", "number",       "name",        "depth",    "cycles",
    "self_cycles", "interrupted", "task",   "tail_chained", "approximate", "position", NULL,
};

struct events {
    struct swo_lister lister;
    struct swo_exception_name names[SWO_EXCEPTION_COUNT];
};

const char *swo_action_name(enum swo_action action)
{
    return action == SWO_ENTER ? "enter" : action == SWO_EXIT ? "exit" : "return";
}

static const char *name_of(struct events *events, unsigned number)
{
    if (!events->names[number].name[0])
        events->names[number] =
            swo_symbols_exception(swo_recording_symbols(events->lister.recording), number);
    return events->names[number].name;
}

static void take_event(void *context, struct swo_walker *walker,
                       const struct swo_exception_event *event)
{
    struct events *events = context;
    const struct swo_packet *packet = event->packet;
    uint64_t position = event->sequence * SWO_POSITIONS_PER_PACKET;
    unsigned number = swo_exception_number(packet);
    int wanted = events->lister.query->number;
    if (!swo_lister_wants(&events->lister, packet->cycle, position) ||
        (wanted >= 0 && number != (unsigned)wanted))
        return;
    bool enters = number && swo_exception_action(packet) == SWO_ENTER;
    bool interrupts = enters && event->interrupted != SWO_UNKNOWN_CONTEXT;
    /* A handler that switches tasks may have done so by the time of a late timestamp. */
    unsigned task = enters ? swo_walker_task(walker, packet, packet->slack) : SWO_NO_TASK;
    struct swo_task_name task_name = {""};
    if (task != SWO_NO_TASK)
        task_name = swo_task_name(swo_recording_tasks(events->lister.recording), task);
    const struct swo_cell cells[] = {
        swo_cycle_cell(packet),
        swo_seconds_cell(&events->lister, packet),
        swo_text_cell(swo_action_name(swo_exception_action(packet))),
        swo_integer_cell(number),
        swo_text_cell(name_of(events, number)),
        swo_integer_cell(event->depth),
        event->run ? swo_integer_cell((int64_t)event->run->total.value) : SWO_NO_CELL,
        event->run ? swo_integer_cell((int64_t)event->run->self.value) : SWO_NO_CELL,
        swo_text_cell(interrupts ? name_of(events, (unsigned)event->interrupted) : NULL),
        swo_text_cell(task != SWO_NO_TASK ? task_name.text : NULL),
        swo_bool_cell(event->tail_chained),
        swo_bool_cell((packet->flags & SWO_APPROXIMATE) || packet->slack),
        swo_integer_cell((int64_t)position),
    };
    swo_lister_emit(&events->lister, cells);
}

static bool visit(void *context, const struct swo_batch *batch)
{
    return !swo_lister_is_past(&((struct events *)context)->lister, batch);
}

static enum swo_status run(struct swo_recording *recording, const struct swo_query *query,
                           const struct swo_rows *rows, struct swo_error *err)
{
    struct events *events = swo_alloc(1, sizeof *events);
    events->lister = swo_lister_begin(recording, query, rows, columns);
    struct swo_walk walk = {
        .replay = swo_lister_replay(&events->lister, 1u << SWO_GROUP_EXCEPTIONS),
        .needs_task = true,
        .exception = take_event,
        .goes_on = visit,
        .context = events,
    };
    enum swo_status status = swo_walk(recording, &walk, err);
    free(events);
    return status;
}

const struct swo_list swo_exception_events = {"events", columns, run};
