#include "analysis/streams.h"

#include <stdio.h>
#include <string.h>

#include "analysis/text_guess.h"
#include "base/alloc.h"

/* A stream that was declared, or that a decoder usually finds its format on. */
struct binding {
    struct swo_stream_identity stream;
    const struct swo_decoder *decoder;
    void *state;
    struct swo_text_guess guess; /* for an RTT channel with no format */
};

struct swo_streams {
    const struct swo_settings *settings;
    struct binding *bindings[SWO_STREAM_COUNT];
    uint16_t bound[SWO_STREAM_COUNT]; /* the ids that have one */
    size_t bound_count;
    bool watches_comparators;
    bool decoding; /* a decoder may be under way, and so has to hear of losses */
    struct swo_stream_totals totals[SWO_STREAM_COUNT];
};

static const struct swo_decoder *decoder_for(const struct swo_streams *streams,
                                             const struct swo_stream_identity *stream)
{
    const struct swo_decoder *usual = NULL;
    for (const struct swo_decoder *const *at = swo_decoders; *at; at++) {
        const struct swo_decoder *decoder = *at;
        if (stream->format[0]
                ? strcmp(stream->format, decoder->format) == 0
                : decoder->stream_name && strcmp(stream->name, decoder->stream_name) == 0)
            return decoder;
        if (!stream->format[0] && decoder->usual_port && stream->id < SWO_STREAM_COMPARATOR &&
            decoder->usual_port(streams->settings) == swo_stream_number(stream->id))
            usual = decoder;
    }
    return usual;
}

/* A decoder keeps its state when its stream is declared again. */
static struct binding *bind_stream(struct swo_streams *streams, struct swo_stream_identity stream)
{
    struct binding *binding = streams->bindings[stream.id];
    if (!binding) {
        binding = streams->bindings[stream.id] = swo_alloc(1, sizeof *binding);
        streams->bound[streams->bound_count++] = (uint16_t)stream.id;
    }
    const struct swo_decoder *decoder = decoder_for(streams, &stream);
    if (decoder != binding->decoder) {
        free(binding->state);
        binding->state = decoder ? swo_alloc(1, decoder->state_size) : NULL;
    }
    binding->stream = stream;
    binding->decoder = decoder;
    streams->watches_comparators |= stream.id >= SWO_STREAM_COMPARATOR;
    return binding;
}

static void unbind_all(struct swo_streams *streams)
{
    while (streams->bound_count) {
        struct binding **binding = &streams->bindings[streams->bound[--streams->bound_count]];
        free((*binding)->state);
        free(*binding);
        *binding = NULL;
    }
    streams->watches_comparators = false;
}

static void *create(const struct swo_settings *settings)
{
    struct swo_streams *streams = swo_alloc(1, sizeof *streams);
    streams->settings = settings;
    for (const struct swo_decoder *const *decoder = swo_decoders; *decoder; decoder++) {
        unsigned port = (*decoder)->usual_port ? (*decoder)->usual_port(settings) : SWO_PORT_COUNT;
        if (port < SWO_PORT_COUNT) {
            bind_stream(streams, swo_stream_undeclared(SWO_STREAM_PORT + port));
            bind_stream(streams, swo_stream_undeclared(SWO_STREAM_CHANNEL + port));
        }
    }
    return streams;
}

static void destroy(void *self)
{
    unbind_all(self);
    free(self);
}

/* Returns whether the packet is no console data. */
static inline bool take(struct swo_streams *streams, const struct swo_stretch *stretch, size_t at)
{
    const struct swo_packet *packet = &stretch->batch.packets[at];
    unsigned id = swo_stream_of(packet);
    const struct binding *binding = streams->bindings[id];
    streams->totals[id].bytes += packet->size;
    bool claimed = binding && binding->stream.format[0];
    if (binding && !binding->decoder)
        claimed |= swo_text_guess_is_binary(&binding->guess) &&
                   streams->settings->presentation.port_formats[packet->id] == SWO_PORT_TEXT;
    if (binding && binding->decoder && binding->decoder->take) {
        streams->decoding = true;
        stretch->events->stream = id;
        stretch->events->at = at;
        claimed = binding->decoder->take(binding->state, packet, stretch->events);
    }
    streams->totals[id].console_bytes += claimed ? 0 : packet->size;
    return claimed;
}

static void take_comparators(struct swo_streams *streams, const struct swo_stretch *stretch,
                             size_t *next, size_t before)
{
    const uint16_t *index = stretch->index[SWO_GROUP_DATA];
    for (; *next < stretch->count[SWO_GROUP_DATA] && index[*next] < before; ++*next) {
        const struct swo_packet *packet = &stretch->batch.packets[index[*next]];
        if (packet->kind == SWO_DATA_VALUE && streams->bindings[swo_stream_of(packet)])
            take(streams, stretch, index[*next]);
    }
}

static void hear(struct swo_streams *streams, const struct swo_stretch *stretch)
{
    const struct swo_sideband *record = stretch->batch.sideband;
    const struct binding *binding =
        record->value < SWO_STREAM_COUNT ? streams->bindings[record->value] : NULL;
    if (!binding || !binding->decoder || !binding->decoder->hear)
        return;
    streams->decoding = true;
    stretch->events->stream = record->value;
    stretch->events->at = 0;
    binding->decoder->hear(binding->state, &(struct swo_fields){record->data, record->size, false},
                           stretch->batch.packets, stretch->events);
}

static void lose(struct swo_streams *streams, const struct swo_stretch *stretch)
{
    stretch->events->at = stretch->batch.count - 1;
    for (size_t i = 0; i < streams->bound_count; i++) {
        unsigned id = stretch->events->stream = streams->bound[i];
        const struct binding *binding = streams->bindings[id];
        bool on_pin = id < SWO_STREAM_CHANNEL || id >= SWO_STREAM_COMPARATOR;
        if (binding->decoder && binding->decoder->take &&
            (on_pin || stretch->loss->kind == SWO_BREAK))
            binding->decoder->lose(binding->state, stretch->loss, stretch->events);
    }
}

static void finish_events(struct swo_streams *streams, struct swo_trace_events *events)
{
    swo_trace_events_seal(events);
    for (struct swo_trace_event *event = events->all; event < events->all + events->count;
         event++) {
        streams->totals[event->stream].events++;
        streams->totals[event->stream].log_lines += event->kind == SWO_TRACE_LOG;
        /* The DWT's own exception trace is the more exact, and each entry must count once. */
        if (event->kind == SWO_TRACE_EXCEPTION && streams->settings->trace.exceptions)
            event->kind = SWO_TRACE_TIME;
    }
}

/* All the bytes of a poll are judged before any of them is shown. */
static void guess_text(struct swo_streams *streams, const struct swo_stretch *stretch)
{
    const struct swo_packet *first = &stretch->batch.packets[0];
    struct binding *binding =
        first->kind == SWO_CHANNEL_DATA ? streams->bindings[swo_stream_of(first)] : NULL;
    if (!binding || binding->decoder || binding->stream.carrier != SWO_CARRIER_RTT ||
        streams->settings->presentation.port_formats[first->id] != SWO_PORT_TEXT)
        return;
    for (size_t i = 0; i < stretch->count[SWO_GROUP_PORTS]; i++) {
        const struct swo_packet *packet = swo_stretch_at(stretch, SWO_GROUP_PORTS, i);
        for (unsigned k = 0; k < packet->size; k++)
            swo_text_guess_add(&binding->guess, (uint8_t)(packet->value >> 8 * k));
    }
    swo_text_guess_end_poll(&binding->guess);
}

static void feed(void *self, const struct swo_stretch *stretch)
{
    struct swo_streams *streams = self;
    struct swo_stream_identity declared;
    if (stretch->batch.sideband && swo_stream_declared_by(stretch->batch.sideband, &declared))
        bind_stream(streams, declared);
    if (stretch->batch.sideband && stretch->batch.sideband->kind == SWO_SIDEBAND_FOR_DECODER)
        hear(streams, stretch);
    guess_text(streams, stretch);
    size_t next_value = 0;
    for (size_t i = 0; i < stretch->count[SWO_GROUP_PORTS]; i++) {
        size_t at = stretch->index[SWO_GROUP_PORTS][i];
        if (streams->watches_comparators)
            take_comparators(streams, stretch, &next_value, at);
        stretch->claimed[i] = take(streams, stretch, at);
    }
    if (streams->watches_comparators)
        take_comparators(streams, stretch, &next_value, stretch->batch.count);
    if (stretch->loss && streams->decoding)
        lose(streams, stretch);
    if (stretch->events->count)
        finish_events(streams, stretch->events);
}

static void clear_totals(void *self)
{
    struct swo_streams *streams = self;
    memset(streams->totals, 0, sizeof streams->totals);
}

/* Each stream's declaration goes with its totals, so that merged totals can name it. */
static void save_totals(const void *self, struct swo_buffer *out)
{
    const struct swo_streams *streams = self;
    for (unsigned id = 0; id < SWO_STREAM_COUNT; id++) {
        const struct swo_stream_totals *totals = &streams->totals[id];
        if (!totals->bytes)
            continue;
        struct swo_stream_identity stream =
            streams->bindings[id] ? streams->bindings[id]->stream : swo_stream_undeclared(id);
        swo_put_number(out, totals->bytes);
        swo_stream_save(&stream, out);
        swo_put_number(out, totals->console_bytes);
        swo_put_number(out, totals->events);
        swo_put_number(out, totals->log_lines);
    }
    swo_put_number(out, 0);
}

static void merge_totals(void *self, struct swo_fields *in)
{
    struct swo_streams *streams = self;
    for (uint64_t bytes; (bytes = swo_get_number(in));) {
        struct swo_stream_identity stream = swo_stream_load(in);
        struct swo_stream_totals *totals = &streams->totals[stream.id];
        bind_stream(streams, stream);
        totals->bytes += bytes;
        totals->console_bytes += swo_get_number(in);
        totals->events += swo_get_number(in);
        totals->log_lines += swo_get_number(in);
    }
}

static void save_state(const void *self, struct swo_buffer *out)
{
    const struct swo_streams *streams = self;
    struct swo_buffer state = {0};
    swo_put_number(out, streams->decoding);
    swo_put_number(out, streams->bound_count);
    for (size_t i = 0; i < streams->bound_count; i++) {
        const struct binding *binding = streams->bindings[streams->bound[i]];
        swo_buffer_clear(&state);
        if (!binding->decoder)
            swo_text_guess_save(&binding->guess, &state);
        else if (binding->decoder->take)
            binding->decoder->save(binding->state, &state);
        swo_stream_save(&binding->stream, out);
        swo_put_bytes(out, state.data, state.size);
    }
    swo_buffer_free(&state);
}

static void load_state(void *self, struct swo_fields *in)
{
    struct swo_streams *streams = self;
    unbind_all(streams);
    streams->decoding = swo_get_at_most(in, 1);
    for (uint64_t left = swo_get_at_most(in, SWO_STREAM_COUNT); left && !in->damaged; left--) {
        struct binding *binding = bind_stream(streams, swo_stream_load(in));
        struct swo_fields state = swo_get_bytes(in, SIZE_MAX);
        if (!binding->decoder && state.left)
            swo_text_guess_load(&binding->guess, &state);
        else if (state.left && binding->decoder->take)
            binding->decoder->load(binding->state, &state);
        in->damaged |= state.damaged;
    }
}

const struct swo_analysis swo_streams_analysis = {
    create, destroy, feed, clear_totals, save_totals, merge_totals, save_state, load_state,
};

const struct swo_stream_totals *swo_streams_totals(const struct swo_streams *streams, unsigned id)
{
    return &streams->totals[id];
}

struct swo_stream_identity swo_streams_describe(const struct swo_streams *streams, unsigned id)
{
    const struct binding *binding = streams->bindings[id];
    struct swo_stream_identity stream = binding ? binding->stream : swo_stream_undeclared(id);
    if (binding && binding->decoder && (streams->totals[id].events || binding->decoder->log))
        snprintf(stream.format, sizeof stream.format, "%s", binding->decoder->format);
    else if (binding && !binding->decoder && !stream.format[0] &&
             streams->totals[id].console_bytes * 2 < streams->totals[id].bytes)
        snprintf(stream.format, sizeof stream.format, SWO_FORMAT_BINARY);
    return stream;
}

const struct swo_decoder *swo_streams_decoder(const struct swo_streams *streams, unsigned id)
{
    return streams->bindings[id] ? streams->bindings[id]->decoder : NULL;
}
