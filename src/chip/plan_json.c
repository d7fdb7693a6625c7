#include <math.h>

#include "base/units.h"
#include "chip/planning.h"

static void set_or_null(json_t *object, const char *key, double number)
{
    swo_json_set_number(object, key, number > 0 ? number : NAN);
}

static json_t *counter_names(unsigned counters)
{
    json_t *names = json_array();
    for (unsigned counter = 0; counter < SWO_COUNTER_COUNT; counter++)
        if (counters >> counter & 1)
            json_array_append_new(names, swo_json_text(swo_counter_name(counter)));
    return names;
}

static void add_sources(const struct swo_plan *plan, json_t *result)
{
    const struct swo_sources *sources = &plan->sources;
    json_t *object = swo_json_add_object(result, "sources");
    swo_json_set_bool(object, "chosen", plan->sources_chosen);
    set_or_null(object, "pc_interval", sources->pc_interval);
    set_or_null(object, "cycle_interval", sources->cycle_interval);
    set_or_null(object, "timestamps", sources->timestamps);
    swo_json_set_bool(object, "exceptions", sources->exceptions);
    swo_json_set_bool(object, "vary_interval", sources->vary_interval);
    swo_json_set(object, "counters", counter_names(sources->counters));
    swo_json_set(object, "left_out", counter_names(sources->unfit));
    swo_json_set_bool(object, "counter_windows", sources->counter_windows);
    json_t *turns = swo_json_add_array(object, "turns");
    for (unsigned turn = 0; turn < sources->turn_count; turn++)
        json_array_append_new(turns, counter_names(sources->turns[turn]));
    swo_json_set_count(object, "polled_values", plan->polled_values);
    swo_json_set_count(object, "poll_reads", plan->poll_reads);
    static const char *const task_sources[] = {NULL, "comparator", "polling"};
    swo_json_set_text(object, "tasks", task_sources[plan->task_source]);
    swo_json_set_text(object, "kernel", plan->task_source ? plan->kernel.kind->name : NULL);
    json_t *watches = swo_json_add_array(object, "watches");
    for (size_t i = 0; i < sources->watch_count; i++) {
        const struct swo_watch *watch = &plan->watches[i];
        json_t *row = swo_json_append_object(watches);
        swo_json_set_count(row, "comparator", watch->comparator);
        swo_json_set_text(row, "name", watch->name);
        swo_json_set_count(row, "address", watch->address);
        swo_json_set_count(row, "size", watch->size);
        swo_json_set_text(row, "mode", swo_watch_mode_name(watch->mode));
        swo_json_set_bool(row, "with_pc", watch->with_pc);
    }
}

static void add_budget(const struct swo_plan *plan, json_t *result)
{
    const struct swo_budget *budget = &plan->budget;
    json_t *object = swo_json_add_object(result, "budget");
    swo_json_set_number(object, "bytes_per_second", budget->bytes_per_second);
    swo_json_set_number(object, "capacity", budget->capacity);
    swo_json_set_number(object, "share", budget->share);
    swo_json_set_number(object, "worst_share", budget->worst_share);
    swo_json_set_bool(object, "will_overflow", budget->will_overflow);
    swo_json_set_bool(object, "guessed", budget->guessed);
    json_t *assumptions = swo_json_add_array(object, "assumptions");
    json_t *rows = swo_json_add_array(object, "sources");
    if (!plan->uses_pin)
        json_array_append_new(assumptions, swo_json_text("the pin is not used"));
    else if (plan->clock_assumed)
        json_array_append_new(assumptions, swo_json_printf("a clock of %s (assumed)",
                                                           swo_show_rate(plan->clock_hz).text));
    for (const struct swo_budget_line *line = budget->lines;
         line < budget->lines + budget->line_count; line++) {
        json_array_append_new(assumptions, swo_json_text(line->assumption));
        json_t *row = swo_json_append_object(rows);
        swo_json_set_text(row, "source", line->source);
        swo_json_set_number(row, "events_per_second", line->events_per_second);
        swo_json_set_number(row, "bytes_per_event", line->bytes_per_event);
        swo_json_set_number(row, "bytes_per_second", line->bytes_per_second);
        swo_json_set_number(row, "share", line->bytes_per_second / budget->capacity);
        swo_json_set_text(row, "assumption", line->assumption);
    }
}

/* `share` and `fits` are those of the samples alone; the `_with_rest` ones add the other sources.
 */
static void add_intervals(const struct swo_plan *plan, json_t *result)
{
    const struct swo_sources *sources = &plan->sources;
    double capacity = plan->uses_pin ? plan->budget.capacity : NAN;
    double rest = plan->budget.bytes_per_second;
    if (sources->pc_interval && plan->uses_pin)
        rest -= plan->budget.lines[0].bytes_per_second;
    json_t *rows = swo_json_add_array(result, "intervals");
    for (size_t i = 0; i < SWO_INTERVAL_COUNT; i++) {
        unsigned cycles = swo_interval_at(i);
        double hz = plan->clock_hz / cycles;
        double bytes = hz * swo_sample_bytes(cycles, sources->timestamps);
        json_t *row = swo_json_append_object(rows);
        swo_json_set_count(row, "cycles", cycles);
        swo_json_set_number(row, "rate_hz", hz);
        swo_json_set_number(row, "share", bytes / capacity);
        swo_json_set_bool(row, "fits", bytes / capacity <= SWO_BUDGET_LIMIT);
        swo_json_set_number(row, "share_with_rest", (bytes + rest) / capacity);
        swo_json_set_bool(row, "fits_with_rest", (bytes + rest) / capacity <= SWO_BUDGET_LIMIT);
    }
}

static void add_registers(const struct swo_plan *plan, json_t *result)
{
    json_t *rows = swo_json_add_array(result, "registers");
    for (const struct swo_register_write *write = plan->writes;
         write < plan->writes + plan->write_count; write++) {
        json_t *row = swo_json_append_object(rows);
        swo_json_set_text(row, "name", write->name);
        swo_json_set_count(row, "address", write->address);
        swo_json_set_count(row, "value", write->value);
        swo_json_set_count(row, "mask", write->mask);
        swo_json_set_count(row, "size", write->size);
        swo_json_set_text(row, "purpose", write->purpose);
    }
}

static void add_advice(const struct swo_plan *plan, json_t *result)
{
    json_t *proposals = swo_json_add_array(result, "proposals");
    for (size_t i = 0; i < plan->proposal_count; i++) {
        json_t *row = swo_json_append_object(proposals);
        swo_json_set_text(row, "flags", plan->proposals[i].flags);
        swo_json_set_text(row, "effect", plan->proposals[i].effect);
        swo_json_set_number(row, "share", plan->proposals[i].share);
        swo_json_set_bool(row, "guessed", plan->proposals[i].guessed);
    }
    json_t *refusals = swo_json_add_array(result, "refusals");
    for (size_t i = 0; i < plan->refusal_count; i++) {
        json_t *row = swo_json_append_object(refusals);
        swo_json_set_text(row, "code", plan->refusals[i].code);
        swo_json_set_text(row, "message", plan->refusals[i].message);
        swo_json_set_text(row, "hint", plan->refusals[i].hint);
    }
    swo_json_add_array(result, "notes");
    for (const struct swo_plan_note *note = plan->notes; note < plan->notes + plan->note_count;
         note++)
        swo_json_note(result, note->warning ? "warning" : "info", note->code, "%s", note->text);
}

json_t *swo_plan_json(const struct swo_plan *plan)
{
    static const char *const pc_sources[] = {NULL, "swo", "polling"};
    json_t *result = swo_json_result();
    swo_capabilities_json(&plan->capabilities, plan->controls, result);
    swo_json_set_text(result, "level", swo_profiling_name(plan->level));
    swo_json_set_text(result, "profile_line", plan->profile_line);
    swo_json_set_text(result, "pc_source", pc_sources[plan->pc_source]);
    swo_json_set_number(result, "clock_hz", plan->clock_hz);
    swo_json_set_bool(result, "clock_assumed", plan->clock_assumed);
    swo_json_set_number(result, "trace_clock_hz", plan->trace_clock_hz);
    set_or_null(result, "swo_hz", plan->pin.hz);
    swo_json_set_text(result, "protocol",
                      plan->protocol == SWO_PROTOCOL_NRZ ? "nrz" : "manchester");
    add_sources(plan, result);
    add_budget(plan, result);
    add_intervals(plan, result);
    add_registers(plan, result);
    add_advice(plan, result);
    return result;
}
