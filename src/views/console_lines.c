/* Port bytes into lines, listed in the order in which they began. */
#include "base/alloc.h"
#include "base/bytes.h"
#include "query/streams.h"
#include "query/walk.h"
#include "views/console.h"

enum {
    /* Lines that may wait for an earlier one to end. Past this, the slow one comes out late. */
    QUEUE_LIMIT = 1024,
    /* Packets past the window that are read to finish the lines begun in it. */
    RUN_ON_LIMIT = 1 << 20,
};

static const char *const columns[] = {
    "port",  "cycle",   "seconds", "text",      "value",    "approximate",
    "lossy", "carrier", "level",   "timestamp", "position", NULL,
};

struct console_line {
    struct swo_packet first;
    uint64_t position;
    uint64_t losses; /* the count when it began */
    struct swo_log_line log;
    enum swo_carrier carrier;
    struct swo_cell value;
    bool wanted, queued, ended, lossy;
};

struct swo_console {
    struct swo_lister lister;
    const uint8_t *formats;
    const struct swo_streams *streams; /* during a stretch */
    int wanted; /* the one stream that is; or -1 for any of the query's port */
    struct console_line *open[SWO_STREAM_COUNT];
    bool after_return[SWO_STREAM_COUNT];
    bool in_step[SWO_STREAM_COUNT]; /* the start of a line was seen */
    struct console_line *queue[QUEUE_LIMIT];
    uint64_t head, tail;
    uint64_t losses, breaks, run_on;
};

static void emit(struct swo_lister *lister, const struct console_line *line)
{
    const char *text = swo_buffer_text(&line->log.text), *search = lister->query->search;
    const struct swo_cell cells[] = {
        swo_integer_cell(line->first.id),
        swo_cycle_cell(&line->first),
        lister->recording ? swo_seconds_cell(lister, &line->first) : SWO_NO_CELL,
        swo_text_cell(text),
        line->value,
        swo_bool_cell(line->first.flags & SWO_APPROXIMATE),
        swo_bool_cell(line->lossy),
        swo_text_cell(swo_carrier_name(line->carrier)),
        swo_text_cell(line->log.level[0] ? line->log.level : NULL),
        swo_text_cell(line->log.timestamp[0] ? line->log.timestamp : NULL),
        swo_integer_cell((int64_t)line->position),
    };
    if (line->wanted && (!search || strcasestr(text, search)))
        swo_lister_emit(lister, cells);
}

static void emit_and_free(struct swo_console *console, struct console_line *line)
{
    emit(&console->lister, line);
    swo_buffer_free(&line->log.text);
    free(line);
}

static void drain(struct swo_console *console)
{
    while (console->head < console->tail) {
        struct console_line *line = console->queue[console->head % QUEUE_LIMIT];
        if (!line->ended && console->tail - console->head < QUEUE_LIMIT)
            return;
        console->head++;
        line->queued = false;
        if (line->ended)
            emit_and_free(console, line);
    }
}

/* What the pin loses takes nothing from a channel. */
static uint64_t losses_of(const struct swo_console *console, const struct swo_packet *packet)
{
    return packet->kind == SWO_CHANNEL_DATA ? console->breaks : console->losses;
}

static struct console_line *open_line(struct swo_console *console, const struct swo_packet *packet,
                                      uint64_t position)
{
    struct console_line *line = console->open[swo_stream_of(packet)];
    if (line)
        return line;
    line = console->open[swo_stream_of(packet)] = swo_alloc(1, sizeof *line);
    line->first = *packet;
    line->position = position;
    line->losses = losses_of(console, packet);
    line->carrier = swo_streams_describe(console->streams, swo_stream_of(packet)).carrier;
    line->wanted = line->queued = swo_lister_wants(&console->lister, packet->cycle, position);
    if (line->queued) {
        drain(console);
        console->queue[console->tail++ % QUEUE_LIMIT] = line;
    }
    return line;
}

static void end_line(struct swo_console *console, unsigned stream)
{
    struct console_line *line = console->open[stream];
    if (!line)
        return;
    console->open[stream] = NULL;
    line->ended = true;
    line->lossy = line->losses != losses_of(console, &line->first);
    if (line->queued)
        drain(console);
    else
        emit_and_free(console, line);
}

static void take_character(struct swo_console *console, const struct swo_packet *packet,
                           uint8_t byte, uint64_t position)
{
    unsigned stream = swo_stream_of(packet);
    if (!byte)
        return; /* padding in a wide write */
    bool ends_twice =
        byte == '\n' ? console->after_return[stream] : byte == '\r' && !console->open[stream];
    console->after_return[stream] =
        byte == '\r' && (console->open[stream] || console->after_return[stream]);
    if (ends_twice)
        return;
    struct console_line *line = console->open[stream];
    bool continues_character = (byte & 0xc0) == 0x80;
    if (line && byte != '\n' && byte != '\r' &&
        line->log.text.size >= SWO_LINE_LIMIT - (continues_character ? 0 : 3) &&
        (byte >= 0x80 || line->log.text.size >= SWO_LINE_LIMIT))
        end_line(console, stream);
    /* Where a line that began before the replay is cut is unknown, but a page starts just after
     * the start of a row. */
    if (!console->in_step[stream] && position + 1 == console->lister.query->from_position)
        end_line(console, stream);
    line = open_line(console, packet, position);
    if (byte == '\n' || byte == '\r') {
        console->in_step[stream] = true;
        end_line(console, stream);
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

static void show_value(struct console_line *line, enum swo_port_format format)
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

static void drop_line(struct swo_console *console, unsigned stream)
{
    if (console->open[stream])
        console->open[stream]->wanted = false;
    end_line(console, stream);
}

/* A value may come in several writes, and a write may hold several values. */
static void take_values(struct swo_console *console, const struct swo_packet *packet,
                        uint64_t position)
{
    enum swo_port_format format = console->formats[packet->id];
    unsigned width = format == SWO_PORT_HEX ? packet->size : swo_port_format_width(format);
    if (packet->size == width && packet->kind == SWO_STIMULUS)
        drop_line(console, swo_stream_of(packet));
    for (unsigned i = 0; i < packet->size; i++) {
        struct console_line *line = open_line(console, packet, position + i);
        *swo_buffer_extend(&line->log.text, 1) = (uint8_t)(packet->value >> 8 * i);
        if (line->log.text.size == width) {
            show_value(line, format);
            end_line(console, swo_stream_of(packet));
        }
    }
}

static void end_all(struct swo_console *console)
{
    for (unsigned stream = 0; stream < SWO_STREAM_COMPARATOR; stream++) {
        if (console->formats[swo_stream_number(stream)] == SWO_PORT_TEXT)
            end_line(console, stream);
        else
            drop_line(console, stream);
    }
}

static bool is_wanted(const struct swo_console *console, unsigned stream)
{
    int port = console->lister.query->port;
    if (console->wanted >= 0)
        return stream == (unsigned)console->wanted;
    return stream < SWO_STREAM_COMPARATOR &&
           (port < 0 || swo_stream_number(stream) == (unsigned)port);
}

static void take_log(struct swo_console *console, const struct swo_trace_event *event,
                     const struct swo_packet *packet, uint64_t position)
{
    const struct swo_decoder *decoder = swo_streams_decoder(console->streams, event->stream);
    end_line(console, event->stream);
    struct console_line *line = open_line(console, packet, position);
    if (line->wanted && decoder && decoder->render)
        decoder->render(console->lister.recording ? swo_recording_symbols(console->lister.recording)
                                                  : NULL,
                        event->data, event->size, &line->log);
    else
        swo_buffer_append(&line->log.text, event->data, event->size);
    end_line(console, event->stream);
}

void swo_console_take(void *context, const struct swo_stretch *stretch)
{
    struct swo_console *console = context;
    const struct swo_trace_events *events = stretch->events;
    console->streams = stretch->streams;
    if (!stretch->batch.sequence)
        memset(console->in_step, true, sizeof console->in_step);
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
        else
            for (unsigned k = 0; k < packet->size; k++)
                take_character(console, packet, (uint8_t)(packet->value >> 8 * k), position + k);
    }
    console->losses += stretch->loss != NULL;
    if (stretch->loss && stretch->loss->kind == SWO_BREAK) {
        console->breaks++;
        end_all(console);
    }
}

static bool has_lines(const struct swo_console *console)
{
    for (unsigned id = 0; id < SWO_STREAM_COUNT; id++) {
        const struct swo_stream_totals *totals =
            swo_streams_totals(swo_recording_streams(console->lister.recording), id);
        if (is_wanted(console, id) && (totals->console_bytes || totals->log_lines))
            return true;
    }
    return false;
}

struct swo_console *swo_console_create(const struct swo_settings *settings,
                                       struct swo_lister lister)
{
    struct swo_console *console = swo_alloc(1, sizeof *console);
    console->lister = lister;
    console->wanted = -1;
    console->formats = settings->presentation.port_formats;
    return console;
}

void swo_console_peek(const struct swo_console *console, const struct swo_rows *rows)
{
    struct swo_lister lister = console->lister;
    lister.rows = rows;
    for (uint64_t i = console->head; i < console->tail; i++) {
        const struct console_line *line = console->queue[i % QUEUE_LIMIT];
        if (line->ended || console->formats[line->first.id] == SWO_PORT_TEXT)
            emit(&lister, line);
    }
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
    if (!swo_lister_is_past(&console->lister, batch))
        return true;
    console->run_on += batch->count;
    return !console->lister.stopped && console->head < console->tail &&
           console->run_on < RUN_ON_LIMIT;
}

static enum swo_status run(struct swo_recording *recording, const struct swo_query *query,
                           const struct swo_rows *rows, struct swo_error *err)
{
    struct swo_console *console = swo_console_create(
        swo_recording_settings(recording), swo_lister_begin(recording, query, rows, columns));
    console->wanted = swo_query_stream(recording, query);
    struct swo_walk walk = {
        .replay = swo_lister_replay(&console->lister, 1u << SWO_GROUP_PORTS),
        .needs_claims = true,
        .stretch = take_stretch,
        .goes_on = visit,
        .context = console,
    };
    walk.replay.window.to = UINT64_MAX;
    walk.replay.lead_in = 1;
    enum swo_status status = has_lines(console) ? swo_walk(recording, &walk, err) : SWO_OK;
    swo_console_close(console);
    return status;
}

const struct swo_list swo_console_lines = {"lines", columns, run};
