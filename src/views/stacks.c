#include "views/stacks.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "estimate/call_stacks.h"
#include "query/task_selection.h"
#include "symbols/spans.h"
#include "views/elf_fit.h"

#define SELF_ROW "(self)"
#define NO_CALLER_ROW "(no caller)"

static int by_samples(const void *left, const void *right)
{
    const json_t *a = *(json_t *const *)left, *b = *(json_t *const *)right;
    int order = SWO_COMPARE(swo_json_get_number(b, "samples"), swo_json_get_number(a, "samples"));
    return order ? order : strcmp(swo_json_get_text(a, "name"), swo_json_get_text(b, "name"));
}

/* Most samples first. */
static void sort_rows(json_t *rows, uint64_t limit)
{
    size_t count = json_array_size(rows);
    json_t **items = swo_alloc(count + 1, sizeof(json_t *));
    for (size_t i = 0; i < count; i++)
        items[i] = json_incref(json_array_get(rows, i));
    qsort(items, count, sizeof(json_t *), by_samples);
    json_array_clear(rows);
    for (size_t i = 0; i < count; i++) {
        if (i < limit)
            json_array_append(rows, items[i]);
        json_decref(items[i]);
    }
    free(items);
}

static void describe_stacks(const struct swo_selection *selection,
                            const struct swo_call_stacks *stacks, json_t *result)
{
    double stopped = stacks->stopped_seconds, halts = (double)stacks->stacks;
    double share = stopped / (stopped + swo_selection_seconds(selection));
    json_t *taken = swo_json_add_object(result, "stack_samples");
    swo_json_set_count(taken, "count", stacks->stacks);
    swo_json_set_count(taken, "incomplete", stacks->open_stacks);
    swo_json_set_number(taken, "stop_seconds", stacks->stacks ? stopped / halts : NAN);
    swo_json_set_number(taken, "stopped_share", stacks->stacks ? share : 0);
    if (!stacks->stacks)
        swo_json_note(result, "info", "derived",
                      "No stacks were sampled, so callers are derived from the ELF: inlined calls, "
                      "and functions that are called from one place. %s",
                      selection->part ? "Leave --task out to use sampled stacks."
                                      : "Record with --stacks 20 for the rest; it halts the core.");
    else if (isfinite(share))
        swo_json_note(result, "info", "stack_halts",
                      "Reading %s stacks stopped the core for at most %s each, %s of the time. No "
                      "figure counts that time, but peripherals ran on in it.",
                      swo_show_count((double)stacks->stacks).text,
                      swo_show_seconds(stopped / halts).text, swo_show_share(share).text);
}

static void add_stack(const struct swo_call_stacks *stacks, const struct swo_call_path *path,
                      json_t *row)
{
    json_t *frames = swo_json_add_array(row, "frames"), *kinds = swo_json_add_array(row, "kinds");
    struct swo_buffer name = {0};
    for (size_t i = path->depth; i--;) {
        const struct swo_path_frame *frame = &path->frames[i];
        json_array_append_new(frames, swo_json_text(frame->name));
        json_array_append_new(kinds, json_string(frame->unknown   ? "unknown"
                                                 : frame->derived ? "derived"
                                                 : frame->inlined ? "inlined"
                                                                  : "seen"));
        swo_buffer_printf(&name, "%s%s", frame->name, i ? ";" : "");
    }
    swo_json_set_text(row, "name", swo_buffer_text(&name));
    swo_json_set_number(row, "samples", swo_call_path_samples(stacks, path));
    swo_json_set_number(row, "stack_samples", stacks->leaves[path->leaf].stacks ? path->count : 0);
    swo_json_set_figure(row, "share", swo_call_path_share(stacks, path));
    swo_buffer_free(&name);
}

static void describe_view(const struct swo_selection *selection, const struct swo_query *query,
                          json_t *result)
{
    struct swo_call_stacks stacks;
    swo_call_stacks_load(selection, &stacks);
    swo_json_set_number(result, "samples", stacks.shares.sampling.samples);
    swo_selection_describe(selection, result);
    json_t *rows = swo_json_add_array(result, "stacks");
    for (size_t i = 0; i < stacks.path_count; i++)
        add_stack(&stacks, &stacks.paths[i], swo_json_append_object(rows));
    swo_json_set_count(result, "row_count", stacks.path_count);
    sort_rows(rows, query->limit);
    if (!stacks.path_count)
        swo_json_note(result, "info", "empty", "There are no samples. Record with --stacks 20.");
    else if (!swo_symbols_have_elf(swo_selection_symbols(selection)))
        swo_json_note(result, "info", "no_elf", "Add --elf to see functions.");
    else
        describe_stacks(selection, &stacks, result);
    if (stacks.shares.sampling.profile)
        swo_elf_fit_describe(selection, stacks.shares.sampling.profile, result);
    swo_call_stacks_free(&stacks);
}

static enum swo_status summarise(struct swo_recording *recording, const struct swo_query *query,
                                 json_t *result, struct swo_error *err)
{
    return swo_describe_by_task(recording, query, describe_view, result, err);
}

const struct swo_view swo_view_stacks = {
    .name = "stacks",
    .help = "Time by call stack: sampled with --stacks, else as far as the ELF tells.",
    .summarise = summarise,
};

static json_t *row_named(json_t *rows, const char *name)
{
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (strcmp(swo_json_get_text(json_array_get(rows, i), "name"), name) == 0)
            return json_array_get(rows, i);
    json_t *row = swo_json_append_object(rows);
    swo_json_set_text(row, "name", name);
    swo_json_set_count(row, "samples", 0);
    return row;
}

static void count_neighbour(json_t *rows, const struct swo_path_frame *frame, const char *otherwise,
                            bool derived, double samples)
{
    json_t *row = row_named(rows, frame ? frame->name : otherwise);
    double before = swo_json_get_number(row, "samples");
    swo_json_set_bool(row, "derived", derived && (!before || swo_json_get_bool(row, "derived")));
    swo_json_set_bool(row, "unknown", frame && frame->unknown);
    swo_json_set_number(row, "samples", before + samples);
}

/* `trials`: how many equal samples the weighed ones are worth. `hidden`: samples whose stacks may
 * hold the function unseen. */
static void add_shares(json_t *rows, double total, double trials, double hidden)
{
    double unknown = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (swo_json_get_bool(json_array_get(rows, i), "unknown"))
            unknown += swo_json_get_number(json_array_get(rows, i), "samples");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        double samples = swo_json_get_number(row, "samples");
        double most = samples + hidden + (swo_json_get_bool(row, "unknown") ? 0 : unknown);
        swo_json_set_figure(
            row, "share",
            swo_ranged(SWO_ESTIMATE, samples / total,
                       swo_proportion(trials * samples / (total + hidden), trials).low,
                       swo_proportion(trials * fmin(most / (total + hidden), 1), trials).high,
                       "sampled; a 95 % interval, which allows for unknown callers"));
    }
    sort_rows(rows, UINT64_MAX);
}

static void note_unseen(const struct swo_call_stacks *stacks, const char *name, json_t *result)
{
    struct swo_nearest nearest = {.word = name};
    for (size_t i = 0; i < stacks->path_count; i++)
        for (size_t at = 0; at < stacks->paths[i].depth; at++)
            swo_nearest_offer(&nearest, stacks->paths[i].frames[at].name);
    swo_json_note(result, "warning", "not_sampled", "No sample is in or under '%s'.%s%s%s", name,
                  nearest.best ? " Did you mean '" : "", nearest.best ? nearest.best : "",
                  nearest.best ? "'?" : "");
}

/* A recursive function counts once: its outermost caller, and its innermost callee. */
static void add_neighbours(const struct swo_call_stacks *stacks, const char *name, json_t *result)
{
    json_t *callers = swo_json_add_array(result, "callers");
    json_t *callees = swo_json_add_array(result, "callees");
    bool *possible = swo_alloc(stacks->leaf_count, sizeof(bool));
    swo_possible_leaves(stacks, name, possible);
    double total = 0, squares = 0, hidden = 0;
    for (const struct swo_call_path *path = stacks->paths;
         path < stacks->paths + stacks->path_count; path++) {
        double samples = swo_call_path_samples(stacks, path);
        size_t inner = swo_call_path_find(path, name), outer = path->depth - 1;
        if (inner == path->depth || !samples) {
            hidden += path->open && possible[path->leaf] ? samples : 0;
            continue;
        }
        while (strcmp(path->frames[outer].name, name) != 0)
            outer--;
        const struct swo_path_frame *caller =
            outer + 1 < path->depth ? &path->frames[outer + 1] : NULL;
        count_neighbour(callers, caller, NO_CALLER_ROW, caller && caller->derived, samples);
        count_neighbour(callees, inner ? &path->frames[inner - 1] : NULL, SELF_ROW,
                        path->frames[inner].derived, samples);
        total += samples;
        squares += samples * fmax(samples / path->count, 1);
    }
    free(possible);
    if (!total)
        note_unseen(stacks, name, result);
    /* Kish's effective sample size. */
    add_shares(callers, total, total * total / squares, hidden);
    add_shares(callees, total, total * total / squares, hidden);
    swo_json_set_text(result, "function", name);
    swo_json_set_figure(result, "total_share",
                        total ? swo_total_share(stacks, name)
                              : swo_unavailable("it was not sampled"));
}

/* Functions that only call have no PC samples, and so no row yet. */
static void add_totals(const struct swo_call_stacks *stacks, uint64_t limit, json_t *result)
{
    json_t *rows = json_object_get(result, "functions");
    size_t before = json_array_size(rows);
    bool whole = swo_json_get_number(result, "row_count") == (double)before;
    for (size_t i = 0; whole && i < stacks->path_count; i++) {
        for (size_t at = 0; at < stacks->paths[i].depth && json_array_size(rows) < limit; at++) {
            const struct swo_path_frame *frame = &stacks->paths[i].frames[at];
            json_t *row = frame->inlined || frame->unknown ? NULL : row_named(rows, frame->name);
            if (!row || json_object_get(row, "share"))
                continue;
            swo_json_set_figure(row, "share", swo_sampled_share(stacks->shares.sampling, 0));
            swo_json_set_text(row, "kind", "function");
            swo_json_add_array(row, "inlined");
        }
    }
    if (whole)
        swo_json_set_count(result, "row_count", json_array_size(rows));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        swo_json_set_figure(row, "total_share",
                            swo_total_share(stacks, swo_json_get_text(row, "name")));
    }
}

void swo_stacks_add_to_profile(const struct swo_selection *selection, const struct swo_query *query,
                               json_t *result)
{
    if (!query->callers && !selection->settings->trace.stacks_hz)
        return;
    struct swo_call_stacks stacks;
    swo_call_stacks_load(selection, &stacks);
    if (query->callers) {
        const struct swo_function *function = NULL;
        swo_symbols_function_named(swo_selection_symbols(selection), query->callers, &function,
                                   NULL);
        add_neighbours(&stacks, function ? function->name : query->callers, result);
    }
    if (stacks.stacks && stacks.shares.sampling.profile && query->by == SWO_BY_FUNCTION)
        add_totals(&stacks, query->limit, result);
    if (stacks.stacks || query->callers)
        describe_stacks(selection, &stacks, result);
    swo_call_stacks_free(&stacks);
}
