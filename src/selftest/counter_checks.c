/* Checks of CYCCNT and the five 8-bit counters, which need no pin. */
#include <string.h>

#include "base/alloc.h"
#include "chip/registers.h"
#include "link/core.h"
#include "selftest/checks.h"

#define FIVE_COUNTERS (SWO_FIVE_COUNTERS << SWO_CTRL_EVTENA_SHIFT)
#define SYST_CSR 0xe000e010u
#define HALT_SECONDS 0.05
#define STEPS 8

/* As they lie from DWT_CYCCNT on. */
struct reading {
    uint32_t cycles;
    uint32_t counters[SWO_CYC];
};

#define READING_WORDS (sizeof(struct reading) / 4)

/* clang-format off */
#define SAVE_READING \
    0xe891, 0x03f0, /*    ldm   r1, {r4-r9}  */ \
    0xe8a0, 0x03f0  /*    stm   r0!, {r4-r9} */

/* r0: room for two readings. r1: DWT_CYCCNT. r2: turns of the loop. */
#define MIXED_LOOP_INSTRUCTIONS 10
static const uint16_t mixed_loop[] = {
    SAVE_READING,
    0x6804,         /* 1: ldr   r4, [r0]     */
    0x3407,         /*    adds  r4, #7       */
    0x6004,         /*    str   r4, [r0]     */
    0xfbb4, 0xf5f2, /*    udiv  r5, r4, r2   */
    0x42ad,         /*    cmp   r5, r5       */
    0xbf08,         /*    it    eq           */
    0x3501,         /*    addeq r5, #1       */
    0xe9d0, 0x4500, /*    ldrd  r4, r5, [r0] */
    0x3a01,         /*    subs  r2, #1       */
    0xd1f3,         /*    bne   1b           */
    SAVE_READING,
    0xbe00,         /*    bkpt               */
};

/* r0 and r1 likewise. r2: cycles until SysTick wakes the core, untaken. r3: SYST_CSR. */
static const uint16_t sleep_once[] = {
    0xb672,         /*    cpsid i                             */
    0x605a,         /*    str   r2, [r3, #4]      reload      */
    0x609a,         /*    str   r2, [r3, #8]      clear       */
    0x2207,         /*    movs  r2, #7                        */
    0x601a,         /*    str   r2, [r3]          start       */
    SAVE_READING,
    0xbf30,         /*    wfi                                 */
    0xf3bf, 0x8f6f, /*    isb                                 */
    SAVE_READING,
    0x2200,         /*    movs  r2, #0                        */
    0x601a,         /*    str   r2, [r3]          stop        */
    0xf04f, 0x7200, /*    mov   r2, #1 << 25                  */
    0xf8c3, 0x2cf4, /*    str   r2, [r3, #0xcf4]  PENDSTCLR   */
    0xf3bf, 0x8f4f, /*    dsb                                 */
    0xb662,         /*    cpsie i                             */
    0xbe00,         /*    bkpt                                */
};

/* Branches, since a core may run two simpler instructions as one. */
static const uint16_t hops[STEPS + 1] = {
    0xe7ff, 0xe7ff, 0xe7ff, 0xe7ff, 0xe7ff, 0xe7ff, 0xe7ff, 0xe7ff, /* b    . + 2 */
    0xbe00,                                                         /* bkpt       */
};
/* clang-format on */

static struct reading subtract(struct reading later, struct reading earlier)
{
    later.cycles -= earlier.cycles;
    for (size_t i = 0; i < SWO_COUNT(later.counters); i++)
        later.counters[i] = (later.counters[i] - earlier.counters[i]) & 0xff;
    return later;
}

static unsigned instructions_modulo_256(struct reading counts)
{
    const uint32_t *of = counts.counters;
    return (counts.cycles - of[SWO_CPI] - of[SWO_EXC] - of[SWO_SLEEP] - of[SWO_LSU] +
            of[SWO_FOLD]) &
           0xff;
}

static enum swo_status read_at(struct swo_selftest_trial *trial, uint32_t address,
                               struct reading *reading, struct swo_error *err)
{
    uint32_t words[READING_WORDS];
    SWO_TRY(swo_link_read_words(trial->session->link, address, words, READING_WORDS, err));
    memcpy(reading, words, sizeof words);
    return SWO_OK;
}

/* The routine's own two readings, so that no halt lies between them. */
static enum swo_status count_run(struct swo_selftest_trial *trial, struct swo_routine routine,
                                 struct reading *counts, struct swo_error *err)
{
    struct reading before, after;
    uint32_t data = routine.arguments[0];
    SWO_TRY(swo_trial_run(trial, routine, err));
    SWO_TRY(read_at(trial, data, &before, err));
    SWO_TRY(read_at(trial, data + sizeof before, &after, err));
    *counts = subtract(after, before);
    return SWO_OK;
}

/* What `more` in r2 adds. The cost of taking the readings cancels. */
static enum swo_status count_extra(struct swo_selftest_trial *trial, struct swo_routine routine,
                                   uint32_t more, struct reading *extra, struct swo_error *err)
{
    struct reading shorter, longer;
    SWO_TRY(swo_trial_trace(trial, 0, FIVE_COUNTERS, err));
    SWO_TRY(count_run(trial, routine, &shorter, err));
    routine.arguments[2] += more;
    SWO_TRY(count_run(trial, routine, &longer, err));
    *extra = subtract(longer, shorter);
    return SWO_OK;
}

enum swo_status swo_try_formula(struct swo_selftest_trial *trial, struct swo_error *err)
{
    const unsigned turns = 23, instructions = turns * MIXED_LOOP_INSTRUCTIONS;
    struct reading extra;
    SWO_TRY(count_extra(trial,
                        SWO_ROUTINE(mixed_loop, trial->ram + SWO_TRIAL_DATA, SWO_DWT_CYCCNT, 100),
                        turns, &extra, err));
    unsigned counted = instructions_modulo_256(extra);
    return swo_trial_conclude(
        trial, counted == instructions,
        "%u of %u instructions, in %u cycles (CPI %u, LSU %u and FOLD %u, modulo 256)", counted,
        instructions, extra.cycles, extra.counters[SWO_CPI], extra.counters[SWO_LSU],
        extra.counters[SWO_FOLD]);
}

enum swo_status swo_try_sleep(struct swo_selftest_trial *trial, struct swo_error *err)
{
    const unsigned cycles = 200;
    struct reading extra;
    SWO_TRY(count_extra(
        trial, SWO_ROUTINE(sleep_once, trial->ram + SWO_TRIAL_DATA, SWO_DWT_CYCCNT, 5000, SYST_CSR),
        cycles, &extra, err));
    return swo_trial_conclude(trial, extra.cycles == cycles && extra.counters[SWO_SLEEP] == cycles,
                              "of %u cycles asleep, CYCCNT counted %d, SLEEPCNT %u and CPICNT %u",
                              cycles, (int32_t)extra.cycles, extra.counters[SWO_SLEEP],
                              extra.counters[SWO_CPI]);
}

enum swo_status swo_try_halt(struct swo_selftest_trial *trial, struct swo_error *err)
{
    struct reading before, after;
    SWO_TRY(swo_trial_trace(trial, 0, FIVE_COUNTERS, err));
    SWO_TRY(swo_trial_run(trial, SWO_ROUTINE(hops, 0), err));
    SWO_TRY(read_at(trial, SWO_DWT_CYCCNT, &before, err));
    swo_wall_sleep(trial->session->link->wall_clock, HALT_SECONDS);
    SWO_TRY(read_at(trial, SWO_DWT_CYCCNT, &after, err));
    struct reading moved = subtract(after, before);
    unsigned others = 0;
    for (size_t i = 0; i < SWO_COUNT(moved.counters); i++)
        others += moved.counters[i] != 0;
    return swo_trial_conclude(trial, !moved.cycles && !others,
                              "in %.0f ms, CYCCNT moved by %u, and %u of the other five moved",
                              HALT_SECONDS * 1e3, moved.cycles, others);
}

enum swo_status swo_try_step(struct swo_selftest_trial *trial, struct swo_error *err)
{
    struct reading before, after, step = {0};
    uint32_t least = UINT32_MAX, most = 0;
    SWO_TRY(swo_trial_trace(trial, 0, FIVE_COUNTERS, err));
    SWO_TRY(swo_trial_load(trial, SWO_ROUTINE(hops, 0), err));
    SWO_TRY(read_at(trial, SWO_DWT_CYCCNT, &before, err));
    for (unsigned i = 0; i < STEPS; i++, before = after) {
        SWO_TRY(swo_core_step(trial->session->link, err));
        SWO_TRY(read_at(trial, SWO_DWT_CYCCNT, &after, err));
        step = subtract(after, before);
        least = SWO_MIN(least, step.cycles);
        most = SWO_MAX(most, step.cycles);
    }
    return swo_trial_conclude(trial, least >= 1 && least == most,
                              "%u to %u cycles a step; the formula makes the last step %u", least,
                              most, instructions_modulo_256(step));
}
