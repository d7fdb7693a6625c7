#include "link/run_control.h"

#include "base/alloc.h"
#include "base/units.h"
#include "chip/registers.h"
#include "link/core.h"
#include "os/wait.h"
#include "wire/packet.h"

#define BKPT_INSTRUCTION 0xbe00u
#define EXC_RETURN_PREFIX 0xffu
#define EXC_RETURN_ON_PSP (1u << 2)
#define FRAME_PC 24 /* then xPSR */
#define IPSR_MASK 0x1ffu
#define RAM_START 0x20000000u
#define HALT_SECONDS 5
#define LONGEST_NAP 0.01

enum swo_status swo_run_control_read_pc(struct swo_run_control *control, struct swo_error *err)
{
    return swo_core_read_register(control->link, SWO_REGISTER_PC, &control->pc, err);
}

void swo_run_control_update_cycles(struct swo_run_control *control, uint32_t cyccnt)
{
    control->cycles += cyccnt - (uint32_t)control->cycles;
}

static enum swo_status remove_breakpoint(struct swo_run_control *control, struct swo_error *err)
{
    struct swo_held_breakpoint held = control->breakpoint;
    control->breakpoint.set = false;
    if (!held.set)
        return SWO_OK;
    if (!held.patched)
        return swo_core_breakpoint(control->link, held.address, false, err);
    uint32_t now = 0;
    SWO_TRY(swo_link_read_item(control->link, SWO_CORE_PORT, held.address, 2, &now, err));
    if (now != BKPT_INSTRUCTION) /* the firmware has copied code over it */
        return SWO_OK;
    return swo_link_write_item(control->link, SWO_CORE_PORT, held.address, 2, held.original, err);
}

/* False if the memory does not take the instruction. */
static bool patch(struct swo_link *link, struct swo_held_breakpoint *held)
{
    uint32_t now = 0, at = held->address;
    return swo_link_read_item(link, SWO_CORE_PORT, at, 2, &held->original, NULL) == SWO_OK &&
           swo_link_write_item(link, SWO_CORE_PORT, at, 2, BKPT_INSTRUCTION, NULL) == SWO_OK &&
           swo_link_read_item(link, SWO_CORE_PORT, at, 2, &now, NULL) == SWO_OK &&
           now == BKPT_INSTRUCTION;
}

enum swo_status swo_run_control_break_at(struct swo_run_control *control, uint32_t address,
                                         struct swo_error *err)
{
    if (control->breakpoint.set && control->breakpoint.address == address)
        return SWO_OK;
    SWO_TRY(remove_breakpoint(control, err));
    struct swo_held_breakpoint held = {.set = true, .address = address};
    enum swo_status status = swo_core_breakpoint(control->link, address, true, err);
    held.patched = status != SWO_OK && address >= RAM_START && patch(control->link, &held);
    if (status != SWO_OK && !held.patched)
        return status;
    control->breakpoint = held;
    return SWO_OK;
}

enum swo_status swo_run_control_release(struct swo_run_control *control, struct swo_error *err)
{
    SWO_TRY(swo_core_halt(control->link, err));
    SWO_TRY(remove_breakpoint(control, err));
    return swo_link_write32(control->link, SWO_DFSR, SWO_DFSR_BKPT,
                            err); /* or the server misreads it */
}

static enum swo_status resume(struct swo_run_control *control, uint32_t bits, struct swo_error *err)
{
    control->resumes++;
    return swo_core_resume_with(control->link, bits, err);
}

static enum swo_status nudge(struct swo_run_control *control, uint32_t bits, struct swo_error *err)
{
    bool halted = false;
    SWO_TRY(resume(control, bits | SWO_DHCSR_C_MASKINTS, err));
    SWO_TRY(swo_core_wait_halt(control->link, HALT_SECONDS, &halted, err));
    if (!halted)
        return swo_fail(err, SWO_SYSTEM, "target_access", "the core did not halt again at 0x%08x",
                        control->pc);
    return SWO_OK;
}

enum swo_status swo_run_control_bounce(struct swo_run_control *control, struct swo_error *err)
{
    return nudge(control, 0, err);
}

static enum swo_status check_cancel(const struct swo_run_control *control, struct swo_error *err)
{
    if (control->cancel && *control->cancel)
        return swo_fail(err, SWO_SYSTEM, "cancelled", "interrupted");
    return SWO_OK;
}

enum swo_status swo_run_control_wait(struct swo_run_control *control, double deadline,
                                     struct swo_error *err)
{
    const uint32_t addresses[] = {SWO_DHCSR, SWO_DWT_CYCCNT};
    double nap = 0.0002;
    for (;;) {
        uint32_t words[SWO_COUNT(addresses)] = {0};
        SWO_TRY(
            swo_link_read_each(control->link, addresses, 1u + control->follow_cycles, words, err));
        if (words[0] & SWO_DHCSR_S_HALT)
            return SWO_OK;
        if (control->follow_cycles && words[1] - (uint32_t)control->cycles <= INT32_MAX)
            swo_run_control_update_cycles(control, words[1]);
        if (words[0] & SWO_DHCSR_S_LOCKUP)
            return swo_fail_hint(err, SWO_SYSTEM, "locked_up", "find the fault with a debugger",
                                 "the core has locked up");
        SWO_TRY(check_cancel(control, err));
        if (swo_wall_seconds(control->link->wall_clock) > deadline)
            return swo_fail(err, SWO_SYSTEM, "timeout", "timed out");
        swo_sleep(nap);
        nap = SWO_MIN(2 * nap, LONGEST_NAP);
    }
}

enum swo_status swo_run_control_run(struct swo_run_control *control, double deadline,
                                    struct swo_error *err)
{
    SWO_TRY(resume(control, control->mask_interrupts ? SWO_DHCSR_C_MASKINTS : 0, err));
    return swo_run_control_wait(control, deadline, err);
}

enum swo_status swo_run_control_resume_after(struct swo_run_control *control,
                                             struct swo_transfer access, struct swo_error *err)
{
    struct swo_link *link = control->link;
    const uint32_t mask = control->mask_interrupts ? SWO_DHCSR_C_MASKINTS : 0;
    struct swo_transfer words[] = {
        access, {SWO_DHCSR, SWO_DHCSR_DBGKEY | SWO_DHCSR_C_DEBUGEN | mask, true}};
    bool mask_is_set = !link->shared && link->interrupts_masked == control->mask_interrupts;
    SWO_TRY(check_cancel(control, err));
    SWO_TRY(swo_link_transfer(link, words, mask_is_set ? 2 : 1, err));
    control->resumes += mask_is_set;
    return mask_is_set ? SWO_OK : resume(control, mask, err);
}

enum swo_status swo_run_control_interrupted(struct swo_run_control *control,
                                            struct swo_interrupted *interrupted,
                                            struct swo_error *err)
{
    uint32_t lr = 0, frame = 0, stacked[2];
    SWO_TRY(swo_core_read_register(control->link, SWO_REGISTER_LR, &lr, err));
    *interrupted =
        (struct swo_interrupted){.found = lr >> 24 == EXC_RETURN_PREFIX && lr != UINT32_MAX};
    if (!interrupted->found)
        return SWO_OK;
    SWO_TRY(swo_core_read_register(
        control->link, lr & EXC_RETURN_ON_PSP ? SWO_REGISTER_PSP : SWO_REGISTER_SP, &frame, err));
    SWO_TRY(swo_link_read_words(control->link, frame + FRAME_PC, stacked, 2, err));
    interrupted->pc = stacked[0] & ~1u;
    interrupted->exception = stacked[1] & IPSR_MASK;
    return SWO_OK;
}

static enum swo_status refuse_a_fault(struct swo_run_control *control, struct swo_error *err)
{
    const uint32_t hard_fault = 3, secure_fault = 7;
    uint32_t xpsr = 0;
    SWO_TRY(swo_core_read_register(control->link, SWO_REGISTER_XPSR, &xpsr, err));
    if ((xpsr & IPSR_MASK) < hard_fault || (xpsr & IPSR_MASK) > secure_fault)
        return SWO_OK;
    return swo_fail_hint(err, SWO_SYSTEM, "halted", "'swoscope crash' says why",
                         "the firmware faulted, and stopped in the handler at 0x%08x", control->pc);
}

/* Whether the core stands in a handler that came in just ahead of the instruction at `address`. */
static enum swo_status entered_handler(struct swo_run_control *control, uint32_t address,
                                       bool *entered, struct swo_error *err)
{
    struct swo_interrupted interrupted;
    *entered = swo_run_control_interrupted(control, &interrupted, NULL) == SWO_OK &&
               interrupted.found && interrupted.pc == address;
    return *entered ? refuse_a_fault(control, err) : SWO_OK;
}

/* `*passed` is false if there is no BKPT instruction at the PC. A semihosting call is answered and
 * passed, and any other ends the program. */
static enum swo_status pass_bkpt(struct swo_run_control *control, bool *passed,
                                 struct swo_error *err)
{
    struct swo_link *link = control->link;
    uint32_t opcode = 0, exit_status = 0;
    bool exits = false;
    SWO_TRY(swo_link_read_item(link, SWO_CORE_PORT, control->pc, 2, &opcode, err));
    *passed = (opcode & 0xff00) == BKPT_INSTRUCTION;
    if (!*passed)
        return SWO_OK;
    SWO_TRY(refuse_a_fault(control, err));
    if (opcode == SWO_SEMIHOSTING_BKPT)
        SWO_TRY(swo_semihosting_exit(link, &exits, &exit_status, err));
    if (exits && exit_status)
        return swo_fail(err, SWO_SYSTEM, "halted", "the program exited with status %d",
                        (int)exit_status);
    if (exits || opcode != SWO_SEMIHOSTING_BKPT) {
        control->ended = exits ? SWO_ENDED_BY_EXIT : SWO_ENDED_AT_BKPT;
        return swo_fail(err, SWO_SYSTEM, "halted", "the program %s at 0x%08x",
                        exits ? "exited" : "stopped at a bkpt", control->pc);
    }
    if (link->shared)
        return swo_fail_hint(err, SWO_SYSTEM, "halted",
                             "with --probe, and no shared server, swoscope answers it",
                             "the program made a semihosting call at 0x%08x", control->pc);
    SWO_TRY(swo_semihosting_answer(&control->semihosting, link, err));
    control->pc += 2;
    return swo_core_write_register(link, SWO_REGISTER_PC, control->pc, err);
}

/* Runs into the breakpoint at `address`, which may be where the core stands. */
static enum swo_status run_into(struct swo_run_control *control, uint32_t address, double deadline,
                                struct swo_error *err)
{
    SWO_TRY(swo_run_control_break_at(control, address, err));
    for (;;) {
        SWO_TRY(control->runner ? control->runner(control->runner_context, control, deadline, err)
                                : swo_run_control_run(control, deadline, err));
        if (control->link->shared) /* lets the server read the registers now, not amid our reads */
            SWO_TRY(swo_core_notify_server(control->link, err));
        SWO_TRY(swo_run_control_read_pc(control, err));
        if (control->pc == address)
            return SWO_OK;
        bool explained = false;
        SWO_TRY(pass_bkpt(control, &explained, err));
        /* Cortex-M7 erratum 3092511: it halts in a handler that starts just at the breakpoint. */
        if (!explained)
            SWO_TRY(entered_handler(control, address, &explained, err));
        if (!explained)
            return swo_fail_hint(
                err, SWO_SYSTEM, "halted", "remove the debugger's breakpoints and watchpoints",
                "the core halted at 0x%08x, where swoscope has no breakpoint", control->pc);
        if (swo_wall_seconds(control->link->wall_clock) > deadline)
            return swo_fail(err, SWO_SYSTEM, "timeout", "timed out");
    }
}

/* No source says whether the counters count in a step, so each step of a counted run shows it. */
static enum swo_status step_and_look(struct swo_run_control *control, struct swo_error *err)
{
    const uint32_t addresses[] = {SWO_DWT_CYCCNT, SWO_DWT_COUNTER(SWO_FOLD)};
    uint32_t before[2] = {0}, after[2] = {0};
    if (!control->follow_cycles)
        return nudge(control, SWO_DHCSR_C_STEP, err);
    SWO_TRY(swo_link_read_each(control->link, addresses, 2, before, err));
    SWO_TRY(nudge(control, SWO_DHCSR_C_STEP, err));
    SWO_TRY(swo_link_read_each(control->link, addresses, 2, after, err));
    control->uncounted_steps +=
        after[0] - before[0] <= control->halt_cycles && after[1] == before[1];
    return SWO_OK;
}

enum swo_status swo_run_control_step(struct swo_run_control *control, struct swo_error *err)
{
    const uint32_t from = control->pc;
    control->ended = SWO_NOT_ENDED;
    for (;;) {
        SWO_TRY(check_cancel(control, err));
        SWO_TRY(remove_breakpoint(control, err));
        SWO_TRY(step_and_look(control, err));
        SWO_TRY(swo_run_control_read_pc(control, err));
        bool entered = false, passed = false;
        if (control->pc == from)
            return pass_bkpt(control, &passed, err);
        /* Cortex-M7 erratum 702596: a step enters a handler that was pending before the mask. */
        if (control->pc != from + 2 && control->pc != from + 4)
            SWO_TRY(entered_handler(control, from, &entered, err));
        if (!entered)
            return SWO_OK;
        const bool masked = control->mask_interrupts;
        control->unmasked_handlers++;
        control->mask_interrupts = true;
        enum swo_status status = run_into(
            control, from, swo_wall_seconds(control->link->wall_clock) + HALT_SECONDS, err);
        control->mask_interrupts = masked;
        SWO_TRY(status);
    }
}

enum swo_status swo_run_control_run_to(struct swo_run_control *control, uint32_t address,
                                       double deadline, struct swo_error *err)
{
    control->ended = SWO_NOT_ENDED;
    if (swo_wall_seconds(control->link->wall_clock) > deadline)
        return swo_fail(err, SWO_SYSTEM, "timeout", "timed out");
    if (control->pc == address) {
        SWO_TRY(swo_run_control_step(control, err));
        if (control->pc == address)
            return SWO_OK;
    }
    return run_into(control, address, deadline, err);
}
