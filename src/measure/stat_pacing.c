/* A paced pass of `stat`. Halts can disturb a real pipeline, and peripherals run on in them, so
 * cycles and the counters' low bits stay those of the first pass, which ran freely. The paced pass
 * only says how often each counter wrapped. */
#include "base/alloc.h"
#include "base/units.h"
#include "chip/registers.h"
#include "measure/stat_session.h"

/* The pin must empty the FIFO during a halt, and the run be long enough to repay a second try. */
#define SLOWEST_USEFUL_PIN_HZ 500e3
#define SHORTEST_RUN_BY_PIN 20000

const char *swo_stat_pacing_obstacle(const struct swo_stat_session *session)
{
    const struct swo_counter_setup *setup = &session->setup;
    uint64_t cycles = 0;
    if (!setup->chip->profiling_counters || !setup->chip->comparators ||
        swo_journal_has_yielded(&setup->session->journal, SWO_DWT_COMP(0)))
        return "it needs the DWT's first comparator";
    if (session->halt_cost.cycles_run_on)
        return "this core counts while it is halted";
    for (unsigned run = 0; run < session->request->repeat; run++) {
        const struct swo_span *span = &session->runs[run].span;
        if (span->least[SWO_SLEEP])
            return "the region sleeps, and a halt would wake it";
        if (!span->has_cycles)
            return "the cycle count is in doubt";
        cycles += (uint64_t)span->cycles;
    }
    return cycles > session->request->max_paced_cycles
               ? "there are more cycles than --max-paced-cycles"
               : NULL;
}

/* The paced run, less the cost of the halts that the first run did not have. */
static struct swo_span without_pacing(const struct swo_halt_cost *cost,
                                      const struct swo_stat_run *paced, int64_t halts)
{
    struct swo_span span = paced->span;
    span.cycles -= halts * cost->least.cycles;
    for (int i = 0; i < SWO_SMALL_COUNTERS; i++) {
        span.least[i] -= halts * cost->least.low[i];
        span.most[i] -= halts * cost->least.low[i];
    }
    return span;
}

static bool is_undisturbed(const struct swo_span *first, const struct swo_span *paced)
{
    bool same = first->cycles == paced->cycles;
    for (int i = 0; i < SWO_SMALL_COUNTERS; i++)
        same &= (first->least[i] - paced->least[i]) % SWO_SMALL_WRAP == 0;
    return same;
}

/* Keeps those of the counter's candidates that lie between `low` and `high`; false if none does. */
static bool keep_between(struct swo_span *span, int counter, int64_t low, int64_t high)
{
    int64_t *least = &span->least[counter];
    if (low > *least)
        *least += (low - *least + SWO_SMALL_WRAP - 1) / SWO_SMALL_WRAP * SWO_SMALL_WRAP;
    high = SWO_MIN(high, span->most[counter]);
    span->most[counter] = high - (high - *least) % SWO_SMALL_WRAP;
    return *least <= high;
}

/* False if the two cannot have been alike. */
static bool merge(const struct swo_halt_cost *cost, struct swo_stat_run *run,
                  const struct swo_stat_run *paced)
{
    const int64_t halts = (int64_t)paced->halts - (int64_t)run->halts;
    const struct swo_span again = without_pacing(cost, paced, halts);
    int64_t leeway = 0;
    if (!is_undisturbed(&run->span, &again)) {
        leeway = halts * (SWO_PACING_DISTURBANCE + cost->most.cycles - cost->least.cycles);
        if (llabs(run->span.cycles - again.cycles) > leeway || again.least[SWO_EXC] > 0 ||
            run->span.least[SWO_EXC])
            return false;
    }
    struct swo_span span = run->span;
    for (int i = 0; i < SWO_SMALL_COUNTERS; i++) {
        int64_t room = i == SWO_EXC || i == SWO_SLEEP ? 0 : leeway;
        if (!keep_between(&span, i, again.least[i] - room, again.most[i] + room))
            return false;
    }
    run->span = span;
    return true;
}

static void note_difference(struct swo_stat_session *session, const struct swo_stat_run *run,
                            const struct swo_stat_run *paced)
{
    struct swo_counts first = swo_stat_counts(session, run),
                      again = swo_stat_counts(session, paced);
    bool interrupted = paced->span.least[SWO_EXC] && !swo_stat_masks_interrupts(session);
    swo_json_note(session->found.result, "warning", "passes_differ",
                  "Pacing needs runs that are alike, but the first took %s cycles, and the paced "
                  "one about %s cycles and %s instructions.%s%s",
                  swo_show_count(first.cycles.value).text, swo_show_count(again.cycles.value).text,
                  swo_show_count(again.instructions.value).text,
                  interrupted ? " --mask-interrupts may help." : "",
                  session->may_reset ? "" : " With --reset, each pass starts from reset.");
}

/* Long stretches are four times as quick, and short ones cannot lose a wrap. */
static enum swo_status make_paced_pass(struct swo_stat_session *session, struct swo_stat_run *again,
                                       bool *made, struct swo_error *err)
{
    const struct swo_counter_setup *setup = &session->setup;
    if (setup->wraps && setup->session->plan.pin.hz >= SLOWEST_USEFUL_PIN_HZ &&
        session->runs[0].span.cycles >= SHORTEST_RUN_BY_PIN) {
        bool lost = false;
        SWO_TRY(swo_stat_try_pass(session, SWO_STAT_PACING_BY_PIN, again, made, err));
        for (unsigned run = 0; *made && run < session->request->repeat; run++)
            lost |= !again[run].not_paced && again[run].span.most[SWO_CPI] == SWO_NO_CEILING;
        if (!lost)
            return SWO_OK;
    }
    return swo_stat_try_pass(session, SWO_STAT_PACING, again, made, err);
}

enum swo_status swo_stat_count_paced(struct swo_stat_session *session, struct swo_stat_run *again,
                                     bool *repeatable, struct swo_error *err)
{
    const unsigned repeat = session->request->repeat;
    SWO_TRY(make_paced_pass(session, again, repeatable, err));
    uint64_t halts = 0;
    for (unsigned run = 0; *repeatable && run < repeat; run++) {
        struct swo_stat_run merged = session->runs[run];
        if (again[run].not_paced) {
            swo_json_note(session->found.result, "warning", "not_paced", "Pacing gave up: %s.%s",
                          again[run].not_paced,
                          again[run].span.least[SWO_EXC] ? " --mask-interrupts may help." : "");
            return SWO_OK;
        }
        *repeatable = merge(&session->halt_cost, &merged, &again[run]);
        if (!*repeatable)
            note_difference(session, &merged, &again[run]);
        halts += again[run].halts;
        again[run] = merged;
    }
    /* Runs that differ spoil those before them, which may have matched by luck. */
    for (unsigned run = 0; *repeatable && run < repeat; run++)
        session->runs[run] = again[run];
    session->found.paced_halts = *repeatable ? halts : 0;
    return SWO_OK;
}
