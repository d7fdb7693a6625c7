#include "link/core.h"

#include "base/units.h"
#include "os/wait.h"

#define AIRCR 0xe000ed0cu
#define DHCSR 0xe000edf0u
#define DCRSR 0xe000edf4u
#define DCRDR 0xe000edf8u
#define DEMCR 0xe000edfcu
#define FP_CTRL 0xe0002000u
#define FP_COMP0 0xe0002008u

#define AIRCR_SYSRESETREQ 0x05fa0004u
#define DEMCR_VC_CORERESET 1u
#define DHCSR_RUN 0xa05f0001u /* the key and C_DEBUGEN */
#define C_DEBUGEN (1u << 0)
#define C_HALT (1u << 1)
#define C_STEP (1u << 2)
#define C_MASKINTS (1u << 3)
#define S_HALT (1u << 17)
#define S_RESET_ST (1u << 25)
#define FP_CTRL_ON 3u
#define FP_REPLACE_LOWER (1u << 30)
#define FP_REPLACE_UPPER (1u << 31)

#define TOKEN 0x53574f00u
#define HALT_SECONDS 5

enum swo_status swo_core_wait_halt(struct swo_link *link, double seconds, bool *halted,
                                   struct swo_error *err)
{
    double deadline = swo_monotonic_seconds() + seconds;
    for (;;) {
        uint32_t dhcsr = 0;
        SWO_TRY(swo_link_read32(link, DHCSR, &dhcsr, err));
        *halted = dhcsr & S_HALT;
        if (*halted || swo_monotonic_seconds() >= deadline)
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

enum swo_status swo_core_halt(struct swo_link *link, struct swo_error *err)
{
    SWO_TRY(swo_link_write32(link, DHCSR, DHCSR_RUN | C_HALT, err));
    return expect_halt(link, err);
}

enum swo_status swo_core_resume(struct swo_link *link, struct swo_error *err)
{
    return swo_link_write32(link, DHCSR, DHCSR_RUN, err);
}

enum swo_status swo_core_step(struct swo_link *link, struct swo_error *err)
{
    /* C_MASKINTS may change only while the core stays halted. */
    SWO_TRY(swo_link_write32(link, DHCSR, DHCSR_RUN | C_HALT | C_MASKINTS, err));
    SWO_TRY(swo_link_write32(link, DHCSR, DHCSR_RUN | C_STEP | C_MASKINTS, err));
    SWO_TRY(expect_halt(link, err));
    return swo_link_write32(link, DHCSR, DHCSR_RUN | C_HALT, err);
}

enum swo_status swo_core_read_register(struct swo_link *link, unsigned number, uint32_t *value,
                                       struct swo_error *err)
{
    SWO_TRY(swo_link_write32(link, DCRSR, number, err));
    return swo_link_read32(link, DCRDR, value, err);
}

enum swo_status swo_core_breakpoint(struct swo_link *link, uint32_t address, bool set,
                                    struct swo_error *err)
{
    uint32_t control = 0;
    SWO_TRY(swo_link_read32(link, DHCSR, &control, err));
    if (set && !(control & C_DEBUGEN)) /* without it a breakpoint is a fault */
        SWO_TRY(swo_link_write32(link, DHCSR, DHCSR_RUN, err));
    SWO_TRY(swo_link_read32(link, FP_CTRL, &control, err));
    bool first_revision = control >> 28 == 0;
    if (first_revision && address >= 0x20000000)
        return swo_fail(err, SWO_BAD_INPUT, "no_breakpoint",
                        "this core's hardware breakpoints cannot reach 0x%08x", address);
    uint32_t half = address & 2 ? FP_REPLACE_UPPER : FP_REPLACE_LOWER;
    uint32_t match = (first_revision ? (address & ~3u) | half : address) | 1;

    unsigned count = (control >> 8 & 0x70) | (control >> 4 & 0xf);
    for (uint32_t at = FP_COMP0; at < FP_COMP0 + 4 * count; at += 4) {
        uint32_t held = 0;
        SWO_TRY(swo_link_read32(link, at, &held, err));
        if (set ? held & 1 : held != match)
            continue;
        SWO_TRY(swo_link_write32(link, at, set ? match : 0, err));
        return set ? swo_link_write32(link, FP_CTRL, FP_CTRL_ON, err) : SWO_OK;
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
    SWO_TRY(swo_link_read32(link, DEMCR, &demcr, err));
    SWO_TRY(swo_link_write32(link, DEMCR, demcr | DEMCR_VC_CORERESET, err));
    swo_link_write32(link, AIRCR, AIRCR_SYSRESETREQ, NULL); /* the reset may cut the reply off */
    swo_sleep(0.05);
    SWO_TRY(expect_halt(link, err));
    return swo_link_write32(link, DEMCR, demcr, err);
}

enum swo_status swo_core_was_reset(struct swo_link *link, bool *reset, struct swo_error *err)
{
    uint32_t dhcsr = 0;
    SWO_TRY(swo_link_read32(link, DHCSR, &dhcsr, err));
    *reset = dhcsr & S_RESET_ST;
    return SWO_OK;
}

enum swo_status swo_core_token_cleared(struct swo_link *link, bool *planted, bool *cleared,
                                       struct swo_error *err)
{
    uint32_t held = 0;
    SWO_TRY(swo_link_read32(link, DCRDR, &held, err));
    *cleared = *planted && held == 0;
    if (held != TOKEN) {
        SWO_TRY(swo_link_write32(link, DCRDR, TOKEN, err));
        SWO_TRY(swo_link_read32(link, DCRDR, &held, err));
    }
    *planted = held == TOKEN;
    return SWO_OK;
}
