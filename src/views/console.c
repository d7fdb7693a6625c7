#include "views/console.h"

#include "base/alloc.h"
#include "query/list.h"
#include "query/streams.h"

/* A row is a line of a text port, or a value of any other. */
struct raw_writer {
    FILE *out; /* NULL only counts */
    unsigned stream;
    bool is_text;
    unsigned width;       /* of a value; 0 for a whole write */
    uint64_t first, end;  /* the rows to write */
    uint64_t row, filled; /* the current row, and its bytes so far */
};

static void write_payload(void *context, const struct swo_packet *packet, uint64_t offset,
                          uint64_t position)
{
    (void)offset;
    (void)position;
    struct raw_writer *raw = context;
    if ((packet->kind != SWO_STIMULUS && packet->kind != SWO_CHANNEL_DATA) ||
        swo_stream_of(packet) != raw->stream)
        return;
    for (unsigned i = 0; i < packet->size; i++) {
        uint8_t byte = (uint8_t)(packet->value >> 8 * i);
        if (raw->out && raw->row >= raw->first && raw->row < raw->end)
            putc_unlocked(byte, raw->out);
        raw->filled++;
        if (raw->is_text ? byte == '\n' : raw->filled == (raw->width ? raw->width : packet->size)) {
            raw->row++;
            raw->filled = 0;
        }
    }
}

enum swo_status swo_console_write_raw(struct swo_recording *recording,
                                      const struct swo_query *query, FILE *out,
                                      struct swo_error *err)
{
    struct swo_query one = *query;
    one.port = SWO_MAX(query->port, 0);
    unsigned stream = (unsigned)swo_query_stream(recording, &one), port = swo_stream_number(stream);
    const uint8_t *formats = swo_recording_settings(recording)->presentation.port_formats;
    struct raw_writer raw = {
        .stream = stream,
        .is_text = formats[port] == SWO_PORT_TEXT,
        .width = formats[port] == SWO_PORT_HEX ? 0 : swo_port_format_width(formats[port]),
        .end = query->limit};
    struct swo_lister lister = {.recording = recording, .query = query};
    if (query->tail && query->limit != UINT64_MAX) {
        struct raw_writer counter = raw;
        struct swo_lister first_pass = lister;
        SWO_TRY(swo_lister_walk(&first_pass, 1u << SWO_GROUP_PORTS, write_payload, &counter, err));
        raw.end = counter.row + (counter.filled > 0);
        raw.first = raw.end - SWO_MIN(raw.end, query->limit);
    }
    raw.out = out;
    return swo_lister_walk(&lister, 1u << SWO_GROUP_PORTS, write_payload, &raw, err);
}

/* Console data and log frames, on the port and the channel of that number. */
static uint64_t bytes_on(const struct swo_selection *selection, unsigned port)
{
    const struct swo_streams *streams = swo_summary_part(selection->summary, SWO_ANALYSIS_STREAMS);
    uint64_t bytes = swo_selection_traffic(selection)->console_bytes[port];
    for (unsigned id = port; id < SWO_STREAM_COMPARATOR; id += SWO_PORT_COUNT) {
        const struct swo_stream_totals *totals = swo_streams_totals(streams, id);
        bool as_text = selection->settings->presentation.port_formats[port] == SWO_PORT_TEXT;
        bytes += totals->log_lines || !as_text ? totals->bytes - totals->console_bytes : 0;
    }
    return bytes;
}

enum swo_status swo_console_check_logs(struct swo_symbols *symbols, struct swo_error *err)
{
    for (const struct swo_decoder *const *decoder = swo_decoders; *decoder; decoder++)
        if ((*decoder)->log && (*decoder)->log->is_in(symbols))
            SWO_TRY((*decoder)->log->check(symbols, err));
    return SWO_OK;
}

/* Lists a stream if it has lines, and otherwise says why not. A log of an unknown version is
 * refused where the query asks for it. */
static enum swo_status describe_stream(const struct swo_selection *selection,
                                       struct swo_symbols *symbols, unsigned id, bool wanted,
                                       json_t *result, struct swo_error *err)
{
    const struct swo_streams *whole = swo_summary_part(selection->whole, SWO_ANALYSIS_STREAMS);
    const struct swo_stream_totals *totals =
        swo_streams_totals(swo_summary_part(selection->summary, SWO_ANALYSIS_STREAMS), id);
    if (!totals->bytes)
        return SWO_OK;
    struct swo_stream_identity stream = swo_streams_describe(whole, id);
    unsigned number = swo_stream_number(id);
    bool as_text = selection->settings->presentation.port_formats[number] == SWO_PORT_TEXT;
    if (wanted && as_text && strcmp(stream.format, SWO_FORMAT_BINARY) == 0)
        swo_json_note(
            result, "info", "binary",
            "RTT channel %u%s%s%s is not text, so it is left out. --port-format %u=hex shows "
            "it, and --channel %u --raw gives its bytes.",
            number, stream.name[0] ? " (" : "", stream.name, stream.name[0] ? ")" : "", number,
            number);
    const struct swo_decoder *log = swo_console_log_decoder(whole, id, symbols);
    struct swo_error why;
    if (wanted && log && as_text && log->log->check(symbols, &why) != SWO_OK) {
        if (log->log->is_in(symbols))
            return swo_fail_hint(err, why.status, why.code, why.hint, "%s", why.message);
        swo_json_note(result, "warning", why.code, "Channel %u is left out: %s; %s.", number,
                      why.message, why.hint);
    }
    if (as_text && !totals->console_bytes && !totals->log_lines)
        return SWO_OK;
    json_t *row = swo_json_append_object(json_object_get(result, "sources"));
    swo_json_set_text(row, "carrier", swo_carrier_name(stream.carrier));
    swo_json_set_count(row, "number", number);
    swo_json_set_text(row, "name", stream.name[0] ? stream.name : NULL);
    swo_json_set_text(row, "format", log ? log->format : NULL);
    swo_json_set_count(row, "bytes", totals->bytes);
    return SWO_OK;
}

static enum swo_status describe_streams(struct swo_recording *recording,
                                        const struct swo_query *query,
                                        const struct swo_selection *selection, json_t *result,
                                        struct swo_error *err)
{
    int wanted = swo_query_stream(recording, query);
    swo_json_add_array(result, "sources");
    for (unsigned id = 0; id < SWO_STREAM_COMPARATOR; id++)
        SWO_TRY(describe_stream(selection, swo_recording_symbols(recording), id,
                                wanted < 0 || id == (unsigned)wanted, result, err));
    return SWO_OK;
}

static enum swo_status summarise(struct swo_recording *recording, const struct swo_query *query,
                                 json_t *result, struct swo_error *err)
{
    struct swo_selection selection;
    SWO_TRY(swo_selection_open(&selection, recording, query->window, err));
    swo_selection_describe(&selection, result);
    json_t *ports = swo_json_add_array(result, "ports");
    for (unsigned port = 0; port < SWO_PORT_COUNT; port++) {
        if (!bytes_on(&selection, port))
            continue;
        json_t *row = swo_json_append_object(ports);
        swo_json_set_count(row, "port", port);
        swo_json_set_count(row, "bytes", bytes_on(&selection, port));
    }
    SWO_TRY(describe_streams(recording, query, &selection, result, err));
    if (!json_array_size(ports)) {
        swo_json_note(
            result, "info", "empty",
            "There is no console output. Firmware sends it by writing to an ITM port that "
            "--itm-ports turns on, or to RTT, which --elf or --rtt on finds.");
    } else if (query->port >= 0 && !bytes_on(&selection, (unsigned)query->port)) {
        swo_json_note(result, "info", "empty",
                      "Port %d has no console output. Leave --port out to see the ports that do.",
                      query->port);
    }
    if (json_array_size(ports) && swo_selection_is_lossy(&selection)) {
        char *loss = swo_selection_describe_loss(&selection);
        swo_json_note(result, "warning", "overflow", "After %s, characters may be missing.", loss);
        free(loss);
    }
    return SWO_OK;
}

const struct swo_view swo_view_console = {
    .name = "console",
    .help =
        "Text, defmt and values from ITM ports and RTT. --port N --raw gives a port's exact bytes.",
    .summarise = summarise,
    .list = &swo_console_lines,
};
