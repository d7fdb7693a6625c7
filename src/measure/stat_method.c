/* Which passes `stat` makes, and how it puts them together. */
#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "measure/stat_session.h"

/* A region of more cycles than this many a step is not worth stepping through. */
#define CYCLES_PER_STEP 2
/* A pin this much slower than the core seldom carries even one counter. */
#define HOPELESS_PIN_RATIO 64
/* Beside a region of more cycles than this, one run of a handler is small. */
#define SHORT_REGION_CYCLES 100000

/* The counters that may have wrapped unseen in some run. */
static unsigned counters_in_doubt(const struct swo_stat_session *session)
{
    unsigned mask = 0;
    for (unsigned run = 0; run < session->request->repeat; run++) {
        struct swo_counts counts = swo_span_solve(&session->runs[run].span);
        for (int i = 0; i < SWO_SMALL_COUNTERS; i++)
            mask |= (unsigned)(counts.counters[i].quality != SWO_EXACT) << i;
    }
    return mask;
}

static bool same_run(const struct swo_stat_session *session, const struct swo_stat_run *first,
                     const struct swo_stat_run *again, int counter)
{
    const struct swo_halt_cost *cost = &session->halt_cost;
    int64_t leeway = (int64_t)first->halts * (cost->most.cycles - cost->least.cycles);
    return again->span.has_cycles && first->halts == again->halts &&
           llabs(first->span.cycles - again->span.cycles) <= leeway &&
           (cost->most.low[counter] != cost->least.low[counter] ||
            (first->span.least[counter] - again->span.least[counter]) % SWO_SMALL_WRAP == 0);
}

static bool merge_counter(struct swo_stat_session *session, const struct swo_stat_run *again,
                          int counter)
{
    for (unsigned run = 0; run < session->request->repeat; run++) {
        if (same_run(session, &session->runs[run], &again[run], counter))
            continue;
        swo_json_note(session->found.result, "warning", "passes_differ",
                      "Counting one counter a pass needs runs that are alike, but one took %lld "
                      "cycles and another %lld.%s",
                      (long long)session->runs[run].span.cycles, (long long)again[run].span.cycles,
                      swo_stat_masks_interrupts(session) ? "" : " --mask-interrupts may help.");
        return false;
    }
    for (unsigned run = 0; run < session->request->repeat; run++) {
        struct swo_span *span = &session->runs[run].span;
        const struct swo_span *more = &again[run].span;
        if (more->most[counter] < span->most[counter] ||
            more->least[counter] > span->least[counter]) {
            span->least[counter] = more->least[counter];
            span->most[counter] = more->most[counter];
        }
    }
    return session->found.by_counter = true;
}

/* Passes that turn out unlike the first spoil those before them, which may have matched by luck. */
static enum swo_status count_one_by_one(struct swo_stat_session *session,
                                        struct swo_stat_run *again, bool *repeatable,
                                        struct swo_error *err)
{
    const size_t size = session->request->repeat * sizeof *again;
    struct swo_stat_run *first = memcpy(swo_alloc(1, size), session->runs, size);
    enum swo_status status = SWO_OK;
    for (int i = 0; i < SWO_SMALL_COUNTERS && *repeatable; i++) {
        if (!(counters_in_doubt(session) >> i & 1))
            continue;
        status = swo_stat_try_pass(session, 1u << i, again, repeatable, err);
        if (*repeatable && !merge_counter(session, again, i)) {
            memcpy(session->runs, first, size);
            *repeatable = session->found.by_counter = false;
        }
        if ((counters_in_doubt(session) >> i & 1) && !swo_stat_pacing_obstacle(session))
            break;
    }
    free(first);
    return status;
}

/* Stepping masks interrupts, and may meet another run than the first pass did. */
static bool steps_fit(const struct swo_stat_session *session, const struct swo_stat_run *run,
                      const struct swo_steps *steps)
{
    struct swo_counts counts = swo_stat_counts(session, run);
    double stepped = (double)steps->instructions;
    if (!swo_available(counts.instructions))
        return true;
    if (!steps->finished)
        return false;
    bool low_bits_tell = run->span.formula != SWO_FORMULA_UNDOCUMENTED &&
                         session->halt_cost.most.cycles == session->halt_cost.least.cycles;
    if (low_bits_tell)
        return fmod(counts.instructions.value - stepped, SWO_SMALL_WRAP) == 0 &&
               counts.instructions.low <= stepped && stepped <= counts.instructions.high;
    return counts.counters[SWO_EXC].low == 0;
}

static enum swo_status count_by_stepping(struct swo_stat_session *session,
                                         struct swo_stat_run *again, struct swo_error *err)
{
    const unsigned repeat = session->request->repeat;
    for (unsigned run = 0; run < repeat; run++)
        if (!session->halt_cost.cycles_run_on && (uint64_t)session->runs[run].span.cycles >
                                                     CYCLES_PER_STEP * session->request->max_steps)
            return SWO_OK;
    bool made = false;
    SWO_TRY(swo_stat_try_pass(session, SWO_STAT_STEPPING, again, &made, err));
    for (unsigned run = 0; made && run < repeat; run++) {
        if (steps_fit(session, &session->runs[run], &again[run].steps))
            continue;
        swo_json_note(session->found.result, "warning", "passes_differ", "%s",
                      again[run].steps.finished
                          ? "Stepping took another path than the run that was timed, so it is left "
                            "out. If interrupts are the cause, --mask-interrupts helps."
                          : "The region is longer than --max-steps, so stepping is left out.");
        return SWO_OK;
    }
    for (unsigned run = 0; made && run < repeat; run++)
        session->runs[run].steps = again[run].steps;
    return SWO_OK;
}

/* An interrupt that came during our halt runs as the region begins, which it would not have done
 * without us. A short region is measured again with interrupts masked. */
static enum swo_status leave_out_pending(struct swo_stat_session *session, unsigned counters,
                                         struct swo_stat_run *again, bool *repeatable,
                                         struct swo_error *err)
{
    struct swo_stat_findings *found = &session->found;
    bool taken = !counters, is_short = true;
    for (unsigned run = 0; run < session->request->repeat; run++) {
        struct swo_counts counts = swo_stat_counts(session, &session->runs[run]);
        taken |= counters && counts.counters[SWO_EXC].high > 0;
        is_short &= session->runs[run].span.cycles <= SHORT_REGION_CYCLES &&
                    !(counters && counts.counters[SWO_SLEEP].low > 0);
    }
    if (!found->began_pending || !taken || session->request->mask_interrupts)
        return SWO_OK;
    found->held_off = is_short;
    if (is_short)
        SWO_TRY(swo_stat_try_pass(session, counters, again, repeatable, err));
    found->held_off = is_short && *repeatable;
    if (found->held_off)
        memcpy(session->runs, again, session->request->repeat * sizeof *again);
    found->has_extra_handler = !found->held_off;
    return SWO_OK;
}

enum swo_status swo_stat_measure(struct swo_stat_session *session, struct swo_error *err)
{
    const struct swo_capabilities *chip = session->setup.chip;
    if (!chip->cycle_counter)
        return swo_stat_pass(session, SWO_STAT_STEPPING, session->runs, err);
    const unsigned counters = chip->profiling_counters ? SWO_FIVE_COUNTERS : 0;
    SWO_TRY(swo_stat_pass(session, counters, session->runs, err));
    struct swo_stat_run *again = swo_alloc(session->request->repeat, sizeof *again);
    const struct swo_counter_setup *setup = &session->setup;
    const bool halted_time_counts = session->halt_cost.cycles_run_on;
    bool repeatable = true;
    enum swo_status status = leave_out_pending(session, counters, again, &repeatable, err);
    if (status == SWO_OK && repeatable && setup->wraps && !halted_time_counts &&
        (swo_stat_pacing_obstacle(session) ||
         setup->session->plan.pin.hz * HOPELESS_PIN_RATIO > setup->clock_hz))
        status = count_one_by_one(session, again, &repeatable, err);
    if (status == SWO_OK && repeatable && counters_in_doubt(session) &&
        !swo_stat_pacing_obstacle(session))
        status = swo_stat_count_paced(session, again, &repeatable, err);
    if (status == SWO_OK && repeatable && (counters_in_doubt(session) || halted_time_counts))
        status = count_by_stepping(session, again, err);
    free(again);
    return status;
}
