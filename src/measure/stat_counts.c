/* A run's counts, from all that the passes saw of it. */
#include <math.h>

#include "measure/stat_session.h"

#define LONGEST_INSTRUCTION 64 /* in cycles, with wait states */

/* With the instructions known, the cycles left over limit the wraps that went unseen. */
static void narrow_counters(struct swo_counts *counts, const struct swo_steps *steps)
{
    struct swo_figure *fold = &counts->counters[SWO_FOLD];
    double spare = floor(fmax((double)steps->if_thens - fold->low, 0) / SWO_SMALL_WRAP);
    double most_folded = fmin(fold->high, fold->low + spare * SWO_SMALL_WRAP);
    double unseen = counts->cycles.high - (double)steps->instructions + most_folded;
    for (int i = SWO_CPI; i < SWO_FOLD; i++)
        unseen -= counts->counters[i].low;
    for (int i = 0; i < SWO_SMALL_COUNTERS && unseen >= 0; i++) {
        struct swo_figure *count = &counts->counters[i];
        count->high = i == SWO_FOLD ? most_folded : fmin(count->high, count->low + unseen);
        if (count->high == count->low)
            *count = swo_exact(count->low);
    }
}

/* Each such step was one instruction, of a length that nothing tells. */
static void add_uncounted_steps(struct swo_counts *counts, uint64_t uncounted)
{
    const char *reason = "the counters of this core do not count while it steps";
    const double steps = (double)uncounted, most = steps * LONGEST_INSTRUCTION;
    struct swo_figure stalls = swo_ranged(SWO_LOWER_BOUND, 0, 0, most, reason);
    struct swo_counts more = {
        swo_ranged(SWO_LOWER_BOUND, steps, 0, most, reason),
        swo_exact(steps),
        {stalls, stalls, swo_exact(0), stalls, swo_ranged(SWO_LOWER_BOUND, 0, 0, steps, reason)}};
    swo_counts_add(counts, more);
}

struct swo_counts swo_stat_counts(const struct swo_stat_session *session,
                                  const struct swo_stat_run *run)
{
    struct swo_counts counts = swo_meter_solve(run->span, &session->halt_cost, run->halts);
    if (run->uncounted_steps)
        add_uncounted_steps(&counts, run->uncounted_steps);
    double stepped = (double)run->steps.instructions;
    if (!run->steps.finished && stepped > 0)
        counts.instructions = swo_ranged(SWO_LOWER_BOUND, stepped, stepped, INFINITY,
                                         "stepping stopped at --max-steps");
    if (!run->steps.finished)
        return counts;
    if (swo_available(counts.instructions) && run->span.formula != SWO_FORMULA_UNDOCUMENTED &&
        !run->uncounted_steps)
        narrow_counters(&counts, &run->steps);
    counts.instructions = swo_exact(stepped);
    return counts;
}
