/* Shares of the time against a baseline. Their ranges are often too wide to prove them unchanged,
 * yet can prove them worse, so only those that fail are listed. */
#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "compare/trial.h"

/* A share must also grow by this part of the tolerance, of all the time: one point at 5 %. */
#define LEAST_GROWTH 0.2
/* A function takes the core over if it gains this much of the time, from a small share or none. */
#define TAKEOVER_GROWTH (1 / 3.0)
#define TAKEOVER_FACTOR 5
/* Functions with less of the time say nothing about whether the code changed. */
#define HOT_SHARE 0.02

struct share_change {
    const struct swo_entry *entry;
    struct swo_figure before, after;
    bool is_new;
};

static bool is_function(const struct swo_entry *entry)
{
    return strcmp(entry->table, "functions") == 0;
}

static bool is_gated_share(const struct swo_check *check, const struct swo_entry *entry)
{
    return entry->table[0] && entry->metric->gate == SWO_GATE_FAILURES && !entry->idle &&
           !swo_check_ignores(check, entry->name);
}

static struct share_change change_of(struct swo_pair pair, const struct swo_entry *entry)
{
    return (struct share_change){entry, swo_catalogue_counterpart(pair.before, entry),
                                 entry->figure, !swo_catalogue_find(pair.before, entry->name)};
}

static bool has_grown(struct share_change change, double tolerance, double least)
{
    return change.after.low > change.before.high * (1 + tolerance) &&
           change.after.low > change.before.high + least;
}

static bool took_over(struct share_change change)
{
    return change.after.low > change.before.high + TAKEOVER_GROWTH &&
           change.after.low > change.before.high * TAKEOVER_FACTOR;
}

static bool load_passes(const struct swo_trial *trial)
{
    const json_t *rows = json_object_get(trial->result, "checks");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (json_object_get(row, "baseline") &&
            swo_is_listed(swo_json_get_text(row, "name"), "cpu_load cpu_load_sampled busy") &&
            strcmp(swo_json_get_text(row, "verdict"), "pass") != 0)
            return false;
    }
    return true;
}

/* What the core's handlers leave to the rest, by the samples. */
static double thread_share(const struct swo_catalogue *catalogue)
{
    double share = 1;
    for (size_t i = 0; i < catalogue->count; i++) {
        const struct swo_entry *entry = catalogue->entries[i];
        if (is_function(entry) && entry->metric->unit == SWO_UNIT_SHARE &&
            swo_entry_is_handler(catalogue, entry))
            share -= entry->figure.value;
    }
    return share;
}

static uint32_t code_size(const struct swo_catalogue *catalogue, const char *row)
{
    const json_t *rows = json_object_get(swo_catalogue_view(catalogue, "profile"), "functions");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        double address = swo_json_get_number(json_array_get(rows, i), "address");
        const struct swo_function *function =
            isfinite(address) ? swo_symbols_function_at(swo_recording_symbols(catalogue->recording),
                                                        (uint32_t)address)
                              : NULL;
        char *name = swo_lasting_name(function ? function->name : "");
        bool found = function && strcmp(name, row) == 0;
        free(name);
        if (found)
            return function->size;
    }
    return 0;
}

/* Says how a busy function of the program differs between the builds; NULL if none does. Free it.
 */
static char *describe_changed_work(const struct swo_check *check)
{
    struct swo_pair pair = check->pair;
    double left = thread_share(pair.after) / thread_share(pair.before);
    for (size_t i = 0; i < pair.after->count; i++) {
        const struct swo_entry *entry = pair.after->entries[i];
        if (!is_function(entry) || !is_gated_share(check, entry) ||
            !(entry->figure.low > HOT_SHARE) || swo_entry_is_handler(pair.after, entry))
            continue;
        struct share_change change = change_of(pair, entry);
        if (!swo_available(change.before))
            continue;
        double before = change.before.value;
        change.before = swo_scale(change.before, left > 0 && isfinite(left) ? left : 1);
        if (has_grown(change, check->tolerance, LEAST_GROWTH * check->tolerance))
            return swo_format("%s went from %s to %s of the time", entry->row,
                              swo_show_share(before).text, swo_show_share(change.after.value).text);
        if (change.before.low > HOT_SHARE / 2 &&
            code_size(pair.before, entry->row) != code_size(pair.after, entry->row))
            return swo_format("the code of %s changed", entry->row);
    }
    return NULL;
}

static bool measures_runs(struct swo_pair pair)
{
    for (size_t i = 0; i < pair.before->count; i++) {
        const struct swo_entry *entry = pair.before->entries[i];
        if (strcmp(entry->table, "regions") == 0 && entry->metric->gate == SWO_GATE_ALWAYS &&
            swo_available(entry->figure))
            return true;
    }
    return false;
}

static void add_speed(const struct swo_trial *trial)
{
    const struct swo_check *check = trial->check;
    if (measures_runs(check->pair) || swo_check_ignores(check, "speed"))
        return;
    char *changed = describe_changed_work(check);
    if (!changed)
        return;
    char *reason = swo_format("%s. " SWO_SPEED_ADVICE, changed);
    swo_trial_add_finding(trial, "speed", "speed no worse than the baseline", SWO_UNDECIDED,
                          reason);
    free(reason);
    free(changed);
}

void swo_trial_add_grown_shares(const struct swo_trial *trial, bool only_samples)
{
    const struct swo_check *check = trial->check;
    bool saturated = swo_never_idle(check->pair), load_held = load_passes(trial), failed = false;
    double least = LEAST_GROWTH * check->tolerance;
    for (size_t i = 0; i < check->pair.after->count; i++) {
        const struct swo_entry *entry = check->pair.after->entries[i];
        if (!is_gated_share(check, entry))
            continue;
        struct share_change change = change_of(check->pair, entry);
        bool is_task = strcmp(entry->table, "tasks") == 0;
        if (!has_grown(change, check->tolerance, is_task && !change.is_new ? 0 : least))
            continue;
        /* A handler runs when its event comes, so its share is its cost even at full load. Other
         * functions also gain when their neighbours get faster, or when code is moved into them. */
        bool costs_more =
            !is_function(entry) || swo_entry_is_handler(check->pair.after, entry) ||
            (saturated ? took_over(change) : !load_held || (only_samples && !change.is_new));
        if (costs_more)
            swo_trial_compare(trial, entry);
        failed |= costs_more;
    }
    if (saturated && !failed)
        add_speed(trial);
}
