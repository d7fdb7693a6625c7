/* What the rows of watches and of polled variables share, and the latter rows. */
#include "views/data_rows.h"

#include <inttypes.h>

#include "base/alloc.h"

/* A JSON reader may round a whole number beyond this. */
#define EXACT_LIMIT 9007199254740992.0

bool swo_data_source_triggers(struct swo_data_source *source, const struct swo_query *query,
                              double value)
{
    double before = source->has_previous ? source->previous : NAN;
    source->has_previous = true;
    source->previous = value;
    return !swo_query_has_trigger(query) || (before < query->rising && value >= query->rising) ||
           (before > query->falling && value <= query->falling);
}

const char *swo_data_spell(const struct swo_data_source *source, enum swo_value_type type,
                           uint64_t bits, unsigned width, char text[static 24])
{
    uint64_t mask = UINT64_MAX >> (64 - width);
    for (size_t i = 0; i < source->enumerator_count; i++)
        if (!((source->enumerators[i].bits ^ bits) & mask))
            return source->enumerators[i].name;
    double real = swo_polled_number(
        (struct swo_polled_value){0, width == 32 ? SWO_AS_FLOAT : SWO_AS_DOUBLE, bits});
    if (type == SWO_VALUE_FLOAT && !isfinite(real))
        snprintf(text, 24, "%g", real);
    else if (type == SWO_VALUE_SIGNED && fabs((double)(int64_t)bits) >= EXACT_LIMIT)
        snprintf(text, 24, "%" PRId64, (int64_t)bits);
    else if (type == SWO_VALUE_UNSIGNED && (double)bits >= EXACT_LIMIT)
        snprintf(text, 24, "%" PRIu64, bits);
    else
        return NULL;
    return text;
}

struct polled_source {
    struct swo_polled_variable variable;
    struct swo_data_source source;
};

struct swo_polled_rows {
    struct swo_lister *lister;
    size_t count;
    struct polled_source all[];
};

struct swo_polled_rows *swo_polled_rows_create(struct swo_lister *lister)
{
    const struct swo_polled_totals *whole =
        swo_polled_totals_of(swo_recording_summary(lister->recording));
    if (!whole->count || lister->query->number >= 0)
        return NULL;
    struct swo_polled_rows *rows = swo_alloc(1, sizeof *rows + whole->count * sizeof *rows->all);
    *rows = (struct swo_polled_rows){lister, whole->count};
    for (unsigned i = 0; i < rows->count; i++) {
        struct polled_source *one = &rows->all[i];
        one->variable = swo_polled_declaration(whole, i);
        one->source.wanted = swo_data_is_named(lister->query, one->variable.name);
        if (one->source.wanted && one->variable.path[0])
            one->source.enumerators =
                swo_symbols_enumerators(swo_recording_symbols(lister->recording),
                                        one->variable.path, &one->source.enumerator_count);
    }
    return rows;
}

void swo_polled_rows_destroy(struct swo_polled_rows *rows)
{
    for (size_t i = 0; rows && i < rows->count; i++)
        free(rows->all[i].source.enumerators);
    free(rows);
}

static enum swo_value_type type_of(enum swo_encoding encoding)
{
    static const enum swo_value_type types[SWO_ENCODING_COUNT] = {
        [SWO_AS_UNSIGNED] = SWO_VALUE_UNSIGNED, [SWO_AS_SIGNED] = SWO_VALUE_SIGNED,
        [SWO_AS_FLOAT] = SWO_VALUE_FLOAT,       [SWO_AS_DOUBLE] = SWO_VALUE_FLOAT,
        [SWO_AS_ADDRESS] = SWO_VALUE_POINTER,
    };
    return types[encoding];
}

static void emit(struct swo_lister *lister, const struct polled_source *one,
                 const struct swo_packet *moment, struct swo_polled_value value, uint64_t position)
{
    const struct swo_polled_variable *variable = &one->variable;
    unsigned width = variable->bit_size ? variable->bit_size
                     : variable->size   ? 8 * variable->size
                                        : (value.encoding == SWO_AS_FLOAT ? 32 : 64);
    char digits[24];
    struct swo_cell cells[SWO_DATA_COLUMN_COUNT] = {
        [SWO_DATA_COLUMN_CYCLE] = swo_cycle_cell(moment),
        [SWO_DATA_COLUMN_SECONDS] = swo_seconds_cell(lister, moment),
        [SWO_DATA_COLUMN_NAME] = swo_text_cell(variable->name),
        [SWO_DATA_COLUMN_ACCESS] = swo_text_cell("read"),
        [SWO_DATA_COLUMN_SIZE] = swo_integer_cell(variable->size),
        [SWO_DATA_COLUMN_VALUE] = value.encoding == SWO_AS_FLOAT
                                      ? swo_float_cell((uint32_t)value.bits)
                                  : value.encoding == SWO_AS_ADDRESS
                                      ? swo_address_cell((uint32_t)value.bits)
                                      : swo_data_wide_cell(type_of(value.encoding), value.bits),
        [SWO_DATA_COLUMN_RAW] =
            width <= 32 ? swo_address_cell((uint32_t)value.bits & UINT32_MAX >> (32 - width))
                        : SWO_NO_CELL,
        [SWO_DATA_COLUMN_ADDRESS] = swo_address_cell(variable->address),
        [SWO_DATA_COLUMN_AFTER_LOSS] = swo_bool_cell(false),
        [SWO_DATA_COLUMN_APPROXIMATE] = swo_bool_cell(true),
        [SWO_DATA_COLUMN_TEXT] = swo_text_cell(
            swo_data_spell(&one->source, type_of(value.encoding), value.bits, width, digits)),
        [SWO_DATA_COLUMN_VARIABLE] = swo_integer_cell(value.variable),
        [SWO_DATA_COLUMN_DOUBT] = swo_text_cell(swo_polled_may_tear(variable) ? "torn" : NULL),
        [SWO_DATA_COLUMN_POSITION] = swo_integer_cell((int64_t)position),
    };
    swo_lister_emit(lister, cells);
}

void swo_polled_rows_take(struct swo_polled_rows *rows, const struct swo_batch *batch)
{
    struct swo_fields in = swo_polled_values_of(batch->sideband);
    if (!rows || !in.left)
        return;
    struct swo_packet moment = *batch->packets;
    moment.cycle = swo_polled_cycle(batch->sideband, moment.cycle);
    moment.flags = batch->sideband->cycles == SWO_NO_CYCLES ? moment.flags : 0;
    uint64_t position = batch->sequence * SWO_POSITIONS_PER_PACKET;
    for (struct swo_polled_value value; swo_polled_value_next(&in, &value); position++) {
        struct polled_source *one =
            value.variable < rows->count ? &rows->all[value.variable] : NULL;
        if (one && one->source.wanted &&
            swo_data_source_triggers(&one->source, rows->lister->query, swo_polled_number(value)) &&
            swo_lister_wants(rows->lister, moment.cycle, position))
            emit(rows->lister, one, &moment, value, position);
    }
}
