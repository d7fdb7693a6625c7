/* --tasks: a comparator on the kernel's pointer, after those of the watches; or else polls. */
#include <stdio.h>

#include "chip/plan.h"
#include "chip/planning.h"

static bool can_watch(struct swo_plan *plan, size_t before, unsigned timestamps)
{
    if (plan->level == SWO_PROFILING_OFF || !plan->uses_pin || !timestamps ||
        plan->controls[SWO_CONTROL_WATCHES].code || before == SWO_WATCH_LIMIT)
        return false;
    struct swo_watch *watch = &plan->watches[before];
    *watch =
        (struct swo_watch){.address = plan->kernel.watched, .size = 4, .type = SWO_VALUE_POINTER};
    snprintf(watch->name, sizeof watch->name, "%s", plan->kernel.watched_name);
    swo_watches_allot(plan->watches, before + 1, plan->capabilities.core->armv8);
    return watch->comparator < plan->capabilities.comparators &&
           watch->comparator < SWO_COMPARATOR_COUNT;
}

enum swo_status swo_plan_find_kernel(struct swo_plan *plan, const struct swo_plan_request *request,
                                     struct swo_error *err)
{
    const struct swo_settings *settings = request->settings;
    unsigned core = settings->connection.core_index;
    if (settings->trace.tasks) {
        if (swo_kernel_find(request->symbols, core, &plan->kernel, err) == SWO_OK)
            return SWO_OK;
        swo_wrap(err, "--tasks");
        return SWO_BAD_INPUT;
    }
    bool unasked = plan->level == SWO_PROFILING_ON_CHIP && !swo_names_a_source(settings) &&
                   !swo_settings_given(settings, "tasks") &&
                   !swo_firmware_reports_tasks(request->symbols);
    if (!unasked || swo_kernel_find(request->symbols, core, &plan->kernel, NULL) != SWO_OK)
        plan->kernel = (struct swo_kernel){0};
    return SWO_OK;
}

void swo_plan_take_tasks(struct swo_plan *plan, const struct swo_settings *settings)
{
    if (!plan->kernel.kind)
        return;
    if (!can_watch(plan, plan->sources.watch_count, settings->trace.timestamps)) {
        plan->task_source = SWO_TASKS_POLLED;
        return;
    }
    struct swo_sources alone = {.watch_count = 1, .timestamps = settings->trace.timestamps};
    struct swo_traffic_model model = swo_plan_traffic(plan, settings);
    struct swo_budget budget;
    swo_budget_make(&model, &alone, &budget);
    if (!settings->trace.tasks &&
        (budget.will_overflow || plan->rates.accesses[0].origin == SWO_RATE_OVERFLOWED))
        return;
    plan->task_source = SWO_TASKS_WATCHED;
    plan->sources.watch_count++;
}
