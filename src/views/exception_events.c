/* The list of exception events. */
#include "analysis/exceptions.h"
#include "query/list.h"
#include "query/task_map.h"
#include "views/exceptions.h"

static const char *const columns[] = {
    "cycle",       "seconds",     "action", "number",       "name",        "depth",    "cycles",
    "self_cycles", "interrupted", "task",   "tail_chained", "approximate", "position", NULL,
};

struct events {
    struct swo_lister lister;
    struct swo_task_map tasks;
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

/* A handler that switches tasks may have done so by the time of a late timestamp. */
static const char *preempted_task(struct events *events, const struct swo_packet *entry)
{
    if (entry->flags & (SWO_UNBOUNDED | SWO_UNTIMED))
        return NULL;
    return swo_task_map_name_at(&events->tasks, events->lister.recording,
                                entry->cycle - SWO_MIN(entry->slack, entry->cycle));
}

static void take_event(void *context, const struct swo_exception_event *event)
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
        swo_text_cell(enters ? preempted_task(events, packet) : NULL),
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
    struct swo_replay replay = swo_lister_replay(&events->lister, 1u << SWO_GROUP_EXCEPTIONS);
    replay.summary = swo_summary_create(swo_recording_settings(recording));
    replay.visit = visit;
    replay.context = events;
    swo_summary_select(replay.summary, 1u << SWO_ANALYSIS_EXCEPTIONS);
    struct swo_exceptions *exceptions = swo_summary_part(replay.summary, SWO_ANALYSIS_EXCEPTIONS);
    exceptions->listen = take_event;
    exceptions->listener = events;
    enum swo_status status = swo_task_map_load(recording, query->window, &events->tasks, err);
    if (status == SWO_OK)
        status = swo_recording_replay(recording, &replay, err);
    swo_task_map_free(&events->tasks);
    swo_summary_destroy(replay.summary);
    free(events);
    return status;
}

const struct swo_list swo_exception_events = {"events", columns, run};
