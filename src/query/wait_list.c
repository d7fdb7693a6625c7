/* Each wait event as a row. */
#include "query/list.h"
#include "query/wait_events.h"

static const char *const columns[] = {
    "cycle",  "seconds", "kind",    "task",        "object",   "other",
    "cycles", "items",   "partial", "approximate", "position", NULL,
};

struct wait_lister {
    struct swo_lister lister;
    unsigned task, object; /* the only ones wanted; or SWO_NO_TASK and SWO_OBJECT_COUNT */
    uint64_t next_position;
    struct swo_task_name objects[SWO_OBJECT_COUNT]; /* looked up once */
};

static const char *kind_of(const struct swo_wait_event *event)
{
    static const char *const kinds[SWO_WAIT_KIND_COUNT] = {NULL,   "latency",   "response", "wait",
                                                           "hold", "inversion", "deadlock", "take",
                                                           "give", "gap"};
    return kinds[event->kind];
}

static const char *object_of(struct wait_lister *list, unsigned object)
{
    if (!list->objects[object].text[0])
        list->objects[object] = swo_object_name(list->lister.recording, object);
    return list->objects[object].text;
}

static bool list_event(void *context, const struct swo_wait_event *event)
{
    struct wait_lister *list = context;
    struct swo_lister *lister = &list->lister;
    bool moment = event->kind == SWO_WAIT_TAKE || event->kind == SWO_WAIT_GIVE;
    if (event->kind == SWO_WAIT_STATE || (moment && event->began_earlier))
        return true;
    /* A loss can end more than a packet has places for; those take the next ones. */
    uint64_t position = SWO_MAX(event->sequence * SWO_POSITIONS_PER_PACKET, list->next_position);
    list->next_position = position + 1;
    if (position >= lister->query->to_position)
        return false;
    if (position < lister->query->from_position ||
        (event->kind != SWO_WAIT_LOSS &&
         ((list->task != SWO_NO_TASK && event->task != list->task) ||
          (list->object < SWO_OBJECT_COUNT && event->object != list->object))))
        return true;

    struct swo_task_name task = swo_task_name(swo_recording_tasks(lister->recording), event->task);
    struct swo_task_name other = swo_waker_name(lister->recording, event->other, event->exception);
    const struct swo_cell cells[] = {
        swo_integer_cell((int64_t)event->begin),
        swo_real_cell(swo_recording_seconds(lister->recording, event->begin)),
        swo_text_cell(kind_of(event)),
        swo_text_cell(event->task != SWO_NO_TASK ? task.text : NULL),
        swo_text_cell(event->object ? object_of(list, event->object) : NULL),
        swo_text_cell(other.text[0] ? other.text : NULL),
        moment ? SWO_NO_CELL : swo_integer_cell((int64_t)event->cycles),
        moment && event->items >= 0 ? swo_integer_cell(event->items) : SWO_NO_CELL,
        swo_bool_cell(event->began_earlier || event->unfinished),
        swo_bool_cell(event->approximate),
        swo_integer_cell((int64_t)position),
    };
    swo_lister_emit(lister, cells);
    return !lister->stopped;
}

static enum swo_status list_events(struct swo_recording *recording, const struct swo_query *query,
                                   const struct swo_rows *rows, struct swo_error *err)
{
    struct wait_lister list = {.task = SWO_NO_TASK, .object = SWO_OBJECT_COUNT};
    if (query->task)
        SWO_TRY(swo_task_find(recording, query->task, &list.task, err));
    if (query->object)
        SWO_TRY(swo_object_find(recording, query->object, &list.object, err));
    list.lister = swo_lister_begin(recording, query, rows, columns);
    return swo_waits_replay(recording, query->window,
                            query->from_position / SWO_POSITIONS_PER_PACKET, list_event, &list,
                            err);
}

const struct swo_list swo_wait_events_list = {"events", columns, list_events};
