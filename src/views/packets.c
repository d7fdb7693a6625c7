#include "views/packets.h"

#include "base/alloc.h"
#include "query/list.h"
#include "views/exceptions.h"

enum packet_column {
    OFFSET,
    CYCLE,
    SECONDS,
    KIND,
    PORT,
    COMPARATOR,
    NUMBER,
    ACTION,
    SIZE,
    VALUE,
    DETAIL,
    APPROXIMATE,
    POSITION,
    COLUMN_COUNT,
};

static const char *const columns[] = {
    "offset", "cycle", "seconds", "kind",   "port",        "comparator", "number",
    "action", "size",  "value",   "detail", "approximate", "position",   NULL,
};

struct packets {
    struct swo_lister lister;
    struct swo_buffer detail;
};

static void describe_timestamp(const struct swo_packet *packet, struct swo_cell *cells,
                               struct swo_buffer *detail)
{
    static const char *const delays[] = {"", ", timestamp late", ", packet late", ", both late"};
    if (packet->kind == SWO_LOCAL_TIMESTAMP) {
        cells[NUMBER] = swo_integer_cell(packet->id);
        swo_buffer_printf(detail, "+%u%s", packet->value, delays[packet->id]);
    } else if (packet->id == 1) {
        unsigned bits = SWO_MIN(7u * packet->size, 26);
        cells[NUMBER] = swo_integer_cell(1);
        cells[VALUE] = swo_integer_cell(packet->value & ((1u << bits) - 1));
        swo_buffer_printf(detail, "bits %u:0 = 0x%llx%s%s", bits - 1,
                          (long long)cells[VALUE].integer,
                          packet->value >> 26 & 1 ? ", clock changed" : "",
                          packet->value >> 27 & 1 ? ", upper bits changed" : "");
    } else {
        cells[NUMBER] = swo_integer_cell(2);
        cells[VALUE] = swo_integer_cell((int64_t)packet->size << 32 | packet->value);
        swo_buffer_printf(detail, "bits 26 and up = 0x%llx", (long long)cells[VALUE].integer);
    }
}

static void describe_data(const struct swo_packet *packet, struct swo_cell *cells,
                          struct swo_buffer *detail)
{
    const char *what = packet->kind == SWO_DATA_PC        ? "pc"
                       : packet->kind == SWO_DATA_ADDRESS ? "address"
                       : packet->flags & SWO_WRITE        ? "write"
                                                          : "read";
    cells[COMPARATOR] = swo_integer_cell(packet->id);
    cells[SIZE] = swo_integer_cell(packet->size);
    cells[ACTION] = swo_text_cell(packet->kind == SWO_DATA_VALUE ? what : NULL);
    swo_buffer_printf(detail, "comparator %u, ", packet->id);
    if (packet->kind == SWO_DATA_PC && packet->size == 1 && (packet->value & 1))
        swo_buffer_printf(detail, "match");
    else
        swo_buffer_printf(detail, "%s 0x%0*x", what, 2 * packet->size, packet->value);
}

static void describe_mask(const struct swo_packet *packet, struct swo_buffer *detail)
{
    for (unsigned bit = 0; bit < 8; bit++) {
        if (!(packet->value >> bit & 1))
            continue;
        swo_buffer_printf(detail, "%s", detail->size ? " " : "");
        if (packet->kind == SWO_PMU_OVERFLOW || bit >= SWO_COUNTER_COUNT)
            swo_buffer_printf(detail, "counter%u", bit);
        else
            swo_buffer_printf(detail, "%s", swo_counter_name((enum swo_counter)bit));
    }
}

static void describe_sample(const struct swo_packet *packet, struct swo_cell *cells,
                            struct swo_buffer *detail)
{
    if (packet->size == 4) {
        swo_buffer_printf(detail, "0x%08x", packet->value);
        return;
    }
    cells[VALUE] = SWO_NO_CELL;
    swo_buffer_printf(detail, "%s",
                      packet->value == SWO_SAMPLE_ASLEEP ? "asleep" : "trace prohibited");
}

static void describe(const struct swo_packet *packet, struct swo_cell *cells,
                     struct swo_buffer *detail)
{
    cells[VALUE] = swo_integer_cell(packet->value);
    switch ((enum swo_kind)packet->kind) {
    case SWO_LOCAL_TIMESTAMP:
    case SWO_GLOBAL_TIMESTAMP:
        describe_timestamp(packet, cells, detail);
        break;
    case SWO_EXTENSION:
        swo_buffer_printf(detail, "%s %u",
                          packet->id     ? "hardware"
                          : packet->size ? "ITM"
                                         : "stimulus page",
                          packet->value);
        break;
    case SWO_STIMULUS:
    case SWO_CHANNEL_DATA:
        cells[PORT] = swo_integer_cell(packet->id);
        cells[SIZE] = swo_integer_cell(packet->size);
        swo_buffer_printf(detail, "port %u, 0x%0*x", packet->id, 2 * packet->size, packet->value);
        if (packet->size == 1 && packet->value >= ' ' && packet->value < 0x7f)
            swo_buffer_printf(detail, " '%c'", (char)packet->value);
        break;
    case SWO_EVENT_COUNTER:
    case SWO_PMU_OVERFLOW:
    case SWO_COUNTERS_SET:
        describe_mask(packet, detail);
        break;
    case SWO_COUNTER_WINDOW:
        cells[SIZE] = swo_integer_cell(packet->size);
        swo_buffer_printf(detail, "whole steps: %u", packet->size);
        break;
    case SWO_EXCEPTION:
        cells[VALUE] = SWO_NO_CELL;
        cells[NUMBER] = swo_integer_cell(swo_exception_number(packet));
        cells[ACTION] = swo_text_cell(swo_action_name(swo_exception_action(packet)));
        swo_buffer_printf(detail, "%s %u", cells[ACTION].text, swo_exception_number(packet));
        break;
    case SWO_PC_SAMPLE:
        describe_sample(packet, cells, detail);
        break;
    case SWO_DATA_PC:
    case SWO_DATA_ADDRESS:
    case SWO_DATA_VALUE:
        describe_data(packet, cells, detail);
        break;
    case SWO_UNDECODED:
        swo_buffer_printf(detail, "%u bytes", packet->value);
        break;
    case SWO_HOST_LOSS:
        if (packet->value)
            swo_buffer_printf(detail, "%u bytes, ", packet->value);
        swo_buffer_printf(detail, "cause: %s", swo_blame_name((enum swo_blame)packet->id));
        break;
    case SWO_HALT:
        if (packet->id == SWO_HALT_LOCKUP)
            swo_buffer_printf(detail, "lock-up");
        else
            swo_buffer_printf(detail, "%u microseconds", packet->value);
        break;
    case SWO_BREAK:
        swo_buffer_printf(detail, "%s", swo_break_name((enum swo_break)packet->id));
        break;
    default:
        cells[VALUE] = SWO_NO_CELL;
    }
}

static void take_packet(void *context, const struct swo_packet *packet, uint64_t offset,
                        uint64_t position)
{
    struct packets *packets = context;
    bool on_wire = packet->kind < SWO_UNDECODED && !(packet->flags & SWO_POLLED);
    if (!on_wire && !packets->lister.query->events)
        return;
    struct swo_cell cells[COLUMN_COUNT] = {
        [OFFSET] = swo_integer_cell((int64_t)offset),
        [CYCLE] = swo_cycle_cell(packet),
        [SECONDS] = swo_seconds_cell(&packets->lister, packet),
        [KIND] = swo_text_cell(swo_kind_name((enum swo_kind)packet->kind)),
        [APPROXIMATE] = swo_bool_cell(packet->flags & SWO_APPROXIMATE),
        [POSITION] = swo_integer_cell((int64_t)position),
    };
    swo_buffer_clear(&packets->detail);
    describe(packet, cells, &packets->detail);
    cells[DETAIL] = swo_text_cell(swo_buffer_text(&packets->detail));
    swo_lister_emit(&packets->lister, cells);
}

static enum swo_status run_packets(struct swo_recording *recording, const struct swo_query *query,
                                   const struct swo_rows *rows, struct swo_error *err)
{
    struct packets packets = {.lister = swo_lister_begin(recording, query, rows, columns)};
    enum swo_status status = swo_lister_walk(&packets.lister, 0, take_packet, &packets, err);
    swo_buffer_free(&packets.detail);
    return status;
}

const struct swo_list swo_packet_list = {"packets", columns, run_packets};

const struct swo_view swo_view_packets = {
    .name = "packets",
    .help = "Every packet, with its offset and time.",
    .list = &swo_packet_list,
};

static const char *const sample_columns[] = {
    "cycle", "seconds", "pc", "asleep", "function", "file", "line", "polled", "position", NULL,
};

static void take_sample(void *context, const struct swo_packet *packet, uint64_t offset,
                        uint64_t position)
{
    (void)offset;
    struct swo_lister *lister = context;
    if (packet->kind != SWO_PC_SAMPLE)
        return;
    bool awake = packet->size == 4;
    struct swo_symbols *symbols = awake ? swo_recording_symbols(lister->recording) : NULL;
    const struct swo_function *function = swo_symbols_function_at(symbols, packet->value & ~1u);
    struct swo_frame frames[SWO_FRAME_LIMIT];
    if (!swo_symbols_frames_at(symbols, packet->value & ~1u, frames))
        frames[0] = (struct swo_frame){0};
    const struct swo_cell cells[] = {
        swo_cycle_cell(packet),
        swo_seconds_cell(lister, packet),
        awake ? swo_address_cell(packet->value) : SWO_NO_CELL,
        swo_bool_cell(!awake && packet->value == SWO_SAMPLE_ASLEEP),
        swo_text_cell(function ? function->name : NULL),
        swo_text_cell(frames[0].file),
        frames[0].line ? swo_integer_cell(frames[0].line) : SWO_NO_CELL,
        swo_bool_cell(packet->flags & SWO_POLLED),
        swo_integer_cell((int64_t)position),
    };
    swo_lister_emit(lister, cells);
}

static enum swo_status run_samples(struct swo_recording *recording, const struct swo_query *query,
                                   const struct swo_rows *rows, struct swo_error *err)
{
    struct swo_lister lister = swo_lister_begin(recording, query, rows, sample_columns);
    return swo_lister_walk(&lister, 1u << SWO_GROUP_SAMPLES, take_sample, &lister, err);
}

const struct swo_list swo_sample_list = {"samples", sample_columns, run_samples};
