/* Runs a halted Cortex-M from one address to another, through its own debug registers. A server's
 * "resume" may step first, or let interrupts run; here every resume is known, and counted. */
#ifndef SWO_LINK_RUN_CONTROL_H
#define SWO_LINK_RUN_CONTROL_H

#include <signal.h>

#include "link/semihosting.h"

struct swo_held_breakpoint {
    bool set, patched;
    uint32_t address, original; /* the halfword under a BKPT */
};

/* How a program stopped by itself. */
enum swo_program_end {
    SWO_NOT_ENDED,
    SWO_ENDED_AT_BKPT,
    SWO_ENDED_BY_EXIT, /* semihosting's, with success */
};

struct swo_run_control;
/* Resumes the core, and returns once it has halted for a reason that is not the runner's own. */
typedef enum swo_status swo_runner_fn(void *context, struct swo_run_control *control,
                                      double deadline, struct swo_error *err);

/* Set `link` and the options, and zero the rest. It holds one breakpoint at a time. */
struct swo_run_control {
    struct swo_link *link;
    const volatile sig_atomic_t *cancel; /* may be NULL */
    bool mask_interrupts;                /* while it runs; a step always masks them */
    swo_runner_fn *runner;               /* NULL for swo_run_control_run */
    void *runner_context;
    uint32_t halt_cycles; /* the most that a resume adds to CYCCNT */

    uint32_t pc;
    uint64_t resumes;
    /* With `follow_cycles`, CYCCNT is read while the core runs, and its wraps are kept. */
    bool follow_cycles;
    uint64_t cycles;
    uint64_t uncounted_steps;   /* with `follow_cycles`: those that the counters did not see */
    uint64_t unmasked_handlers; /* that a step entered although interrupts were masked */
    enum swo_program_end ended; /* after a failure with "halted" */
    struct swo_held_breakpoint breakpoint;
    struct swo_semihosting semihosting;
};

enum swo_status swo_run_control_read_pc(struct swo_run_control *control, struct swo_error *err);
/* Brings `cycles` up to a reading of CYCCNT. */
void swo_run_control_update_cycles(struct swo_run_control *control, uint32_t cyccnt);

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
 * (by the link's wall clock), with "cancelled", or with "halted" if it stops elsewhere. It answers
 * semihosting calls on the way, unless the server is shared. */
enum swo_status swo_run_control_run_to(struct swo_run_control *control, uint32_t address,
                                       double deadline, struct swo_error *err);

/* For runners. The first resumes and waits for any halt; the others are its two halves, with one
 * more access in the resume's round trip. */
enum swo_status swo_run_control_run(struct swo_run_control *control, double deadline,
                                    struct swo_error *err);
enum swo_status swo_run_control_resume_after(struct swo_run_control *control,
                                             struct swo_transfer access, struct swo_error *err);
enum swo_status swo_run_control_wait(struct swo_run_control *control, double deadline,
                                     struct swo_error *err);

/* What an exception stacked, for a core at a handler's first instruction. */
struct swo_interrupted {
    bool found; /* LR holds an exception return */
    uint32_t pc, exception;
};

enum swo_status swo_run_control_interrupted(struct swo_run_control *control,
                                            struct swo_interrupted *interrupted,
                                            struct swo_error *err);

#endif
