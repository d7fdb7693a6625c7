/* What a check works with: a halted core, routines to run in its RAM, and the packets they cause.
 */
#ifndef SWO_SELFTEST_TRIAL_H
#define SWO_SELFTEST_TRIAL_H

#include "target/session.h"
#include "wire/packet.h"

/* Offsets into the RAM that the test may overwrite. The vector table is at 0. */
enum {
    SWO_TRIAL_HANDLER = 0x80,
    SWO_TRIAL_CODE = 0xa0,
    SWO_TRIAL_DATA = 0x100,
    SWO_TRIAL_DATA_WORDS = 128,
};

enum swo_verdict {
    SWO_VERDICT_UNTRIED,
    SWO_VERDICT_PASSED,
    SWO_VERDICT_FAILED,
};

struct swo_selftest_trial {
    struct swo_session *session;
    uint32_t ram;

    /* What earlier checks found. */
    bool pin_works;
    double timestamp_bias;

    /* Of the last routine. */
    struct swo_packet *packets;
    size_t packet_count;

    /* Of the check under way. */
    enum swo_verdict verdict;
    char measured[200];
};

/* Thumb code that ends at a bkpt, with r0 to r3 as it starts. */
struct swo_routine {
    const uint16_t *code;
    size_t size;
    uint32_t arguments[4];
};

#define SWO_ROUTINE(code, ...) ((struct swo_routine){(code), sizeof(code), {__VA_ARGS__}})

/* Halts the core, and makes the routine what it runs next. */
enum swo_status swo_trial_load(struct swo_selftest_trial *trial, struct swo_routine routine,
                               struct swo_error *err);
/* Runs it to its end, and fills `packets` if there is a pin. Fails with SWO_TRIAL_STUCK if it does
 * not get there. */
enum swo_status swo_trial_run(struct swo_selftest_trial *trial, struct swo_routine routine,
                              struct swo_error *err);
#define SWO_TRIAL_STUCK "routine_stuck"

/* Turns on these bits of ITM_TCR and DWT_CTRL, with CYCCNT and stimulus port 0, and no others. */
enum swo_status swo_trial_trace(struct swo_selftest_trial *trial, uint32_t tcr, uint32_t ctrl,
                                struct swo_error *err);
/* Replaces `packets` by all that has come through the pin since. */
enum swo_status swo_trial_collect(struct swo_selftest_trial *trial, struct swo_error *err);
size_t swo_trial_count(const struct swo_selftest_trial *trial, enum swo_kind kind);

/* The core's cycles in which the pin sends so many bytes. A delay loop of as many turns is no
 * shorter, on any core. */
uint32_t swo_trial_cycles_for(const struct swo_selftest_trial *trial, unsigned bytes);

/* Each ends a check, and returns SWO_OK. */
enum swo_status swo_trial_conclude(struct swo_selftest_trial *trial, bool passed,
                                   const char *format, ...) SWO_PRINTF(3);
enum swo_status swo_trial_skip(struct swo_selftest_trial *trial, const char *reason);

#endif
