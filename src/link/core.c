#include "link/core.h"

#include "base/alloc.h"
#include "base/units.h"
#include "chip/registers.h"
#include "os/wait.h"

#define RUN (SWO_DHCSR_DBGKEY | SWO_DHCSR_C_DEBUGEN)
#define HALT (RUN | SWO_DHCSR_C_HALT)
#define READY (SWO_DHCSR_S_HALT | SWO_DHCSR_S_REGRDY)
#define FIRST_REVISION_LIMIT 0x20000000u /* of the addresses that its breakpoints reach */
#define TOKEN 0x53574f00u
#define HALT_SECONDS 5
#define READY_SECONDS 1

enum swo_status swo_core_wait_halt(struct swo_link *link, double seconds, bool *halted,
                                   struct swo_error *err)
{
    double deadline = swo_wall_seconds(link->wall_clock) + seconds;
    for (;;) {
        uint32_t dhcsr = 0;
        SWO_TRY(swo_link_read32(link, SWO_DHCSR, &dhcsr, err));
        *halted = dhcsr & SWO_DHCSR_S_HALT;
        if (*halted || swo_wall_seconds(link->wall_clock) >= deadline)
            return SWO_OK;
        swo_sleep(0.001);
    }
}

static enum swo_status expect_halt(struct swo_link *link, struct swo_error *err)
{
    bool halted = false;
    SWO_TRY(swo_core_wait_halt(link, HALT_SECONDS, &halted, err));
    if (!halted)
        return swo_fail_hint(err, SWO_SYSTEM, "target_access",
                             "it may be held in reset, or have debug locked",
                             "the core did not halt");
    return SWO_OK;
}

/* C_MASKINTS may change only in a write that keeps a halted core halted (Armv7-M ARM, C1.6.2). */
static enum swo_status mask_interrupts(struct swo_link *link, bool masked, struct swo_error *err)
{
    if (link->interrupts_masked == masked)
        return SWO_OK;
    link->interrupts_masked = masked;
    return swo_link_write32(link, SWO_DHCSR, HALT | (masked ? SWO_DHCSR_C_MASKINTS : 0), err);
}

static uint32_t halt_request(const struct swo_link *link)
{
    return HALT | (link->interrupts_masked ? SWO_DHCSR_C_MASKINTS : 0);
}

enum swo_status swo_core_halt(struct swo_link *link, struct swo_error *err)
{
    SWO_TRY(swo_link_write32(link, SWO_DHCSR, halt_request(link), err));
    SWO_TRY(expect_halt(link, err));
    return mask_interrupts(link, false, err);
}

enum swo_status swo_core_resume_with(struct swo_link *link, uint32_t bits, struct swo_error *err)
{
    link->interrupts_masked = bits & SWO_DHCSR_C_MASKINTS;
    /* The first write is not skipped, since a shared server changes the mask too. */
    struct swo_transfer words[] = {{SWO_DHCSR, halt_request(link), true},
                                   {SWO_DHCSR, RUN | bits, true}};
    return swo_link_transfer(link, words, SWO_COUNT(words), err);
}

enum swo_status swo_core_resume(struct swo_link *link, struct swo_error *err)
{
    SWO_TRY(mask_interrupts(link, false, err));
    return swo_link_write32(link, SWO_DHCSR, RUN, err);
}

enum swo_status swo_core_step(struct swo_link *link, struct swo_error *err)
{
    SWO_TRY(swo_core_resume_with(link, SWO_DHCSR_C_STEP | SWO_DHCSR_C_MASKINTS, err));
    SWO_TRY(expect_halt(link, err));
    return mask_interrupts(link, false, err);
}

enum swo_status swo_core_halt_by_server(struct swo_link *link, struct swo_error *err)
{
    return (link->ops->halt ? link->ops->halt : swo_core_halt)(link, err);
}

enum swo_status swo_core_resume_by_server(struct swo_link *link, struct swo_error *err)
{
    return (link->ops->resume ? link->ops->resume : swo_core_resume)(link, err);
}

enum swo_status swo_core_notify_server(struct swo_link *link, struct swo_error *err)
{
    return link->ops->look_at_core ? link->ops->look_at_core(link, err) : SWO_OK;
}

enum swo_status swo_core_guard_halt(struct swo_link *link, bool on, struct swo_error *err)
{
    return link->ops->guard_halt ? link->ops->guard_halt(link, on, err) : SWO_OK;
}

static enum swo_status wait_for_register(struct swo_link *link, struct swo_error *err)
{
    for (double deadline = swo_wall_seconds(link->wall_clock) + READY_SECONDS;;) {
        uint32_t dhcsr = 0;
        SWO_TRY(swo_link_read32(link, SWO_DHCSR, &dhcsr, err));
        if ((dhcsr & READY) == READY)
            return SWO_OK;
        if (!(dhcsr & SWO_DHCSR_S_HALT))
            return swo_fail_hint(err, SWO_SYSTEM, "not_halted",
                                 "a reset, a watchdog or another debugger may have resumed it",
                                 "the core is running, so its registers cannot be reached");
        if (swo_wall_seconds(link->wall_clock) > deadline)
            return swo_fail_hint(err, SWO_SYSTEM, "target_access", "check that its clock runs",
                                 "the core did not hand over a register");
    }
}

static enum swo_status read_slowly(struct swo_link *link, unsigned number, uint32_t *value,
                                   struct swo_error *err)
{
    SWO_TRY(wait_for_register(link, err));
    SWO_TRY(swo_link_write32(link, SWO_DCRSR, number, err));
    SWO_TRY(wait_for_register(link, err));
    return swo_link_read32(link, SWO_DCRDR, value, err);
}

/* Asks for every register without waiting, as if each were ready by the next access, and reads
 * DHCSR in between to see whether it was. From the first that was not, it asks again and waits.
 * OpenOCD's cortex_m_fast_read_all_regs does likewise. */
static enum swo_status read_registers(struct swo_link *link, const unsigned *numbers, size_t count,
                                      uint32_t *values, bool *was_halted, struct swo_error *err)
{
    size_t first = was_halted ? 3 : 0, total = first + 4 * count;
    struct swo_transfer *words = swo_alloc(total, sizeof *words);
    if (was_halted) {
        words[0].address = words[2].address = SWO_DHCSR;
        words[1] = (struct swo_transfer){SWO_DHCSR, halt_request(link), true};
    }
    for (size_t i = 0; i < count; i++) {
        words[first + 4 * i] = (struct swo_transfer){SWO_DCRSR, numbers[i], true};
        /* DCRSR lies between the two, and is read only so that they make one request. */
        words[first + 4 * i + 1].address = SWO_DHCSR;
        words[first + 4 * i + 2].address = SWO_DCRSR;
        words[first + 4 * i + 3].address = SWO_DCRDR;
    }
    link->token_planted = false;
    enum swo_status status = swo_link_transfer(link, words, total, err);
    bool in_step = !was_halted || words[2].value & SWO_DHCSR_S_HALT;
    if (was_halted)
        *was_halted = words[0].value & SWO_DHCSR_S_HALT;
    if (status == SWO_OK && !in_step)
        status = expect_halt(link, err);
    for (size_t i = 0; i < count && status == SWO_OK; i++) {
        in_step = in_step && (words[first + 4 * i + 1].value & READY) == READY;
        values[i] = words[first + 4 * i + 3].value;
        if (!in_step)
            status = read_slowly(link, numbers[i], &values[i], err);
    }
    free(words);
    return status;
}

enum swo_status swo_core_read_registers(struct swo_link *link, const unsigned *numbers,
                                        size_t count, uint32_t *values, struct swo_error *err)
{
    return read_registers(link, numbers, count, values, NULL, err);
}

enum swo_status swo_core_read_register(struct swo_link *link, unsigned number, uint32_t *value,
                                       struct swo_error *err)
{
    return read_registers(link, &number, 1, value, NULL, err);
}

enum swo_status swo_core_halt_and_read(struct swo_link *link, const unsigned *numbers, size_t count,
                                       uint32_t *values, bool *was_halted, struct swo_error *err)
{
    return read_registers(link, numbers, count, values, was_halted, err);
}

enum swo_status swo_core_write_register(struct swo_link *link, unsigned number, uint32_t value,
                                        struct swo_error *err)
{
    struct swo_transfer words[] = {{SWO_DCRDR, value, true},
                                   {SWO_DCRSR, SWO_DCRSR_REGWNR | number, true}};
    link->token_planted = false;
    SWO_TRY(swo_link_transfer(link, words, SWO_COUNT(words), err));
    return wait_for_register(link, err);
}

enum swo_status swo_core_breakpoint(struct swo_link *link, uint32_t address, bool set,
                                    struct swo_error *err)
{
    uint32_t control = 0;
    SWO_TRY(swo_link_read32(link, SWO_DHCSR, &control, err));
    if (set && !(control & SWO_DHCSR_C_DEBUGEN)) /* without it a breakpoint is a fault */
        SWO_TRY(swo_link_write32(link, SWO_DHCSR, RUN, err));
    SWO_TRY(swo_link_read32(link, SWO_FP_CTRL, &control, err));
    bool first_revision = SWO_FP_CTRL_REV(control) == 0;
    if (first_revision && address >= FIRST_REVISION_LIMIT)
        return swo_fail(err, SWO_BAD_INPUT, "no_breakpoint",
                        "this core's hardware breakpoints cannot reach 0x%08x", address);
    uint32_t half = address & 2 ? SWO_FP_COMP_REPLACE_UPPER : SWO_FP_COMP_REPLACE_LOWER;
    uint32_t match = (first_revision ? (address & ~3u) | half : address) | SWO_FP_COMP_ENABLE;

    unsigned count = SWO_FP_CTRL_NUM_CODE(control);
    for (uint32_t at = SWO_FP_COMP(0); at < SWO_FP_COMP(count); at += 4) {
        uint32_t held = 0;
        SWO_TRY(swo_link_read32(link, at, &held, err));
        if (set ? held & SWO_FP_COMP_ENABLE : held != match)
            continue;
        SWO_TRY(swo_link_write32(link, at, set ? match : 0, err));
        return set ? swo_link_write32(link, SWO_FP_CTRL, SWO_FP_CTRL_KEY | SWO_FP_CTRL_ENABLE, err)
                   : SWO_OK;
    }
    if (set)
        return swo_fail_hint(err, SWO_SYSTEM, "no_breakpoint", "delete one in the debugger",
                             "all %u hardware breakpoints are in use", count);
    return SWO_OK;
}

enum swo_status swo_core_reset(struct swo_link *link, struct swo_error *err)
{
    uint32_t demcr = 0;
    SWO_TRY(swo_core_halt(link, err));
    SWO_TRY(swo_link_read32(link, SWO_DEMCR, &demcr, err));
    SWO_TRY(swo_link_write32(link, SWO_DEMCR, demcr | SWO_DEMCR_VC_CORERESET, err));
    /* The reset may cut the reply off. */
    swo_link_write32(link, SWO_AIRCR, SWO_AIRCR_VECTKEY | SWO_AIRCR_SYSRESETREQ, NULL);
    swo_wall_sleep(link->wall_clock, 0.05);
    SWO_TRY(expect_halt(link, err));
    return swo_link_write32(link, SWO_DEMCR, demcr, err);
}

enum swo_status swo_core_was_reset(struct swo_link *link, bool *reset, struct swo_error *err)
{
    uint32_t dhcsr = 0;
    SWO_TRY(swo_link_read32(link, SWO_DHCSR, &dhcsr, err));
    *reset = dhcsr & SWO_DHCSR_S_RESET_ST;
    return SWO_OK;
}

enum swo_status swo_core_token_cleared(struct swo_link *link, bool *cleared, struct swo_error *err)
{
    uint32_t held = 0;
    SWO_TRY(swo_link_read32(link, SWO_DCRDR, &held, err));
    *cleared = link->token_planted && held == 0;
    if (held != TOKEN) {
        SWO_TRY(swo_link_write32(link, SWO_DCRDR, TOKEN, err));
        SWO_TRY(swo_link_read32(link, SWO_DCRDR, &held, err));
    }
    link->token_planted = held == TOKEN;
    return SWO_OK;
}
