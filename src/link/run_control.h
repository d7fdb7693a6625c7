/* Runs a halted Cortex-M from one address to another, through its own debug registers. A server's
 * "resume" may step first, or let interrupts run; here every resume is known, and counted. */
#ifndef SWO_LINK_RUN_CONTROL_H
#define SWO_LINK_RUN_CONTROL_H

#include <signal.h>

#include "link/link.h"

struct swo_held_breakpoint {
    bool set, patched;
    uint32_t address, original; /* the halfword under a BKPT */
};

/* Set `link` and the options, and zero the rest. It holds one breakpoint at a time. */
struct swo_run_control {
    struct swo_link *link;
    const volatile sig_atomic_t *cancel; /* may be NULL */
    bool mask_interrupts;                /* while it runs; a step always masks them */

    uint32_t pc;
    uint64_t resumes;
    /* With `follow_cycles`, CYCCNT is read while the core runs, and its wraps are kept. */
    bool follow_cycles;
    uint64_t cycles;
    struct swo_held_breakpoint breakpoint;
};

enum swo_status swo_run_control_read_pc(struct swo_run_control *control, struct swo_error *err);
/* Brings `cycles` up to a reading of CYCCNT. */
void swo_run_control_note_cycles(struct swo_run_control *control, uint32_t cyccnt);

/* Moves the breakpoint. In RAM that the breakpoint unit cannot reach, it is a BKPT instruction. */
enum swo_status swo_run_control_break_at(struct swo_run_control *control, uint32_t address,
                                         struct swo_error *err);
/* Halts the core, removes the breakpoint and unmasks interrupts. */
enum swo_status swo_run_control_release(struct swo_run_control *control, struct swo_error *err);

/* Resumes with the breakpoint under the PC, so that nothing executes. */
enum swo_status swo_run_control_bounce(struct swo_run_control *control, struct swo_error *err);
/* One instruction, with the breakpoint removed. */
enum swo_status swo_run_control_step(struct swo_run_control *control, struct swo_error *err);
/* Executes at least one instruction, and halts at `address`. Fails with "timeout" at `deadline`
 * (by the link's wall clock), with "cancelled", or with "halted" if it stops elsewhere. */
enum swo_status swo_run_control_run_to(struct swo_run_control *control, uint32_t address,
                                       double deadline, struct swo_error *err);

#endif
