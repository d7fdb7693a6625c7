/* Port bytes into lines, listed in the order in which they began. */
#include "analysis/traffic.h"
#include "base/alloc.h"
#include "base/bytes.h"
#include "query/list.h"
#include "views/console.h"

enum {
    /* Lines that may wait for an earlier one to end. Past this, the slow one comes out late. */
    QUEUE_LIMIT = 1024,
    /* Packets past the window that are read to finish the lines begun in it. */
    RUN_ON_LIMIT = 1 << 20,
};

static const char *const columns[] = {
    "port", "cycle", "seconds", "text", "value", "approximate", "lossy", "position", NULL,
};

struct console_line {
    struct swo_packet first;
    uint64_t position;
    uint64_t losses; /* the count when it began */
    struct swo_buffer text;
    struct swo_cell value;
    bool wanted, queued, ended, lossy;
};

struct swo_console {
    struct swo_lister lister;
    const uint8_t *formats;
    struct console_line *open[SWO_PORT_COUNT];
    bool after_return[SWO_PORT_COUNT];
    bool in_step[SWO_PORT_COUNT]; /* the start of a line was seen */
    struct console_line *queue[QUEUE_LIMIT];
    uint64_t head, tail;
    uint64_t losses, run_on;
};

static void emit(struct swo_lister *lister, const struct console_line *line)
{
    const char *text = swo_buffer_text(&line->text), *search = lister->query->search;
    const struct swo_cell cells[] = {
        swo_integer_cell(line->first.id),
        swo_cycle_cell(&line->first),
        lister->recording ? swo_seconds_cell(lister, &line->first) : SWO_NO_CELL,
        swo_text_cell(text),
        line->value,
        swo_bool_cell(line->first.flags & SWO_APPROXIMATE),
        swo_bool_cell(line->lossy),
        swo_integer_cell((int64_t)line->position),
    };
    if (line->wanted && (!search || strcasestr(text, search)))
        swo_lister_emit(lister, cells);
}

static void emit_and_free(struct swo_console *console, struct console_line *line)
{
    emit(&console->lister, line);
    swo_buffer_free(&line->text);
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

static struct console_line *open_line(struct swo_console *console, const struct swo_packet *packet,
                                      uint64_t position)
{
    struct console_line *line = console->open[packet->id];
    if (line)
        return line;
    line = console->open[packet->id] = swo_alloc(1, sizeof *line);
    line->first = *packet;
    line->position = position;
    line->losses = console->losses;
    line->wanted = line->queued = swo_lister_wants(&console->lister, packet->cycle, position);
    if (line->queued) {
        drain(console);
        console->queue[console->tail++ % QUEUE_LIMIT] = line;
    }
    return line;
}

static void end_line(struct swo_console *console, unsigned port)
{
    struct console_line *line = console->open[port];
    if (!line)
        return;
    console->open[port] = NULL;
    line->ended = true;
    line->lossy = line->losses != console->losses;
    if (line->queued)
        drain(console);
    else
        emit_and_free(console, line);
}

static void take_character(struct swo_console *console, const struct swo_packet *packet,
                           uint8_t byte, uint64_t position)
{
    unsigned port = packet->id;
    if (!byte)
        return; /* padding in a wide write */
    bool ends_twice =
        byte == '\n' ? console->after_return[port] : byte == '\r' && !console->open[port];
    console->after_return[port] =
        byte == '\r' && (console->open[port] || console->after_return[port]);
    if (ends_twice)
        return;
    struct console_line *line = console->open[port];
    bool continues_character = (byte & 0xc0) == 0x80;
    if (line && byte != '\n' && byte != '\r' &&
        line->text.size >= SWO_LINE_LIMIT - (continues_character ? 0 : 3) &&
        (byte >= 0x80 || line->text.size >= SWO_LINE_LIMIT))
        end_line(console, port);
    /* Where a line that began before the replay is cut is unknown, but a page starts just after
     * the start of a row. */
    if (!console->in_step[port] && position + 1 == console->lister.query->from_position)
        end_line(console, port);
    line = open_line(console, packet, position);
    if (byte == '\n' || byte == '\r') {
        console->in_step[port] = true;
        end_line(console, port);
    } else {
        swo_buffer_append(&line->text, &byte, 1);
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
    size_t width = line->text.size;
    uint32_t bits = swo_little_endian(line->text.data, width);
    swo_buffer_clear(&line->text);
    if (format == SWO_PORT_FLOAT) {
        float number;
        memcpy(&number, &bits, sizeof number);
        line->value = swo_float_cell(bits);
        swo_buffer_printf(&line->text, "%.9g", isfinite(number) ? line->value.real : number);
        return;
    }
    int64_t sign =
        format >= SWO_PORT_I8 ? (int64_t)1 << (8 * swo_port_format_width(format) - 1) : 0;
    line->value = swo_integer_cell((bits ^ sign) - sign);
    if (format == SWO_PORT_HEX)
        swo_buffer_printf(&line->text, "0x%0*x", (int)(2 * width), bits);
    else
        swo_buffer_printf(&line->text, "%lld", (long long)line->value.integer);
}

static void drop_line(struct swo_console *console, unsigned port)
{
    if (console->open[port])
        console->open[port]->wanted = false;
    end_line(console, port);
}

/* A value may come in several writes, and a write may hold several values. */
static void take_values(struct swo_console *console, const struct swo_packet *packet,
                        uint64_t position)
{
    enum swo_port_format format = console->formats[packet->id];
    unsigned width = format == SWO_PORT_HEX ? packet->size : swo_port_format_width(format);
    if (packet->size == width && packet->kind == SWO_STIMULUS)
        drop_line(console, packet->id);
    for (unsigned i = 0; i < packet->size; i++) {
        struct console_line *line = open_line(console, packet, position + i);
        *swo_buffer_extend(&line->text, 1) = (uint8_t)(packet->value >> 8 * i);
        if (line->text.size == width) {
            show_value(line, format);
            end_line(console, packet->id);
        }
    }
}

static void end_all(struct swo_console *console)
{
    for (unsigned port = 0; port < SWO_PORT_COUNT; port++) {
        if (console->formats[port] == SWO_PORT_TEXT)
            end_line(console, port);
        else
            drop_line(console, port);
    }
}

void swo_console_take(void *context, const struct swo_stretch *stretch)
{
    struct swo_console *console = context;
    int wanted = console->lister.query->port;
    if (!stretch->batch.sequence)
        memset(console->in_step, true, sizeof console->in_step);
    for (size_t i = 0; i < stretch->count[SWO_GROUP_PORTS]; i++) {
        size_t at = stretch->index[SWO_GROUP_PORTS][i];
        const struct swo_packet *packet = &stretch->batch.packets[at];
        uint64_t position = (stretch->batch.sequence + at) * SWO_POSITIONS_PER_PACKET;
        if (stretch->claimed[i] || (wanted >= 0 && packet->id != wanted))
            continue;
        if (console->formats[packet->id] != SWO_PORT_TEXT)
            take_values(console, packet, position);
        else
            for (unsigned k = 0; k < packet->size; k++)
                take_character(console, packet, (uint8_t)(packet->value >> 8 * k), position + k);
    }
    console->losses += stretch->loss != NULL;
    if (stretch->loss && stretch->loss->kind == SWO_BREAK)
        end_all(console);
}

struct swo_console *swo_console_create(const struct swo_settings *settings,
                                       struct swo_lister lister)
{
    struct swo_console *console = swo_alloc(1, sizeof *console);
    console->lister = lister;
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
    const struct swo_settings *settings = swo_recording_settings(recording);
    const struct swo_traffic *traffic =
        swo_summary_part(swo_recording_summary(recording), SWO_ANALYSIS_TRAFFIC);
    struct swo_lister lister = swo_lister_begin(recording, query, rows, columns);
    if (!(query->port < 0 ? swo_traffic_console_bytes(traffic)
                          : traffic->console_bytes[query->port]))
        return SWO_OK;
    struct swo_console *console = swo_console_create(settings, lister);
    struct swo_replay replay = swo_lister_replay(&lister, 1u << SWO_GROUP_PORTS);
    replay.window.to = UINT64_MAX;
    replay.lead_in = 1;
    replay.summary = swo_summary_create(settings);
    replay.visit = visit;
    replay.context = console;
    /* Only the analyses that may claim port packets. */
    swo_summary_select(replay.summary, (1u << SWO_ANALYSIS_TRAFFIC) - 1);
    swo_summary_observe(replay.summary, swo_console_take, console);
    enum swo_status status = swo_recording_replay(recording, &replay, err);
    swo_console_close(console);
    swo_summary_destroy(replay.summary);
    return status;
}

const struct swo_list swo_console_lines = {"lines", columns, run};
