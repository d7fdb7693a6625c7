/* What `stat` found, as JSON. */
#include <math.h>

#include "base/alloc.h"
#include "base/units.h"
#include "measure/stat_session.h"

/* At most one wrap in 256 cycles, 20 bits each, and a margin. */
#define CYCLES_PER_PIN_BIT 12
#define MEASURED_CLOCK_TOLERANCE 0.03

static int compare_numbers(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Of an even number, the lower of the middle two: a count that some run really had. */
static double median_of(double *numbers, size_t count)
{
    qsort(numbers, count, sizeof *numbers, compare_numbers);
    return numbers[(count - 1) / 2];
}

static void add_spread(json_t *spread, struct swo_counts *runs, size_t count, unsigned index)
{
    struct swo_figure min = *swo_counts_figure(runs, index), max = min, median = min;
    double *values = swo_alloc(3 * count, sizeof *values), *lows = values + count;
    double *highs = lows + count;
    for (size_t i = 0; i < count; i++) {
        struct swo_figure figure = *swo_counts_figure(&runs[i], index);
        min = swo_figure_extreme(min, figure, false);
        max = swo_figure_extreme(max, figure, true);
        median = swo_add(median, figure); /* for the worst quality */
        values[i] = figure.value;
        lows[i] = figure.low;
        highs[i] = figure.high;
    }
    if (swo_available(median))
        median = swo_ranged(median.quality, median_of(values, count), median_of(lows, count),
                            median_of(highs, count), median.reason);
    swo_json_set_figure(spread, "min", min);
    swo_json_set_figure(spread, "median", median);
    swo_json_set_figure(spread, "max", max);
    free(values);
}

static double length_of(const struct swo_counts *run)
{
    return swo_available(run->cycles)         ? run->cycles.value
           : swo_available(run->instructions) ? run->instructions.value
                                              : 0;
}

static const struct swo_counts *median_run(const struct swo_counts *runs, size_t count)
{
    double *lengths = swo_alloc(count, sizeof *lengths);
    for (size_t i = 0; i < count; i++)
        lengths[i] = length_of(&runs[i]);
    double median = median_of(lengths, count);
    free(lengths);
    while (length_of(runs) != median)
        runs++;
    return runs;
}

static struct swo_figure seconds_of(const struct swo_stat_session *session,
                                    struct swo_figure cycles)
{
    const struct swo_counter_setup *setup = &session->setup;
    if (!swo_available(cycles))
        return cycles;
    if (setup->clock_hz <= 0)
        return swo_unavailable("give --clock");
    struct swo_figure clock = swo_exact(setup->clock_hz);
    if (!setup->clock_given)
        clock = swo_ranged(SWO_ESTIMATE, clock.value, clock.value * (1 - MEASURED_CLOCK_TOLERANCE),
                           clock.value * (1 + MEASURED_CLOCK_TOLERANCE),
                           "the clock was measured or read from the firmware; give --clock");
    const double end_hz = session->found.end_clock_hz;
    if (end_hz)
        clock = swo_ranged(SWO_ESTIMATE, clock.value, fmin(clock.low, end_hz),
                           fmax(clock.high, end_hz), "the region changes the clock");
    return swo_divide(cycles, clock);
}

static bool wraps_unseen(const struct swo_counts *runs, size_t count)
{
    for (size_t run = 0; run < count; run++)
        for (int i = 0; i < SWO_SMALL_COUNTERS; i++)
            if (runs[run].counters[i].reason == swo_doubt_text(SWO_DOUBT_LOST) ||
                runs[run].counters[i].reason == swo_doubt_text(SWO_DOUBT_UNHEARD))
                return true;
    return false;
}

static void add_pin(const struct swo_stat_session *session, bool needed)
{
    const struct swo_counter_setup *setup = &session->setup;
    json_t *result = session->found.result;
    double enough = setup->clock_hz > 0 ? ceil(setup->clock_hz / CYCLES_PER_PIN_BIT) : NAN;
    swo_json_set_number(result, "swo_hz", setup->wraps ? setup->session->plan.pin.hz : NAN);
    swo_json_set_number(result, "exact_swo_hz", needed ? enough : NAN);
    if (!needed)
        return;
    const char *obstacle = swo_stat_pacing_obstacle(session);
    if (obstacle)
        swo_json_note(result, "warning", "not_paced", "The core was not paced: %s.", obstacle);
    if (!setup->wraps)
        swo_json_note(result, "warning", "no_pin", "The SWO pin was not used: %s.", setup->no_pin);
    if (setup->wraps && setup->session->plan.pin.hz >= enough)
        swo_json_note(result, "warning", "pin_busy",
                      "The pin is fast enough for the counters, yet packets were lost. If the "
                      "region prints, --itm-ports 0 silences it.");
    else
        swo_json_note(result, "warning", "pin_too_slow",
                      "A pin rate of %s would make every count exact (--swo-freq)%s.",
                      isnan(enough) ? "a twelfth of the clock" : swo_show_rate(enough).text,
                      setup->wraps ? "; so may a slower core clock" : "");
}

/* Stepping always does. */
static bool masks_interrupts(const struct swo_stat_session *session)
{
    return (swo_stat_masks_interrupts(session) && !session->found.mask_failed) ||
           !session->setup.chip->cycle_counter;
}

static void add_notes(const struct swo_stat_session *session, const struct swo_counts *shown)
{
    const struct swo_capabilities *chip = session->setup.chip;
    json_t *result = session->found.result;
    enum swo_formula formula = swo_formula_of_cpuid(chip->cpuid);
    bool by_formula = chip->profiling_counters && !session->runs[0].steps.finished;
    if (by_formula && formula == SWO_FORMULA_UNDOCUMENTED)
        swo_json_note(result, "info", "formula", "%s, and this is a %s.",
                      swo_doubt_text(SWO_DOUBT_FORMULA), chip->core->name);
    if (formula == SWO_FORMULA_EARLY_M3 && shown->counters[SWO_SLEEP].low > 0)
        swo_json_note(result, "info", "early_m3",
                      "This early Cortex-M3 counts sleep in CPI too; it was taken out.");
    if (session->found.leaves_handler)
        swo_json_note(result, "info", "handler",
                      "A handler is measured until the code that it interrupted resumes, so with "
                      "the exception return%s.",
                      masks_interrupts(session)
                          ? ""
                          : ", and any handler or task that runs first; --mask-interrupts leaves "
                            "those out");
    if (session->found.held_off)
        swo_json_note(result, "info", "held_off",
                      "An interrupt came while the core was halted at the start, and would have "
                      "been counted. So the region was measured again with interrupts masked.");
    if (session->found.has_extra_handler)
        swo_json_note(result, "warning", "pending_interrupt",
                      "An interrupt came while the core was halted at the start, and its handler "
                      "is among those counted. --mask-interrupts leaves them all out.");
    if (session->found.cycles_disputed)
        swo_json_note(result, "warning", "cycle_events",
                      "The pin's cycle events disagree with CYCCNT: the probe dropped bytes, or "
                      "the firmware wrote to CYCCNT.");
    if (session->found.paced_halts)
        swo_json_note(result, "info", "paced",
                      "To count the wraps, a second pass halted the core %s times. Peripherals ran "
                      "on meanwhile. The cycles are those of the first pass, which ran freely.",
                      swo_show_count((double)session->found.paced_halts).text);
    if (session->halt_cost.cycles_run_on)
        swo_json_note(result, "warning", "counts_in_halt",
                      "This core's CYCCNT runs on while it is halted, so the cycles include the "
                      "probe's delays. Markers (swoscope_counters.h) need no halt.");
    if (session->found.mask_failed)
        swo_json_note(result, "warning", "mask_failed",
                      "A handler ran although interrupts were masked, and is included. An NMI does "
                      "that, and so does a Cortex-M7 before r0p2.");
    if (session->found.ended)
        swo_json_note(result, "info", "program_ended", "It did not return: the program %s.",
                      session->found.ended == SWO_ENDED_BY_EXIT ? "exited" : "stopped at a bkpt");
    if (session->found.reset_every_run)
        swo_json_note(result, "info", "reset_every_run",
                      "The region runs once after reset, so each run began with a reset.");
    if (!chip->cycle_counter)
        swo_json_note(result, "info", "no_cycle_counter",
                      "This %s has no cycle counter, so only instructions are counted.",
                      chip->core->name);
    if (chip->conflict[0])
        swo_json_note(result, "warning", "device_conflict", "%s", chip->conflict);
}

static void add_set_up(const struct swo_stat_session *session)
{
    const struct swo_counter_setup *setup = &session->setup;
    json_t *result = session->found.result, *region = swo_json_add_object(result, "region");
    swo_json_set_text(region, "name", session->region.label);
    swo_json_set_count(region, "start", session->region.start);
    swo_json_set_number(region, "stop", session->region.is_function ? NAN : session->region.stop);
    swo_json_set_bool(region, "handler", session->found.leaves_handler);
    swo_json_set_text(result, "core", setup->chip->core->name);
    swo_json_set_number(result, "clock_hz",
                        setup->clock_hz > 0 && !session->found.end_clock_hz ? setup->clock_hz
                                                                            : NAN);
    swo_json_set_text(result, "interrupts", masks_interrupts(session) ? "masked" : "included");
    const struct swo_halt_cost *cost = &session->halt_cost;
    swo_json_set_figure(result, "halt_cycles",
                        session->halt_measured && !cost->cycles_run_on
                            ? swo_bounded(cost->least.cycles, cost->least.cycles, cost->most.cycles,
                                          "it varies from halt to halt")
                            : swo_unavailable(swo_doubt_text(
                                  cost->cycles_run_on ? SWO_DOUBT_HALTS : SWO_DOUBT_NO_CYCLES)));
}

void swo_stat_conclude(const struct swo_stat_session *session)
{
    const size_t count = session->request->repeat;
    json_t *result = session->found.result;
    struct swo_counts *runs = swo_alloc(count, sizeof *runs);
    for (size_t i = 0; i < count; i++)
        runs[i] = swo_stat_counts(session, &session->runs[i]);
    const struct swo_counts *shown = median_run(runs, count);
    bool unseen = wraps_unseen(runs, count);
    swo_json_set_text(result, "name", session->region.label);
    swo_json_set_text(result, "method",
                      session->runs[0].steps.instructions ? "stepping"
                      : unseen                            ? "range"
                      : session->found.paced_halts        ? "pacing"
                      : session->found.by_counter         ? "one_counter_per_pass"
                                                          : "one_pass");
    swo_json_set_count(result, "passes", session->found.passes);
    swo_counts_json(shown, result);
    swo_json_set_figure(result, "seconds", seconds_of(session, shown->cycles));
    add_set_up(session);
    add_pin(session, unseen);

    json_t *repeat = swo_json_add_object(result, "repeat");
    swo_json_set_count(repeat, "runs", count);
    add_spread(swo_json_add_object(repeat, "cycles"), runs, count, 0);
    add_spread(swo_json_add_object(repeat, "instructions"), runs, count, 1);
    json_t *list = swo_json_add_array(result, "runs");
    for (size_t i = 0; i < count; i++)
        swo_counts_json(&runs[i], swo_json_append_object(list));
    add_notes(session, shown);
    free(runs);
}
