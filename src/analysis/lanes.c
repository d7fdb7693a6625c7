#include "analysis/lanes.h"

#include <math.h>
#include <string.h>

#include "analysis/exceptions.h"
#include "analysis/regions.h"
#include "analysis/tasks.h"
#include "analysis/traffic.h"
#include "analysis/turns.h"
#include "analysis/waits.h"
#include "base/alloc.h"
#include "timeline/counter_windows.h"

static void tell(const struct swo_lanes *lanes, struct swo_lane_event event)
{
    if (lanes->listen)
        lanes->listen(lanes->context, &event);
}

static void add_span(const struct swo_lanes *lanes, struct swo_lane_event span, bool counts)
{
    swo_grid_add_span(lanes->grid, span.key, span.begin, span.end, counts);
    tell(lanes, span);
}

static inline void add_value(struct swo_grid *grid, uint64_t key, uint64_t cycle, uint64_t value)
{
    size_t slot = swo_grid_slot(grid, cycle);
    struct swo_lane *lane = swo_grid_lane(grid, key);
    struct swo_extremes *extremes = &lane->extremes[slot];
    for (size_t i = 0; i < SWO_COUNT(extremes->most); i++)
        extremes->most[i] = SWO_MAX(extremes->most[i], value ^ swo_extreme_masks[i]);
    extremes->last = value;
    lane->buckets[slot].count++;
    lane->buckets[slot].cycles = cycle;
}

static bool is_vague(const struct swo_packet *packet)
{
    return (packet->flags & SWO_APPROXIMATE) || packet->slack;
}

/* Every entry counts, and only a run that was timed covers time. */
static void take_exception(void *context, const struct swo_exception_event *event)
{
    const struct swo_lanes *lanes = context;
    const struct swo_packet *packet = event->packet;
    unsigned number = swo_exception_number(packet);
    uint64_t key =
        SWO_LANE_EXCEPTION + SWO_GRID_DEPTHS * number + SWO_MIN(event->depth, SWO_GRID_DEPTHS) - 1;
    if (event->run)
        add_span(lanes,
                 (struct swo_lane_event){
                     .key = key,
                     .begin = event->run->start,
                     .end = packet->cycle,
                     .approximate = event->run->total.low != event->run->total.high,
                 },
                 false);
    else if (number && swo_exception_action(packet) == SWO_ENTER)
        swo_grid_count(lanes->grid, key, packet->cycle, 1);
}

static void take_task_value(const struct swo_lanes *lanes, struct swo_lane_event event, unsigned id,
                            double value)
{
    bool whole = value >= INT32_MIN && value <= INT32_MAX && value == floor(value);
    float real = (float)value;
    memcpy(&event.value, &real, sizeof real);
    event.value = whole ? (uint32_t)(int32_t)value : event.value;
    event.key = SWO_LANE_VALUE + 2 * id + !whole;
    add_value(lanes->grid, event.key, event.end, event.value);
    tell(lanes, event);
}

static void take_task_event(void *context, const struct swo_task_event *given)
{
    const struct swo_lanes *lanes = context;
    struct swo_lane_event event = {
        .begin = given->begin, .end = given->end, .approximate = given->slack != 0};
    switch (given->kind) {
    case SWO_TASK_VALUE:
        take_task_value(lanes, event, given->id, given->value);
        return;
    case SWO_TASK_SLICE:
        event.key = SWO_LANE_TASK + given->id;
        event.value = given->continued;
        break;
    case SWO_TASK_GAP:
        event.key = SWO_LANE_TASK_GAP;
        break;
    case SWO_TASK_SPAN:
        event.key = SWO_LANE_SPAN + given->id;
        break;
    case SWO_TASK_MESSAGE:
        event.key = SWO_LANE_MESSAGE;
        event.text = given->text;
        event.size = given->size;
        break;
    }
    add_span(lanes, event, given->kind != SWO_TASK_SLICE || given->switched);
}

static void take_wait_event(void *context, const struct swo_wait_event *wait)
{
    const struct swo_lanes *lanes = context;
    struct swo_lane_event event = {
        .begin = wait->begin, .end = wait->end, .approximate = wait->approximate};
    if (wait->kind == SWO_WAIT_STATE && wait->state != SWO_STATE_RUNNING) {
        event.key =
            (wait->state == SWO_STATE_READY ? SWO_LANE_READY : SWO_LANE_BLOCKED) + wait->task;
        event.value = wait->object | wait->reason << 8;
        add_span(lanes, event, !wait->began_earlier);
    } else if (wait->kind == SWO_WAIT_LATENCY && !wait->unfinished) {
        event.key = SWO_LANE_WAKE + wait->task;
        event.value = wait->other | wait->exception << 8;
        swo_grid_count(lanes->grid, event.key, event.end, 1);
        tell(lanes, event);
    } else if (wait->kind == SWO_WAIT_INVERSION || wait->kind == SWO_WAIT_LOSS) {
        event.key = wait->kind == SWO_WAIT_LOSS ? SWO_LANE_WAIT_GAP : SWO_LANE_INVERSION;
        add_span(lanes, event, true);
    } else if (wait->items >= 0) {
        take_task_value(lanes, event, SWO_LABEL_COUNT + wait->object, (double)wait->items);
    }
}

static void take_region(void *context, const struct swo_region_run *run, uint64_t sequence,
                        uint64_t end_cycle)
{
    (void)sequence;
    double cycles = fmin(fmax(run->counts.cycles.value, 0), (double)(end_cycle - run->cycle));
    if (run->timed)
        add_span(context,
                 (struct swo_lane_event){.key = SWO_LANE_REGION + (uint64_t)run->address,
                                         .begin = run->cycle,
                                         .end = run->cycle + (uint64_t)cycles,
                                         .approximate = run->counts.cycles.quality != SWO_EXACT},
                 true);
}

static void take_console(struct swo_grid *grid, const struct swo_stretch *stretch)
{
    for (size_t i = 0; i < stretch->count[SWO_GROUP_PORTS]; i++) {
        const struct swo_packet *packet = swo_stretch_at(stretch, SWO_GROUP_PORTS, i);
        if (!stretch->claimed[i])
            swo_grid_count(grid, SWO_LANE_CONSOLE + packet->id, packet->cycle, packet->size);
    }
}

/* A bucket's worth at a time, counted in a byte for each counter. */
static void take_wraps(struct swo_grid *grid, const struct swo_stretch *stretch)
{
    _Static_assert(SWO_COUNTER_COUNT <= 7, "the multiplier spreads seven bits");
    for (size_t i = 0, count = stretch->count[SWO_GROUP_COUNTERS]; i < count;) {
        uint64_t cycle = swo_stretch_at(stretch, SWO_GROUP_COUNTERS, i)->cycle, wraps = 0;
        size_t slot = swo_grid_slot(grid, cycle);
        uint64_t last = cycle | ((UINT64_C(1) << grid->shift) - 1);
        for (size_t end = SWO_MIN(count, i + UINT8_MAX); i < end; i++) {
            const struct swo_packet *packet = swo_stretch_at(stretch, SWO_GROUP_COUNTERS, i);
            if (packet->cycle > last)
                break;
            wraps += packet->value % (1u << SWO_COUNTER_COUNT) * 0x40810204081u & 0x01010101010101u;
        }
        while (wraps) {
            unsigned counter = (unsigned)__builtin_ctzll(wraps) / 8;
            swo_grid_lane(grid, SWO_LANE_COUNTER + counter)->buckets[slot].count +=
                wraps >> 8 * counter & UINT8_MAX;
            wraps &= ~((uint64_t)UINT8_MAX << 8 * counter);
        }
    }
}

/* Of a counter that ran for only part of the time, a lane also holds the cycles that it counted. */
static void add_part_count(struct swo_grid *grid, unsigned counter, uint64_t cycle,
                           struct swo_sum counted)
{
    size_t slot = swo_grid_slot(grid, cycle);
    struct swo_sum *bucket = &swo_grid_lane(grid, SWO_LANE_COUNTER + counter)->buckets[slot];
    bucket->count += counted.count;
    bucket->cycles += counted.cycles;
}

static void take_turn(void *context, unsigned counter, uint64_t cycle, uint64_t wraps,
                      uint64_t cycles)
{
    add_part_count(((const struct swo_lanes *)context)->grid, counter, cycle,
                   (struct swo_sum){wraps, cycles});
}

/* Only the first step, since a quiet window has more of them whole than a busy one. */
static void take_windows(struct swo_grid *grid, const struct swo_stretch *stretch)
{
    for (size_t i = 0; i < stretch->count[SWO_GROUP_OTHER]; i++) {
        const struct swo_packet *window = swo_stretch_at(stretch, SWO_GROUP_OTHER, i);
        if (window->kind != SWO_COUNTER_WINDOW || !(window->size || window->value))
            continue;
        for (unsigned counter = 0; counter < SWO_CYC; counter++)
            add_part_count(grid, counter, window->cycle,
                           (struct swo_sum){swo_window_step(window, 0) >> counter & 1,
                                            SWO_WINDOW_STEP_CYCLES});
    }
}

/* A bucket's worth at a time, gathered without a branch on sleep. */
static void take_samples(struct swo_grid *grid, const struct swo_stretch *stretch)
{
    uint32_t addresses[SWO_BATCH_LIMIT + 1];
    for (size_t i = 0, count = stretch->count[SWO_GROUP_SAMPLES]; i < count;) {
        uint64_t cycle = swo_stretch_at(stretch, SWO_GROUP_SAMPLES, i)->cycle;
        size_t slot = swo_grid_slot(grid, cycle), awake = 0, asleep = 0;
        uint64_t last = cycle | ((UINT64_C(1) << grid->shift) - 1);
        for (; i < count; i++) {
            const struct swo_packet *sample = swo_stretch_at(stretch, SWO_GROUP_SAMPLES, i);
            if (sample->cycle > last)
                break;
            addresses[awake] = sample->value & ~1u;
            awake += sample->size == 4;
            asleep += (sample->size != 4) & (sample->value == SWO_SAMPLE_ASLEEP);
        }
        swo_grid_lane(grid, SWO_LANE_ASLEEP)->buckets[slot].count += asleep;
        swo_grid_merge_bucket(grid, swo_grid_lane(grid, SWO_LANE_AWAKE), slot,
                              (struct swo_sum){awake, 0}, NULL, addresses, false);
    }
}

static uint64_t watch_key(const struct swo_packet *packet)
{
    return SWO_LANE_WATCH + 3u * packet->id + (packet->size >> 1);
}

static void take_data(struct swo_grid *grid, const struct swo_stretch *stretch)
{
    for (size_t i = 0; i < stretch->count[SWO_GROUP_DATA]; i++) {
        const struct swo_packet *packet = swo_stretch_at(stretch, SWO_GROUP_DATA, i);
        if (packet->kind != SWO_DATA_VALUE) {
            swo_grid_count(grid, SWO_LANE_MATCH + packet->id, packet->cycle, 1);
            continue;
        }
        /* Extending the sign keeps both the signed and the unsigned order. */
        uint32_t sign = 1u << (8 * packet->size - 1);
        add_value(grid, watch_key(packet), packet->cycle, (packet->value ^ sign) - sign);
    }
}

/* A value that is not finite counts, and has no part in the extremes. */
static void take_polled(const struct swo_lanes *lanes, const struct swo_batch *batch)
{
    struct swo_fields in = swo_polled_values_of(batch->sideband);
    for (struct swo_polled_value value; swo_polled_value_next(&in, &value);) {
        uint64_t cycle = swo_polled_cycle(batch->sideband, batch->packets->cycle);
        uint64_t key = SWO_LANE_POLLED + value.variable;
        double number = swo_polled_number(value);
        if (isfinite(number)) {
            add_value(lanes->grid, key, cycle, swo_ordered_bits(number));
        } else {
            size_t slot = swo_grid_slot(lanes->grid, cycle);
            swo_grid_merge_bucket(lanes->grid, swo_grid_lane(lanes->grid, key), slot,
                                  (struct swo_sum){1, cycle}, &(struct swo_extremes){0}, NULL,
                                  false);
        }
        if (lanes->listen)
            tell(lanes, (struct swo_lane_event){.key = key,
                                                .begin = cycle,
                                                .end = cycle,
                                                .number = isfinite(number) ? number : NAN,
                                                .approximate = true});
    }
}

static void take_loss(const struct swo_lanes *lanes, const struct swo_stretch *stretch)
{
    const struct swo_packet *loss = stretch->loss;
    add_value(lanes->grid, SWO_LANE_LAST_LOSS, loss->cycle, 0);
    struct swo_lane_event event = {
        .key = loss->kind == SWO_BREAK ? SWO_LANE_BREAK : SWO_LANE_LOSS,
        .begin = swo_stretch_loss_start(stretch),
        .end = loss->cycle,
    };
    if (lanes->listen) {
        event.text = loss->kind == SWO_BREAK ? swo_break_name(loss->id)
                     : loss->kind == SWO_HOST_LOSS && loss->id != SWO_BLAME_HOST
                         ? "gap"
                         : swo_kind_name(loss->kind);
        event.size = strlen(event.text);
    }
    swo_grid_count(lanes->grid, event.key, loss->cycle, 1);
    add_span(lanes, event, false);
}

/* Cycles stand still in a halt, so it is a moment. A halt comes alone in its batch. */
static void take_halt(const struct swo_lanes *lanes, const struct swo_packet *halt)
{
    if (halt->id != SWO_HALT_DEBUGGER && halt->id != SWO_HALT_LOCKUP)
        return;
    const char *cause = halt->id == SWO_HALT_LOCKUP ? "lockup" : "halt";
    swo_grid_count(lanes->grid, SWO_LANE_HALT, halt->cycle, 1);
    tell(lanes, (struct swo_lane_event){.key = SWO_LANE_HALT,
                                        .begin = halt->cycle,
                                        .end = halt->cycle,
                                        .approximate = true,
                                        .text = cause,
                                        .size = strlen(cause)});
}

static void tell_packets(const struct swo_lanes *lanes, const struct swo_stretch *stretch,
                         enum swo_group group)
{
    for (size_t i = 0; i < stretch->count[group]; i++) {
        const struct swo_packet *packet = swo_stretch_at(stretch, group, i);
        bool value = packet->kind == SWO_DATA_VALUE;
        if (value || (packet->kind == SWO_PC_SAMPLE && packet->size == 4))
            tell(lanes,
                 (struct swo_lane_event){.key = value ? watch_key(packet) : SWO_LANE_AWAKE,
                                         .begin = packet->cycle,
                                         .end = packet->cycle,
                                         .value = value ? packet->value : packet->value & ~1u,
                                         .approximate = is_vague(packet)});
    }
}

static void take_stretch(void *context, const struct swo_stretch *stretch)
{
    const struct swo_lanes *lanes = context;
    const struct swo_grid *grid = lanes->grid;
    if (stretch->batch.sideband)
        take_polled(lanes, &stretch->batch);
    if (grid->fixed && stretch->batch.since >> grid->shift >= grid->first + grid->used)
        return;
    take_console(lanes->grid, stretch);
    if (!lanes->takes_turns)
        take_wraps(lanes->grid, stretch);
    take_windows(lanes->grid, stretch);
    if (stretch->count[SWO_GROUP_SAMPLES])
        take_samples(lanes->grid, stretch);
    take_data(lanes->grid, stretch);
    if (stretch->loss)
        take_loss(lanes, stretch);
    if (stretch->batch.packets[0].kind == SWO_HALT)
        take_halt(lanes, stretch->batch.packets);
    if (lanes->listen) {
        tell_packets(lanes, stretch, SWO_GROUP_SAMPLES);
        tell_packets(lanes, stretch, SWO_GROUP_DATA);
    }
}

void swo_lanes_attach(struct swo_lanes *lanes, struct swo_summary *summary)
{
    struct swo_exceptions *exceptions = swo_summary_part(summary, SWO_ANALYSIS_EXCEPTIONS);
    exceptions->listen = take_exception;
    exceptions->listener = lanes;
    struct swo_regions *regions = swo_summary_part(summary, SWO_ANALYSIS_REGIONS);
    regions->listen = take_region;
    regions->context = lanes;
    swo_tasks_listen(swo_summary_part(summary, SWO_ANALYSIS_TASKS), take_task_event, lanes);
    swo_waits_listen(swo_summary_part(summary, SWO_ANALYSIS_WAITS), take_wait_event, lanes);
    struct swo_turns *turns = swo_summary_part(summary, SWO_ANALYSIS_TURNS);
    turns->listen = take_turn;
    turns->context = lanes;
    lanes->takes_turns = turns->multiplexed;
    swo_summary_observe(summary, take_stretch, lanes);
}
