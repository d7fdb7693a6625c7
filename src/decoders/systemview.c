/* Finds the packets in the stream, and places them on the recording's axis. */
#include "decoders/systemview.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "decoders/systemview_events.h"
#include "timeline/state.h"

#define START_BYTE 1
#define STOP_BYTE 2
/* Records arrive well within a second divided by this. */
#define DELAY_SHARE 2
#define UNKNOWN_HZ 400000000u

struct sysview_stream {
    bool announced;
    bool from_file, old;
    bool lost;      /* in the bytes, until the next sync */
    unsigned zeros; /* in a row, while lost */
    bool stopped;   /* the tracer was, or records are missing that it did not count */

    struct swo_sysview_rates rates;
    bool dated;    /* some event has been */
    uint64_t base; /* the cycle at which `ticks` was 0 */
    uint64_t ticks, cycle;
    bool has_clock, placed; /* CYCCNT is known; and `cycle` follows it */
    unsigned clock;         /* the low 32 bits of the last event's true cycle */

    struct swo_sysview_system system;
    size_t size;
    uint8_t bytes[SWO_SYSVIEW_PACKET_LIMIT]; /* of a packet that has not ended */
};

static void count_from(struct sysview_stream *stream, uint64_t cycle)
{
    stream->base = stream->cycle = SWO_MAX(cycle, stream->cycle);
    stream->ticks = 0;
}

static struct swo_sysview_output output_of(const struct sysview_stream *stream, uint64_t elapsed,
                                           struct swo_trace_events *events)
{
    const struct swo_sysview_rates *rates = &stream->rates;
    return (struct swo_sysview_output){
        .moment = {.cycle = stream->cycle,
                   .slack = stream->from_file || stream->placed ? 0 : SWO_UNPLACED,
                   .elapsed = elapsed},
        .clock_step = rates->tick_hz ? (rates->core_hz - 1) / rates->tick_hz + 1 : 1,
        .old = stream->old,
        .events = events};
}

/* Moves on to where CYCCNT says. Never inside a handler, whose length a jump would change. */
static void place(struct sysview_stream *stream, const struct swo_packet *arrival, uint64_t delay)
{
    int64_t ahead = (int32_t)(stream->clock - (uint32_t)arrival->cycle);
    uint64_t cycle = arrival->cycle + (uint64_t)ahead;
    bool sound = (uint64_t)(ahead < 0 ? -ahead : ahead) < delay && cycle <= INT64_MAX;
    if (sound && !stream->system.depth && cycle >= stream->cycle) {
        count_from(stream, cycle);
        stream->placed = true;
    }
}

/* Returns the cycles since the last event. */
static uint64_t advance(struct sysview_stream *stream, uint32_t ticks,
                        const struct swo_packet *arrival)
{
    uint64_t before = stream->cycle;
    uint64_t delay = (stream->rates.core_hz ? stream->rates.core_hz : UNKNOWN_HZ) / DELAY_SHARE;
    stream->clock += ticks;
    if (stream->old)
        return 0;
    stream->ticks += stream->dated ? ticks : 0;
    stream->cycle = stream->base + swo_sysview_cycles(stream->rates, stream->ticks);
    stream->cycle = SWO_MIN(SWO_MAX(stream->cycle, before), INT64_MAX / 2);
    stream->dated = true;
    uint64_t elapsed = stream->cycle - before;
    if (stream->from_file || arrival->flags & SWO_UNTIMED)
        return elapsed;
    /* A record cannot be from long after its own arrival: the firmware has set its clock. */
    if (stream->cycle > arrival->cycle + delay && elapsed > delay) {
        stream->cycle = before;
        count_from(stream, arrival->cycle);
        stream->stopped = true;
        stream->has_clock = stream->placed = false;
    }
    if (stream->has_clock && !stream->placed)
        place(stream, arrival, delay);
    return elapsed;
}

static void take_packet(struct sysview_stream *stream, const struct swo_sysview_packet *packet,
                        const struct swo_packet *arrival, struct swo_trace_events *events)
{
    if (packet->id == SWO_SYSVIEW_NOTHING)
        return;
    if (packet->id == SWO_SYSVIEW_INIT) { /* its own time is already at these rates */
        count_from(stream, stream->cycle);
        stream->rates = swo_sysview_rates_of(
            &(struct swo_fields){packet->payload.at, packet->payload.left, false});
    }
    uint64_t elapsed = advance(stream, packet->ticks, arrival);
    struct swo_sysview_output out = output_of(stream, elapsed, events);
    if (stream->stopped)
        swo_sysview_gap(&stream->system, 0, false, &out);
    stream->stopped = packet->id == SWO_SYSVIEW_STOP;
    swo_sysview_interpret(&stream->system, packet, &out);
}

static void lose_place(struct sysview_stream *stream)
{
    stream->stopped = true;
    stream->has_clock = stream->placed = false;
}

static void take_byte(struct sysview_stream *stream, uint8_t byte, const struct swo_packet *arrival,
                      struct swo_trace_events *out)
{
    struct swo_sysview_packet packet;
    if (stream->lost) {
        stream->zeros = byte ? 0 : stream->zeros + 1;
        stream->lost = stream->zeros < SWO_SYSVIEW_SYNC_BYTES;
        return;
    }
    stream->bytes[stream->size++] = byte;
    enum swo_sysview_result result = swo_sysview_parse(stream->bytes, stream->size, &packet);
    if (result == SWO_SYSVIEW_WHOLE) {
        take_packet(stream, &packet, arrival, out);
    } else if (result == SWO_SYSVIEW_DAMAGED) {
        lose_place(stream);
        stream->lost = true;
        stream->zeros = 0;
    }
    stream->size = result == SWO_SYSVIEW_UNFINISHED ? stream->size : 0;
}

static bool take(void *state, const struct swo_packet *packet, struct swo_trace_events *out)
{
    struct sysview_stream *stream = state;
    if (!stream->announced)
        swo_trace_events_add(out, &(struct swo_trace_event){.kind = SWO_TRACE_PRESENT,
                                                            .count = SWO_TASKS_BY_SYSTEMVIEW});
    stream->announced = true;
    for (unsigned i = 0; i < packet->size; i++)
        take_byte(stream, (uint8_t)(packet->value >> 8 * i), packet, out);
    return true;
}

static void hear(void *state, struct swo_fields *in, const struct swo_packet *packet,
                 struct swo_trace_events *out)
{
    struct sysview_stream *stream = state;
    uint64_t kind = swo_get_number(in);
    if (kind == SWO_SYSVIEW_FROM_FILE) {
        stream->from_file = true;
    } else if (kind == SWO_SYSVIEW_OLD) {
        stream->old = true;
    } else if (kind == SWO_SYSVIEW_NEW) {
        stream->old = false;
        count_from(stream, packet->cycle);
    } else if (kind == SWO_SYSVIEW_CLOCK) {
        stream->clock = (unsigned)swo_get_number(in);
        stream->clock += (unsigned)swo_get_number(in);
        stream->has_clock = !in->damaged;
    } else if (kind == SWO_SYSVIEW_END && stream->announced) {
        struct swo_sysview_output output = output_of(stream, 0, out);
        if (stream->lost)
            swo_sysview_gap(&stream->system, 0, false, &output);
        else
            swo_sysview_cut(&stream->system, &output);
    }
}

/* RTT holds whole packets, so after a break the next byte begins one. */
static void lose(void *state, const struct swo_packet *loss, struct swo_trace_events *out)
{
    struct sysview_stream *stream = state;
    (void)out;
    lose_place(stream);
    count_from(stream, loss->cycle);
    stream->dated = stream->lost = false;
    stream->size = 0;
}

static void render(struct swo_symbols *symbols, const uint8_t *data, size_t size,
                   struct swo_log_line *line)
{
    (void)symbols;
    snprintf(line->level, sizeof line->level, "%s",
             swo_sysview_print((struct swo_fields){data, size, false}, &line->text));
}

#define ONE(name) SWO_MEMBER(struct sysview_stream, name)

static const struct swo_state_member members[] = {
    ONE(announced), ONE(from_file),     ONE(old),           ONE(lost),   ONE(zeros),
    ONE(stopped),   ONE(rates.tick_hz), ONE(rates.core_hz), ONE(dated),  ONE(base),
    ONE(ticks),     ONE(cycle),         ONE(has_clock),     ONE(placed), ONE(clock),
};

static void save(const void *state, struct swo_buffer *out)
{
    const struct sysview_stream *stream = state;
    swo_members_save(stream, members, SWO_COUNT(members), out);
    swo_sysview_system_save(&stream->system, out);
    swo_put_bytes(out, stream->bytes, stream->size);
}

static void load(void *state, struct swo_fields *in)
{
    struct sysview_stream *stream = state;
    swo_members_load(stream, members, SWO_COUNT(members), in);
    swo_sysview_system_load(&stream->system, in);
    struct swo_fields bytes = swo_get_bytes(in, sizeof stream->bytes - 1);
    stream->size = bytes.left;
    if (bytes.left)
        memcpy(stream->bytes, bytes.at, bytes.left);
}

const struct swo_decoder swo_systemview_decoder = {
    .format = "systemview",
    .stream_name = SWO_SYSVIEW_CHANNEL,
    .state_size = sizeof(struct sysview_stream),
    .take = take,
    .hear = hear,
    .lose = lose,
    .save = save,
    .load = load,
    .render = render,
    .start_byte = START_BYTE,
    .stop_byte = STOP_BYTE,
};
