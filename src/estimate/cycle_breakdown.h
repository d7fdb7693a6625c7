/* Where a selection's cycles went: counts, CPU load, instructions and IPC. */
#ifndef SWO_ESTIMATE_CYCLE_BREAKDOWN_H
#define SWO_ESTIMATE_CYCLE_BREAKDOWN_H

#include "estimate/shares.h"
#include "query/selection.h"

/* What the five counts and the elapsed cycles imply. */
struct swo_cycle_breakdown {
    struct swo_figure cycles;
    struct swo_figure counts[SWO_COUNTER_COUNT];
    bool cpi_includes_sleep;     /* in `counts`, as an early Cortex-M3 has it; not in the rest */
    bool sleep_sampled;          /* its count comes from the PC samples */
    struct swo_figure cpi_awake; /* the CPI count, less any sleep that it took in */

    struct swo_figure cpu_load, instructions, ipc, ipc_awake;
    struct swo_figure shares[SWO_FOLD]; /* of the cycles: CPI, EXC, SLEEP and LSU */
    struct swo_figure executing;        /* the share in which an instruction was executed */
};

/* Fills the rest of `breakdown` from its cycles and counts. */
void swo_cycle_breakdown_settle(struct swo_cycle_breakdown *breakdown);

/* The whole breakdown of a window. */
struct swo_cycle_breakdown swo_cycle_breakdown_of(const struct swo_selection *selection);
/* The same for a caller that has found the shares already, which is slow. `shares` may be NULL. */
struct swo_cycle_breakdown swo_cycle_breakdown_given(const struct swo_selection *selection,
                                                     const struct swo_shares *shares);

/* The same from the counters alone, where samples would complete it. */
struct swo_cycle_breakdown swo_cycle_breakdown_counted(const struct swo_selection *selection);
/* The breakdown of a window's clean stretches. The counts are unavailable if it has none. */
struct swo_cycle_breakdown swo_cycle_breakdown_of_clean(const struct swo_selection *selection);

#endif
