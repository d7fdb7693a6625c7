#include "selftest/checks.h"

#define ALL_COUNTERS (SWO_NEEDS_CYCCNT | SWO_NEEDS_COUNTERS)

/* clang-format off */
const struct swo_selftest_check swo_selftest_checks[] = {
    {"instruction_formula", swo_try_formula, ALL_COUNTERS,
     "cycles - CPI - EXC - SLEEP - LSU + FOLD is the count of instructions"},
    {"counters_in_halt", swo_try_halt, SWO_NEEDS_CYCCNT,
     "no counter moves while the core is halted"},
    {"counters_in_step", swo_try_step, SWO_NEEDS_CYCCNT,
     "each step of one instruction counts the same cycles, and at least one"},
    {"counters_in_sleep", swo_try_sleep, ALL_COUNTERS,
     "CYCCNT and SLEEPCNT both count every cycle of sleep"},
    {"pin", swo_try_pin, SWO_NEEDS_PIN,
     "words that the core writes to a stimulus port arrive"},
    {"debugger_stimulus", swo_try_debugger_stimulus, SWO_NEEDS_WORKING_PIN,
     "a word that the debugger writes to a stimulus port arrives"},
    {"wrap_packets", swo_try_wraps, SWO_NEEDS_COUNTERS | SWO_NEEDS_DWT_PACKETS,
     "a counter sends a packet for every 256 counts"},
    {"forwarding_off", swo_try_forwarding, ALL_COUNTERS | SWO_NEEDS_DWT_PACKETS,
     "with TXENA off, the DWT's packets are neither sent nor kept for later"},
    {"counter_preset", swo_try_preset, ALL_COUNTERS,
     "the debugger can set a counter while the core runs"},
    {"counter_windows", swo_try_windows, ALL_COUNTERS | SWO_NEEDS_DWT_PACKETS,
     "the first packets of short windows give a loop's IPC"},
    {"timestamp_bias", swo_try_timestamp_bias, SWO_NEEDS_CYCCNT | SWO_NEEDS_WORKING_PIN,
     "each timestamp is one cycle short"},
    {"time_across_overflow", swo_try_overflow_time, SWO_NEEDS_CYCCNT | SWO_NEEDS_WORKING_PIN,
     "timestamps lose no time when the FIFO overflows"},
    {"exception_packets", swo_try_exceptions, SWO_NEEDS_DWT_PACKETS,
     "an exception sends an entry, an exit and a return"},
    {"watch_packets", swo_try_watch, SWO_NEEDS_COMPARATOR,
     "a watched variable sends each value that is written"},
    {"fifo_depth", swo_try_fifo, SWO_NEEDS_CYCCNT | SWO_NEEDS_COMPARATOR,
     "the FIFO holds an exception's exit and return with their timestamps: 12 bytes"},
    /* Last, since it leaves the pin at another rate. */
    {"probe_rate", swo_try_probe_rate, SWO_NEEDS_WORKING_PIN,
     "the probe loses nothing from a full pin, at the rate that a capture would choose"},
    {0},
};
/* clang-format on */
