/* The list of data accesses: each value joined with the PC or address packet that came before it,
 * and the two words of a wide variable joined with each other. */
#include "base/alloc.h"
#include "views/data_rows.h"

/* The two words of one access are at most this far apart, even from slow memory. */
#define WORD_PAIR_CYCLES 64

static const char *const columns[] = {
    "cycle",       "seconds", "comparator", "name",     "access",   "size", "value",
    "raw",         "pc",      "address",    "function", "file",     "line", "after_loss",
    "approximate", "text",    "variable",   "doubt",    "position", NULL,
};

/* One packet with those that came before it. */
struct access {
    struct swo_packet packet;
    uint64_t position;
    struct swo_cell pc, address;
    bool after_loss;
    bool order_assumed; /* of the two words of a wide variable */
};

struct watched {
    struct access next; /* what is known of it so far */
    struct access word; /* of a wide variable, which waits for the other */
    bool sends_values, has_word;
    struct swo_data_source source;
};

struct samples {
    struct swo_lister lister;
    struct swo_comparator comparators[SWO_COMPARATOR_COUNT];
    struct watched watched[SWO_COMPARATOR_COUNT];
    struct swo_polled_rows *polled; /* may be NULL */
    uint64_t end_cycle;             /* no packet from here on holds a wanted row */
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

static void remember(const struct swo_comparator *comparator, struct access *pending,
                     const struct swo_packet *packet)
{
    bool bare_match = packet->size == 1 && (packet->value & 1);
    if (packet->kind == SWO_DATA_ADDRESS)
        pending->address = swo_address_cell(complete(comparator, packet));
    else
        pending->pc = bare_match ? SWO_NO_CELL : swo_address_cell(complete(comparator, packet));
}

/* `wide` is both words of a wide variable; or NULL. */
static void emit(struct samples *samples, unsigned index, const struct access *pending,
                 const uint64_t *wide)
{
    const struct swo_packet *packet = &pending->packet;
    const struct swo_query *query = samples->lister.query;
    struct swo_data_source *source = &samples->watched[index].source;
    bool inside = swo_lister_wants(&samples->lister, packet->cycle, pending->position);
    if (!source->wanted || !(inside || swo_query_has_trigger(query)))
        return;
    const struct swo_comparator *comparator = &samples->comparators[index];
    struct swo_symbols *symbols = swo_recording_symbols(samples->lister.recording);
    struct swo_watch watch = comparator->watch;
    struct swo_cell address = pending->address;
    struct swo_variable member;
    if (wide) {
        address = swo_address_cell(watch.address);
    } else if (address.type != SWO_CELL_NULL && comparator->described &&
               swo_symbols_variable_at(symbols, (uint32_t)address.integer, &member)) {
        watch.type = member.type;
        watch.size = member.size;
    } else if (address.type == SWO_CELL_NULL && comparator->described &&
               packet->size >= watch.size) {
        address = swo_address_cell(watch.address);
    }

    bool has_value = packet->kind == SWO_DATA_VALUE;
    unsigned size = wide ? 8 : packet->size;
    struct swo_cell value = wide ? swo_data_wide_cell(watch.type, *wide)
                            : has_value && !swo_watch_is_wide(&watch)
                                ? swo_data_value_cell(&watch, packet)
                                : SWO_NO_CELL;
    if (!swo_data_source_triggers(source, query, swo_cell_number(value)) || !inside)
        return;

    struct swo_frame frames[SWO_FRAME_LIMIT];
    if (pending->pc.type == SWO_CELL_NULL ||
        !swo_symbols_frames_at(symbols, (uint32_t)pending->pc.integer, frames))
        frames[0] = (struct swo_frame){0};
    char digits[24];
    const char *text =
        has_value && size == watch.size
            ? swo_data_spell(source, watch.type, wide ? *wide : packet->value, 8 * size, digits)
            : NULL;
    const struct swo_cell cells[] = {
        swo_cycle_cell(packet),
        swo_seconds_cell(&samples->lister, packet),
        swo_integer_cell(index),
        swo_text_cell(watch.name),
        swo_text_cell(!has_value                  ? NULL
                      : packet->flags & SWO_WRITE ? "write"
                                                  : "read"),
        has_value ? swo_integer_cell(size) : SWO_NO_CELL,
        value,
        has_value && !wide ? swo_address_cell(packet->value) : SWO_NO_CELL,
        pending->pc,
        address,
        swo_text_cell(frames[0].function),
        swo_text_cell(frames[0].file),
        frames[0].line ? swo_integer_cell(frames[0].line) : SWO_NO_CELL,
        swo_bool_cell(pending->after_loss),
        swo_bool_cell(packet->flags & SWO_APPROXIMATE),
        swo_text_cell(text),
        SWO_NO_CELL,
        swo_text_cell(pending->order_assumed ? "word_order" : NULL),
        swo_integer_cell((int64_t)pending->position),
    };
    swo_lister_emit(&samples->lister, cells);
}

/* A word whose other half never came is listed with no value. */
static void release_word(struct samples *samples, unsigned index)
{
    struct watched *watched = &samples->watched[index];
    if (watched->has_word)
        emit(samples, index, &watched->word, NULL);
    watched->has_word = false;
}

static bool is_other_word(const struct access *first, const struct access *second)
{
    const struct swo_packet *a = &first->packet, *b = &second->packet;
    bool addressed = first->address.type != SWO_CELL_NULL && second->address.type != SWO_CELL_NULL;
    bool apart = !((a->flags | b->flags) & (SWO_UNBOUNDED | SWO_UNTIMED)) &&
                 b->cycle - a->cycle > (uint64_t)b->slack + WORD_PAIR_CYCLES;
    return a->size == 4 && b->size == 4 && !((a->flags ^ b->flags) & SWO_WRITE) &&
           (addressed ? first->address.integer != second->address.integer : !apart);
}

/* STRD, LDRD and their floating-point forms move the low word first. Address packets, where the
 * stream has them, say which is which. Two separate stores can come in either order, so a value is
 * marked unless addresses or one PC for both words settle it. */
static void take_word(struct samples *samples, unsigned index)
{
    struct watched *watched = &samples->watched[index];
    struct access *first = &watched->word, *second = &watched->next;
    if (!watched->has_word || !is_other_word(first, second)) {
        first->position = second->position; /* so that rows stay in order */
        release_word(samples, index);
        *first = *second;
        watched->has_word = true;
        return;
    }
    uint64_t a = first->packet.value, b = second->packet.value;
    bool high_first =
        second->address.type != SWO_CELL_NULL && first->address.integer > second->address.integer;
    uint64_t bits = high_first ? a << 32 | b : b << 32 | a;
    second->after_loss = first->after_loss;
    bool addressed = first->address.type != SWO_CELL_NULL && second->address.type != SWO_CELL_NULL;
    bool one_instruction = first->pc.type != SWO_CELL_NULL && second->pc.type != SWO_CELL_NULL &&
                           first->pc.integer == second->pc.integer;
    second->order_assumed = a != b && !addressed && !one_instruction;
    emit(samples, index, second, &bits);
    watched->has_word = false;
}

static void take(struct samples *samples, const struct swo_packet *packet, uint64_t position)
{
    unsigned index = samples->comparators[packet->id].watch.comparator;
    const struct swo_comparator *comparator = &samples->comparators[index];
    struct watched *watched = &samples->watched[index];
    if (packet->kind != SWO_DATA_VALUE) {
        remember(comparator, &watched->next, packet);
        if (watched->sends_values)
            return;
    }
    watched->next.packet = *packet;
    watched->next.position = position;
    if (packet->kind == SWO_DATA_VALUE && swo_watch_is_wide(&comparator->watch))
        take_word(samples, index);
    else
        emit(samples, index, &watched->next, NULL);
    watched->next = (struct access){0};
}

/* The next value may be from another access than the PC or the word that was waiting for one. */
static void take_loss(struct samples *samples, uint64_t position)
{
    for (unsigned i = 0; i < SWO_COMPARATOR_COUNT; i++) {
        samples->watched[i].word.position = position + i;
        release_word(samples, i);
        samples->watched[i].next = (struct access){.after_loss = true};
    }
}

static bool visit(void *context, const struct swo_batch *batch)
{
    struct samples *samples = context;
    for (size_t i = 0; i < batch->count; i++) {
        const struct swo_packet *packet = &batch->packets[i];
        if (packet->kind >= SWO_DATA_PC && packet->kind <= SWO_DATA_VALUE &&
            !samples->comparators[packet->id].follows_tasks)
            take(samples, packet, (batch->sequence + i) * SWO_POSITIONS_PER_PACKET);
        if (swo_is_loss(packet))
            take_loss(samples, (batch->sequence + i) * SWO_POSITIONS_PER_PACKET);
    }
    swo_polled_rows_take(samples->polled, batch);
    const struct swo_lister *lister = &samples->lister;
    return !lister->stopped && batch->packets[batch->count - 1].cycle < samples->end_cycle &&
           (batch->sequence + batch->count) * SWO_POSITIONS_PER_PACKET < lister->query->to_position;
}

static void prepare_watch(struct samples *samples, unsigned index)
{
    struct swo_recording *recording = samples->lister.recording;
    const struct swo_query *query = samples->lister.query;
    const struct swo_watch *watch = &samples->comparators[index].watch;
    struct watched *watched = &samples->watched[index];
    watched->sends_values = swo_watch_sends_values(swo_recording_summary(recording), watch);
    watched->source.wanted = (query->number < 0 || index == (unsigned)query->number) &&
                             swo_data_is_named(query, watch->name);
    struct swo_variable variable;
    if (watch->type_name &&
        swo_symbols_variable_at(swo_recording_symbols(recording), watch->address, &variable) &&
        variable.size == watch->size)
        watched->source.enumerators = swo_symbols_enumerators(
            swo_recording_symbols(recording), variable.name, &watched->source.enumerator_count);
}

static enum swo_status run(struct swo_recording *recording, const struct swo_query *query,
                           const struct swo_rows *rows, struct swo_error *err)
{
    struct samples samples = {.lister = swo_lister_begin(recording, query, rows, columns)};
    const struct swo_summary *whole = swo_recording_summary(recording);
    const struct swo_traffic *traffic = swo_summary_part(whole, SWO_ANALYSIS_TRAFFIC);
    samples.polled = swo_polled_rows_create(&samples.lister);
    bool any = samples.polled;
    for (enum swo_kind kind = SWO_DATA_PC; kind <= SWO_DATA_VALUE; kind++)
        any |= traffic->packets[kind] > 0;
    if (!any)
        return SWO_OK;
    swo_comparators_of(recording, samples.comparators, NULL);
    for (unsigned i = 0; i < SWO_COMPARATOR_COUNT; i++)
        prepare_watch(&samples, i);
    /* Chunks with no data packets matter only if they may hold a loss or polled values. */
    bool others = samples.polled || swo_traffic_losses(traffic);
    struct swo_replay replay = swo_lister_replay(
        &samples.lister, 1u << SWO_GROUP_DATA | (others ? 1u << SWO_GROUP_OTHER : 0));
    if (samples.polled)
        replay.window = swo_polled_packet_window(swo_polled_totals_of(whole), replay.window);
    samples.end_cycle = replay.window.to;
    replay.lead_in = 1;
    replay.visit = visit;
    replay.context = &samples;
    enum swo_status status = swo_recording_replay(recording, &replay, err);
    for (size_t i = 0; i < SWO_COMPARATOR_COUNT; i++)
        free(samples.watched[i].source.enumerators);
    swo_polled_rows_destroy(samples.polled);
    return status;
}

const struct swo_list swo_data_samples = {"samples", columns, run};
