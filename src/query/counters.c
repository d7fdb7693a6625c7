/* The dwt-counters view. */
#include "query/counters.h"

#include <math.h>

#include "analysis/counters.h"
#include "chip/cores.h"
#include "query/profile.h"
#include "query/task_scope.h"

static void add_counters(const struct swo_scope *scope, const struct swo_cycle_account *account,
                         json_t *result)
{
    const struct swo_counters *counted = swo_summary_part(scope->summary, SWO_ANALYSIS_COUNTERS);
    struct swo_figure seconds = swo_scope_elapsed_seconds(scope);
    json_t *counters = swo_json_add_object(result, "counters");
    for (enum swo_counter counter = SWO_CPI; counter < SWO_COUNTER_COUNT; counter++) {
        json_t *row = swo_json_add_object(counters, swo_counter_name(counter));
        uint64_t wraps = swo_counters_wraps(counted, counter);
        swo_json_set_count(row, "wraps", wraps);
        swo_json_set_figure(row, "count", account->counts[counter]);
        swo_json_set_figure(row, "per_second", swo_divide(account->counts[counter], seconds));
        if (counter == SWO_CYC)
            swo_json_set_number(row, "interval", account->counts[counter].value / (double)wraps);
    }
    json_t *breakdown = swo_json_add_object(result, "breakdown");
    swo_json_set_figure(breakdown, "executing", account->executing);
    for (enum swo_counter counter = SWO_CPI; counter < SWO_FOLD; counter++)
        swo_json_set_figure(breakdown, swo_counter_name(counter), account->shares[counter]);
}

static void note_loss(const struct swo_scope *scope, json_t *result)
{
    bool overflowed = swo_scope_traffic(scope)->packets[SWO_OVERFLOW];
    char *loss = swo_scope_describe_loss(scope);
    swo_json_note(result, "warning", overflowed ? "overflow" : "loss",
                  "After %s, wraps may be missing. Counts and rates are lower bounds: the truth is "
                  "at least that. CPU load is an upper bound: the truth is at most that. "
                  "Instructions and IPC read too high, unless mostly fold wraps were lost. %s",
                  loss,
                  overflowed ? "For reliable figures raise --swo-freq, or turn off other sources "
                               "or some of the counters."
                             : "For reliable figures, pick a window without them.");
    free(loss);
}

static void note_formula(const struct swo_scope *scope, json_t *result)
{
    const char *name = scope->settings->core;
    const struct swo_core *core = name ? swo_core_named(name) : NULL;
    if (core && core != swo_core_named("M3") && core != swo_core_named("M4"))
        swo_json_note(result, "info", "formula",
                      "Arm documents the instruction formula for the Cortex-M3 and M4. On a %s, "
                      "instructions and IPC rest on the same formula, unconfirmed.",
                      core->name);
}

void swo_counters_describe(const struct swo_scope *scope, json_t *result)
{
    struct swo_cycle_account account = swo_cycle_account_of(scope);
    swo_json_set_bool(result, "reliable", !swo_scope_is_lossy(scope));
    swo_json_set_count(result, "overflows", swo_scope_traffic(scope)->packets[SWO_OVERFLOW]);
    swo_json_set_number(result, "seconds", swo_scope_elapsed_seconds(scope).value);
    swo_json_set_figure(result, "cycles", account.cycles);
    swo_json_set_figure(result, "cpu_load", account.cpu_load);
    swo_json_set_figure(result, "cpu_load_sampled", swo_profile_cpu_load(scope));
    swo_json_set_figure(result, "instructions", account.instructions);
    swo_json_set_figure(result, "ipc", account.ipc);
    swo_json_set_figure(result, "ipc_awake", account.ipc_awake);
    add_counters(scope, &account, result);

    if (swo_scope_is_lossy(scope))
        note_loss(scope, result);
    else if (account.cycles.quality == SWO_LOWER_BOUND)
        swo_json_note(result, "warning", "time_disagrees", "The time covered is in doubt: %s.",
                      account.cycles.reason);
    if (swo_available(account.instructions))
        note_formula(scope, result);
}

static void describe(const struct swo_scope *scope, const struct swo_query *query, json_t *result)
{
    (void)query;
    swo_counters_describe(scope, result);
}

static enum swo_status summarise(struct swo_recording *recording, const struct swo_query *query,
                                 json_t *result, struct swo_error *err)
{
    return swo_describe_by_task(recording, query, describe, result, err);
}

const struct swo_view swo_view_counters = {
    .name = "dwt-counters",
    .help = "Event counters, CPU load, instructions and IPC.",
    .summarise = summarise,
};
