#include "analysis/tasks.h"

#include <string.h>

#include "analysis/handler_time.h"
#include "analysis/record_clock.h"
#include "base/alloc.h"

/* The moment of a record. */
struct instant {
    uint64_t time; /* on the recorder's clock, which stands still over a loss */
    uint64_t cycle, slack;
};

struct state {
    bool synced, started; /* started: some record has named a task */
    struct swo_recorder recorder;
    struct swo_record_clock clock;
    struct swo_handler_time handlers;
    struct instant now;
    uint32_t step;
    bool knows_dropped;
    uint32_t dropped;
    uint64_t overwritten;

    /* The open slice: */
    unsigned task;
    bool switched, continued;
    uint64_t run;
    struct instant began;
    struct swo_handler_reading handlers_then;

    bool span_open[SWO_RECORDER_ID_COUNT];
    struct instant span_began[SWO_RECORDER_ID_COUNT];
};

struct swo_tasks {
    unsigned port;
    uint64_t sequence; /* of the packet at hand */
    swo_task_event_fn *listen;
    void *context;
    struct state state;
    struct swo_task_totals totals;
};

static uint64_t difference(uint64_t a, uint64_t b)
{
    return a > b ? a - b : b - a;
}

static struct swo_task_event event_since(const struct swo_tasks *tasks,
                                         enum swo_task_event_kind kind, unsigned id,
                                         struct instant began)
{
    const struct state *state = &tasks->state;
    return (struct swo_task_event){
        .kind = kind,
        .id = id,
        .task = state->task,
        .begin = SWO_MIN(began.cycle, state->now.cycle),
        .end = state->now.cycle,
        .slack = SWO_MAX(began.slack, state->now.slack),
        .cycles = state->now.time - began.time,
        .sequence = tasks->sequence,
    };
}

static void emit(struct swo_tasks *tasks, const struct swo_task_event *event)
{
    swo_task_totals_add(&tasks->totals, event);
    if (tasks->listen)
        tasks->listen(tasks->context, event);
}

/* Works from the time outside handlers. Switches mostly happen inside one, and then a small error
 * in placing them changes nothing. */
static void take_out_handlers(const struct state *state, struct swo_task_event *slice)
{
    struct swo_handler_reading from = state->handlers_then;
    struct swo_handler_reading to = swo_handler_time_at(&state->handlers, slice->end);
    if (slice->slack == SWO_UNPLACED || from.mode == SWO_MODE_UNKNOWN ||
        to.mode == SWO_MODE_UNKNOWN || from.lapses != to.lapses) {
        slice->spoiled = true;
        return;
    }
    uint64_t length = slice->end - slice->begin;
    uint64_t outside = length - SWO_MIN(to.cycles - from.cycles, length);
    slice->interrupts = slice->cycles - SWO_MIN(outside, slice->cycles);
    slice->entries = to.entries - from.entries;
    slice->doubt += to.doubt - from.doubt + state->began.slack + state->now.slack;
    if (from.mode == SWO_MODE_THREAD || to.mode == SWO_MODE_THREAD)
        slice->doubt += difference(length, slice->cycles);
    slice->doubt = SWO_MIN(slice->doubt, slice->cycles);
}

static void close_slice(struct swo_tasks *tasks)
{
    struct state *state = &tasks->state;
    if (state->task == SWO_NO_TASK)
        return;
    struct swo_task_event slice = event_since(tasks, SWO_TASK_SLICE, state->task, state->began);
    if (!slice.cycles && !state->switched)
        return;
    slice.switched = state->switched;
    slice.continued = state->continued;
    slice.run = state->run += slice.cycles;
    slice.doubt = state->step > 1 ? state->step - 1 : 0;
    if (state->handlers.traced) {
        tasks->totals.saw_interrupts = true;
        take_out_handlers(state, &slice);
    }
    emit(tasks, &slice);
}

static void open_slice(struct swo_tasks *tasks, unsigned task, bool switched)
{
    struct state *state = &tasks->state;
    state->continued = !switched && task == state->task;
    state->run = state->continued ? state->run : 0;
    state->switched = switched;
    state->task = task < SWO_TASK_COUNT ? task : SWO_NO_TASK;
    state->began = state->now;
    state->handlers_then = swo_handler_time_at(&state->handlers, state->now.cycle);
    if (state->task != SWO_NO_TASK) {
        state->started = true;
        tasks->totals.last_task_1 = task + 1;
    }
}

/* How many records the recorder has dropped since it last said. */
static uint32_t newly_dropped(struct state *state, const struct swo_record *record)
{
    uint32_t total = swo_record_number(record, 0, 4);
    uint32_t more = record->kind == SWO_RECORD_RESUME;
    if (state->knows_dropped)
        more = total >= state->dropped ? total - state->dropped : total;
    state->knows_dropped = true;
    state->dropped = total;
    return more;
}

/* Moves the clock on to a record. If anything is missing before it, the open slice ends at the
 * last record that vouches for it, and a gap follows. */
static void advance(struct swo_tasks *tasks, const struct swo_record *record,
                    const struct swo_packet *packet)
{
    struct state *state = &tasks->state;
    uint32_t dropped = record->kind <= SWO_RECORD_RESUME ? newly_dropped(state, record) : 0;
    bool whole = swo_record_clock_advance(&state->clock, record, packet) && !record->after_loss;
    bool missing = !whole || dropped || record->kind == SWO_RECORD_RESUME;
    if (missing) {
        close_slice(tasks);
        state->task = SWO_NO_TASK;
        memset(state->span_open, 0, sizeof state->span_open);
    }
    struct instant before = state->now;
    state->now = (struct instant){before.time + record->elapsed, state->clock.cycle,
                                  swo_record_clock_slack(&state->clock)};
    if (missing && (state->started || dropped)) {
        struct swo_task_event gap = event_since(tasks, SWO_TASK_GAP, 0, before);
        gap.measured = whole;
        gap.cycles = whole ? gap.cycles : gap.end - gap.begin;
        gap.dropped = dropped;
        gap.overwritten = state->overwritten;
        state->overwritten = 0;
        emit(tasks, &gap);
    }
}

static double record_value(const struct swo_record *record)
{
    uint32_t bits = swo_record_number(record, 0, 4);
    float real;
    memcpy(&real, &bits, sizeof real);
    return record->kind == SWO_RECORD_REAL ? (double)real : (double)(int32_t)bits;
}

static void take_name(struct swo_task_totals *totals, const struct swo_record *record)
{
    size_t size = SWO_MIN(record->size, SWO_RECORDER_NAME_LIMIT);
    if (size && record->payload[0]) {
        memcpy(totals->names[record->id], record->payload, size);
        totals->names[record->id][size] = '\0';
    }
}

static void take_record(struct swo_tasks *tasks, const struct swo_record *record)
{
    struct state *state = &tasks->state;
    struct swo_task_event event;
    switch (record->kind) {
    case SWO_RECORD_ATTACH:
    case SWO_RECORD_STATE:
    case SWO_RECORD_RESUME:
        state->step = swo_record_number(record, 4, 3);
        tasks->totals.clock_step = SWO_MAX(tasks->totals.clock_step, state->step);
        /* fall through */
    case SWO_RECORD_SWITCH:
        close_slice(tasks);
        open_slice(tasks, record->id, record->kind == SWO_RECORD_SWITCH);
        break;
    case SWO_RECORD_NAME:
        take_name(&tasks->totals, record);
        break;
    case SWO_RECORD_SPAN_BEGIN:
        /* Id 0 stands for any number of spans, which cannot be paired. */
        state->span_open[record->id] = record->id != SWO_TASK_OTHER;
        state->span_began[record->id] = state->now;
        break;
    case SWO_RECORD_SPAN_END:
        if (state->span_open[record->id]) {
            state->span_open[record->id] = false;
            event = event_since(tasks, SWO_TASK_SPAN, record->id, state->span_began[record->id]);
            emit(tasks, &event);
        }
        break;
    case SWO_RECORD_INTEGER:
    case SWO_RECORD_REAL:
        event = event_since(tasks, SWO_TASK_VALUE, record->id, state->now);
        event.value = record_value(record);
        emit(tasks, &event);
        break;
    case SWO_RECORD_MESSAGE:
        event = event_since(tasks, SWO_TASK_MESSAGE, 0, state->now);
        event.text = (const char *)record->payload;
        event.size = record->size;
        emit(tasks, &event);
        break;
    }
}

static void take_host_word(struct swo_tasks *tasks, uint32_t word)
{
    struct state *state = &tasks->state;
    switch (word & 0xff000000u) {
    case SWO_WORD_OFFSET_LOW:
        state->clock.offset = word & 0xffff;
        break;
    case SWO_WORD_OFFSET_HIGH:
        state->clock.offset |= word << 16;
        state->clock.has_offset = true;
        break;
    case SWO_WORD_OVERWRITTEN:
        state->overwritten += word & 0xffffff;
        swo_recorder_lose(&state->recorder);
        break;
    default:
        state->clock = (struct swo_record_clock){.history = true};
        tasks->totals.history = true;
        swo_recorder_lose(&state->recorder);
    }
}

static void take_word(struct swo_tasks *tasks, const struct swo_packet *packet)
{
    struct swo_record record;
    tasks->totals.any = true;
    if (swo_is_host_word(packet->value)) {
        take_host_word(tasks, packet->value);
    } else if (swo_recorder_decode(&tasks->state.recorder, packet->value, &record)) {
        advance(tasks, &record, packet);
        take_record(tasks, &record);
    }
}

/* The recorder writes only when the ITM has room, so an overflow seldom takes its words, and the
 * sequence numbers show when it does. It can take time from the axis, though. */
static void take_loss(struct state *state, const struct swo_packet *loss)
{
    swo_handler_time_lose(&state->handlers);
    state->clock.placed = false;
    if (loss->kind != SWO_OVERFLOW)
        swo_recorder_lose(&state->recorder);
    if (loss->kind == SWO_BREAK)
        state->clock.has_offset = false;
}

static void note_ending(const struct state *state, struct swo_task_ending *ending)
{
    ending->cycle = state->now.cycle;
    ending->task_1 = state->task == SWO_NO_TASK ? 0 : state->task + 1;
    ending->slice = state->now.time - state->began.time;
    ending->run = state->run + ending->slice;
    for (unsigned id = 0; id < SWO_RECORDER_ID_COUNT; id++)
        ending->spans_1[id] =
            state->span_open[id] ? state->now.time - state->span_began[id].time + 1 : 0;
}

static void feed(void *self, const struct swo_stretch *stretch)
{
    struct swo_tasks *tasks = self;
    struct state *state = &tasks->state;
    const uint16_t *ports = stretch->index[SWO_GROUP_PORTS];
    const uint16_t *exceptions = stretch->index[SWO_GROUP_EXCEPTIONS];
    const struct swo_packet *packets = stretch->batch.packets;
    size_t next = 0, exception_count = stretch->count[SWO_GROUP_EXCEPTIONS];

    for (size_t i = 0; i < stretch->count[SWO_GROUP_PORTS]; i++) {
        const struct swo_packet *packet = &packets[ports[i]];
        if (packet->id != tasks->port)
            continue;
        bool was_synced = state->synced;
        if (!swo_recorder_claims(&state->synced, packet))
            continue;
        stretch->claimed[i] = true;
        for (; next < exception_count && exceptions[next] < ports[i]; next++) {
            if (was_synced)
                swo_handler_time_add(&state->handlers, &packets[exceptions[next]]);
        }
        tasks->sequence = stretch->batch.sequence + ports[i];
        take_word(tasks, packet);
    }
    if (!state->synced)
        return;
    if (tasks->totals.any && stretch->count[SWO_GROUP_PORTS])
        note_ending(state, &tasks->totals.ending);
    for (; next < exception_count; next++)
        swo_handler_time_add(&state->handlers, &packets[exceptions[next]]);
    if (stretch->loss)
        take_loss(state, stretch->loss);
}

static void *create(const struct swo_settings *settings)
{
    struct swo_tasks *tasks = swo_alloc(1, sizeof *tasks);
    tasks->port = settings->trace.recorder_port;
    tasks->state.task = SWO_NO_TASK;
    return tasks;
}

static void clear_totals(void *self)
{
    struct swo_tasks *tasks = self;
    if (tasks->totals.any)
        memset(&tasks->totals, 0, sizeof tasks->totals);
}

static void save_totals(const void *self, struct swo_buffer *out)
{
    swo_task_totals_save(swo_tasks_totals(self), out);
}

static void merge_totals(void *self, struct swo_fields *in)
{
    swo_task_totals_merge(&((struct swo_tasks *)self)->totals, in);
}

static void save_instant(struct instant instant, struct swo_buffer *out)
{
    swo_put_number(out, instant.time);
    swo_put_number(out, instant.cycle);
    swo_put_number(out, instant.slack);
}

static struct instant load_instant(struct swo_fields *in)
{
    struct instant instant;
    instant.time = swo_get_number(in);
    instant.cycle = swo_get_number(in);
    instant.slack = swo_get_number(in);
    return instant;
}

static void save_state(const void *self, struct swo_buffer *out)
{
    const struct state *state = &((const struct swo_tasks *)self)->state;
    swo_put_number(out, state->synced);
    if (!state->synced)
        return;
    const uint64_t numbers[] = {state->started,  state->step,        state->knows_dropped,
                                state->dropped,  state->overwritten, state->task,
                                state->switched, state->continued,   state->run};
    for (size_t i = 0; i < SWO_COUNT(numbers); i++)
        swo_put_number(out, numbers[i]);
    swo_recorder_save(&state->recorder, out);
    swo_record_clock_save(&state->clock, out);
    swo_handler_time_save(&state->handlers, out);
    swo_handler_reading_save(&state->handlers_then, out);
    save_instant(state->now, out);
    save_instant(state->began, out);
    for (unsigned id = 1; id < SWO_RECORDER_ID_COUNT; id++) {
        if (state->span_open[id]) {
            swo_put_number(out, id);
            save_instant(state->span_began[id], out);
        }
    }
    swo_put_number(out, 0);
}

static void load_state(void *self, struct swo_fields *in)
{
    struct state *state = &((struct swo_tasks *)self)->state;
    *state = (struct state){.task = SWO_NO_TASK, .synced = swo_get_at_most(in, 1)};
    if (!state->synced)
        return;
    state->started = swo_get_at_most(in, 1);
    state->step = swo_get_at_most(in, UINT32_MAX);
    state->knows_dropped = swo_get_at_most(in, 1);
    state->dropped = swo_get_at_most(in, UINT32_MAX);
    state->overwritten = swo_get_number(in);
    uint64_t task = swo_get_number(in);
    state->task = task < SWO_TASK_COUNT ? task : SWO_NO_TASK;
    state->switched = swo_get_at_most(in, 1);
    state->continued = swo_get_at_most(in, 1);
    state->run = swo_get_number(in);
    swo_recorder_load(&state->recorder, in);
    swo_record_clock_load(&state->clock, in);
    swo_handler_time_load(&state->handlers, in);
    state->handlers_then = swo_handler_reading_load(in);
    state->now = load_instant(in);
    state->began = load_instant(in);
    for (unsigned id; (id = swo_get_at_most(in, SWO_RECORDER_ID_COUNT - 1));) {
        state->span_open[id] = true;
        state->span_began[id] = load_instant(in);
    }
}

const struct swo_analysis swo_tasks_analysis = {
    .create = create,
    .destroy = free,
    .feed = feed,
    .clear_totals = clear_totals,
    .save_totals = save_totals,
    .merge_totals = merge_totals,
    .save_state = save_state,
    .load_state = load_state,
};

const struct swo_task_totals *swo_tasks_totals(const struct swo_tasks *tasks)
{
    return &tasks->totals;
}

void swo_tasks_listen(struct swo_tasks *tasks, swo_task_event_fn *listen, void *context)
{
    tasks->listen = listen;
    tasks->context = context;
}

unsigned swo_tasks_running(const struct swo_tasks *tasks)
{
    return tasks->state.task;
}

uint64_t swo_tasks_settled(const struct swo_tasks *tasks)
{
    const struct state *state = &tasks->state;
    return state->task == SWO_NO_TASK ? state->now.cycle : state->began.cycle;
}
