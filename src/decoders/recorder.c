/* Our own recorder's records (docs/recorder-format.md) as trace events. */
#include <string.h>

#include "decoders/decoder.h"
#include "decoders/record_clock.h"

struct recorder_stream {
    bool synced;
    struct swo_recorder words;
    struct swo_record_clock clock;
    bool knows_dropped;
    uint32_t dropped; /* records, as the recorder last said */
    uint64_t overwritten;
};

/* How many records the recorder has dropped since it last said. */
static uint32_t newly_dropped(struct recorder_stream *stream, const struct swo_record *record)
{
    uint32_t total = swo_record_number(record, 0, 4);
    uint32_t more = record->kind == SWO_RECORD_RESUME;
    if (stream->knows_dropped)
        more = total >= stream->dropped ? total - stream->dropped : total;
    stream->knows_dropped = true;
    stream->dropped = total;
    return more;
}

static double record_value(const struct swo_record *record)
{
    uint32_t bits = swo_record_number(record, 0, 4);
    float real;
    memcpy(&real, &bits, sizeof real);
    return record->kind == SWO_RECORD_REAL ? (double)real : (double)(int32_t)bits;
}

static void describe(const struct swo_record *record, struct swo_trace_event *event)
{
    event->id = record->id;
    switch (record->kind) {
    case SWO_RECORD_ATTACH:
    case SWO_RECORD_STATE:
    case SWO_RECORD_RESUME:
        event->kind = SWO_TRACE_RUNNING;
        event->count = swo_record_number(record, 4, 3);
        break;
    case SWO_RECORD_SWITCH:
        event->kind = SWO_TRACE_SWITCH;
        break;
    case SWO_RECORD_SPAN_BEGIN:
        event->kind = SWO_TRACE_SPAN_BEGIN;
        break;
    case SWO_RECORD_SPAN_END:
        event->kind = SWO_TRACE_SPAN_END;
        break;
    case SWO_RECORD_INTEGER:
    case SWO_RECORD_REAL:
        event->kind = SWO_TRACE_VALUE;
        event->value = record_value(record);
        break;
    case SWO_RECORD_NAME:
    case SWO_RECORD_MESSAGE:
        event->kind = record->kind == SWO_RECORD_NAME ? SWO_TRACE_NAME : SWO_TRACE_MESSAGE;
        event->data = record->payload;
        event->size = record->size;
        break;
    }
}

static void take_record(struct recorder_stream *stream, const struct swo_record *record,
                        const struct swo_packet *packet, struct swo_trace_events *out)
{
    uint32_t dropped = record->kind <= SWO_RECORD_RESUME ? newly_dropped(stream, record) : 0;
    bool whole = swo_record_clock_advance(&stream->clock, record, packet) && !record->after_loss;
    struct swo_trace_event event = {.kind = SWO_TRACE_TIME,
                                    .cycle = stream->clock.cycle,
                                    .slack = swo_record_clock_slack(&stream->clock),
                                    .elapsed = record->elapsed};
    if (!whole || dropped || record->kind == SWO_RECORD_RESUME) {
        struct swo_trace_event gap = event;
        gap.kind = SWO_TRACE_GAP;
        gap.measured = whole;
        gap.count = dropped;
        gap.overwritten = stream->overwritten;
        swo_trace_events_add(out, &gap);
        stream->overwritten = event.elapsed = 0;
    }
    describe(record, &event);
    swo_trace_events_add(out, &event);
}

static void take_host_word(struct recorder_stream *stream, uint32_t word,
                           struct swo_trace_events *out)
{
    switch (word & 0xff000000u) {
    case SWO_WORD_OFFSET_LOW:
        stream->clock.offset = word & 0xffff;
        break;
    case SWO_WORD_OFFSET_HIGH:
        stream->clock.offset |= word << 16;
        stream->clock.has_offset = true;
        break;
    case SWO_WORD_OVERWRITTEN:
        stream->overwritten += word & 0xffffff;
        swo_recorder_lose(&stream->words);
        break;
    default:
        stream->clock = (struct swo_record_clock){.history = true};
        swo_recorder_lose(&stream->words);
        swo_trace_events_add(out, &(struct swo_trace_event){.kind = SWO_TRACE_HISTORY});
    }
}

static bool take(void *state, const struct swo_packet *packet, struct swo_trace_events *out)
{
    struct recorder_stream *stream = state;
    struct swo_record record;
    bool was_synced = stream->synced;
    if (!swo_recorder_claims(&stream->synced, packet))
        return false;
    if (!was_synced)
        swo_trace_events_add(out, &(struct swo_trace_event){.kind = SWO_TRACE_PRESENT});
    if (swo_is_host_word(packet->value))
        take_host_word(stream, packet->value, out);
    else if (swo_recorder_decode(&stream->words, packet->value, &record))
        take_record(stream, &record, packet, out);
    return true;
}

/* The recorder writes only when the ITM has room, so an overflow seldom takes its words, and the
 * sequence numbers show when it does. It can take time from the axis, though. */
static void lose(void *state, const struct swo_packet *loss, struct swo_trace_events *out)
{
    struct recorder_stream *stream = state;
    (void)out;
    stream->clock.placed = false;
    if (loss->kind != SWO_OVERFLOW)
        swo_recorder_lose(&stream->words);
    if (loss->kind == SWO_BREAK)
        stream->clock.has_offset = false;
}

static void save(const void *state, struct swo_buffer *out)
{
    const struct recorder_stream *stream = state;
    swo_put_number(out, stream->synced);
    if (!stream->synced)
        return;
    swo_put_number(out, stream->knows_dropped);
    swo_put_number(out, stream->dropped);
    swo_put_number(out, stream->overwritten);
    swo_recorder_save(&stream->words, out);
    swo_record_clock_save(&stream->clock, out);
}

static void load(void *state, struct swo_fields *in)
{
    struct recorder_stream *stream = state;
    stream->synced = swo_get_at_most(in, 1);
    if (!stream->synced)
        return;
    stream->knows_dropped = swo_get_at_most(in, 1);
    stream->dropped = swo_get_at_most(in, UINT32_MAX);
    stream->overwritten = swo_get_number(in);
    swo_recorder_load(&stream->words, in);
    swo_record_clock_load(&stream->clock, in);
}

static unsigned usual_port(const struct swo_settings *settings)
{
    return settings->trace.recorder_port;
}

const struct swo_decoder swo_recorder_decoder = {
    .format = "recorder",
    .usual_port = usual_port,
    .state_size = sizeof(struct recorder_stream),
    .take = take,
    .lose = lose,
    .save = save,
    .load = load,
};
