/* The list of data accesses: each value joined with the PC or address packet that came before it.
 */
#include "views/data.h"

static const char *const columns[] = {
    "cycle", "seconds",    "comparator",  "name",     "access",   "size",
    "value", "raw",        "pc",          "address",  "function", "file",
    "line",  "after_loss", "approximate", "position", NULL,
};

struct samples {
    struct swo_lister lister;
    struct swo_comparator comparators[SWO_COMPARATOR_COUNT];
    struct pending {
        struct swo_cell pc, address;
        bool sends_values, after_loss;
    } pending[SWO_COMPARATOR_COUNT];
};

/* A short packet holds the low bits; the comparator has the rest. */
static uint32_t complete(const struct swo_comparator *comparator, const struct swo_packet *packet)
{
    if (packet->size == 4 || !comparator->described)
        return packet->value;
    uint32_t span = 1u << 8 * packet->size, base = comparator->watch.address;
    uint32_t address = (base & ~(span - 1)) | packet->value;
    bool carried = address < base && address + span - base < comparator->watch.size;
    return carried ? address + span : address;
}

static void remember(const struct swo_comparator *comparator, struct pending *pending,
                     const struct swo_packet *packet)
{
    bool bare_match = packet->size == 1 && (packet->value & 1);
    if (packet->kind == SWO_DATA_ADDRESS)
        pending->address = swo_address_cell(complete(comparator, packet));
    else
        pending->pc = bare_match ? SWO_NO_CELL : swo_address_cell(complete(comparator, packet));
}

static void emit(struct samples *samples, unsigned index, const struct swo_packet *packet,
                 uint64_t position)
{
    const struct swo_comparator *comparator = &samples->comparators[index];
    const struct pending *pending = &samples->pending[index];
    struct swo_symbols *symbols = swo_recording_symbols(samples->lister.recording);
    struct swo_watch watch = comparator->watch;
    struct swo_cell address = pending->address;
    struct swo_variable member;
    if (address.type != SWO_CELL_NULL && comparator->described &&
        swo_symbols_variable_at(symbols, (uint32_t)address.integer, &member)) {
        watch.type = member.type;
        watch.size = member.size;
    } else if (address.type == SWO_CELL_NULL && comparator->described &&
               packet->size >= watch.size) {
        address = swo_address_cell(watch.address);
    }

    struct swo_frame frames[SWO_FRAME_LIMIT];
    if (pending->pc.type == SWO_CELL_NULL ||
        !swo_symbols_frames_at(symbols, (uint32_t)pending->pc.integer, frames))
        frames[0] = (struct swo_frame){0};
    bool has_value = packet->kind == SWO_DATA_VALUE;
    const struct swo_cell cells[] = {
        swo_cycle_cell(packet),
        swo_seconds_cell(&samples->lister, packet),
        swo_integer_cell(index),
        swo_text_cell(watch.name),
        swo_text_cell(!has_value                  ? NULL
                      : packet->flags & SWO_WRITE ? "write"
                                                  : "read"),
        has_value ? swo_integer_cell(packet->size) : SWO_NO_CELL,
        has_value ? swo_data_value_cell(&watch, packet) : SWO_NO_CELL,
        has_value ? swo_address_cell(packet->value) : SWO_NO_CELL,
        pending->pc,
        address,
        swo_text_cell(frames[0].function),
        swo_text_cell(frames[0].file),
        frames[0].line ? swo_integer_cell(frames[0].line) : SWO_NO_CELL,
        swo_bool_cell(pending->after_loss),
        swo_bool_cell(packet->flags & SWO_APPROXIMATE),
        swo_integer_cell((int64_t)position),
    };
    swo_lister_emit(&samples->lister, cells);
}

static void take(struct samples *samples, const struct swo_packet *packet, uint64_t position)
{
    unsigned index = samples->comparators[packet->id].watch.comparator;
    struct pending *pending = &samples->pending[index];
    if (packet->kind != SWO_DATA_VALUE) {
        remember(&samples->comparators[index], pending, packet);
        if (pending->sends_values)
            return;
    }
    int wanted = samples->lister.query->number;
    if (swo_lister_wants(&samples->lister, packet->cycle, position) &&
        (wanted < 0 || index == (unsigned)wanted))
        emit(samples, index, packet, position);
    *pending = (struct pending){.sends_values = pending->sends_values};
}

static bool visit(void *context, const struct swo_batch *batch)
{
    struct samples *samples = context;
    for (size_t i = 0; i < batch->count; i++) {
        const struct swo_packet *packet = &batch->packets[i];
        if (packet->kind >= SWO_DATA_PC && packet->kind <= SWO_DATA_VALUE)
            take(samples, packet, (batch->sequence + i) * SWO_POSITIONS_PER_PACKET);
        /* The next value may be from another access than the PC that was waiting for one. */
        for (size_t k = 0; swo_is_loss(packet) && k < SWO_COMPARATOR_COUNT; k++)
            samples->pending[k] = (struct pending){.sends_values = samples->pending[k].sends_values,
                                                   .after_loss = true};
    }
    return !swo_lister_is_past(&samples->lister, batch);
}

static enum swo_status run(struct swo_recording *recording, const struct swo_query *query,
                           const struct swo_rows *rows, struct swo_error *err)
{
    struct samples samples = {.lister = swo_lister_begin(recording, query, rows, columns)};
    swo_comparators_of(recording, samples.comparators, NULL);
    bool any = false;
    for (size_t i = 0; i < SWO_COMPARATOR_COUNT; i++)
        samples.pending[i].sends_values =
            swo_watch_sends_values(swo_recording_summary(recording), &samples.comparators[i].watch);
    const struct swo_traffic *traffic =
        swo_summary_part(swo_recording_summary(recording), SWO_ANALYSIS_TRAFFIC);
    for (enum swo_kind kind = SWO_DATA_PC; kind <= SWO_DATA_VALUE; kind++)
        any |= traffic->packets[kind] > 0;
    if (!any)
        return SWO_OK;
    /* Chunks with no data matter only if they may hold a loss. */
    unsigned groups =
        1u << SWO_GROUP_DATA | (swo_traffic_losses(traffic) ? 1u << SWO_GROUP_OTHER : 0);
    struct swo_replay replay = swo_lister_replay(&samples.lister, groups);
    replay.lead_in = 1;
    replay.visit = visit;
    replay.context = &samples;
    return swo_recording_replay(recording, &replay, err);
}

const struct swo_list swo_data_samples = {"samples", columns, run};
