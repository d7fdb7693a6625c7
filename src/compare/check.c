#include "compare/trial.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "query/selection.h"

#define LARGEST_PRESCALER 64

/* The rule's limit in the unit of the figure. */
static enum swo_status limit_for(const struct swo_rule *rule, const struct swo_entry *entry,
                                 double clock_hz, double *limit, struct swo_error *err)
{
    bool share = entry->metric->unit == SWO_UNIT_SHARE;
    *limit = rule->limit;
    if (rule->unit == SWO_LIMIT_BARE && share && rule->limit > 2) {
        swo_error_set(err, SWO_BAD_INPUT, "bad_rule",
                      "%.300s is a fraction, so it never reaches %g", entry->name, rule->limit);
        swo_hint(err, "write %g%% or %g", rule->limit, rule->limit / 100);
        return SWO_BAD_INPUT;
    }
    if (rule->unit == SWO_LIMIT_PERCENT && !share)
        return swo_fail_hint(err, SWO_BAD_INPUT, "bad_rule",
                             "give a number; for a change in percent, use --baseline",
                             "%.300s is not a share, so its limit is not in percent", entry->name);
    if (rule->unit != SWO_LIMIT_SECONDS || entry->metric->unit == SWO_UNIT_SECONDS)
        return SWO_OK;
    if (!entry->metric->in_cycles)
        return swo_fail_hint(err, SWO_BAD_INPUT, "bad_rule", "give a number with no unit",
                             "%.300s is not a time", entry->name);
    if (!(clock_hz > 0))
        return swo_fail_hint(
            err, SWO_BAD_INPUT, "no_clock", "add --clock, or give the limit in cycles",
            "the limit on %.300s is a time, and the core clock is unknown", entry->name);
    /* 50us at 72 MHz is 3,600 cycles, not a hair under. */
    *limit = round(rule->limit * clock_hz * 1e3) / 1e3;
    return SWO_OK;
}

/* A view gives the range that holds if the prescaler is 1, as it mostly is. A verdict must hold for
 * any. A larger one lengthens a time, and moves what is divided by a time either way. */
static struct swo_figure for_any_prescaler(const struct swo_catalogue *catalogue,
                                           const struct swo_entry *entry, struct swo_figure figure)
{
    const char *basis =
        swo_json_get_text(swo_catalogue_view(catalogue, "overview"), "prescaler_basis");
    if (figure.quality != SWO_ESTIMATE || strcmp(basis, "assumed") != 0)
        return figure;
    bool is_time = entry->metric->in_cycles || entry->metric->unit == SWO_UNIT_SECONDS;
    if (!is_time && strcmp(figure.reason ? figure.reason : "", SWO_PRESCALER_GUESSED) != 0)
        return figure;
    figure = swo_ranged(SWO_ESTIMATE, figure.value, figure.low / (is_time ? 1 : LARGEST_PRESCALER),
                        (figure.high + entry->metric->in_cycles) * LARGEST_PRESCALER,
                        SWO_PRESCALER_GUESSED);
    return entry->metric->unit == SWO_UNIT_SHARE ? swo_clamp(figure, 0, 1) : figure;
}

static void add_limit(const struct swo_trial *trial, const char *spelled,
                      const struct swo_rule *rule, const struct swo_entry *entry, double limit)
{
    const struct swo_catalogue *catalogue = trial->check->pair.after;
    bool converted = rule->unit == SWO_LIMIT_SECONDS && entry->metric->in_cycles;
    if (converted && catalogue->clocks.slowest_hz < catalogue->clocks.fastest_hz) {
        json_t *row = swo_trial_add(trial, spelled, entry, swo_entry_in_seconds(catalogue, entry),
                                    rule->relation, swo_exact(rule->limit));
        swo_json_set_text(row, "unit", swo_unit_name(SWO_UNIT_SECONDS));
        return;
    }
    struct swo_figure figure = for_any_prescaler(catalogue, entry, entry->figure);
    json_t *row = swo_trial_add(trial, spelled, entry, figure, rule->relation, swo_exact(limit));
    if (converted)
        swo_json_set_number(row, "limit_seconds", rule->limit);
}

static enum swo_status add_rule(const struct swo_trial *trial, const char *text,
                                struct swo_error *err)
{
    struct swo_catalogue *catalogue = trial->check->pair.after;
    struct swo_rule rule;
    SWO_TRY(swo_rule_parse(text, &rule, err));
    struct swo_matches chosen;
    enum swo_status status = swo_catalogue_select(catalogue, rule.name, &chosen, err);
    for (size_t i = 0; status == SWO_OK && i < chosen.count; i++) {
        const struct swo_entry *entry = chosen.entries[i];
        double limit = 0;
        status = limit_for(&rule, entry, catalogue->clocks.slowest_hz, &limit, err);
        /* As typed, but for the name, which a pattern leaves open. */
        char *spelled =
            swo_format("%s%s", entry->name, strstr(text, rule.name) + strlen(rule.name));
        if (status == SWO_OK)
            add_limit(trial, spelled, &rule, entry, limit);
        free(spelled);
    }
    free(chosen.entries);
    free(rule.name);
    return status;
}

static void conclude(json_t *result)
{
    static const char *const keys[] = {"passed", "inconclusive", "failed"};
    const json_t *checks = json_object_get(result, "checks");
    for (enum swo_outcome outcome = SWO_PASS; outcome <= SWO_FAIL; outcome++) {
        uint64_t count = 0;
        for (size_t i = 0; i < json_array_size(checks); i++)
            count += strcmp(swo_json_get_text(json_array_get(checks, i), "verdict"),
                            swo_outcome_names[outcome]) == 0;
        swo_json_set_count(result, keys[outcome], count);
        if (count)
            swo_json_set_text(result, "verdict", swo_outcome_names[outcome]);
    }
}

enum swo_status swo_check_run(const struct swo_check *check, json_t **result, struct swo_error *err)
{
    struct swo_trial trial = {.check = check, .result = swo_json_result()};
    swo_json_set_text(trial.result, "verdict", swo_outcome_names[SWO_UNDECIDED]);
    swo_json_add_array(trial.result, "checks");
    swo_json_add_array(trial.result, "notes");
    swo_trial_examine(&trial);
    swo_trial_add_incidents(&trial);
    enum swo_status status = SWO_OK;
    for (size_t i = 0; status == SWO_OK && i < check->rules.count; i++)
        status = add_rule(&trial, check->rules.items[i], err);
    if (status == SWO_OK && check->pair.before)
        status = swo_trial_add_baseline(&trial, err);
    conclude(trial.result);
    free(trial.distrust);
    free(trial.broken_baseline);
    free(trial.loss);
    *result = status == SWO_OK ? json_incref(trial.result) : NULL;
    json_decref(trial.result);
    return status;
}

enum swo_status swo_check_status(const json_t *result)
{
    const char *verdict = swo_json_get_text(result, "verdict");
    return strcmp(verdict, swo_outcome_names[SWO_PASS]) == 0   ? SWO_OK
           : strcmp(verdict, swo_outcome_names[SWO_FAIL]) == 0 ? SWO_FAULT_FOUND
                                                               : SWO_INCONCLUSIVE;
}

json_t *swo_check_list(const struct swo_catalogue *catalogue)
{
    json_t *result = swo_json_result(), *rows = swo_json_add_array(result, "figures");
    for (size_t i = 0; i < catalogue->count; i++) {
        json_t *row = swo_json_append_object(rows);
        swo_json_set_text(row, "name", catalogue->entries[i]->name);
        swo_json_set_figure(row, "figure", catalogue->entries[i]->figure);
        swo_json_set_text(row, "unit", swo_unit_name(catalogue->entries[i]->metric->unit));
    }
    return result;
}
