#include "compare/catalogue.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"

/* Where two views have one name, the first gives it. */
static const char *const views[] = {"dwt-counters", "overview", "exceptions", "regions",
                                    "tasks",        "waits",    "profile",    "data"};

struct catalogue_walk {
    struct swo_catalogue *catalogue;
    const char *table, *row;
    bool lossy, idle;
    const char *distrust; /* why none of the rows can be believed; or NULL */
};

const struct swo_entry *swo_catalogue_find(const struct swo_catalogue *catalogue, const char *name)
{
    size_t place = swo_names_find(&catalogue->names, name);
    return place < catalogue->count ? catalogue->entries[place] : NULL;
}

struct swo_entry *swo_catalogue_add(struct swo_catalogue *catalogue,
                                    const struct swo_metric *metric, const char *row,
                                    const char *field)
{
    const char *table = metric->table;
    char *name = table[0] ? swo_format("%s.%s.%s", table, row, field) : swo_strdup(field);
    size_t place = swo_names_add(&catalogue->names, name);
    if (place < catalogue->count) {
        free(name);
        return catalogue->entries[place];
    }
    struct swo_entry *entry = swo_alloc(1, sizeof *entry);
    *entry = (struct swo_entry){.name = name,
                                .table = table,
                                .metric = metric,
                                .row = swo_strdup(row),
                                .field = name + strlen(name) - strlen(field),
                                .figure = swo_unavailable("it was not measured")};
    catalogue->entries = swo_grow(catalogue->entries, &catalogue->capacity, catalogue->count + 1,
                                  sizeof(struct swo_entry *));
    catalogue->entries[catalogue->count++] = entry;
    return entry;
}

char *swo_lasting_name(const char *function)
{
    static const char *const suffixes[] = {" [clone .",  ".constprop.", ".isra.", ".part.",
                                           ".lto_priv.", ".llvm.",      ".cold"};
    char *name = swo_strdup(function);
    for (size_t i = 0; i < SWO_COUNT(suffixes); i++) {
        char *suffix = strstr(name, suffixes[i]);
        if (suffix)
            *suffix = '\0';
    }
    return name;
}

/* Rows of one name, such as two static functions, count as one where their figures add up. */
static struct swo_figure joined(const struct swo_entry *entry, struct swo_figure more)
{
    if (entry->metric->adds == SWO_ADDS_NO)
        return swo_unavailable("several rows have this name");
    struct swo_figure sum = swo_add(entry->figure, more);
    return entry->metric->unit == SWO_UNIT_SHARE ? swo_clamp(sum, 0, 1) : sum;
}

/* From 2^53 on, a double stands for several integers, as it does for a 64-bit variable. */
static struct swo_figure allow_for_rounding(struct swo_figure figure)
{
    if (!(fabs(figure.value) >= 0x1p53))
        return figure;
    bool exact = figure.quality == SWO_EXACT;
    return swo_ranged(exact ? SWO_BOUNDED : figure.quality, figure.value,
                      nextafter(figure.low, -INFINITY), nextafter(figure.high, INFINITY),
                      exact ? "a number this large is rounded" : figure.reason);
}

static void take_number(const struct catalogue_walk *walk, const char *field, const json_t *value)
{
    const struct swo_metric *metric = swo_metric_find(walk->table, field);
    if (!metric)
        return;
    size_t before = walk->catalogue->count;
    struct swo_entry *entry = swo_catalogue_add(walk->catalogue, metric, walk->row, field);
    bool fresh = walk->catalogue->count > before;
    if (!fresh && !walk->table[0])
        return;
    entry->idle = walk->idle;
    struct swo_figure figure = allow_for_rounding(swo_json_to_figure(value));
    if (json_is_number(value) && walk->lossy)
        figure = swo_metric_after_loss(metric, figure, "packets were lost");
    if (!fresh)
        figure = joined(entry, figure);
    entry->figure = walk->distrust && walk->table[0] ? swo_unavailable(walk->distrust) : figure;
}

static void take_members(const struct catalogue_walk *walk, const char *path, const json_t *object);

/* Sleep and thread mode have rows in their views, but are neither a function nor a handler. */
static bool is_named_row(const json_t *row)
{
    return json_is_string(json_object_get(row, "name")) &&
           strcmp(swo_json_get_text(row, "kind"), "sleep") != 0 &&
           swo_json_get_number(row, "number") != 0;
}

static void take_table(const struct catalogue_walk *outer, const char *table, const json_t *rows)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (!is_named_row(row))
            continue;
        const char *given = swo_json_get_text(row, "name");
        char *name = json_object_get(row, "linkage") ? swo_lasting_name(given) : swo_strdup(given);
        struct catalogue_walk walk = *outer;
        walk.table = table;
        walk.row = name;
        walk.idle = swo_json_get_bool(row, "idle");
        take_members(&walk, "", row);
        free(name);
    }
}

static void take_members(const struct catalogue_walk *walk, const char *path, const json_t *object)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value) {
        char *field = swo_format("%s%s%s", path, path[0] ? "." : "", key);
        if (json_is_number(value) || swo_json_is_figure(value))
            take_number(walk, field, value);
        else if (json_is_object(value))
            take_members(walk, field, value);
        else if (json_is_array(value) && !path[0] && !walk->table[0])
            take_table(walk, key, value);
        free(field);
    }
}

static void take_view(struct swo_catalogue *catalogue, const json_t *summary)
{
    struct catalogue_walk walk = {.catalogue = catalogue, .table = "", .row = ""};
    walk.lossy = catalogue->lossy || swo_json_get_number(summary, "gaps") > 0 ||
                 swo_json_get_number(summary, "lost_runs") > 0;
    if (json_is_false(json_object_get(summary, "elf_fits")))
        walk.distrust = "the ELF does not fit the samples; give the one that was running";
    take_members(&walk, "", summary);
}

static void find_handlers(struct swo_catalogue *catalogue)
{
    enum {
        FIRST_AFTER_RESET = 2
    };
    struct swo_symbols *symbols = swo_recording_symbols(catalogue->recording);
    for (unsigned number = FIRST_AFTER_RESET; number < SWO_EXCEPTION_COUNT; number++) {
        const struct swo_function *handler = swo_symbols_exception(symbols, number).function;
        char *name = handler ? swo_lasting_name(handler->name) : NULL;
        if (name)
            swo_names_add(&catalogue->handlers, name);
        free(name);
    }
}

enum swo_status swo_catalogue_load(struct swo_catalogue *catalogue, struct swo_recording *recording,
                                   struct swo_window window, struct swo_error *err)
{
    *catalogue = (struct swo_catalogue){
        .summaries = json_object(), .recording = recording, .window = window};
    struct swo_query query = swo_query_all();
    query.window = window;
    for (size_t i = 0; i < SWO_COUNT(views); i++) {
        json_t *summary = NULL;
        query.limit = strcmp(views[i], "overview") == 0 ? 0 : UINT64_MAX; /* no findings */
        SWO_TRY(swo_view_summary(recording, views[i], &query, &summary, err));
        if (strcmp(views[i], "waits") == 0)
            json_object_del(summary, "tasks"); /* the tasks view has the same figures */
        swo_json_set(catalogue->summaries, views[i], summary);
    }
    struct swo_selection selection;
    SWO_TRY(swo_selection_open(&selection, recording, window, err));
    catalogue->sampling = swo_shares_of(&selection).sampling;
    catalogue->sampling.profile = NULL; /* it would not outlive the next window */
    catalogue->clocks = swo_selection_clocks(&selection);
    catalogue->reaches_end = selection.reaches_end;
    find_handlers(catalogue);
    catalogue->lossy = swo_selection_is_lossy(&selection) || swo_recording_damage(recording);
    /* The views give it without its range. */
    swo_catalogue_add(catalogue, swo_metric("", "seconds"), "", "seconds")->figure =
        swo_selection_elapsed_seconds(&selection);
    for (size_t i = 0; i < SWO_COUNT(views); i++)
        take_view(catalogue, swo_catalogue_view(catalogue, views[i]));
    return SWO_OK;
}

void swo_catalogue_free(struct swo_catalogue *catalogue)
{
    for (size_t i = 0; i < catalogue->count; i++) {
        free(catalogue->entries[i]->name);
        free(catalogue->entries[i]->row);
        free(catalogue->entries[i]);
    }
    free(catalogue->entries);
    swo_names_free(&catalogue->names);
    swo_names_free(&catalogue->handlers);
    json_decref(catalogue->summaries);
}
