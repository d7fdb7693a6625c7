#include "views/time_spent.h"

#include <math.h>

#include "query/walk.h"
#include "symbols/symbols.h"
#include "views/wait_figures.h"

/* Entering and leaving a handler: the trace does not say on which side of its packets they fall. */
#define EXCEPTION_OVERHEAD_CYCLES (12 + 10)

struct spending {
    struct swo_window window;
    unsigned task; /* whose event it is */
    struct task_stretch {
        uint64_t begin, end;
        unsigned task;
    } * slices;
    size_t slice_count, slice_capacity, passed;
    double tasks[SWO_TASK_COUNT], interrupted[SWO_TASK_COUNT];
    double handlers[SWO_EXCEPTION_COUNT];
    double doubt;    /* about any part, either way */
    double overhead; /* that may belong to the handlers instead of the tasks */
    bool unplaced, lossy;

    /* The walk through the exceptions: */
    int handler;
    uint64_t since;

    struct swo_wait_event blocked[SWO_OBJECT_COUNT]; /* the longest wait, with the cycles of all */
    uint64_t longest[SWO_OBJECT_COUNT];
};

static uint64_t overlap(struct swo_window window, uint64_t begin, uint64_t end)
{
    begin = SWO_MAX(begin, window.from);
    end = SWO_MIN(end, window.to);
    return end > begin ? end - begin : 0;
}

static bool take_slice(void *context, const struct swo_task_event *given)
{
    struct spending *spending = context;
    if (given->kind != SWO_TASK_SLICE)
        return true;
    struct swo_task_event slice = swo_task_event_cut(*given, spending->window);
    spending->slices = swo_grow(spending->slices, &spending->slice_capacity,
                                spending->slice_count + 1, sizeof *spending->slices);
    spending->slices[spending->slice_count++] =
        (struct task_stretch){slice.begin, slice.end, slice.id};
    spending->tasks[slice.id] += (double)slice.cycles;
    spending->unplaced |= slice.slack == SWO_UNPLACED;
    spending->doubt += slice.slack == SWO_UNPLACED ? 0 : (double)slice.slack;
    return true;
}

/* Moves the time since the last exception packet from the tasks to the handler that ran. */
static void charge_handler(struct spending *spending, uint64_t until)
{
    while (spending->passed < spending->slice_count &&
           spending->slices[spending->passed].end <= spending->since)
        spending->passed++;
    for (size_t i = spending->passed;
         spending->handler > 0 && i < spending->slice_count && spending->slices[i].begin < until;
         i++) {
        const struct task_stretch *slice = &spending->slices[i];
        double cycles =
            (double)overlap((struct swo_window){slice->begin, slice->end}, spending->since, until);
        spending->handlers[spending->handler] += cycles;
        spending->interrupted[slice->task] += cycles;
    }
}

static void take_exception(void *context, struct swo_walker *walker,
                           const struct swo_exception_event *event)
{
    struct spending *spending = context;
    const struct swo_packet *packet = event->packet;
    (void)walker;
    charge_handler(spending, packet->cycle);
    if (packet->cycle >= spending->window.from && spending->since < spending->window.to) {
        spending->doubt += packet->slack;
        spending->lossy |= packet->flags & (SWO_UNBOUNDED | SWO_UNTIMED);
        spending->overhead +=
            swo_exception_action(packet) == SWO_ENTER ? EXCEPTION_OVERHEAD_CYCLES : 0;
    }
    int next = swo_running_after(packet);
    spending->handler = next == SWO_BETWEEN_HANDLERS ? spending->handler : next;
    spending->since = packet->cycle;
}

static void take_loss(void *context, struct swo_walker *walker, const struct swo_stretch *stretch)
{
    struct spending *spending = context;
    (void)walker;
    if (!stretch->loss)
        return;
    spending->lossy |= spending->since < spending->window.to;
    spending->handler = SWO_UNKNOWN_CONTEXT;
    /* A packet between a loss and the window makes the loss harmless. */
    spending->lossy &= stretch->loss->cycle >= spending->window.from;
}

static bool in_window(void *context, const struct swo_batch *batch)
{
    const struct spending *spending = context;
    return spending->since < spending->window.to &&
           (spending->handler > 0 || batch->since < spending->window.to);
}

static bool take_wait(void *context, const struct swo_wait_event *event)
{
    struct spending *spending = context;
    if (event->kind != SWO_WAIT_WAIT || event->task != spending->task)
        return true;
    uint64_t outside =
        event->end - event->begin - overlap(spending->window, event->begin, event->end);
    uint64_t cycles = event->cycles - SWO_MIN(outside, event->cycles);
    struct swo_wait_event *all = &spending->blocked[event->object];
    if (cycles > spending->longest[event->object]) {
        spending->longest[event->object] = cycles;
        all->other = event->other;
    }
    all->cycles += cycles;
    return true;
}

static json_t *add_part(json_t *parts, const char *kind, const char *name, struct swo_figure cycles)
{
    json_t *part = json_object();
    swo_json_set_text(part, "kind", kind);
    swo_json_set_text(part, "name", name);
    swo_json_set_figure(part, "cycles", cycles);
    size_t place = json_array_size(parts);
    while (place &&
           swo_json_get_figure(json_array_get(parts, place - 1), "cycles").value < cycles.value)
        place--;
    json_array_insert_new(parts, place, part);
    return part;
}

static void add_parts(const struct swo_wait_reading *reading, const struct spending *spending,
                      double total, json_t *parts)
{
    static const char timing[] = "switches and handlers cannot be timed exactly";
    static const char lost[] =
        "exception packets were lost, so some handler time is left in the tasks";
    double doubt = spending->doubt, rest = total;
    for (unsigned id = 0; id < SWO_TASK_COUNT; id++)
        rest -= spending->tasks[id];
    doubt += (double)reading->rounding * (double)spending->slice_count;
    for (unsigned id = 0; id < SWO_TASK_COUNT; id++) {
        double own = fmax(spending->tasks[id] - spending->interrupted[id], 0);
        if (!own)
            continue;
        add_part(parts, id == spending->task ? "itself" : "task",
                 swo_task_name(swo_recording_tasks(reading->recording), id).text,
                 spending->lossy ? swo_ranged(SWO_UPPER_BOUND, own, 0, total, lost)
                                 : swo_bounded(own, fmax(own - doubt - spending->overhead, 0),
                                               own + doubt + fabs(rest), timing));
    }
    for (unsigned number = 1; number < SWO_EXCEPTION_COUNT; number++) {
        double own = spending->handlers[number];
        if (own > 0)
            add_part(parts, "interrupt",
                     swo_symbols_exception(swo_recording_symbols(reading->recording), number).name,
                     spending->lossy ? swo_ranged(SWO_LOWER_BOUND, own, 0, total, lost)
                                     : swo_bounded(own, fmax(own - doubt, 0),
                                                   own + doubt + spending->overhead, timing));
    }
    if (rest > total / 100)
        add_part(parts, "unknown", "(not recorded)",
                 swo_bounded(rest, 0, rest, "no slice covers it"));
}

static enum swo_status gather(const struct swo_wait_reading *reading, struct spending *spending,
                              bool *handlers_shown, struct swo_error *err)
{
    struct swo_recording *recording = reading->recording;
    SWO_TRY(swo_tasks_replay(recording, spending->window, 0, take_slice, spending, err));
    SWO_TRY(swo_waits_replay(recording, spending->window, 0, take_wait, spending, err));
    *handlers_shown = swo_recording_tasks(recording)->saw_interrupts && !spending->unplaced;
    if (!*handlers_shown) {
        spending->doubt = 0; /* the slices and the event are by one clock */
        return SWO_OK;
    }
    const struct swo_walk walk = {
        .replay = {.window = {spending->window.from, UINT64_MAX}, .lead_in = 1},
        .exception = take_exception,
        .stretch = take_loss,
        .goes_on = in_window,
        .context = spending,
    };
    return swo_walk(recording, &walk, err);
}

enum swo_status swo_describe_time_spent(const struct swo_wait_reading *reading,
                                        const struct swo_wait_event *event, json_t *result,
                                        struct swo_error *err)
{
    struct spending *spending = swo_alloc(1, sizeof *spending);
    spending->window = (struct swo_window){event->begin, event->end};
    spending->task = event->task;
    bool handlers_shown = false;
    enum swo_status status =
        event->end > event->begin ? gather(reading, spending, &handlers_shown, err) : SWO_OK;
    add_parts(reading, spending, (double)event->cycles, swo_json_add_array(result, "spent"));
    swo_json_set_bool(result, "interrupts_excluded", handlers_shown);
    json_t *blocked = swo_json_add_array(result, "blocked_on");
    for (unsigned id = 0; id < SWO_OBJECT_COUNT; id++) {
        const struct swo_wait_event *wait = &spending->blocked[id];
        if (!wait->cycles)
            continue;
        json_t *part =
            add_part(blocked, swo_object_kind_name(swo_object_kind_of(reading->recording, id)),
                     swo_object_name(reading->recording, id).text, swo_wait_length(reading, wait));
        struct swo_task_name holder = swo_waker_name(reading->recording, wait->other, 0);
        swo_json_set_text(part, "holder", holder.text[0] ? holder.text : NULL);
    }
    free(spending->slices);
    free(spending);
    return status;
}
