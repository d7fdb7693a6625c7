/* The checks. To add one, write its function and give it a row in checks.c. */
#ifndef SWO_SELFTEST_CHECKS_H
#define SWO_SELFTEST_CHECKS_H

#include "selftest/trial.h"

enum swo_check_need {
    SWO_NEEDS_CYCCNT = 1 << 0,
    SWO_NEEDS_COUNTERS = 1 << 1,
    SWO_NEEDS_PIN = 1 << 2,
    SWO_NEEDS_WORKING_PIN = 1 << 3 | SWO_NEEDS_PIN,
    SWO_NEEDS_DWT_PACKETS = 1 << 4 | SWO_NEEDS_WORKING_PIN,
    SWO_NEEDS_COMPARATOR = 1 << 5 | SWO_NEEDS_DWT_PACKETS,
};

/* Ends with swo_trial_conclude or swo_trial_skip. */
typedef enum swo_status swo_check_function(struct swo_selftest_trial *trial, struct swo_error *err);

struct swo_selftest_check {
    const char *id;
    swo_check_function *run;
    unsigned needs;
    const char *expected;
};

/* In the order in which they run; the last has no id. */
extern const struct swo_selftest_check swo_selftest_checks[];

/* counter_checks.c */
swo_check_function swo_try_formula, swo_try_halt, swo_try_step, swo_try_sleep;
/* packet_checks.c */
swo_check_function swo_try_pin, swo_try_debugger_stimulus, swo_try_wraps, swo_try_timestamp_bias,
    swo_try_overflow_time, swo_try_exceptions, swo_try_watch, swo_try_fifo;
/* window_checks.c */
swo_check_function swo_try_forwarding, swo_try_preset, swo_try_windows;
/* rate_check.c */
swo_check_function swo_try_probe_rate;

#endif
