/* The behaviours that --quirk and --no-quirk switch. quirks.c gives the source of each. */
#ifndef BOARD_QUIRKS_H
#define BOARD_QUIRKS_H

#include <stdint.h>

enum quirk {
    /* What real chips do. */
    QUIRK_TER_NEEDS_ITMENA,
    QUIRK_TPIU_NEEDS_TRCENA,
    QUIRK_MASK_NEEDS_HALT,
    QUIRK_SLOW_REGISTERS,
    QUIRK_SLEEPING_BUS,
    QUIRK_STOP_MODE,
    QUIRK_WATCHDOG,
    QUIRK_DATA_CACHE,
    QUIRK_HALT_ERRATUM,
    QUIRK_STEP_ERRATUM,
    QUIRK_MULTIDROP,
    QUIRK_ADI_V6,
    /* What some chips do, or what no source settles. */
    QUIRK_LOCKED,
    QUIRK_ITM_LOCKED,
    QUIRK_EARLY_M7,
    QUIRK_TIMER_RUNS_IN_HALT,
    QUIRK_SLEEPING_PERIPHERALS,
    QUIRK_COUNTS_IN_HALT,
    QUIRK_NO_COUNT_IN_STEP,
    QUIRK_OVERFLOW_LOSES_TIME,
    QUIRK_NO_DEBUGGER_STIMULUS,
    QUIRK_RESET_FLAG_LINGERS,
    /* Faults that `swoscope selftest` must find. */
    QUIRK_DEAD_LSU_COUNTER,
    QUIRK_DEAD_SLEEP_COUNTER,
    QUIRK_LOST_WRAPS,
    QUIRK_EXACT_TIMESTAMPS,
    QUIRK_NO_RETURN_PACKETS,
    QUIRK_NO_VALUE_PACKETS,
    QUIRK_ALWAYS_FORWARDS,
    QUIRK_READ_ONLY_COUNTERS,
    QUIRKS
};

/* A set of quirks has bit 1 << q for each. */
_Static_assert(QUIRKS <= 32, "a set of quirks is one word");
uint32_t quirks_by_default(void);
enum quirk quirk_find(const char *name); /* QUIRKS if there is none */
void quirks_print(void);

#endif
