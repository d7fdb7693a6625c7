/* Port bytes into lines, listed in the order in which they began. */
#include <ctype.h>
#include <limits.h>

#include "base/alloc.h"
#include "base/bytes.h"
#include "query/streams.h"
#include "query/walk.h"
#include "views/console.h"
#include "views/console_frames.h"

enum {
    /* Packets past the window that are read to finish the lines begun in it. */
    RUN_ON_LIMIT = 1 << 20,
    /* In SEGGER's RTT, this and a hex digit choose one of 16 terminals on channel 0. */
    TERMINAL_SWITCH = 0xff,
};

struct console_stream {
    bool after_return, after_switch;
    bool in_step; /* the start of a line was seen */
    struct swo_console_frames frames;
    bool readable;      /* those, with the ELF at hand */
    uint64_t looked_up; /* the stretch for which their decoder was */
};

struct swo_console {
    struct swo_console_queue queue;
    const uint8_t *formats;
    struct swo_symbols *symbols;
    int wanted; /* the one stream that is; or -1 for any of the query's port */
    struct console_stream streams[SWO_STREAM_COUNT];
    uint64_t stretches, run_on;
};

static bool switches_terminal(struct console_stream *state, unsigned stream, uint8_t byte)
{
    bool second = state->after_switch && isxdigit(byte);
    state->after_switch = stream == SWO_STREAM_CHANNEL && byte == TERMINAL_SWITCH;
    return second || state->after_switch;
}

static void take_character(struct swo_console *console, const struct swo_packet *packet,
                           uint8_t byte, uint64_t position)
{
    unsigned stream = swo_stream_of(packet);
    struct console_stream *state = &console->streams[stream];
    if (switches_terminal(state, stream, byte) || !byte /* padding in a wide write */)
        return;
    bool ends_twice =
        byte == '\n' ? state->after_return : byte == '\r' && !console->queue.open[stream];
    state->after_return = byte == '\r' && (console->queue.open[stream] || state->after_return);
    if (ends_twice)
        return;
    struct swo_console_line *line = console->queue.open[stream];
    bool continues_character = (byte & 0xc0) == 0x80;
    if (line && byte != '\n' && byte != '\r' &&
        line->log.text.size >= SWO_LINE_LIMIT - (continues_character ? 0 : 3) &&
        (byte >= 0x80 || line->log.text.size >= SWO_LINE_LIMIT))
        swo_console_end_line(&console->queue, stream);
    /* Where a line that began before the replay is cut is unknown, but a page starts just after
     * the start of a row. */
    if (!state->in_step && position + 1 == console->queue.lister.query->from_position)
        swo_console_end_line(&console->queue, stream);
    line = swo_console_open_line(&console->queue, packet, position);
    if (byte == '\n' || byte == '\r') {
        state->in_step = true;
        swo_console_end_line(&console->queue, stream);
    } else {
        swo_buffer_append(&line->log.text, &byte, 1);
    }
}

unsigned swo_port_format_width(enum swo_port_format format)
{
    if (format == SWO_PORT_U8 || format == SWO_PORT_I8)
        return 1;
    return format == SWO_PORT_U16 || format == SWO_PORT_I16 ? 2 : 4;
}

static void show_value(struct swo_console_line *line, enum swo_port_format format)
{
    size_t width = line->log.text.size;
    uint32_t bits = swo_little_endian(line->log.text.data, width);
    swo_buffer_clear(&line->log.text);
    if (format == SWO_PORT_FLOAT) {
        float number;
        memcpy(&number, &bits, sizeof number);
        line->value = swo_float_cell(bits);
        swo_buffer_printf(&line->log.text, "%.9g", isfinite(number) ? line->value.real : number);
        return;
    }
    int64_t sign =
        format >= SWO_PORT_I8 ? (int64_t)1 << (8 * swo_port_format_width(format) - 1) : 0;
    line->value = swo_integer_cell((bits ^ sign) - sign);
    if (format == SWO_PORT_HEX)
        swo_buffer_printf(&line->log.text, "0x%0*x", (int)(2 * width), bits);
    else
        swo_buffer_printf(&line->log.text, "%lld", (long long)line->value.integer);
}

/* A value may come in several writes, and a write may hold several values. */
static void take_values(struct swo_console *console, const struct swo_packet *packet,
                        uint64_t position)
{
    enum swo_port_format format = console->formats[packet->id];
    unsigned width = format == SWO_PORT_HEX ? packet->size : swo_port_format_width(format);
    if (packet->size == width && packet->kind == SWO_STIMULUS)
        swo_console_drop_line(&console->queue, swo_stream_of(packet));
    for (unsigned i = 0; i < packet->size; i++) {
        struct swo_console_line *line =
            swo_console_open_line(&console->queue, packet, position + i);
        *swo_buffer_extend(&line->log.text, 1) = (uint8_t)(packet->value >> 8 * i);
        if (line->log.text.size == width) {
            show_value(line, format);
            swo_console_end_line(&console->queue, swo_stream_of(packet));
        }
    }
}

static void end_all(struct swo_console *console)
{
    for (unsigned stream = 0; stream < SWO_STREAM_COMPARATOR; stream++) {
        if (console->queue.open[stream])
            console->queue.open[stream]->cut_short = true;
        if (console->streams[stream].frames.bytes.data)
            swo_console_end_frames(&console->queue, &console->streams[stream].frames, stream);
        else if (console->formats[swo_stream_number(stream)] == SWO_PORT_TEXT)
            swo_console_end_line(&console->queue, stream);
        else
            swo_console_drop_line(&console->queue, stream);
    }
    memset(console->queue.styles, 0, sizeof console->queue.styles);
}

static bool is_wanted(const struct swo_console *console, unsigned stream)
{
    int port = console->queue.lister.query->port;
    if (console->wanted >= 0)
        return stream == (unsigned)console->wanted;
    return stream < SWO_STREAM_COMPARATOR &&
           (port < 0 || swo_stream_number(stream) == (unsigned)port);
}

static void take_log(struct swo_console *console, const struct swo_trace_event *event,
                     const struct swo_packet *packet, uint64_t position)
{
    const struct swo_decoder *decoder =
        swo_streams_decoder(console->queue.stretch->streams, event->stream);
    swo_console_end_line(&console->queue, event->stream);
    struct swo_console_line *line = swo_console_open_line(&console->queue, packet, position);
    if (line->wanted && decoder && decoder->render)
        decoder->render(console->symbols, event->data, event->size, &line->log);
    else
        swo_buffer_append(&line->log.text, event->data, event->size);
    swo_console_end_line(&console->queue, event->stream);
}

const struct swo_decoder *swo_console_log_decoder(const struct swo_streams *streams, unsigned id,
                                                  struct swo_symbols *symbols)
{
    const struct swo_decoder *named = swo_streams_decoder(streams, id);
    if (named)
        return named->log ? named : NULL;
    struct swo_stream_identity stream = swo_streams_describe(streams, id);
    for (const struct swo_decoder *const *decoder = swo_decoders; *decoder; decoder++)
        if ((*decoder)->log && !stream.format[0] && (*decoder)->log->carries(symbols, &stream))
            return *decoder;
    return NULL;
}

/* False if the stream holds no binary log. */
static bool take_frames(struct swo_console *console, const struct swo_packet *packet,
                        uint64_t position)
{
    const struct swo_streams *streams = console->queue.stretch->streams;
    unsigned id = swo_stream_of(packet);
    struct console_stream *state = &console->streams[id];
    struct swo_console_frames *frames = &state->frames;
    if (state->looked_up != console->stretches) {
        state->looked_up = console->stretches;
        frames->decoder = swo_console_log_decoder(streams, id, console->symbols);
        frames->by_name = swo_streams_decoder(streams, id);
        state->readable =
            frames->decoder && frames->decoder->log->check(console->symbols, NULL) == SWO_OK;
    }
    for (unsigned k = 0; k < packet->size && state->readable; k++)
        swo_console_take_frame_byte(&console->queue, frames, console->symbols, packet,
                                    (uint8_t)(packet->value >> 8 * k), position + k);
    return frames->decoder;
}

void swo_console_take(void *context, const struct swo_stretch *stretch)
{
    struct swo_console *console = context;
    const struct swo_trace_events *events = stretch->events;
    console->queue.stretch = stretch;
    console->stretches++;
    for (size_t i = 0; i < SWO_STREAM_COUNT && !stretch->batch.sequence; i++)
        console->streams[i].in_step = true;
    for (size_t i = 0, next = 0; i < stretch->count[SWO_GROUP_PORTS]; i++) {
        size_t at = stretch->index[SWO_GROUP_PORTS][i];
        const struct swo_packet *packet = &stretch->batch.packets[at];
        uint64_t position = (stretch->batch.sequence + at) * SWO_POSITIONS_PER_PACKET;
        if (!is_wanted(console, swo_stream_of(packet)))
            continue;
        for (unsigned k = 0; next < events->count && events->all[next].at <= at; next++)
            if (events->all[next].at == at && events->all[next].kind == SWO_TRACE_LOG)
                take_log(console, &events->all[next], packet,
                         position + k++ % SWO_POSITIONS_PER_PACKET);
        if (stretch->claimed[i])
            continue;
        if (console->formats[packet->id] != SWO_PORT_TEXT)
            take_values(console, packet, position);
        else if (!take_frames(console, packet, position))
            for (unsigned k = 0; k < packet->size; k++)
                take_character(console, packet, (uint8_t)(packet->value >> 8 * k), position + k);
    }
    console->queue.losses += stretch->loss != NULL;
    if (stretch->loss && stretch->loss->kind == SWO_BREAK) {
        console->queue.breaks++;
        end_all(console);
    }
}

static bool has_lines(const struct swo_console *console)
{
    for (unsigned id = 0; id < SWO_STREAM_COUNT; id++) {
        const struct swo_stream_totals *totals =
            swo_streams_totals(swo_recording_streams(console->queue.lister.recording), id);
        bool has_values = totals->bytes && console->formats[swo_stream_number(id)] != SWO_PORT_TEXT;
        if (is_wanted(console, id) && (totals->console_bytes || totals->log_lines || has_values))
            return true;
    }
    return false;
}

struct swo_console *swo_console_create(const struct swo_settings *settings,
                                       struct swo_lister lister)
{
    struct swo_console *console = swo_alloc(1, sizeof *console);
    console->queue.lister = lister;
    console->wanted = -1;
    console->formats = settings->presentation.port_formats;
    console->symbols = lister.recording ? swo_recording_symbols(lister.recording) : NULL;
    return console;
}

void swo_console_use_symbols(struct swo_console *console, struct swo_symbols *symbols)
{
    console->symbols = symbols;
}

void swo_console_give_at_once(struct swo_console *console)
{
    console->queue.at_once = true;
}

static void peek_at(const struct swo_console *console, struct swo_lister *lister,
                    const struct swo_console_line *line)
{
    if (line->ended || (console->formats[line->first.id] == SWO_PORT_TEXT &&
                        !console->streams[line->stream.id].frames.decoder))
        swo_console_emit(lister, line);
}

void swo_console_peek(const struct swo_console *console, const struct swo_rows *rows)
{
    struct swo_lister lister = console->queue.lister;
    lister.rows = rows;
    const struct swo_console_queue *queue = &console->queue;
    for (uint64_t i = queue->head; i < queue->tail; i++)
        peek_at(console, &lister, queue->waiting[i % SWO_CONSOLE_QUEUE_LIMIT]);
    for (size_t i = 0; i < SWO_STREAM_COUNT; i++)
        if (queue->open[i] && !queue->open[i]->queued)
            peek_at(console, &lister, queue->open[i]);
}

void swo_console_close(struct swo_console *console)
{
    end_all(console);
    free(console);
}

static void take_stretch(void *console, struct swo_walker *walker,
                         const struct swo_stretch *stretch)
{
    (void)walker;
    swo_console_take(console, stretch);
}

static bool visit(void *context, const struct swo_batch *batch)
{
    struct swo_console *console = context;
    if (!swo_lister_is_past(&console->queue.lister, batch))
        return true;
    console->run_on += batch->count;
    return !console->queue.lister.stopped && console->queue.head < console->queue.tail &&
           console->run_on < RUN_ON_LIMIT;
}

static bool must_start_with_stream(const struct swo_console *console)
{
    for (const struct swo_decoder *const *decoder = swo_decoders; *decoder; decoder++)
        if ((*decoder)->log && (*decoder)->log->is_unframed(console->symbols))
            return true;
    return false;
}

static enum swo_status run(struct swo_recording *recording, const struct swo_query *query,
                           const struct swo_rows *rows, struct swo_error *err)
{
    struct swo_console *console =
        swo_console_create(swo_recording_settings(recording),
                           swo_lister_begin(recording, query, rows, swo_console_columns));
    console->wanted = swo_query_stream(recording, query);
    struct swo_walk walk = {
        .replay = swo_lister_replay(&console->queue.lister, 1u << SWO_GROUP_PORTS),
        .needs_claims = true,
        .stretch = take_stretch,
        .goes_on = visit,
        .context = console,
    };
    walk.replay.window.to = UINT64_MAX;
    walk.replay.lead_in = must_start_with_stream(console) ? UINT_MAX : 1;
    enum swo_status status = has_lines(console) ? swo_walk(recording, &walk, err) : SWO_OK;
    swo_console_close(console);
    return status;
}

const struct swo_list swo_console_lines = {"lines", swo_console_columns, run};
