#include "views/data.h"

#include "analysis/watches.h"
#include "base/alloc.h"
#include "base/text.h"

enum swo_status swo_comparators_of(struct swo_recording *recording,
                                   struct swo_comparator comparators[SWO_COMPARATOR_COUNT],
                                   struct swo_error *err)
{
    for (unsigned i = 0; i < SWO_COMPARATOR_COUNT; i++) {
        comparators[i] = (struct swo_comparator){.watch.comparator = i};
        snprintf(comparators[i].watch.name, sizeof comparators[i].watch.name, "comparator %u", i);
    }
    const struct swo_settings *settings = swo_recording_settings(recording);
    for (unsigned i = 0; i < SWO_COMPARATOR_COUNT; i++)
        comparators[i].follows_tasks = settings->trace.tasks; /* unless a watch has it */
    struct swo_watch watches[SWO_WATCH_LIMIT];
    if (settings->trace.watch_count)
        SWO_TRY(swo_watches_resolve(settings, swo_recording_symbols(recording), watches, err));
    for (size_t i = 0; i < settings->trace.watch_count; i++)
        for (unsigned k = 0; k < watches[i].comparator_count; k++)
            if (watches[i].comparator + k < SWO_COMPARATOR_COUNT)
                comparators[watches[i].comparator + k] =
                    (struct swo_comparator){.described = true, .watch = watches[i]};
    return SWO_OK;
}

struct swo_cell swo_data_value_cell(const struct swo_watch *watch, const struct swo_packet *packet)
{
    /* A store of part of a variable is not a value of its type. */
    bool whole = packet->size >= watch->size;
    if (watch->type == SWO_VALUE_FLOAT && whole && packet->size == 4)
        return swo_float_cell(packet->value);
    if (watch->type == SWO_VALUE_SIGNED && whole) {
        int64_t sign = (int64_t)1 << (8 * packet->size - 1);
        return swo_integer_cell((packet->value ^ sign) - sign);
    }
    return watch->type == SWO_VALUE_POINTER ? swo_address_cell(packet->value)
                                            : swo_integer_cell(packet->value);
}

struct swo_cell swo_data_wide_cell(enum swo_value_type type, uint64_t bits)
{
    double real;
    memcpy(&real, &bits, sizeof real);
    if (type == SWO_VALUE_FLOAT)
        return swo_real_cell(real);
    return type == SWO_VALUE_UNSIGNED && bits > INT64_MAX ? swo_real_cell((double)bits)
                                                          : swo_integer_cell((int64_t)bits);
}

bool swo_data_is_named(const struct swo_query *query, const char *name)
{
    size_t size = query->variable ? strlen(query->variable) : 0;
    return !size || (strncmp(name, query->variable, size) == 0 && strchr(".[", name[size]));
}

static const struct swo_watches *counts_of(const struct swo_summary *summary)
{
    return swo_summary_part(summary, SWO_ANALYSIS_WATCHES);
}

/* Counts for a watch, over both comparators of a pair. */
static uint64_t count_for(const struct swo_watches *counts, const struct swo_watch *watch,
                          enum swo_data_packet kind)
{
    unsigned first = watch->comparator;
    bool paired = watch->comparator_count > 1 && first + 1 < SWO_COMPARATOR_COUNT;
    uint64_t packets = counts->counts[first][kind] + (paired ? counts->counts[first + 1][kind] : 0);
    bool halves = swo_watch_is_wide(watch) && (kind == SWO_DATA_READS || kind == SWO_DATA_WRITES);
    return halves ? (packets + 1) / 2 : packets;
}

bool swo_watch_sends_values(const struct swo_summary *summary, const struct swo_watch *watch)
{
    const struct swo_watches *whole = counts_of(summary);
    return count_for(whole, watch, SWO_DATA_READS) + count_for(whole, watch, SWO_DATA_WRITES) > 0;
}

uint64_t swo_watch_sample_count(const struct swo_selection *selection,
                                const struct swo_watch *watch)
{
    const struct swo_watches *counts = counts_of(selection->summary);
    if (swo_watch_sends_values(selection->whole, watch))
        return count_for(counts, watch, SWO_DATA_READS) + count_for(counts, watch, SWO_DATA_WRITES);
    return count_for(counts, watch, SWO_DATA_PCS) + count_for(counts, watch, SWO_DATA_ADDRESSES);
}

uint64_t swo_data_sample_count(const struct swo_selection *selection)
{
    struct swo_comparator comparators[SWO_COMPARATOR_COUNT];
    swo_comparators_of(selection->recording, comparators, NULL);
    uint64_t count = 0;
    for (unsigned i = 0; i < SWO_COMPARATOR_COUNT; i++)
        if (comparators[i].watch.comparator == i)
            count += swo_watch_sample_count(selection, &comparators[i].watch);
    return count;
}

static void describe_watch(const struct swo_selection *selection,
                           const struct swo_comparator *comparator, json_t *row)
{
    const struct swo_watch *watch = &comparator->watch;
    const struct swo_watches *counts = counts_of(selection->summary);
    swo_json_set_count(row, "comparator", watch->comparator);
    swo_json_set_text(row, "name", watch->name);
    swo_json_set_number(row, "address", comparator->described ? (double)watch->address : NAN);
    swo_json_set_number(row, "size", comparator->described ? (double)watch->size : NAN);
    swo_json_set_text(row, "type", watch->type_name);
    swo_json_set_count(row, "reads", count_for(counts, watch, SWO_DATA_READS));
    swo_json_set_count(row, "writes", count_for(counts, watch, SWO_DATA_WRITES));
    swo_json_set_count(row, "sample_count", swo_watch_sample_count(selection, watch));
}

/* Without PCs, nothing in the stream says which word of a wide variable came first. */
static void note_word_order(const struct swo_comparator *comparators, json_t *result)
{
    for (unsigned i = 0; i < SWO_COMPARATOR_COUNT; i++) {
        const struct swo_watch *watch = &comparators[i].watch;
        if (!swo_watch_is_wide(watch) || watch->mode >= SWO_WATCH_PC || watch->with_pc)
            continue;
        swo_json_note(
            result, "info", "word_order",
            "%s is taken to be moved low word first, as compilers nearly always do. Watch "
            "it with :data-w:pc to have each access checked.",
            watch->name);
        return;
    }
}

static enum swo_status check_variable(const struct swo_query *query, const json_t *result,
                                      struct swo_error *err)
{
    static const char *const tables[] = {"watches", "polled"};
    struct swo_nearest nearest = {.word = query->variable};
    for (size_t k = 0; query->variable && k < SWO_COUNT(tables); k++) {
        const json_t *rows = json_object_get(result, tables[k]);
        for (size_t i = 0; i < json_array_size(rows); i++) {
            const char *name = swo_json_get_text(json_array_get(rows, i), "name");
            if (swo_data_is_named(query, name))
                return SWO_OK;
            swo_nearest_offer(&nearest, name);
        }
    }
    return nearest.best ? swo_fail(err, SWO_BAD_INPUT, "unknown_variable",
                                   "the recording has no variable '%s'; did you mean '%s'?",
                                   query->variable, nearest.best)
                        : SWO_OK;
}

static enum swo_status summarise(struct swo_recording *recording, const struct swo_query *query,
                                 json_t *result, struct swo_error *err)
{
    SWO_TRY(swo_data_describe_polled(recording, query->window, result, err));
    struct swo_selection selection;
    SWO_TRY(swo_selection_open(&selection, recording, query->window, err));
    swo_selection_describe(&selection, result);
    struct swo_comparator comparators[SWO_COMPARATOR_COUNT];
    struct swo_error unresolved;
    if (swo_comparators_of(recording, comparators, &unresolved) != SWO_OK)
        swo_json_note(result, "warning", "bad_watch", "The watches have no names: %s.",
                      unresolved.message);

    struct swo_selection everything = selection;
    everything.summary = selection.whole;
    json_t *watches = swo_json_add_array(result, "watches");
    for (unsigned i = 0; i < SWO_COMPARATOR_COUNT; i++)
        if (comparators[i].watch.comparator == i &&
            (comparators[i].described ||
             swo_watch_sample_count(&everything, &comparators[i].watch)))
            describe_watch(&selection, &comparators[i], swo_json_append_object(watches));

    note_word_order(comparators, result);
    if (!json_array_size(watches) && !json_array_size(json_object_get(result, "polled"))) {
        swo_json_note(result, "info", "empty",
                      "There is no data trace. Record with --watch VARIABLE or --poll VARIABLE.");
    } else if (json_array_size(watches) && swo_selection_is_lossy(&selection)) {
        char *loss = swo_selection_describe_loss(&selection);
        swo_json_note(result, "warning", "overflow", "After %s, accesses may be missing.", loss);
        free(loss);
    }
    return check_variable(query, result, err);
}

const struct swo_view swo_view_data = {
    .name = "data",
    .help = "Watched and polled variables: each value, and the code that read or wrote it.",
    .summarise = summarise,
    .list = &swo_data_samples,
};
