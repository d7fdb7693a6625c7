#include "link/run_control.h"

#include "base/alloc.h"
#include "base/units.h"
#include "chip/registers.h"
#include "link/core.h"
#include "os/wait.h"

#define BKPT_INSTRUCTION 0xbe00u
#define RAM_START 0x20000000u
#define HALT_SECONDS 5
#define LONGEST_NAP 0.01

enum swo_status swo_run_control_read_pc(struct swo_run_control *control, struct swo_error *err)
{
    return swo_core_read_register(control->link, SWO_REGISTER_PC, &control->pc, err);
}

void swo_run_control_note_cycles(struct swo_run_control *control, uint32_t cyccnt)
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

enum swo_status swo_run_control_step(struct swo_run_control *control, struct swo_error *err)
{
    SWO_TRY(check_cancel(control, err));
    SWO_TRY(remove_breakpoint(control, err));
    SWO_TRY(nudge(control, SWO_DHCSR_C_STEP, err));
    return swo_run_control_read_pc(control, err);
}

static enum swo_status wait_for_halt(struct swo_run_control *control, double deadline,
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
            swo_run_control_note_cycles(control, words[1]);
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

enum swo_status swo_run_control_run_to(struct swo_run_control *control, uint32_t address,
                                       double deadline, struct swo_error *err)
{
    if (swo_wall_seconds(control->link->wall_clock) > deadline)
        return swo_fail(err, SWO_SYSTEM, "timeout", "timed out");
    if (control->pc == address) {
        SWO_TRY(swo_run_control_step(control, err));
        if (control->pc == address)
            return SWO_OK;
    }
    SWO_TRY(swo_run_control_break_at(control, address, err));
    SWO_TRY(resume(control, control->mask_interrupts ? SWO_DHCSR_C_MASKINTS : 0, err));
    SWO_TRY(wait_for_halt(control, deadline, err));
    if (control->link->shared) /* lets the server read the registers now, and not amid our reads */
        SWO_TRY(swo_core_notify_server(control->link, err));
    SWO_TRY(swo_run_control_read_pc(control, err));
    if (control->pc != address)
        return swo_fail_hint(err, SWO_SYSTEM, "halted",
                             "remove the debugger's breakpoints, and any bkpt or semihosting call",
                             "the core halted at 0x%08x, where swoscope has no breakpoint",
                             control->pc);
    return SWO_OK;
}
