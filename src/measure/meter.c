#include "measure/meter.h"

#include <math.h>

#include "base/alloc.h"
#include "chip/registers.h"
#include "link/run_control.h"

enum swo_status swo_meter_read(struct swo_link *link, struct swo_reading *reading,
                               struct swo_error *err)
{
    uint32_t words[2 + SWO_SMALL_COUNTERS];
    SWO_TRY(swo_link_read_words(link, SWO_DWT_CTRL, words, SWO_COUNT(words), err));
    *reading = (struct swo_reading){.control = words[0], .cycles = words[1]};
    for (int i = 0; i < SWO_SMALL_COUNTERS; i++)
        reading->low[i] = words[2 + i] % SWO_SMALL_WRAP;
    return SWO_OK;
}

void swo_meter_add_wraps(struct swo_span *span, const struct swo_wrap_totals *first,
                         const struct swo_wrap_totals *last)
{
    bool heard = first && last, sound = heard && first->damage == last->damage;
    bool whole = sound && first->overflows == last->overflows;
    span->doubt = heard ? SWO_DOUBT_LOST : SWO_DOUBT_UNHEARD;
    for (int i = 0; i < SWO_SMALL_COUNTERS; i++) {
        if (sound)
            span->least[i] += SWO_SMALL_WRAP * (int64_t)(last->wraps[i] - first->wraps[i]);
        span->most[i] = whole ? span->least[i] : SWO_NO_CEILING;
    }
}

static void add_cost(struct swo_halt_cost *cost, const struct swo_reading *before,
                     const struct swo_reading *after)
{
    cost->least.cycles = SWO_MIN(cost->least.cycles, after->cycles - before->cycles);
    cost->most.cycles = SWO_MAX(cost->most.cycles, after->cycles - before->cycles);
    for (int i = 0; i < SWO_SMALL_COUNTERS; i++) {
        uint32_t added = (after->low[i] - before->low[i]) % SWO_SMALL_WRAP;
        cost->least.low[i] = SWO_MIN(cost->least.low[i], added);
        cost->most.low[i] = SWO_MAX(cost->most.low[i], added);
    }
}

static enum swo_status bounce(struct swo_run_control *control, unsigned times,
                              struct swo_halt_cost *cost, struct swo_error *err)
{
    struct swo_reading before, after;
    SWO_TRY(swo_meter_read(control->link, &before, err));
    for (unsigned i = 0; i < times; i++, before = after) {
        SWO_TRY(swo_run_control_bounce(control, err));
        SWO_TRY(swo_meter_read(control->link, &after, err));
        add_cost(cost, &before, &after);
    }
    return SWO_OK;
}

static enum swo_status look_while_halted(struct swo_link *link, unsigned times,
                                         struct swo_halt_cost *cost, struct swo_error *err)
{
    struct swo_reading first, later;
    SWO_TRY(swo_meter_read(link, &first, err));
    for (unsigned i = 0; i < times && (i == 0 || cost->cycles_run_on); i++) {
        SWO_TRY(swo_meter_read(link, &later, err));
        cost->cycles_run_on |= later.cycles != first.cycles;
        for (int counter = 0; counter < SWO_SMALL_COUNTERS; counter++)
            cost->counters_run_on |= (unsigned)(later.low[counter] != first.low[counter])
                                     << counter;
    }
    return SWO_OK;
}

enum swo_status swo_meter_measure_halt(struct swo_link *link, unsigned times,
                                       struct swo_halt_cost *cost, struct swo_error *err)
{
    *cost = (struct swo_halt_cost){0};
    SWO_TRY(look_while_halted(link, times, cost, err));
    if (cost->cycles_run_on)
        return SWO_OK;
    cost->least.cycles = UINT32_MAX;
    for (int i = 0; i < SWO_SMALL_COUNTERS; i++)
        cost->least.low[i] = UINT32_MAX;
    struct swo_run_control control = {.link = link};
    SWO_TRY(swo_run_control_read_pc(&control, err));
    enum swo_status status = swo_run_control_break_at(&control, control.pc, err);
    if (status == SWO_OK)
        status = bounce(&control, times, cost, err);
    enum swo_status cleared = swo_run_control_release(&control, status == SWO_OK ? err : NULL);
    return status == SWO_OK ? cleared : status;
}

static void widen(struct swo_figure *figure, double down, double up)
{
    if (down + up == 0 || (figure->high == 0 && up == 0)) /* no count is below zero */
        return;
    struct swo_figure doubt = swo_bounded(0, -down, up, swo_doubt_text(SWO_DOUBT_HALTS));
    *figure = swo_clamp(swo_add(*figure, doubt), 0, INFINITY);
}

static struct swo_counts solve_with_halted_time(struct swo_span span,
                                                const struct swo_halt_cost *cost)
{
    const char *reason = swo_doubt_text(SWO_DOUBT_HALTS);
    span.counters &= ~cost->counters_run_on;
    struct swo_counts counts = swo_span_solve(&span);
    if (counts.cycles.quality == SWO_EXACT)
        counts.cycles =
            swo_ranged(SWO_UPPER_BOUND, counts.cycles.value, 0, counts.cycles.value, reason);
    else
        counts.cycles = swo_unavailable(reason);
    counts.instructions = swo_unavailable(reason);
    for (int i = 0; i < SWO_SMALL_COUNTERS; i++)
        if (cost->counters_run_on >> i & 1)
            counts.counters[i] = swo_unavailable(reason);
    return counts;
}

struct swo_counts swo_meter_solve(struct swo_span span, const struct swo_halt_cost *cost,
                                  uint64_t halts)
{
    if (cost->cycles_run_on)
        return solve_with_halted_time(span, cost);
    span.cycles -= (int64_t)(halts * cost->least.cycles);
    for (int i = 0; i < SWO_SMALL_COUNTERS; i++) {
        span.least[i] -= (int64_t)(halts * cost->least.low[i]);
        if (span.most[i] != SWO_NO_CEILING)
            span.most[i] -= (int64_t)(halts * cost->least.low[i]);
    }
    struct swo_counts counts = swo_span_solve(&span);
    double spread = (double)halts * (cost->most.cycles - cost->least.cycles);
    widen(&counts.cycles, spread, 0);
    widen(&counts.instructions, spread, 0);
    for (int i = 0; i < SWO_SMALL_COUNTERS; i++) {
        spread = (double)halts * (cost->most.low[i] - cost->least.low[i]);
        widen(&counts.counters[i], spread, 0);
        widen(&counts.instructions, i == SWO_FOLD ? spread : 0, i == SWO_FOLD ? 0 : spread);
    }
    return counts;
}
