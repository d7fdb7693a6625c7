/* The profile view: samples by function, line or address. */
#include "views/profile.h"

#include <math.h>
#include <string.h>

#include "analysis/profile.h"
#include "base/alloc.h"
#include "base/units.h"
#include "estimate/recorder_cost.h"
#include "query/task_selection.h"
#include "views/elf_fit.h"
#include "views/stacks.h"
#include "views/stalls.h"

/* Samples that share a key. Rows that are no code have only a `name`. */
struct profile_row {
    uint64_t samples;
    uint32_t address; /* the lowest */
    const char *name;
    const struct swo_function *function;
    struct swo_frame frame; /* innermost */
    bool inlined;
    size_t first, count; /* a function's parts, among the rows before grouping */
};

struct rows {
    struct profile_row *items;
    size_t count;
};

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int order_text(const char *a, const char *b)
{
    return a == b ? 0 : strcmp(a ? a : "", b ? b : "");
}

static int by_function(const void *left, const void *right)
{
    const struct profile_row *a = left, *b = right;
    if (!a->function || !b->function)
        return ORDER(!a->function, !b->function);
    return ORDER(a->function->address, b->function->address);
}

static int by_callee(const void *left, const void *right)
{
    const struct profile_row *a = left, *b = right;
    int order = by_function(a, b);
    order = order ? order : ORDER(a->inlined, b->inlined);
    return order || !a->inlined ? order : order_text(a->frame.function, b->frame.function);
}

static int by_line(const void *left, const void *right)
{
    const struct profile_row *a = left, *b = right;
    int order = by_callee(a, b);
    order = order ? order : ORDER(a->frame.line, b->frame.line);
    return order ? order : order_text(a->frame.file, b->frame.file);
}

static int by_samples(const void *left, const void *right)
{
    const struct profile_row *a = left, *b = right;
    int order = ORDER(b->samples, a->samples);
    order = order ? order : ORDER(a->address, b->address);
    return order ? order : order_text(a->name, b->name);
}

/* One row an address, with room for three more. */
static struct rows resolve(const struct swo_tally *tally, struct swo_symbols *symbols)
{
    struct rows rows = {swo_alloc(tally->used + 3, sizeof(struct profile_row)), 0};
    for (uint32_t i = 0; i < tally->capacity && rows.count < tally->used; i++) {
        if (!tally->slots[i].count)
            continue;
        struct profile_row *row = &rows.items[rows.count++];
        row->samples = tally->slots[i].count;
        row->address = tally->slots[i].key;
        row->function = swo_symbols_function_at(symbols, row->address);
        row->name = row->function ? row->function->name : SWO_UNKNOWN_ROW;
        struct swo_frame frames[SWO_FRAME_LIMIT];
        size_t depth = row->function ? swo_symbols_frames_at(symbols, row->address, frames) : 0;
        row->frame = depth ? frames[0] : (struct swo_frame){0};
        row->inlined = depth > 1;
    }
    return rows;
}

/* Joins neighbours that `compare` finds equal, into new rows with room for three more. */
static struct rows group(struct rows parts, int (*compare)(const void *, const void *))
{
    struct rows groups = {swo_alloc(parts.count + 3, sizeof(struct profile_row)), 0};
    for (size_t i = 0; i < parts.count; i++) {
        if (!i || compare(&parts.items[i - 1], &parts.items[i]) != 0) {
            groups.items[groups.count] = parts.items[i];
            groups.items[groups.count].samples = groups.items[groups.count].count = 0;
            groups.items[groups.count++].first = i;
        }
        struct profile_row *joined = &groups.items[groups.count - 1];
        joined->samples += parts.items[i].samples;
        joined->address = SWO_MIN(joined->address, parts.items[i].address);
        joined->count++;
    }
    return groups;
}

static void add_special(struct rows *rows, const char *name, uint64_t samples)
{
    struct profile_row *last = rows->count ? &rows->items[rows->count - 1] : NULL;
    if (last && !last->function && strcmp(last->name, name) == 0)
        last->samples += samples;
    else if (samples)
        rows->items[rows->count++] = (struct profile_row){.samples = samples, .name = name};
}

/* `whole`: the row is all of its function. */
static json_t *add_row(json_t *array, const struct profile_row *row, const char *name, bool whole,
                       const struct swo_shares *shares)
{
    struct swo_figure share = swo_sampled_share(shares->sampling, (double)row->samples);
    if (!row->function && strcmp(row->name, SWO_SLEEP_ROW) == 0)
        share = swo_aliasing_sleep(&shares->aliasing, share);
    else
        share = (whole ? swo_aliasing_function : swo_aliasing_part)(&shares->aliasing,
                                                                    row->function, share);
    json_t *object = swo_json_append_object(array);
    swo_json_set_text(object, "name", name);
    swo_json_set_text(object, "image", row->function ? row->function->image : NULL);
    swo_json_set_count(object, "samples", row->samples);
    swo_json_set_figure(object, "share", share);
    return object;
}

static const char *kind_of(const struct profile_row *row)
{
    return row->function                             ? "function"
           : strcmp(row->name, SWO_SLEEP_ROW) == 0   ? "sleep"
           : strcmp(row->name, SWO_UNKNOWN_ROW) == 0 ? "unknown"
                                                     : "prohibited";
}

static void describe_function(json_t *object, const struct profile_row *row, struct rows callees,
                              const struct swo_shares *shares)
{
    swo_json_set_text(object, "kind", kind_of(row));
    swo_json_set_number(object, "address", row->function ? (double)row->function->address : NAN);
    swo_json_set_text(object, "linkage", row->function ? row->function->linkage : NULL);
    swo_json_set_bool(object, "in_ram", row->function && row->function->in_ram);
    json_t *inlined = swo_json_add_array(object, "inlined");
    if (!row->function)
        return;
    struct profile_row *parts = callees.items + row->first;
    qsort(parts, row->count, sizeof *parts, by_samples);
    for (size_t i = 0; i < row->count; i++)
        if (parts[i].inlined)
            add_row(inlined, &parts[i], parts[i].frame.function, false, shares);
}

static void describe_place(json_t *object, const struct profile_row *row)
{
    swo_json_set_text(object, "kind", kind_of(row));
    swo_json_set_text(object, "function", row->name);
    swo_json_set_text(object, "inlined", row->inlined ? row->frame.function : NULL);
    swo_json_set_text(object, "file", row->frame.file ? row->frame.file : "");
    swo_json_set_count(object, "line", row->frame.line);
}

static void describe_row(json_t *array, enum swo_profile_by by, const struct profile_row *row,
                         struct rows callees, const struct swo_shares *shares)
{
    const char *file = row->frame.file, *slash = file ? strrchr(file, '/') : NULL;
    char *name = by == SWO_BY_ADDRESS ? swo_format("0x%08x", row->address)
                 : by == SWO_BY_LINE && file
                     ? swo_format("%s:%u", slash ? slash + 1 : file, row->frame.line)
                     : swo_strdup(row->name);
    json_t *object = add_row(array, row, name, by == SWO_BY_FUNCTION, shares);
    free(name);
    if (by == SWO_BY_FUNCTION)
        describe_function(object, row, callees, shares);
    else
        describe_place(object, row);
    if (by == SWO_BY_ADDRESS)
        swo_json_set_count(object, "address", row->address);
}

static void add_notes(const struct swo_selection *selection, struct swo_sampling sampling,
                      json_t *result)
{
    const struct swo_profile *profile = sampling.profile;
    struct swo_symbols *symbols = swo_selection_symbols(selection);
    double lost = sampling.lost;
    if (!profile->samples) {
        swo_json_note(result, "info", "empty",
                      "There are no PC samples. Record with --profiling sampling, or with "
                      "--pc-interval beside other on-chip sources.");
        return;
    }
    if (!swo_symbols_have_elf(symbols))
        swo_json_note(result, "info", "no_elf", "Add --elf to see functions and lines.");
    else if (swo_symbols_shortcoming(symbols))
        swo_json_note(result, "info", "elf_limited", "%s", swo_symbols_shortcoming(symbols));
    if (lost != 0 && !sampling.paused && swo_selection_is_lossy(selection)) {
        char *loss = swo_selection_describe_loss(selection);
        swo_json_note(result, "warning", "overflow",
                      "After %s, samples %s, most likely where the pin was busiest. %s", loss,
                      isnan(lost) ? "may be missing" : "are missing",
                      isnan(lost) ? "How many is unknown: --pc-interval, with timestamps on, would "
                                    "narrow the intervals."
                                  : "The intervals allow for them.");
        free(loss);
    }
    if (profile->addresses.spilled)
        swo_json_note(
            result, "warning", "too_many_addresses",
            "Only the first %s distinct addresses are kept; %s samples at others count as "
            "unknown.",
            swo_show_count(SWO_TALLY_LIMIT).text,
            swo_show_count((double)profile->addresses.spilled).text);
}

void swo_profile_describe(const struct swo_selection *selection, enum swo_profile_by by,
                          uint64_t limit, json_t *result)
{
    static const char *const keys[] = {"functions", "lines", "addresses"};
    struct swo_shares shares = swo_shares_of(selection);
    const struct swo_profile *profile = shares.sampling.profile;
    struct swo_symbols *symbols = swo_selection_symbols(selection);
    swo_sampling_describe(selection, shares.sampling, result, "samples");
    swo_selection_describe(selection, result);
    swo_json_set_text(result, "profile_line",
                      shares.stand_in ? "Polled through the probe, in place of the pin's samples"
                      : selection->recording
                          ? swo_recording_fact(selection->recording, "profile_line")
                          : NULL);

    struct rows addresses = resolve(&profile->addresses, symbols), rows = addresses, callees = {0};
    swo_elf_fit_describe(selection, profile, result);
    if (by != SWO_BY_ADDRESS) {
        qsort(addresses.items, addresses.count, sizeof(struct profile_row),
              by == SWO_BY_LINE ? by_line : by_callee);
        if (by == SWO_BY_FUNCTION)
            callees = group(addresses, by_callee);
        rows = by == SWO_BY_LINE ? group(addresses, by_line) : group(callees, by_function);
        free(addresses.items);
        add_special(&rows, SWO_UNKNOWN_ROW, profile->addresses.spilled);
        add_special(&rows, SWO_SLEEP_ROW, profile->asleep);
        add_special(&rows, SWO_PROHIBITED_ROW, profile->prohibited);
    }
    qsort(rows.items, rows.count, sizeof(struct profile_row), by_samples);

    json_t *array = swo_json_add_array(result, keys[by]);
    for (size_t i = 0; i < SWO_MIN(rows.count, limit); i++)
        describe_row(array, by, &rows.items[i], callees, &shares);
    swo_json_set_count(result, "row_count", rows.count);
    add_notes(selection, shares.sampling, result);
    swo_shares_explain(&shares, result);
    swo_aliasing_describe(&shares.aliasing, symbols, result);
    swo_recorder_cost_describe(selection, &shares, result);
    free(rows.items);
    free(callees.items);
}

static void describe(const struct swo_selection *selection, const struct swo_query *query,
                     json_t *result)
{
    swo_profile_describe(selection, query->by, query->limit, result);
    swo_stacks_add_to_profile(selection, query, result);
}

static enum swo_status summarise(struct swo_recording *recording, const struct swo_query *query,
                                 json_t *result, struct swo_error *err)
{
    SWO_TRY(swo_describe_by_task(recording, query, describe, result, err));
    return query->stalls ? swo_stalls_describe(recording, query, result, err) : SWO_OK;
}

const struct swo_view swo_view_profile = {
    .name = "profile",
    .help = "PC samples by function, line or address.",
    .summarise = summarise,
};
