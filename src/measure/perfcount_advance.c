/* `perfcount advance`: a paced run behind the back of GDB and its server, which go on believing
 * that the core is halted. Its breakpoint stays under the PC for the `stepi` that follows in the
 * script: that executes nothing, and both then read the registers anew. */
#include <math.h>

#include "chip/cores.h"
#include "chip/registers.h"
#include "link/core.h"
#include "measure/perfcount_session.h"

/* Each halt takes GDB some milliseconds. Pacing gives up at twice this. */
#define PATIENCE_CYCLES 1000000
#define MOST_BREAKPOINTS 16

static void widen(struct swo_counts *counts, double halts)
{
    const double most = SWO_PACING_DISTURBANCE * halts;
    const struct swo_figure doubt =
        swo_bounded(0, -most, most, "each halt of a paced run may have moved a count by two");
    struct swo_figure *moved[] = {&counts->cycles,
                                  &counts->instructions,
                                  &counts->counters[SWO_CPI],
                                  &counts->counters[SWO_LSU],
                                  &counts->counters[SWO_FOLD],
                                  NULL};
    for (size_t i = 0; moved[i]; i++)
        *moved[i] = swo_clamp(swo_add(*moved[i], doubt), 0, INFINITY);
}

static enum swo_status run_paced(struct swo_advance *advance, struct swo_pacing *pacing,
                                 uint32_t address, struct swo_error *err)
{
    struct swo_run_control *control = &advance->control;
    const uint32_t enables = SWO_FIVE_COUNTERS << SWO_CTRL_EVTENA_SHIFT | SWO_CTRL_CYCCNTENA;
    SWO_TRY(swo_journal_write(&advance->journal, swo_core_register(SWO_DWT_CTRL), enables, enables,
                              err));
    SWO_TRY(swo_run_control_read_pc(control, err));
    SWO_TRY(swo_pacing_begin(pacing, control, err));
    enum swo_status status = swo_run_control_run_to(control, address, INFINITY, err);
    control->runner = NULL;
    SWO_TRY(status);
    SWO_TRY(swo_pacing_end(pacing, control, err));
    SWO_TRY(swo_run_control_break_at(control, address, err));
    /* The server takes the first comparators for its own step, so ours goes into all the rest. */
    while (advance->copies < MOST_BREAKPOINTS &&
           swo_core_breakpoint(control->link, address, true, NULL) == SWO_OK)
        advance->copies++;
    return SWO_OK;
}

enum swo_status swo_advance_run(struct swo_advance *advance, struct swo_link *link, uint32_t cpuid,
                                const struct swo_halt_cost *cost, uint32_t address,
                                struct swo_error *err)
{
    *advance = (struct swo_advance){.control.link = link, .journal.link = link, .under_way = true};
    struct swo_pacing pacing = {&advance->journal, swo_core_of_cpuid(cpuid)->armv8,
                                SWO_PACING_STRETCH, .expected_cycles = PATIENCE_CYCLES};
    SWO_TRY(run_paced(advance, &pacing, address, err));
    struct swo_span span = swo_pacing_span(&pacing);
    span.formula = swo_formula_of_cpuid(cpuid);
    advance->counts = swo_meter_solve(span, cost, advance->control.resumes);
    if (advance->control.resumes > 1)
        widen(&advance->counts, (double)advance->control.resumes - 1);
    advance->gave_up = pacing.gave_up;
    advance->arrived = true;
    return SWO_OK;
}

enum swo_status swo_advance_clear(struct swo_advance *advance, struct swo_error *err)
{
    advance->under_way = false;
    swo_journal_undo(&advance->journal);
    for (; advance->copies > 0; advance->copies--)
        SWO_TRY(swo_core_breakpoint(advance->control.link, advance->control.pc, false, err));
    return swo_run_control_release(&advance->control, err);
}
