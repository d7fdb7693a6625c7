/* One pass of `stat`: to the region's start, and through it. */
#include <math.h>
#include <string.h>

#include "base/units.h"
#include "chip/registers.h"
#include "measure/outermost.h"
#include "measure/stat_session.h"

#define HALT_TRIALS 8
#define SECONDS_PER_PACED_HALT 0.1 /* added to the time-out */
#define FASTEST_CLOCK_HZ 2e9
#define HELD_OFF_SECONDS 2.0 /* a short region that takes longer is waiting for an interrupt */
#define ICSR_VECTPENDING(icsr) ((icsr) >> 12 & 0x1ffu)
#define FIRST_IRQ 16

enum swo_status swo_stat_reset(struct swo_stat_session *session, struct swo_error *err)
{
    SWO_TRY(swo_run_control_release(&session->control, err));
    SWO_TRY(swo_link_reset(session->control.link, err));
    SWO_TRY(swo_run_control_read_pc(&session->control, err));
    session->found.between_runs = true;
    if (!session->region.main)
        return SWO_OK;
    /* Start-up code would copy the region over a BKPT instruction. */
    double deadline =
        swo_wall_seconds(session->control.link->wall_clock) + session->request->start_timeout;
    enum swo_status status =
        swo_run_control_run_to(&session->control, session->region.main, deadline, err);
    if (status != SWO_OK)
        swo_wrap(err, "running to main, by when %s is in RAM", session->region.label);
    return status;
}

static bool timed_out(enum swo_status status, const struct swo_error *err)
{
    return status != SWO_OK && strcmp(err->code, "timeout") == 0;
}

static bool never_came(const struct swo_stat_session *session, enum swo_status status,
                       const struct swo_error *err)
{
    return timed_out(status, err) || (status != SWO_OK && session->control.ended);
}

/* After the first run, or from reset, the next call is an outermost one. */
static enum swo_status enter_outermost(struct swo_stat_session *session, double deadline,
                                       struct swo_region_exit *exit, struct swo_error *err)
{
    const struct swo_code_region *region = &session->region;
    bool certain = false;
    SWO_TRY(swo_region_enter(&session->control, region, deadline, exit, err));
    if (session->found.between_runs || !region->is_function || !region->function_end)
        return SWO_OK;
    SWO_TRY(swo_region_enter_outermost(&session->control, session->setup.session->symbols, region,
                                       deadline, exit, &certain, err));
    session->found.between_runs = true;
    if (!certain)
        swo_json_note(session->found.result, "info", "stack_unknown",
                      "The call stack could not be followed to its end. If %s is recursive, this "
                      "may be an inner call; --reset rules that out.",
                      region->label);
    return SWO_OK;
}

static enum swo_status enter(struct swo_stat_session *session, struct swo_region_exit *exit,
                             struct swo_error *err)
{
    const double seconds = session->request->start_timeout;
    enum swo_status status = enter_outermost(
        session, swo_wall_seconds(session->control.link->wall_clock) + seconds, exit, err);
    if (status != SWO_OK && session->control.ended) {
        swo_wrap(err, "%s was not reached", session->region.label);
        swo_hint(err, session->may_reset ? "check that it is called and not inlined"
                                         : "use --reset to run the program again");
    }
    if (!timed_out(status, err))
        return status;
    return swo_fail_hint(
        err, SWO_SYSTEM, "timeout",
        session->may_reset ? "check that it is called and not inlined, or raise --timeout"
                           : "use --reset for code that runs only at start-up; else check that it "
                             "is called and not inlined, or raise --timeout",
        "timed out: %s (0x%08x) was not reached within %s", session->region.label,
        session->region.start, swo_show_seconds(seconds).text);
}

/* The region's end can be reached again after a reset, which would look like one long run. */
static enum swo_status refuse_a_reset(struct swo_stat_session *session, struct swo_error *err)
{
    bool reset = false;
    if (swo_link_was_reset(session->control.link, &reset, NULL) != SWO_OK || !reset)
        return SWO_OK;
    session->control.ended = SWO_NOT_ENDED;
    return swo_fail_hint(err, SWO_SYSTEM, "target_reset",
                         "a watchdog that runs on while the core is halted does this: freeze it, "
                         "or turn it off for the measurement",
                         "the chip was reset inside %s", session->region.label);
}

static enum swo_status finish(struct swo_stat_session *session, const struct swo_region_exit *exit,
                              double more_seconds, struct swo_error *err)
{
    struct swo_run_control *control = &session->control;
    const double seconds =
        (session->found.held_off ? HELD_OFF_SECONDS : session->request->end_timeout) + more_seconds;
    control->mask_interrupts = swo_stat_masks_interrupts(session);
    control->unmasked_handlers = 0;
    enum swo_status status =
        swo_region_run(control, &session->region, exit,
                       swo_wall_seconds(control->link->wall_clock) + seconds, err);
    session->found.mask_failed |= control->mask_interrupts && control->unmasked_handlers;
    control->mask_interrupts = control->follow_cycles = false;
    if (status != SWO_OK && control->ended)
        swo_wrap(err, "%s began, but did not reach its end", session->region.label);
    if (!timed_out(status, err))
        return status;
    return swo_fail_hint(err, SWO_SYSTEM, "timeout",
                         session->request->mask_interrupts
                             ? "it may be waiting for an interrupt: leave out --mask-interrupts"
                         : session->region.is_function
                             ? "raise --timeout, or use --start and --stop if it never returns"
                             : "raise --timeout, or choose a --stop that is always reached",
                         "timed out: %s began, but did not reach its end (0x%08x) within %s",
                         session->region.label, exit->address, swo_show_seconds(seconds).text);
}

/* One end of a run. */
struct edge {
    struct swo_reading reading;
    struct swo_wrap_totals totals;
    bool heard;
};

static enum swo_status read_edge(struct swo_counter_setup *setup, struct edge *edge,
                                 struct swo_error *err)
{
    *edge = (struct edge){0};
    if (setup->wraps)
        SWO_TRY(swo_wraps_fence(setup->wraps, setup->link, &edge->totals, &edge->heard, err));
    return swo_meter_read(setup->link, &edge->reading, err);
}

/* Bytes that a probe drops cause no overflow packet, but they take cycle events with them. */
static void check_cycle_events(struct swo_stat_session *session, struct swo_span *span,
                               const struct edge *first, struct edge *last)
{
    const double period = 4294967296.0;
    if (session->halt_cost.cycles_run_on || !first->heard || !last->heard ||
        first->totals.overflows != last->totals.overflows)
        return;
    double events = (double)(last->totals.wraps[SWO_CYC] - first->totals.wraps[SWO_CYC]);
    double excess = events * SWO_BENCH_CYCLE_INTERVAL - (double)span->cycles;
    double missed_wraps = fmax(round(excess / period), 0);
    if (fabs(excess - missed_wraps * period) <= SWO_BENCH_CYCLE_INTERVAL) {
        span->cycles += (int64_t)(missed_wraps * period);
        return;
    }
    span->has_cycles &= excess < 0;
    last->totals.overflows++;
    session->found.cycles_disputed = true;
}

static void count_between(struct swo_stat_session *session, struct swo_span *span,
                          const struct edge *first, struct edge *last)
{
    for (int i = 0; i < SWO_SMALL_COUNTERS; i++)
        span->least[i] = (int64_t)last->reading.low[i] - first->reading.low[i];
    check_cycle_events(session, span, first, last);
    swo_meter_add_wraps(span, first->heard ? &first->totals : NULL,
                        last->heard ? &last->totals : NULL);
}

static enum swo_status start_counting(struct swo_stat_session *session, unsigned counters,
                                      uint32_t *enables, struct swo_error *err)
{
    struct swo_run_control *control = &session->control;
    if (!session->found.clock_checked)
        SWO_TRY(swo_counter_setup_follow_clock(&session->setup, err));
    session->found.clock_checked = true;
    SWO_TRY(swo_counter_setup_arm(&session->setup, err));
    SWO_TRY(swo_counter_setup_count(&session->setup, counters, enables, err));
    if (!session->halt_measured) {
        SWO_TRY(swo_run_control_release(control, err));
        SWO_TRY(swo_meter_measure_halt(control->link, HALT_TRIALS, &session->halt_cost, err));
        session->halt_measured = true;
    }
    control->halt_cycles = session->halt_cost.most.cycles;
    control->resumes = control->uncounted_steps = 0;
    control->follow_cycles = true;
    return SWO_OK;
}

static struct swo_stat_run run_of(const struct swo_stat_session *session, struct swo_span span)
{
    const struct swo_capabilities *chip = session->setup.chip;
    span.formula = swo_formula_of_cpuid(chip->cpuid);
    span.cycles_skip_sleep = chip->family && chip->family->stops_in_sleep;
    return (struct swo_stat_run){span, .halts = session->control.resumes,
                                 .uncounted_steps = session->control.uncounted_steps};
}

static enum swo_status count_run(struct swo_stat_session *session, unsigned counters,
                                 const struct swo_region_exit *exit, struct swo_stat_run *run,
                                 struct swo_error *err)
{
    struct swo_counter_setup *setup = &session->setup;
    struct swo_run_control *control = &session->control;
    struct edge first, last;
    uint32_t enables = 0;
    SWO_TRY(start_counting(session, counters, &enables, err));
    SWO_TRY(read_edge(setup, &first, err));
    /* SysTick stops in a halt, but peripherals do not. */
    uint32_t icsr = 0;
    SWO_TRY(swo_link_read32(control->link, SWO_ICSR, &icsr, err));
    session->found.began_pending |= ICSR_VECTPENDING(icsr) >= FIRST_IRQ;
    control->cycles = first.reading.cycles;
    double began = swo_wall_seconds(session->control.link->wall_clock);
    SWO_TRY(finish(session, exit, 0, err));
    double seconds = swo_wall_seconds(session->control.link->wall_clock) - began;
    SWO_TRY(read_edge(setup, &last, err));
    swo_run_control_update_cycles(control, last.reading.cycles);
    if (!session->found.passes && !session->found.end_clock_hz)
        session->found.end_clock_hz = swo_counter_setup_new_clock(setup);
    bool possible =
        (double)(control->cycles - first.reading.cycles) < (seconds + 1) * FASTEST_CLOCK_HZ;
    if ((last.reading.control & enables) != enables || !possible)
        return swo_fail_hint(err, SWO_SYSTEM, "overwritten",
                             "take the firmware's own use of the DWT out of the region",
                             "the counters were reset or turned off inside %s",
                             session->region.label);
    *run = run_of(session,
                  (struct swo_span){.has_cycles = true,
                                    .cycles = (int64_t)(control->cycles - first.reading.cycles),
                                    .counters = counters});
    count_between(session, &run->span, &first, &last);
    return swo_counter_setup_count(setup, 0, &enables, err);
}

static enum swo_status pace_run(struct swo_stat_session *session, bool by_pin,
                                uint64_t expected_cycles, const struct swo_region_exit *exit,
                                struct swo_stat_run *run, struct swo_error *err)
{
    struct swo_pacing pacing = {&session->setup.session->journal, session->setup.chip->core->armv8,
                                by_pin ? SWO_PACING_STRETCH_BY_PIN : SWO_PACING_STRETCH,
                                expected_cycles, .progress = session->request->progress};
    const double seconds = (double)expected_cycles / SWO_PACING_STRETCH * SECONDS_PER_PACED_HALT;
    uint32_t enables = 0;
    SWO_TRY(start_counting(session, SWO_FIVE_COUNTERS, &enables, err));
    struct edge first, last;
    if (by_pin)
        SWO_TRY(read_edge(&session->setup, &first, err));
    SWO_TRY(swo_pacing_begin(&pacing, &session->control, err));
    enum swo_status status = finish(session, exit, seconds, err);
    enum swo_status ended =
        swo_pacing_end(&pacing, &session->control, status == SWO_OK ? err : NULL);
    SWO_TRY(status);
    SWO_TRY(ended);
    *run = run_of(session, swo_pacing_span(&pacing));
    run->not_paced = pacing.gave_up;
    if (by_pin) {
        SWO_TRY(read_edge(&session->setup, &last, err));
        count_between(session, &run->span, &first, &last);
    }
    return swo_counter_setup_count(&session->setup, 0, &enables, err);
}

static enum swo_status step_run(struct swo_stat_session *session,
                                const struct swo_region_exit *exit, struct swo_stat_run *run,
                                struct swo_error *err)
{
    *run = (struct swo_stat_run){0};
    SWO_TRY(swo_region_step(&session->control, &session->region, exit, session->request->max_steps,
                            &run->steps, err));
    return run->steps.finished || session->request->repeat == 1 ? SWO_OK
                                                                : finish(session, exit, 0, err);
}

static enum swo_status make_run(struct swo_stat_session *session, unsigned counters, unsigned index,
                                const struct swo_region_exit *exit, struct swo_stat_run *run,
                                struct swo_error *err)
{
    bool earlier_reset = false;
    SWO_TRY(swo_link_was_reset(session->control.link, &earlier_reset, err));
    enum swo_status status =
        counters == SWO_STAT_STEPPING ? step_run(session, exit, run, err)
        : counters == SWO_STAT_PACING || counters == SWO_STAT_PACING_BY_PIN
            ? pace_run(session, counters == SWO_STAT_PACING_BY_PIN,
                       (uint64_t)session->runs[index].span.cycles, exit, run, err)
            : count_run(session, counters, exit, run, err);
    SWO_TRY(refuse_a_reset(session, err)); /* the cause of any other failure */
    if (status == SWO_OK && session->control.ended)
        session->found.ended = session->control.ended;
    return status;
}

enum swo_status swo_stat_pass(struct swo_stat_session *session, unsigned counters,
                              struct swo_stat_run *runs, struct swo_error *err)
{
    for (unsigned i = 0; i < session->request->repeat; i++) {
        struct swo_region_exit exit;
        if (i ? session->found.reset_every_run : session->found.passes && session->may_reset)
            SWO_TRY(swo_stat_reset(session, err));
        enum swo_status status = enter(session, &exit, err);
        if (never_came(session, status, err) && i == 1 && session->may_reset &&
            !session->found.reset_every_run) {
            session->found.reset_every_run = true;
            SWO_TRY(swo_stat_reset(session, err));
            status = enter(session, &exit, err);
        }
        if (status != SWO_OK && i)
            swo_wrap(err, "after %u of %u runs", i, session->request->repeat);
        SWO_TRY(status);
        session->found.leaves_handler |= exit.leaves_handler;
        SWO_TRY(make_run(session, counters, i, &exit, &runs[i], err));
    }
    session->found.passes++;
    return SWO_OK;
}

/* A later pass that cannot be made leaves the range from the first. */
enum swo_status swo_stat_try_pass(struct swo_stat_session *session, unsigned counters,
                                  struct swo_stat_run *runs, bool *made, struct swo_error *err)
{
    enum swo_status status = swo_stat_pass(session, counters, runs, err);
    *made = status == SWO_OK;
    if (!never_came(session, status, err))
        return status;
    if (session->found.held_off && session->found.passes == 1)
        return SWO_OK; /* the result says that it needs its interrupts */
    swo_json_note(session->found.result, "warning", "no_second_pass",
                  "Another pass would narrow the range, but the region did not run again.%s",
                  session->may_reset ? "" : " With --reset, each pass starts from reset.");
    return SWO_OK;
}
