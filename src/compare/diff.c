#include "compare/diff.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "compare/rule.h"

/* Loss can make two ranges overlap although the lengths are far apart. */
#define LENGTH_TOLERANCE 0.001
/* Exact figures differ a little between any two runs. */
#define SLIGHT 0.01

static struct swo_figure figure_named(const struct swo_catalogue *catalogue, const char *name)
{
    return swo_catalogue_find(catalogue, name)->figure;
}

bool swo_same_length(struct swo_pair pair)
{
    struct swo_figure before = figure_named(pair.before, "cycles");
    struct swo_figure after = figure_named(pair.after, "cycles");
    return fabs(after.value - before.value) <= LENGTH_TOLERANCE * before.value &&
           swo_rule_decide(before, SWO_EQUAL, after) != SWO_FAIL;
}

static void note_trouble(const struct swo_catalogue *catalogue, const char *which, json_t *result)
{
    const char *damage = swo_recording_damage(catalogue->recording);
    if (damage)
        swo_json_note(result, "warning", "damaged", "The %s recording is damaged: %s.", which,
                      damage);
    else if (catalogue->lossy)
        swo_json_note(result, "warning", "loss",
                      "The %s recording has loss or a break, so its ranges are wide and a change "
                      "may hide in them.",
                      which);
    if (json_is_false(json_object_get(swo_catalogue_view(catalogue, "profile"), "elf_fits")))
        swo_json_note(result, "warning", "elf_mismatch",
                      "The %s recording's ELF does not fit its samples, so functions are not "
                      "compared.",
                      which);
}

void swo_note_differences(struct swo_pair pair, json_t *result)
{
    double before = swo_recording_settings(pair.before->recording)->trace.clock_hz;
    double after = swo_recording_settings(pair.after->recording)->trace.clock_hz;
    if (before > 0 && after > 0 && fabs(after / before - 1) > 0.01)
        swo_json_note(result, "warning", "clocks_differ",
                      "The clock went from %s to %s. That alone changes loads, shares and rates; "
                      "times are compared in cycles.",
                      swo_show_rate(before).text, swo_show_rate(after).text);
    note_trouble(pair.before, "earlier", result);
    note_trouble(pair.after, "later", result);
}

/* A total or a rate repeats a share, and one line is enough for a row that came or went. */
static bool is_notable(const struct swo_entry *entry, struct swo_figure before,
                       struct swo_figure after)
{
    if (swo_entry_is_total(entry) || entry->metric->repeats)
        return false;
    if (!swo_available(before) || !swo_available(after))
        return entry->metric->marks_row;
    return swo_rule_decide(before, SWO_UNEQUAL, after) == SWO_PASS &&
           fabs(after.value - before.value) >= SLIGHT * fabs(before.value);
}

static void add_change(struct swo_pair pair, const struct swo_entry *entry, json_t *changes)
{
    struct swo_figure before = swo_catalogue_counterpart(pair.before, entry);
    struct swo_figure after = swo_catalogue_counterpart(pair.after, entry);
    if (!swo_available(before) && !swo_available(after))
        return;
    bool significant = swo_rule_decide(before, SWO_UNEQUAL, after) == SWO_PASS;
    double cost = significant ? swo_entry_cost(entry) * (after.value - before.value) : 0;
    json_t *change = swo_json_append_object(changes);
    swo_json_set_text(change, "name", entry->name);
    swo_json_set_figure(change, "before", before);
    swo_json_set_figure(change, "after", after);
    swo_json_set_bool(change, "significant", significant);
    swo_json_set_number(change, "relative", (after.value - before.value) / fabs(before.value));
    swo_json_set_text(change, "effect", cost > 0 ? "worse" : cost < 0 ? "better" : NULL);
    swo_json_set_text(change, "unit", swo_unit_name(entry->metric->unit));
    swo_json_set_bool(change, "headline", entry->metric->headline);
    swo_json_set_bool(change, "notable", is_notable(entry, before, after));
    swo_json_set_text(change, "table", entry->table[0] ? entry->table : NULL);
    swo_json_set_text(change, "row", entry->table[0] ? entry->row : NULL);
    swo_explain_change(pair, entry, change);
    /* IPC over all cycles rises when the same work takes more instructions and less sleep. */
    if (strcmp(entry->field, "ipc") == 0 &&
        strcmp(swo_json_get_text(change, "cause"), "sleep") == 0)
        swo_json_set_text(change, "effect", NULL);
}

static void describe_side(const struct swo_catalogue *catalogue, json_t *side)
{
    swo_json_set_number(side, "cycles", figure_named(catalogue, "cycles").value);
    swo_json_set_number(side, "seconds", figure_named(catalogue, "seconds").value);
    swo_json_set_bool(side, "lossless", !catalogue->lossy);
}

json_t *swo_diff(struct swo_pair pair)
{
    json_t *result = swo_json_result();
    bool totals = swo_same_length(pair);
    describe_side(pair.before, swo_json_add_object(result, "before"));
    describe_side(pair.after, swo_json_add_object(result, "after"));
    swo_json_set_bool(result, "same_length", totals);
    json_t *changes = swo_json_add_array(result, "changes");
    const struct swo_catalogue *sides[] = {pair.after, pair.before};
    for (size_t side = 0; side < SWO_COUNT(sides); side++) {
        for (size_t i = 0; i < sides[side]->count; i++) {
            const struct swo_entry *entry = sides[side]->entries[i];
            bool done = side && swo_catalogue_find(pair.after, entry->name);
            if (!done && !entry->metric->plain && (totals || !swo_entry_is_total(entry)))
                add_change(pair, entry, changes);
        }
    }
    swo_json_add_array(result, "notes");
    swo_note_differences(pair, result);
    if (!totals)
        swo_json_note(result, "info", "lengths_differ",
                      "The recordings are not known to be equally long, so totals are left out. "
                      "Shares, rates and figures for one run are compared.");
    return result;
}
