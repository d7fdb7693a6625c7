/* One pass of `stat`: to the region's start, and through it. */
#include <math.h>
#include <string.h>

#include "base/units.h"
#include "chip/registers.h"
#include "measure/stat_session.h"

#define HALT_TRIALS 8
#define FASTEST_CLOCK_HZ 2e9

enum swo_status swo_stat_reset(struct swo_stat_session *session, struct swo_error *err)
{
    SWO_TRY(swo_run_control_release(&session->control, err));
    SWO_TRY(swo_link_reset(session->control.link, err));
    SWO_TRY(swo_run_control_read_pc(&session->control, err));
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

static enum swo_status enter(struct swo_stat_session *session, struct swo_region_exit *exit,
                             struct swo_error *err)
{
    const double seconds = session->request->start_timeout;
    enum swo_status status =
        swo_region_enter(&session->control, &session->region,
                         swo_wall_seconds(session->control.link->wall_clock) + seconds, exit, err);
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

static enum swo_status finish(struct swo_stat_session *session, const struct swo_region_exit *exit,
                              struct swo_error *err)
{
    const double seconds = session->request->end_timeout;
    session->control.mask_interrupts = session->request->mask_interrupts;
    enum swo_status status =
        swo_region_run(&session->control, &session->region, exit,
                       swo_wall_seconds(session->control.link->wall_clock) + seconds, err);
    session->control.mask_interrupts = session->control.follow_cycles = false;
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
    if (!first->heard || !last->heard || first->totals.overflows != last->totals.overflows)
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
    session->cycles_disputed = true;
}

static enum swo_status count_run(struct swo_stat_session *session, unsigned counters,
                                 const struct swo_region_exit *exit, struct swo_stat_run *run,
                                 struct swo_error *err)
{
    struct swo_counter_setup *setup = &session->setup;
    struct swo_run_control *control = &session->control;
    struct edge first, last;
    uint32_t enables = 0;
    SWO_TRY(swo_counter_setup_count(setup, counters, &enables, err));
    if (!session->halt_measured) {
        SWO_TRY(swo_run_control_release(control, err));
        SWO_TRY(swo_meter_measure_halt(setup->link, HALT_TRIALS, &session->halt_cost, err));
        session->halt_measured = true;
    }
    SWO_TRY(read_edge(setup, &first, err));
    control->resumes = 0;
    control->cycles = first.reading.cycles;
    control->follow_cycles = true;
    double began = swo_wall_seconds(session->control.link->wall_clock);
    SWO_TRY(finish(session, exit, err));
    double seconds = swo_wall_seconds(session->control.link->wall_clock) - began;
    SWO_TRY(read_edge(setup, &last, err));
    swo_run_control_note_cycles(control, last.reading.cycles);
    bool possible =
        (double)(control->cycles - first.reading.cycles) < (seconds + 1) * FASTEST_CLOCK_HZ;
    if ((last.reading.control & enables) != enables || !possible)
        return swo_fail_hint(err, SWO_SYSTEM, "overwritten",
                             "take the firmware's own use of the DWT out of the region",
                             "the counters were reset or turned off inside %s",
                             session->region.label);
    *run = (struct swo_stat_run){
        .span = {.formula = swo_formula_of_cpuid(setup->chip->cpuid),
                 .has_cycles = true,
                 .cycles_skip_sleep = setup->chip->family && setup->chip->family->stops_in_sleep,
                 .cycles = (int64_t)(control->cycles - first.reading.cycles),
                 .counters = counters},
        .halts = control->resumes,
    };
    for (int i = 0; i < SWO_SMALL_COUNTERS; i++)
        run->span.least[i] = (int64_t)last.reading.low[i] - first.reading.low[i];
    check_cycle_events(session, &run->span, &first, &last);
    swo_meter_add_wraps(&run->span, first.heard ? &first.totals : NULL,
                        last.heard ? &last.totals : NULL);
    return swo_counter_setup_count(setup, 0, &enables, err);
}

static enum swo_status step_run(struct swo_stat_session *session,
                                const struct swo_region_exit *exit, struct swo_stat_run *run,
                                struct swo_error *err)
{
    *run = (struct swo_stat_run){0};
    SWO_TRY(swo_region_step(&session->control, &session->region, exit, session->request->max_steps,
                            &run->steps, err));
    return run->steps.finished || session->request->repeat == 1 ? SWO_OK
                                                                : finish(session, exit, err);
}

enum swo_status swo_stat_pass(struct swo_stat_session *session, unsigned counters,
                              struct swo_stat_run *runs, struct swo_error *err)
{
    for (unsigned i = 0; i < session->request->repeat; i++) {
        struct swo_region_exit exit;
        if (i ? session->reset_every_run : session->passes && session->may_reset)
            SWO_TRY(swo_stat_reset(session, err));
        enum swo_status status = enter(session, &exit, err);
        if (timed_out(status, err) && i == 1 && session->may_reset && !session->reset_every_run) {
            session->reset_every_run = true;
            SWO_TRY(swo_stat_reset(session, err));
            status = enter(session, &exit, err);
        }
        if (status != SWO_OK && i)
            swo_wrap(err, "after %u of %u runs", i, session->request->repeat);
        SWO_TRY(status);
        session->leaves_handler |= exit.leaves_handler;
        if (counters == SWO_STAT_STEPPING) {
            SWO_TRY(step_run(session, &exit, &runs[i], err));
        } else {
            SWO_TRY(swo_counter_setup_arm(&session->setup, err));
            SWO_TRY(count_run(session, counters, &exit, &runs[i], err));
        }
    }
    session->passes++;
    return SWO_OK;
}
