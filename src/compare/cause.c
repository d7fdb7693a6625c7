/* Which counter accounts for a change. Each figure explained here is a sum of one term a counter,
 * since cycles = instructions - fold + cpi + exc + sleep + lsu. */
#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "compare/diff.h"
#include "compare/rule.h"

enum measure {
    OF_CYCLES, /* a term is a share of all cycles */
    OF_AWAKE,  /* of those awake */
    PER_RUN,   /* a count for one run */
};

struct term {
    const char *cause, *label;
};

static const struct term terms[] = {
    {"cpi", "CPI stalls"}, {"lsu", "Load/store stalls"},    {"exc", "Exception overhead"},
    {"sleep", "Sleep"},    {"fold", "Folded instructions"}, {"instructions", "Instructions"},
};

struct formula {
    const char *table, *field;
    enum measure measure;
    int signs[SWO_COUNT(terms)];
};

static const struct formula formulas[] = {
    {"", "cpu_load", OF_CYCLES, {1, 1, 1, 0, -1, 1}},
    {"", "ipc", OF_CYCLES, {-1, -1, -1, -1, 1, 0}},
    {"", "ipc_awake", OF_AWAKE, {-1, -1, -1, 0, 1, 0}},
    {"regions", "ipc", OF_CYCLES, {-1, -1, -1, -1, 1, 0}},
    {"regions", "per_run.cycles.mean", PER_RUN, {1, 1, 1, 1, -1, 1}},
};

/* Another field of the row that `entry` is in. */
static struct swo_figure beside(const struct swo_catalogue *catalogue,
                                const struct swo_entry *entry, const char *field)
{
    char *name = swo_format("%.*s%s", (int)(entry->field - entry->name), entry->name, field);
    const struct swo_entry *found = swo_catalogue_find(catalogue, name);
    free(name);
    return found ? found->figure : swo_unavailable("it was not measured");
}

static struct swo_figure term_of(const struct swo_catalogue *catalogue,
                                 const struct swo_entry *entry, enum measure measure,
                                 const char *cause)
{
    char field[32] = "instructions";
    if (strcmp(cause, field) != 0)
        snprintf(field, sizeof field, "counters.%s.count", cause);
    struct swo_figure whole = beside(catalogue, entry, measure == PER_RUN ? "runs" : "cycles");
    /* A region's counts are of the runs that were seen, however many were lost. */
    if (measure == PER_RUN && swo_available(whole))
        whole = swo_exact(whole.value);
    if (measure == OF_AWAKE)
        whole = swo_subtract(whole, beside(catalogue, entry, "counters.sleep.count"));
    return swo_divide(beside(catalogue, entry, field), whole);
}

static void explain(struct swo_pair pair, const struct swo_entry *entry,
                    const struct formula *formula, double moved, json_t *change)
{
    double largest = 0;
    for (size_t i = 0; i < SWO_COUNT(terms); i++) {
        struct swo_figure before = term_of(pair.before, entry, formula->measure, terms[i].cause);
        struct swo_figure after = term_of(pair.after, entry, formula->measure, terms[i].cause);
        double part = formula->signs[i] * (after.value - before.value) / moved;
        if (swo_rule_decide(before, SWO_UNEQUAL, after) != SWO_PASS || !(part > largest))
            continue;
        largest = part;
        struct swo_label (*show)(double) =
            formula->measure == PER_RUN ? swo_show_count : swo_show_share;
        const char *unit = formula->measure == PER_RUN    ? "a run"
                           : formula->measure == OF_AWAKE ? "of the cycles awake"
                                                          : "of the cycles";
        char *extent = part > 0.995 ? swo_strdup(part > 1.005 ? "more than all" : "all")
                                    : swo_format("%.0f %%", 100 * part);
        swo_json_set_text(change, "cause", terms[i].cause);
        swo_json_set(change, "explanation",
                     swo_json_printf("%s went from %s to %s %s, which is %s of the change.",
                                     terms[i].label, show(before.value).text,
                                     show(after.value).text, unit, extent));
        free(extent);
    }
}

void swo_explain_change(struct swo_pair pair, const struct swo_entry *entry, json_t *change)
{
    swo_json_set_text(change, "cause", NULL);
    swo_json_set_text(change, "explanation", NULL);
    for (size_t i = 0; i < SWO_COUNT(formulas); i++) {
        if (strcmp(formulas[i].table, entry->table) != 0 ||
            strcmp(formulas[i].field, entry->field) != 0)
            continue;
        struct swo_figure before = swo_catalogue_counterpart(pair.before, entry);
        struct swo_figure after = swo_catalogue_counterpart(pair.after, entry);
        if (swo_rule_decide(before, SWO_UNEQUAL, after) == SWO_PASS)
            explain(pair, entry, &formulas[i], after.value - before.value, change);
    }
}
