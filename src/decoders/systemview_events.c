#include "decoders/systemview_events.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "timeline/state.h"

#define CUT_CYCLES 1000000 /* a longer run is told in pieces, so that live views keep up */
#define FIRST_TASK (SWO_TASK_IDLE + 1)

enum label_kind {
    MARKER = 1,
    VALUE
};
enum extended_id {
    MARK,
    NAME_MARKER,
    NAME_VALUE = 6
};

static void add(struct swo_sysview_output *out, struct swo_trace_event event)
{
    bool timed = event.kind >= SWO_TRACE_TIME;
    bool lasting = event.kind == SWO_TRACE_NAME || event.kind == SWO_TRACE_PRIORITY ||
                   (!timed && event.kind != SWO_TRACE_LOG);
    if (out->old && !lasting)
        return;
    event.cycle = out->moment.cycle;
    event.slack = out->moment.slack;
    event.elapsed = timed ? out->moment.elapsed : 0;
    out->moment.elapsed -= event.elapsed;
    swo_trace_events_add(out->events, &event);
}

static void add_name(struct swo_sysview_output *out, unsigned id, const void *name, size_t size)
{
    if (id >= FIRST_TASK)
        add(out,
            (struct swo_trace_event){.kind = SWO_TRACE_NAME, .id = id, .data = name, .size = size});
}

/* The id from `from` up to `to` that has the key, else the first that is free, else `to`. */
static unsigned place_of(const struct swo_sysview_system *system, uint64_t key, unsigned from,
                         unsigned to)
{
    while (from < to && system->keys[from] &&
           (system->keys[from] != key || (from < SWO_TASK_COUNT && system->retired[from])))
        from++;
    return from;
}

static unsigned task_of(struct swo_sysview_system *system, uint32_t number,
                        struct swo_sysview_output *out)
{
    uint64_t key = (uint64_t)number + 1;
    unsigned id = place_of(system, key, FIRST_TASK, SWO_TASK_COUNT);
    if (key == system->idle_key)
        return SWO_TASK_IDLE;
    if (id == SWO_TASK_COUNT)
        return SWO_TASK_OTHER;
    if (!system->keys[id]) {
        char name[16];
        snprintf(name, sizeof name, "0x%08X", (number << system->id_shift % 32) + system->ram_base);
        system->keys[id] = key;
        add_name(out, id, name, strlen(name));
    }
    return id;
}

static unsigned label_of(struct swo_sysview_system *system, enum label_kind kind, uint32_t number,
                         struct swo_sysview_output *out)
{
    uint64_t key = (uint64_t)kind << 33 | number;
    unsigned id = place_of(system, key, SWO_TASK_COUNT, SWO_NO_TASK);
    if (id == SWO_NO_TASK)
        return SWO_TASK_OTHER;
    if (!system->keys[id]) {
        char name[24];
        snprintf(name, sizeof name, "%s %u", kind == MARKER ? "marker" : "value", number);
        system->keys[id] = key;
        add_name(out, id, name, strlen(name));
    }
    return id;
}

/* FNV-1a; never 0. */
static unsigned hash_of(struct swo_fields text)
{
    uint32_t hash = 2166136261u;
    for (size_t i = 0; i < text.left; i++)
        hash = (hash ^ text.at[i]) * 16777619u;
    return hash | 1;
}

static bool starts_with(struct swo_fields text, const char *start)
{
    return text.left >= strlen(start) && memcmp(text.at, start, strlen(start)) == 0;
}

/* A new task may have the address of one that has ended. The same name there is the same task. */
static unsigned task_named(struct swo_sysview_system *system, uint32_t number,
                           struct swo_fields name, struct swo_sysview_output *out)
{
    uint64_t key = (uint64_t)number + 1;
    unsigned hash = hash_of(name);
    if (name.left == 4 && (starts_with(name, "IDLE") || starts_with(name, "idle")))
        system->idle_key = key;
    for (unsigned id = FIRST_TASK; id < SWO_TASK_COUNT; id++)
        if (system->keys[id] == key && system->name_hashes[id])
            system->retired[id] = system->name_hashes[id] != hash;
    unsigned id = task_of(system, number, out);
    system->name_hashes[id] = hash;
    add_name(out, id, name.at, name.left);
    return id;
}

static void take_task_info(struct swo_sysview_system *system, struct swo_fields *in,
                           struct swo_sysview_output *out)
{
    uint32_t number = swo_sysview_number(in), priority = swo_sysview_number(in);
    unsigned id = task_named(system, number, swo_sysview_text(in), out);
    system->priorities[id] = priority;
    add(out,
        (struct swo_trace_event){.kind = SWO_TRACE_PRIORITY,
                                 .id = id,
                                 .value = (int32_t)priority,
                                 .count = system->low_is_urgent ? SWO_PRIORITY_LOW_IS_URGENT : 0});
}

/* Most glue sends no use, and then something else in place of the size. */
static void take_stack_info(struct swo_sysview_system *system, struct swo_fields *in,
                            struct swo_sysview_output *out)
{
    unsigned id = task_of(system, swo_sysview_number(in), out);
    swo_sysview_number(in);
    uint32_t size = swo_sysview_number(in), used = swo_sysview_number(in);
    if (used && used < size && size <= INT32_MAX)
        add(out, (struct swo_trace_event){
                     .kind = SWO_TRACE_STACK, .id = id, .count = size, .value = used});
}

/* "N=app,O=FreeRTOS,I#15=SysTick" */
static void take_description(struct swo_sysview_system *system, struct swo_fields text,
                             struct swo_sysview_output *out)
{
    static const char *const low_is_urgent[] = {"O=Zephyr", "O=ThreadX", "O=uC", "O=Micrium"};
    while (text.left) {
        const uint8_t *comma = memchr(text.at, ',', text.left);
        struct swo_fields item = {text.at, comma ? (size_t)(comma - text.at) : text.left, false};
        text.at += item.left + (comma != NULL);
        text.left -= item.left + (comma != NULL);
        for (size_t i = 0; i < SWO_COUNT(low_is_urgent); i++)
            system->low_is_urgent |= starts_with(item, low_is_urgent[i]);
        size_t at = 2;
        unsigned number = 0;
        for (; at < item.left && at < 5 && item.at[at] >= '0' && item.at[at] <= '9'; at++)
            number = 10 * number + (item.at[at] - '0');
        if (starts_with(item, "I#") && at < item.left && item.at[at] == '=')
            add(out, (struct swo_trace_event){.kind = SWO_TRACE_EXCEPTION_NAME,
                                              .id = number,
                                              .data = item.at + at + 1,
                                              .size = item.left - at - 1});
    }
}

static void block(struct swo_sysview_system *system, unsigned id, enum swo_block_reason reason,
                  struct swo_sysview_output *out)
{
    system->blocked[id] = true;
    system->unsure[id] = false;
    if (system->reports_blocks)
        add(out, (struct swo_trace_event){.kind = SWO_TRACE_BLOCKED, .id = id, .count = reason});
}

static void take_ready(struct swo_sysview_system *system, unsigned id,
                       struct swo_sysview_output *out)
{
    if (system->reports_blocks && system->unsure[id])
        add(out, (struct swo_trace_event){.kind = SWO_TRACE_WAITS_LOST});
    system->blocked[id] = system->unsure[id] = false;
    if (system->reports_blocks)
        add(out, (struct swo_trace_event){
                     .kind = SWO_TRACE_READY,
                     .id = id,
                     .count = system->depth ? system->handlers[system->depth - 1] : 0});
}

/* A task that gives way to a less urgent one has blocked, whether or not the glue said so. With an
 * equal, only its becoming ready again will tell. */
static void infer_block(struct swo_sysview_system *system, unsigned from, unsigned to,
                        struct swo_sysview_output *out)
{
    int32_t was = (int32_t)system->priorities[from], now = (int32_t)system->priorities[to];
    bool known = system->name_hashes[from] && system->name_hashes[to];
    if (from < FIRST_TASK || system->blocked[from])
        return;
    if (to == SWO_TASK_IDLE || (known && (system->low_is_urgent ? now > was : now < was)))
        block(system, from, SWO_BLOCK_UNKNOWN, out);
    else
        system->unsure[from] = !known || now == was;
}

void swo_sysview_cut(struct swo_sysview_system *system, struct swo_sysview_output *out)
{
    system->run_cycles = 0;
    add(out, (struct swo_trace_event){.kind = SWO_TRACE_RUNNING,
                                      .id = system->task_1 ? system->task_1 - 1 : SWO_NO_TASK,
                                      .count = out->clock_step});
}

static void take_switch(struct swo_sysview_system *system, unsigned id,
                        struct swo_sysview_output *out)
{
    if (system->task_1 == id + 1 || out->old)
        return;
    if (system->task_1)
        infer_block(system, system->task_1 - 1, id, out);
    else
        swo_sysview_cut(system, out);
    system->blocked[id] = system->unsure[id] = false;
    system->task_1 = id + 1;
    system->started = true;
    system->run_cycles = 0;
    add(out, (struct swo_trace_event){.kind = SWO_TRACE_SWITCH, .id = id});
}

void swo_sysview_gap(struct swo_sysview_system *system, uint32_t dropped, bool measured,
                     struct swo_sysview_output *out)
{
    bool began = system->started || system->depth;
    system->task_1 = system->depth = 0;
    memset(system->blocked, 0, sizeof system->blocked);
    memset(system->unsure, 0, sizeof system->unsure);
    out->moment.elapsed = measured ? out->moment.elapsed : 0;
    if (began)
        add(out, (struct swo_trace_event){
                     .kind = SWO_TRACE_GAP, .count = dropped, .measured = measured});
}

static void take_overflow(struct swo_sysview_system *system, uint32_t total,
                          struct swo_sysview_output *out)
{
    swo_sysview_gap(system, total >= system->dropped ? total - system->dropped : total, true, out);
    system->dropped = total;
    system->overflowed = system->started;
}

static void add_exception(struct swo_sysview_output *out, unsigned number, enum swo_action action)
{
    add(out, (struct swo_trace_event){.kind = SWO_TRACE_EXCEPTION, .id = number, .count = action});
}

static void enter_handler(struct swo_sysview_system *system, uint32_t number,
                          struct swo_sysview_output *out)
{
    if (system->depth == SWO_SYSVIEW_NESTING) /* some never say that they have left */
        swo_sysview_gap(system, 0, true, out);
    /* Thread mode has the number 0, and it may call what is meant for a handler. */
    number = number < SWO_EXCEPTION_COUNT ? number : 0;
    system->handlers[system->depth] = number;
    system->depth += !out->old;
    if (number)
        add_exception(out, number, SWO_ENTER);
}

static void leave_handler(struct swo_sysview_system *system, struct swo_sysview_output *out)
{
    if (!system->depth || !system->handlers[--system->depth])
        return;
    add_exception(out, system->handlers[system->depth], SWO_EXIT);
    add_exception(out, system->depth ? system->handlers[system->depth - 1] : 0, SWO_RETURN);
}

static void add_message(struct swo_sysview_output *out, const void *text, size_t size)
{
    add(out, (struct swo_trace_event){.kind = SWO_TRACE_MESSAGE, .data = text, .size = size});
}

static void take_print(struct swo_fields payload, struct swo_sysview_output *out)
{
    struct swo_buffer text = {0};
    swo_sysview_print(payload, &text);
    add_message(out, text.data, text.size);
    add(out,
        (struct swo_trace_event){.kind = SWO_TRACE_LOG, .data = payload.at, .size = payload.left});
    swo_buffer_free(&text);
}

static void take_extended(struct swo_sysview_system *system, struct swo_fields *in,
                          struct swo_sysview_output *out)
{
    uint32_t kind = swo_sysview_number(in), number = swo_sysview_number(in);
    if (kind == MARK) {
        char text[24];
        add_message(out, text, (size_t)snprintf(text, sizeof text, "marker %u", number));
    } else if (kind == NAME_MARKER || kind == NAME_VALUE) {
        unsigned id = label_of(system, kind == NAME_MARKER ? MARKER : VALUE, number, out);
        struct swo_fields name = swo_sysview_text(in);
        add_name(out, id, name.at, name.left);
    }
}

static void take_sample(struct swo_sysview_system *system, struct swo_fields *in,
                        struct swo_sysview_output *out)
{
    unsigned id = label_of(system, VALUE, swo_sysview_number(in), out);
    uint32_t bits = swo_sysview_number(in);
    float value;
    memcpy(&value, &bits, sizeof value);
    add(out, (struct swo_trace_event){.kind = SWO_TRACE_VALUE, .id = id, .value = value});
}

void swo_sysview_interpret(struct swo_sysview_system *system,
                           const struct swo_sysview_packet *packet, struct swo_sysview_output *out)
{
    struct swo_fields in = packet->payload;
    system->run_cycles += out->moment.elapsed;
    switch (packet->id) {
    case SWO_SYSVIEW_OVERFLOW:
        take_overflow(system, swo_sysview_number(&in), out);
        break;
    case SWO_SYSVIEW_START: /* it ends an overflow without reporting that */
        if (system->overflowed)
            swo_sysview_gap(system, 0, true, out);
        break;
    case SWO_SYSVIEW_ISR_ENTER:
        enter_handler(system, swo_sysview_number(&in), out);
        break;
    case SWO_SYSVIEW_ISR_EXIT:
    case SWO_SYSVIEW_ISR_TO_SCHEDULER:
        leave_handler(system, out);
        break;
    case SWO_SYSVIEW_TASK_RUNS:
        take_switch(system, task_of(system, swo_sysview_number(&in), out), out);
        break;
    case SWO_SYSVIEW_IDLE:
        take_switch(system, SWO_TASK_IDLE, out);
        break;
    case SWO_SYSVIEW_TASK_READY:
        take_ready(system, task_of(system, swo_sysview_number(&in), out), out);
        break;
    case SWO_SYSVIEW_TASK_BLOCKED:
        system->reports_blocks = true;
        block(system, task_of(system, swo_sysview_number(&in), out), SWO_BLOCK_UNKNOWN, out);
        break;
    case SWO_SYSVIEW_TASK_ENDED:
        block(system, task_of(system, swo_sysview_number(&in), out), SWO_BLOCK_ENDED, out);
        break;
    case SWO_SYSVIEW_TASK_INFO:
        take_task_info(system, &in, out);
        break;
    case SWO_SYSVIEW_STACK_INFO:
        take_stack_info(system, &in, out);
        break;
    case SWO_SYSVIEW_DESCRIPTION:
        take_description(system, swo_sysview_text(&in), out);
        break;
    case SWO_SYSVIEW_MARKER_START:
    case SWO_SYSVIEW_MARKER_STOP:
        add(out, (struct swo_trace_event){
                     .kind = packet->id == SWO_SYSVIEW_MARKER_START ? SWO_TRACE_SPAN_BEGIN
                                                                    : SWO_TRACE_SPAN_END,
                     .id = label_of(system, MARKER, swo_sysview_number(&in), out)});
        break;
    case SWO_SYSVIEW_SAMPLE:
        take_sample(system, &in, out);
        break;
    case SWO_SYSVIEW_INIT:
        swo_sysview_rates_of(&in);
        system->ram_base = swo_sysview_number(&in);
        system->id_shift = swo_sysview_number(&in);
        break;
    case SWO_SYSVIEW_PRINT:
        take_print(in, out);
        break;
    case SWO_SYSVIEW_EXTENDED:
        take_extended(system, &in, out);
        break;
    default:
        break;
    }
    if (system->task_1 && (system->run_cycles > CUT_CYCLES || packet->id == SWO_SYSVIEW_STOP))
        swo_sysview_cut(system, out);
    else if (out->moment.elapsed)
        add(out, (struct swo_trace_event){.kind = SWO_TRACE_TIME});
}

#define ONE(name) SWO_MEMBER(struct swo_sysview_system, name)
#define ALL(name) SWO_MEMBERS(struct swo_sysview_system, name)

static const struct swo_state_member members[] = {
    ONE(ram_base),       ONE(id_shift), ONE(low_is_urgent), ALL(keys),    ALL(name_hashes),
    ALL(priorities),     ALL(retired),  ONE(idle_key),      ONE(task_1),  ONE(started),
    ONE(run_cycles),     ALL(handlers), ONE(depth),         ONE(dropped), ONE(overflowed),
    ONE(reports_blocks), ALL(blocked),  ALL(unsure),
};

void swo_sysview_system_save(const struct swo_sysview_system *system, struct swo_buffer *out)
{
    swo_members_save(system, members, SWO_COUNT(members), out);
}

void swo_sysview_system_load(struct swo_sysview_system *system, struct swo_fields *in)
{
    swo_members_load(system, members, SWO_COUNT(members), in);
    system->depth = SWO_MIN(system->depth, SWO_SYSVIEW_NESTING);
    system->task_1 = SWO_MIN(system->task_1, SWO_TASK_COUNT);
}
