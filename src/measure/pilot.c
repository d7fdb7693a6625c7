#include "measure/pilot.h"

#include "base/alloc.h"
#include "base/units.h"
#include "chip/registers.h"
#include "link/core.h"
#include "link/wait.h"

#define DFSR 0xe000ed30u
#define DFSR_BKPT 2u
#define DHCSR_RUN 0xa05f0001u /* the key and C_DEBUGEN */
#define C_HALT (1u << 1)
#define C_STEP (1u << 2)
#define C_MASKINTS (1u << 3)
#define BKPT_INSTRUCTION 0xbe00u
#define RAM_START 0x20000000u
#define HALT_SECONDS 5
#define LONGEST_NAP 0.01

enum swo_status swo_pilot_read_pc(struct swo_pilot *pilot, struct swo_error *err)
{
    return swo_core_read_register(pilot->link, SWO_REGISTER_PC, &pilot->pc, err);
}

void swo_pilot_note_cycles(struct swo_pilot *pilot, uint32_t cyccnt)
{
    pilot->cycles += cyccnt - (uint32_t)pilot->cycles;
}

static enum swo_status remove_breakpoint(struct swo_pilot *pilot, struct swo_error *err)
{
    struct swo_held_breakpoint held = pilot->breakpoint;
    pilot->breakpoint.set = false;
    if (!held.set)
        return SWO_OK;
    if (!held.patched)
        return swo_core_breakpoint(pilot->link, held.address, false, err);
    uint32_t now = 0;
    SWO_TRY(swo_link_read_item(pilot->link, SWO_CORE_PORT, held.address, 2, &now, err));
    if (now != BKPT_INSTRUCTION) /* the firmware has copied code over it */
        return SWO_OK;
    return swo_link_write_item(pilot->link, SWO_CORE_PORT, held.address, 2, held.original, err);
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

enum swo_status swo_pilot_break_at(struct swo_pilot *pilot, uint32_t address, struct swo_error *err)
{
    if (pilot->breakpoint.set && pilot->breakpoint.address == address)
        return SWO_OK;
    SWO_TRY(remove_breakpoint(pilot, err));
    struct swo_held_breakpoint held = {.set = true, .address = address};
    enum swo_status status = swo_core_breakpoint(pilot->link, address, true, err);
    held.patched = status != SWO_OK && address >= RAM_START && patch(pilot->link, &held);
    if (status != SWO_OK && !held.patched)
        return status;
    pilot->breakpoint = held;
    return SWO_OK;
}

enum swo_status swo_pilot_release(struct swo_pilot *pilot, struct swo_error *err)
{
    SWO_TRY(swo_core_halt(pilot->link, err));
    SWO_TRY(remove_breakpoint(pilot, err));
    return swo_link_write32(pilot->link, DFSR, DFSR_BKPT, err); /* or the server misreads it */
}

/* C_MASKINTS may change only while the core stays halted. */
static enum swo_status resume(struct swo_pilot *pilot, uint32_t bits, struct swo_error *err)
{
    pilot->resumes++;
    SWO_TRY(
        swo_link_write32(pilot->link, SWO_DHCSR, DHCSR_RUN | C_HALT | (bits & C_MASKINTS), err));
    return swo_link_write32(pilot->link, SWO_DHCSR, DHCSR_RUN | bits, err);
}

static enum swo_status nudge(struct swo_pilot *pilot, uint32_t bits, struct swo_error *err)
{
    bool halted = false;
    SWO_TRY(resume(pilot, bits | C_MASKINTS, err));
    SWO_TRY(swo_core_wait_halt(pilot->link, HALT_SECONDS, &halted, err));
    if (!halted)
        return swo_fail(err, SWO_SYSTEM, "target_access", "the core did not halt again at 0x%08x",
                        pilot->pc);
    return SWO_OK;
}

enum swo_status swo_pilot_bounce(struct swo_pilot *pilot, struct swo_error *err)
{
    return nudge(pilot, 0, err);
}

static enum swo_status check_cancel(const struct swo_pilot *pilot, struct swo_error *err)
{
    if (pilot->cancel && *pilot->cancel)
        return swo_fail(err, SWO_SYSTEM, "cancelled", "interrupted");
    return SWO_OK;
}

enum swo_status swo_pilot_step(struct swo_pilot *pilot, struct swo_error *err)
{
    SWO_TRY(check_cancel(pilot, err));
    SWO_TRY(remove_breakpoint(pilot, err));
    SWO_TRY(nudge(pilot, C_STEP, err));
    return swo_pilot_read_pc(pilot, err);
}

static enum swo_status wait_for_halt(struct swo_pilot *pilot, double deadline,
                                     struct swo_error *err)
{
    const uint32_t addresses[] = {SWO_DHCSR, SWO_DWT_CYCCNT};
    double nap = 0.0002;
    for (;;) {
        uint32_t words[SWO_COUNT(addresses)] = {0};
        SWO_TRY(swo_link_read_each(pilot->link, addresses, 1u + pilot->follow_cycles, words, err));
        if (words[0] & SWO_DHCSR_S_HALT)
            return SWO_OK;
        if (pilot->follow_cycles && words[1] - (uint32_t)pilot->cycles <= INT32_MAX)
            swo_pilot_note_cycles(pilot, words[1]);
        if (words[0] & SWO_DHCSR_S_LOCKUP)
            return swo_fail_hint(err, SWO_SYSTEM, "locked_up", "find the fault with a debugger",
                                 "the core has locked up");
        SWO_TRY(check_cancel(pilot, err));
        if (swo_monotonic_seconds() > deadline)
            return swo_fail(err, SWO_SYSTEM, "timeout", "timed out");
        swo_sleep(nap);
        nap = SWO_MIN(2 * nap, LONGEST_NAP);
    }
}

enum swo_status swo_pilot_run_to(struct swo_pilot *pilot, uint32_t address, double deadline,
                                 struct swo_error *err)
{
    if (swo_monotonic_seconds() > deadline)
        return swo_fail(err, SWO_SYSTEM, "timeout", "timed out");
    if (pilot->pc == address) {
        SWO_TRY(swo_pilot_step(pilot, err));
        if (pilot->pc == address)
            return SWO_OK;
    }
    bool halted = false;
    SWO_TRY(swo_pilot_break_at(pilot, address, err));
    SWO_TRY(resume(pilot, pilot->mask_interrupts ? C_MASKINTS : 0, err));
    SWO_TRY(wait_for_halt(pilot, deadline, err));
    if (pilot->link->shared) /* lets the server read the registers now, and not amid our reads */
        SWO_TRY(swo_link_wait_halt(pilot->link, 0, &halted, err));
    SWO_TRY(swo_pilot_read_pc(pilot, err));
    if (pilot->pc != address)
        return swo_fail_hint(err, SWO_SYSTEM, "halted",
                             "remove the debugger's breakpoints, and any bkpt or semihosting call",
                             "the core halted at 0x%08x, where swoscope has no breakpoint",
                             pilot->pc);
    return SWO_OK;
}
