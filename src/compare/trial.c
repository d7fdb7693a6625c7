/* The rows of a check's result. */

#include "compare/trial.h"

const char *const swo_outcome_names[] = {"pass", "inconclusive", "fail"};

static json_t *why_undecided(const struct swo_trial *trial, struct swo_figure figure,
                             struct swo_figure limit)
{
    if (!swo_available(figure) || !swo_available(limit))
        return swo_json_printf("%s%s", swo_available(figure) ? "in the baseline, " : "",
                               swo_available(figure) ? limit.reason : figure.reason);
    struct swo_figure wider = limit.high - limit.low > figure.high - figure.low ? limit : figure;
    return swo_json_printf("the range reaches both sides of the limit%s%s%s%s",
                           wider.reason ? ": " : "", wider.reason ? wider.reason : "",
                           trial->loss ? "; " : "", trial->loss ? trial->loss : "");
}

json_t *swo_trial_add_finding(const struct swo_trial *trial, const char *name, const char *rule,
                              enum swo_outcome outcome, const char *reason)
{
    json_t *row = swo_json_append_object(json_object_get(trial->result, "checks"));
    struct swo_figure none = swo_unavailable("no one figure decides this");
    swo_json_set_text(row, "name", name);
    swo_json_set_text(row, "rule", rule);
    swo_json_set_text(row, "verdict", swo_outcome_names[outcome]);
    swo_json_set_figure(row, "figure", none);
    swo_json_set_text(row, "operator", NULL);
    swo_json_set_figure(row, "limit", none);
    swo_json_set_text(row, "unit", swo_unit_name(SWO_UNIT_COUNT));
    swo_json_set_text(row, "reason", reason);
    return row;
}

json_t *swo_trial_add(const struct swo_trial *trial, const char *rule,
                      const struct swo_entry *entry, struct swo_figure figure,
                      enum swo_relation relation, struct swo_figure limit)
{
    enum swo_outcome outcome = swo_rule_decide(figure, relation, limit);
    /* What survives heavy loss is no fair sample, but a bound that it breaks is broken. */
    bool proven = outcome == SWO_FAIL && figure.quality != SWO_ESTIMATE &&
                  limit.quality != SWO_ESTIMATE && !trial->silent;
    bool distrusted = trial->distrust && !proven;
    outcome = distrusted ? SWO_UNDECIDED : outcome;

    json_t *row = swo_trial_add_finding(trial, entry->name, rule, outcome,
                                        distrusted ? trial->distrust : NULL);
    swo_json_set_figure(row, "figure", figure);
    swo_json_set_text(row, "operator", swo_relation_name(relation));
    swo_json_set_figure(row, "limit", limit);
    swo_json_set_text(row, "unit", swo_unit_name(entry->metric->unit));
    if (outcome == SWO_UNDECIDED && !distrusted)
        swo_json_set(row, "reason", why_undecided(trial, figure, limit));
    return row;
}

void swo_trial_overrule(json_t *row, enum swo_outcome outcome, const char *reason)
{
    swo_json_set_text(row, "verdict", swo_outcome_names[outcome]);
    swo_json_set_text(row, "reason", reason);
}
