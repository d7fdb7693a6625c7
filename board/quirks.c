#include "quirks.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* clang-format off */
static const struct {
    const char *name, *help;
    bool by_default;
} quirks[QUIRKS] = {
    /* Cortex-M3 TRM (DDI 0337G), page 11-33. */
    [QUIRK_TER_NEEDS_ITMENA] = {"ter-needs-itmena", "ITM_TER ignores writes while ITMENA is clear", true},
    /* The same, on DEMCR: TRCENA must be set to use the DWT, ITM, ETM and TPIU. */
    [QUIRK_TPIU_NEEDS_TRCENA] = {"tpiu-needs-trcena", "the TPIU ignores writes while TRCENA is clear", true},
    /* Armv7-M ARM, C1.6.2: any other change is unpredictable. */
    [QUIRK_MASK_NEEDS_HALT] = {"mask-needs-halt", "C_MASKINTS changes only in a write that keeps a halt", true},
    /* Armv7-M ARM, C1.6. It names no time. */
    [QUIRK_SLOW_REGISTERS] = {"slow-registers", "a core register takes 256 cycles to be ready", true},
    /* probe-rs issue 350; Zephyr issue 34324. */
    [QUIRK_SLEEPING_BUS] = {"sleeping-bus", "a sleeping STM32's memory reads zero, unless a DMA is clocked", true},
    /* RM0090, 38.16.1 and 38.16.2; OpenOCD's STM32 scripts set both bits. */
    [QUIRK_STOP_MODE] = {"stop-mode", "an STM32 in STOP does not answer, unless DBG_STOP is set", true},
    [QUIRK_WATCHDOG] = {"watchdog", "an STM32's IWDG runs in a halt, unless it is frozen", true},
    /* OpenOCD's stm32f7x.cfg and stm32h7x.cfg. */
    [QUIRK_DATA_CACHE] = {"data-cache", "a debugger misses an M7's data cache, unless CSW bit 27 is set", true},
    /* Cortex-M7 errata 3092511 and 702596, as OpenOCD's cortex_m.c describes them. */
    [QUIRK_HALT_ERRATUM] = {"halt-erratum", "an M7 halts in a handler that starts at a breakpoint", true},
    [QUIRK_STEP_ERRATUM] = {"step-erratum", "an M7 r0p1 steps into a handler pending before C_MASKINTS", true},
    /* OpenOCD's rp2040.cfg and rp2350.cfg. */
    [QUIRK_MULTIDROP] = {"multidrop", "an RP2040 answers only after TARGETSEL", true},
    [QUIRK_ADI_V6] = {"adi-v6", "an RP2350's access ports are at 0x2000 and 0x4000", true},

    /* OpenOCD's nrf52.cfg. */
    [QUIRK_LOCKED] = {"locked", "an nRF52 has APPROTECT on"},
    /* RM0090, 38.14.2. OpenOCD and pyOCD unlock it, so it may bind debuggers as well. */
    [QUIRK_ITM_LOCKED] = {"itm-locked", "any ITM ignores all set-up until it is unlocked"},
    [QUIRK_EARLY_M7] = {"early-m7", "any M7 is an r0p1, as an STM32F74x is"},
    /* RM0090, 38.16.2: so it does on an STM32, unless DBG_TIM2_STOP is set. */
    [QUIRK_TIMER_RUNS_IN_HALT] = {"timer-runs-in-halt", "TIM2 runs on in a halt"},
    [QUIRK_SLEEPING_PERIPHERALS] = {"sleeping-peripherals", "sleeping-bus also covers peripherals"},
    [QUIRK_COUNTS_IN_HALT] = {"counts-in-halt", "CYCCNT and CPICNT count while the core is halted"},
    [QUIRK_NO_COUNT_IN_STEP] = {"no-count-in-step", "no counter counts in a step"},
    [QUIRK_OVERFLOW_LOSES_TIME] = {"overflow-loses-time", "a timestamp that does not fit is dropped"},
    [QUIRK_NO_DEBUGGER_STIMULUS] = {"no-debugger-stimulus", "a debugger's stimulus write is not sent"},
    [QUIRK_RESET_FLAG_LINGERS] = {"reset-flag-lingers", "S_RESET_ST lasts for two reads, not one"},

    [QUIRK_DEAD_LSU_COUNTER] = {"dead-lsu-counter", "LSUCNT never counts"},
    [QUIRK_DEAD_SLEEP_COUNTER] = {"dead-sleep-counter", "SLEEPCNT never counts"},
    [QUIRK_LOST_WRAPS] = {"lost-wraps", "every other wrap of a counter sends no packet"},
    [QUIRK_EXACT_TIMESTAMPS] = {"exact-timestamps", "a timestamp is not one cycle short"},
    [QUIRK_NO_RETURN_PACKETS] = {"no-return-packets", "exception trace leaves out returns"},
    [QUIRK_NO_VALUE_PACKETS] = {"no-value-packets", "a comparator sends no values"},
    [QUIRK_ALWAYS_FORWARDS] = {"always-forwards", "the DWT's packets are sent with TXENA off too"},
    [QUIRK_READ_ONLY_COUNTERS] = {"read-only-counters", "the five counters ignore writes"},
};
/* clang-format on */

uint32_t quirks_by_default(void)
{
    uint32_t set = 0;
    for (enum quirk quirk = 0; quirk < QUIRKS; quirk++)
        set |= (uint32_t)quirks[quirk].by_default << quirk;
    return set;
}

enum quirk quirk_find(const char *name)
{
    enum quirk quirk = 0;
    while (quirk < QUIRKS && strcmp(name, quirks[quirk].name) != 0)
        quirk++;
    return quirk;
}

void quirks_print(void)
{
    for (enum quirk quirk = 0; quirk < QUIRKS; quirk++)
        printf("  %-21s %-3s %s\n", quirks[quirk].name, quirks[quirk].by_default ? "on" : "",
               quirks[quirk].help);
}
