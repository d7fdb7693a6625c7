/* The rates that all rows share, and the figures of handlers, tasks and thread mode. */
#include "estimate/stall_rates.h"

#include <math.h>

#include "analysis/counters.h"
#include "base/stats.h"
#include "estimate/sampling.h"

#define WIDEST_USEFUL 0.6
#define MOST_STALLED 0.85 /* of a stretch of code; a run of divisions comes near it */
/* Firmware that repeats exactly for a while keeps its wraps in the same places. In 19 cases of 20
 * that moves at most this many counts across the edges of a stay. */
#define REPEATED_ERROR 5.0

static const enum swo_counter kinds[SWO_STALL_KINDS] = {SWO_CPI, SWO_LSU};
static const char few_wraps[] = "too sparse to tell: too few wraps fell in it; record for longer";

struct swo_stall_sum swo_stall_sum_of_kind(unsigned kind)
{
    struct swo_stall_sum sum = {.highest = MOST_STALLED};
    sum.weights[kinds[kind]] = 1;
    return sum;
}

struct swo_stall_sum swo_stall_sum_of_ipc(const struct swo_stall_basis *basis)
{
    const struct swo_cycle_breakdown *breakdown = &basis->breakdown;
    double folded = breakdown->counts[SWO_FOLD].value / breakdown->instructions.value;
    return (struct swo_stall_sum){.constant = 1,
                                  .weights = {[SWO_CPI] = -1, [SWO_LSU] = -1, [SWO_FOLD] = 1},
                                  .highest = folded > 0.1 ? 2 : 1};
}

double swo_stall_sum_wraps(const struct swo_stall_sum *sum, const struct swo_exposure *exposure)
{
    double wraps = 0;
    for (unsigned counter = 0; counter < SWO_CYC; counter++)
        wraps += sum->weights[counter] * exposure->wraps[counter];
    return wraps;
}

/* A visit catches its due rounded up or down, which varies by no more than a quarter. */
double swo_wraps_doubt(double wraps, double visits)
{
    const double z = SWO_Z95;
    return fmin(z * z / 2 + z * sqrt(fmin(wraps, visits / 4) + z * z / 4), visits);
}

struct swo_figure swo_stall_rate(const struct swo_stall_basis *basis,
                                 const struct swo_stall_sum *sum, double value, double below,
                                 double above, double unseen, const char *thin)
{
    for (unsigned counter = 0; counter < SWO_CYC; counter++)
        if (sum->weights[counter] && !swo_available(basis->breakdown.counts[counter]))
            return basis->breakdown.counts[counter];
    double low = (1 - unseen) * (value - below);
    double high = value + above + unseen * fmax(sum->highest - value - above, 0);
    if (!(below + above <= WIDEST_USEFUL))
        return swo_unavailable(thin);
    if (!(high - low <= WIDEST_USEFUL))
        return swo_unavailable("too sparse to tell: too many packets were lost");
    double most = sum->constant ? 2 : 1;
    return swo_ranged(SWO_ESTIMATE, value, fmin(fmax(low, 0), most), fmax(fmin(high, most), 0),
                      unseen > 0
                          ? "estimated from wraps; a 95 % interval, widened for the time lost"
                          : "estimated from wraps; a 95 % interval");
}

struct swo_figure swo_stall_share(const struct swo_stall_basis *basis, unsigned kind,
                                  struct swo_figure cycles)
{
    struct swo_figure all =
        kinds[kind] == SWO_CPI ? basis->breakdown.cpi_awake : basis->breakdown.counts[kinds[kind]];
    if (swo_available(cycles) && swo_available(all) && all.value <= 0)
        return swo_unavailable("there were no such stalls");
    struct swo_figure share = swo_clamp(swo_divide(cycles, all), 0, 1);
    if (!swo_available(share))
        return share;
    if (swo_selection_is_lossy(basis->selection) && share.high - share.low > WIDEST_USEFUL)
        return swo_unavailable("too sparse to tell: too many packets were lost");
    return swo_ranged(SWO_ESTIMATE, share.value, share.low, share.high, cycles.reason);
}

/* If every period of a handler adds the same multiple of 2^k to a counter, its wraps come at only
 * 256 / 2^k points of the period, and each stay can be out by one of them. */
static double repetition_doubt(const struct swo_context_time *handler, enum swo_counter counter)
{
    double periods = handler->entries - 1;
    double wraps = handler->wraps_at_last[counter] - handler->wraps_at_first[counter];
    for (unsigned points = 1; periods > 0 && points < SWO_WRAP; points *= 2) {
        double turns = round(points * wraps / periods);
        if (turns >= 1 && fabs(wraps - turns * periods / points) <= 1)
            return periods / points;
    }
    return 0;
}

static struct swo_exposure total_of(const struct swo_context_time *context_time)
{
    struct swo_exposure total = {0};
    for (size_t slice = 0; slice < SWO_SLICES; slice++) {
        total.cycles += context_time->slices[slice].cycles;
        for (unsigned counter = 0; counter < SWO_CYC; counter++)
            total.wraps[counter] += context_time->slices[slice].wraps[counter];
    }
    return total;
}

/* In cycles, either way. What one handler's edges move, thread mode gains or loses. */
static double count_doubt(const struct swo_stall_basis *basis,
                          const struct swo_context_time *context_time, bool sleeps,
                          enum swo_counter counter)
{
    struct swo_ratio batches = {0};
    for (const struct swo_exposure *at = context_time->slices;
         at < context_time->slices + SWO_SLICES; at++)
        if (at->cycles > 0)
            swo_ratio_add(&batches, at->wraps[counter], at->cycles);
    double repeated = sleeps ? 0 : repetition_doubt(context_time, counter);
    for (unsigned number = 1; sleeps && number < SWO_EXCEPTION_COUNT; number++)
        if (basis->tally.exceptions[number])
            repeated = hypot(repeated, repetition_doubt(basis->tally.exceptions[number], counter));
    double varying = fmin(SWO_WRAP * swo_ratio_doubt(&batches) * batches.time,
                          REPEATED_ERROR * context_time->count);
    double chance = swo_wraps_doubt(total_of(context_time).wraps[counter], context_time->count);
    double most = fmin(context_time->count, basis->breakdown.counts[counter].high / SWO_WRAP);
    return fmax(SWO_WRAP * fmin(fmax(chance, repeated), most), varying);
}

static struct swo_figure awake_cycles(const struct swo_stall_basis *basis,
                                      const struct swo_context_time *context_time, bool sleeps)
{
    if (!basis->tally.stamped)
        return swo_unavailable("the stream has no timestamps; turn them on");
    struct swo_exposure total = total_of(context_time);
    double awake = total.cycles, doubt = 0;
    if (sleeps && swo_available(basis->breakdown.counts[SWO_SLEEP])) {
        awake -= SWO_WRAP * total.wraps[SWO_SLEEP];
        doubt = count_doubt(basis, context_time, sleeps, SWO_SLEEP);
    } else if (sleeps && context_time->samples > 0) {
        struct swo_figure asleep = swo_proportion(context_time->asleep, context_time->samples);
        awake *= 1 - asleep.value;
        doubt = fmax(total.cycles * fmax(asleep.high - asleep.value, asleep.value - asleep.low),
                     basis->breakdown.cycles.value * basis->shares.aliasing.sleep_doubt *
                         (context_time->asleep > 0));
    } else if (sleeps) {
        return basis->breakdown.counts[SWO_SLEEP];
    }
    /* Coarse timestamps round each end of each stay. */
    doubt = hypot(doubt,
                  (basis->selection->settings->trace.timestamps - 1) * sqrt(context_time->count));
    doubt += context_time->doubt;
    return swo_ranged(SWO_ESTIMATE, awake, fmax(awake - doubt, 0), fmax(awake + doubt, 0),
                      "from the timestamps, without sleep; a 95 % interval");
}

/* For a task's row, the stalls that no task or handler was given: those before the recorder's first
 * record, after its last, and in its gaps. They may be this task's. */
static double unowned_stalls(const struct swo_stall_basis *basis,
                             const struct swo_context_time *context_time, enum swo_counter counter)
{
    const struct swo_stall_tally *tally = &basis->tally;
    double wraps = 0;
    bool is_task = false;
    for (unsigned task = 0; task < SWO_TASK_COUNT; task++) {
        is_task |= tally->tasks[task] == context_time;
        wraps += tally->tasks[task] ? total_of(tally->tasks[task]).wraps[counter] : 0;
    }
    for (unsigned number = 1; number < SWO_EXCEPTION_COUNT; number++)
        wraps += tally->exceptions[number] ? total_of(tally->exceptions[number]).wraps[counter] : 0;
    return is_task ? fmax(basis->breakdown.counts[counter].value - SWO_WRAP * wraps, 0) : 0;
}

struct swo_stall_row swo_stalls_of_context(const struct swo_stall_basis *basis,
                                           const struct swo_context_time *context_time, bool sleeps)
{
    struct swo_exposure total = total_of(context_time);
    struct swo_figure awake = awake_cycles(basis, context_time, sleeps),
                      elapsed = basis->breakdown.cycles;
    double lost = swo_selection_is_lossy(basis->selection)
                      ? fmax(elapsed.high - basis->tally.known_cycles, 0)
                      : 0;
    double doubts[SWO_CYC] = {0};
    for (unsigned counter = 0; counter < SWO_CYC; counter++)
        doubts[counter] = count_doubt(basis, context_time, sleeps, counter);
    if (sleeps && basis->breakdown.cpi_awake.value < basis->breakdown.counts[SWO_CPI].value) {
        total.wraps[SWO_CPI] = fmax(total.wraps[SWO_CPI] - total.wraps[SWO_SLEEP], 0);
        doubts[SWO_CPI] = hypot(doubts[SWO_CPI], doubts[SWO_SLEEP]);
    }

    struct swo_stall_row row = {.samples = context_time->samples - context_time->asleep};
    for (unsigned kind = 0; kind <= SWO_STALL_KINDS; kind++) {
        bool ipc = kind == SWO_STALL_KINDS;
        struct swo_stall_sum sum = ipc ? swo_stall_sum_of_ipc(basis) : swo_stall_sum_of_kind(kind);
        double count = SWO_WRAP * swo_stall_sum_wraps(&sum, &total), doubt = 0;
        for (unsigned counter = 0; counter < SWO_CYC; counter++)
            doubt = hypot(doubt, sum.weights[counter] * doubts[counter]);
        double rate = count / awake.value;
        double half = hypot(doubt, rate * (awake.high - awake.value)) / awake.low;
        *(ipc ? &row.ipc : &row.per_cycle[kind]) =
            swo_available(awake)
                ? swo_stall_rate(basis, &sum, sum.constant + rate, half, half,
                                 lost ? 1 / (1 + awake.value / lost) : 0, few_wraps)
                : awake;
        if (!ipc)
            row.shares[kind] =
                swo_stall_share(basis, kind,
                                swo_ranged(SWO_ESTIMATE, count, fmax(count - doubt, 0),
                                           count + doubt + lost * MOST_STALLED +
                                               unowned_stalls(basis, context_time, kinds[kind]),
                                           "estimated from wraps; a 95 % interval"));
    }
    /* The runs that the window's edges cut are in no row. */
    awake.high += fmax(lost, elapsed.value - basis->tally.known_cycles);
    row.share = swo_clamp(swo_divide(awake, elapsed), 0, 1);
    return row;
}
