/* One figure against its baseline, within the tolerance. */
#include <math.h>

#include "base/alloc.h"
#include "compare/trial.h"

bool swo_check_ignores(const struct swo_check *check, const char *name)
{
    for (size_t i = 0; i < check->ignore.count; i++)
        if (swo_name_matches(check->ignore.items[i], name))
            return true;
    return false;
}

static double shifted(double number, double by)
{
    return isfinite(number) ? number + fabs(number) * by : number;
}

/* The baseline's figure, made worse (`way` is its cost) by the tolerance. */
struct swo_figure swo_tolerated_limit(struct swo_figure baseline, int way, double tolerance)
{
    baseline.value = shifted(baseline.value, way * tolerance);
    baseline.low = shifted(baseline.low, way * tolerance);
    baseline.high = shifted(baseline.high, way * tolerance);
    return baseline;
}

static enum swo_relation relation_of(int way)
{
    return way > 0 ? SWO_AT_MOST : SWO_AT_LEAST;
}

/* Sampling seldom proves a few percent. But where the code is the same byte for byte, there is no
 * change to find unless the samples show one. */
static bool differs_by_chance(const struct swo_trial *trial, struct swo_figure figure,
                              struct swo_figure baseline)
{
    struct swo_pair pair = trial->check->pair;
    return figure.quality == SWO_ESTIMATE && baseline.quality == SWO_ESTIMATE && !trial->distrust &&
           !pair.before->lossy && !pair.after->lossy && swo_same_firmware(pair);
}

static void add_one_way(const struct swo_trial *trial, const struct swo_entry *entry, int way)
{
    const struct swo_check *check = trial->check;
    struct swo_figure baseline = swo_catalogue_counterpart(check->pair.before, entry);
    char *rule =
        swo_format("%s %s baseline %c %g%%", entry->name, swo_relation_name(relation_of(way)),
                   way > 0 ? '+' : '-', 100 * check->tolerance);
    struct swo_figure figure = swo_catalogue_counterpart(check->pair.after, entry);
    struct swo_figure limit = swo_tolerated_limit(baseline, way, check->tolerance);
    json_t *row = swo_trial_add(trial, rule, entry, figure, relation_of(way), limit);
    free(rule);
    if (trial->broken_baseline)
        swo_trial_overrule(row, SWO_UNDECIDED, trial->broken_baseline);
    else if (swo_rule_decide(figure, relation_of(way), limit) == SWO_UNDECIDED &&
             differs_by_chance(trial, figure, baseline))
        swo_trial_overrule(row, SWO_PASS,
                           "the firmware is the same, and the samples show no change");
    else if (swo_rule_decide(figure, relation_of(way), limit) == SWO_UNDECIDED &&
             !trial->distrust && !trial->loss && figure.quality == SWO_ESTIMATE &&
             baseline.quality == SWO_ESTIMATE)
        swo_trial_overrule(row, SWO_UNDECIDED,
                           "the estimates are too rough for this tolerance. Record both for longer "
                           "or raise --tolerance");
    swo_json_set_figure(row, "baseline", baseline);
    swo_explain_change(check->pair, entry, row);
}

/* A figure with no better direction, such as a period, must stay within the tolerance both ways. */
void swo_trial_compare(const struct swo_trial *trial, const struct swo_entry *entry)
{
    int cost = swo_entry_cost(entry);
    if (cost >= 0)
        add_one_way(trial, entry, 1);
    if (cost <= 0)
        add_one_way(trial, entry, -1);
}
