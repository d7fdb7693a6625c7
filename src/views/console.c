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
        bytes += totals->log_lines ? totals->bytes - totals->console_bytes : 0;
    }
    return bytes;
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
    if (!json_array_size(ports)) {
        swo_json_note(
            result, "info", "empty",
            "There is no console output. Firmware sends it by writing to an ITM port that "
            "--itm-ports turns on, or to RTT with --trace-source rtt.");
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
    .help = "Text and values from the ITM's ports. --port N --raw gives a port's exact bytes.",
    .summarise = summarise,
    .list = &swo_console_lines,
};
