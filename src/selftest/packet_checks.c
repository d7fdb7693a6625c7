/* Checks of what the ITM and the DWT send through the pin. */
#include <math.h>

#include "base/alloc.h"
#include "chip/registers.h"
#include "selftest/checks.h"

#define REPEATS 16
#define PAUSE_BYTES 16 /* of the pin's time between events, so that the FIFO is empty for each */
#define BURST_WORDS 100
#define BURST_WRITES 250
#define LEAST_FIFO_BYTES 12
#define VTOR 0xe000ed08u
#define SVCALL 11
#define WATCH_WRITES_V7 0x0du
#define WATCH_WRITES_V8 0x82du /* of a word */

/* clang-format off */
#define PAUSE_FOR_R3 \
    0x461d,         /*    mov   r5, r3       */ \
    0x3d01,         /* 9: subs  r5, #1       */ \
    0xd1fd          /*    bne   9b           */

/* Writes r2, r2 - 1 and so on down to 1 at r0. */
static const uint16_t count_down[] = {
    0x6002,         /* 1: str   r2, [r0]     */
    PAUSE_FOR_R3,
    0x3a01,         /*    subs  r2, #1       */
    0xd1f9,         /*    bne   1b           */
    0xbe00,         /*    bkpt               */
};

/* Makes r2 long loads, and leaves at r0 all that LSUCNT counted. r1: DWT_CYCCNT. */
static const uint16_t tally_loads[] = {
    0x2400,         /*    movs  r4, #0       */
    0x610c,         /*    str   r4, [r1, #16] */
    0xe890, 0x1fe0, /* 1: ldm   r0, {r5-r12} */
    0x690d,         /*    ldr   r5, [r1, #16] */
    0x1b2d,         /*    subs  r5, r5, r4   */
    0xb2ed,         /*    uxtb  r5, r5       */
    0x442c,         /*    add   r4, r5       */
    PAUSE_FOR_R3,
    0x3a01,         /*    subs  r2, #1       */
    0xd1f4,         /*    bne   1b           */
    0x6004,         /*    str   r4, [r0]     */
    0xbe00,         /*    bkpt               */
};

/* Writes CYCCNT, from r1, to r0, after each of the pauses that r2 lists. A pause of 0 ends it. */
static const uint16_t send_cycles[] = {
    0x680c,         /* 1: ldr   r4, [r1]     */
    0x6004,         /*    str   r4, [r0]     */
    0xf852, 0x3b04, /*    ldr   r3, [r2], #4 */
    0xb113,         /*    cbz   r3, 3f       */
    0x3b01,         /* 2: subs  r3, #1       */
    0xd1fd,         /*    bne   2b           */
    0xe7f7,         /*    b     1b           */
    0xbe00,         /* 3: bkpt               */
};

/* Writes a byte r2 times at r0, and leaves the cycles that it took in the next word. */
static const uint16_t write_burst[] = {
    0x680c,         /*    ldr   r4, [r1]     */
    0x7002,         /* 1: strb  r2, [r0]     */
    0x3a01,         /*    subs  r2, #1       */
    0xd1fc,         /*    bne   1b           */
    0x680d,         /*    ldr   r5, [r1]     */
    0x1b2d,         /*    subs  r5, r5, r4   */
    0x6045,         /*    str   r5, [r0, #4] */
    0xbe00,         /*    bkpt               */
};

static const uint16_t call_supervisor[] = {
    0xdf00,         /* 1: svc   0            */
    PAUSE_FOR_R3,
    0x3a01,         /*    subs  r2, #1       */
    0xd1f9,         /*    bne   1b           */
    0xbe00,         /*    bkpt               */
};

static const uint16_t supervisor[] = {
    PAUSE_FOR_R3,
    0x4770,         /*    bx    lr           */
};
/* clang-format on */

static uint32_t pause_turns(const struct swo_selftest_trial *trial)
{
    return swo_trial_cycles_for(trial, PAUSE_BYTES);
}

/* How many of count_down's values arrive in their place, as packets of this kind. */
static enum swo_status send_count(struct swo_selftest_trial *trial, uint32_t address,
                                  enum swo_kind kind, unsigned *right, struct swo_error *err)
{
    SWO_TRY(swo_trial_run(trial, SWO_ROUTINE(count_down, address, 0, REPEATS, pause_turns(trial)),
                          err));
    uint32_t due = REPEATS;
    *right = 0;
    for (size_t i = 0; i < trial->packet_count; i++)
        if (trial->packets[i].kind == kind)
            *right += trial->packets[i].value == due--;
    return SWO_OK;
}

enum swo_status swo_try_pin(struct swo_selftest_trial *trial, struct swo_error *err)
{
    unsigned right;
    SWO_TRY(swo_trial_trace(trial, 0, 0, err));
    SWO_TRY(send_count(trial, SWO_ITM, SWO_STIMULUS, &right, err));
    trial->pin_works = right == REPEATS;
    return swo_trial_conclude(trial, trial->pin_works, "%u of %d arrived%s", right, REPEATS,
                              trial->pin_works ? "" : "; `swoscope doctor` finds out why");
}

enum swo_status swo_try_debugger_stimulus(struct swo_selftest_trial *trial, struct swo_error *err)
{
    const uint32_t word = 0x12345678;
    SWO_TRY(swo_trial_trace(trial, 0, 0, err));
    SWO_TRY(swo_link_write32(trial->session->link, SWO_ITM, word, err));
    SWO_TRY(swo_trial_collect(trial, err));
    bool arrived = false;
    for (size_t i = 0; i < trial->packet_count; i++)
        arrived |= trial->packets[i].kind == SWO_STIMULUS && trial->packets[i].value == word;
    return swo_trial_conclude(trial, arrived, arrived ? "it arrived" : "it did not arrive");
}

enum swo_status swo_try_wraps(struct swo_selftest_trial *trial, struct swo_error *err)
{
    uint32_t data = trial->ram + SWO_TRIAL_DATA, counted = 0, wraps = 0;
    SWO_TRY(swo_trial_trace(trial, SWO_TCR_TXENA, 1u << (SWO_CTRL_EVTENA_SHIFT + SWO_LSU), err));
    SWO_TRY(swo_trial_run(
        trial, SWO_ROUTINE(tally_loads, data, SWO_DWT_CYCCNT, 500, swo_trial_cycles_for(trial, 1)),
        err));
    SWO_TRY(swo_link_read32(trial->session->link, data, &counted, err));
    for (size_t i = 0; i < trial->packet_count; i++)
        wraps +=
            trial->packets[i].kind == SWO_EVENT_COUNTER && trial->packets[i].value == 1u << SWO_LSU;
    if (counted < 256)
        return swo_trial_skip(trial, "LSUCNT does not count");
    /* The last store may wrap the counter once more. */
    return swo_trial_conclude(trial, wraps >= counted / 256 && wraps <= (counted + 16) / 256,
                              "%u packets for %u counts of LSUCNT, which is %u wraps", wraps,
                              counted, counted / 256);
}

/* From the first word's timestamp to the last word's. */
struct span {
    uint32_t cycles; /* by the words, which are readings of CYCCNT */
    uint64_t payloads;
    unsigned stamps;
};

static enum swo_status time_words(struct swo_selftest_trial *trial, const uint32_t *pauses,
                                  size_t size, struct span *span, struct swo_error *err)
{
    uint32_t data = trial->ram + SWO_TRIAL_DATA, first = 0;
    SWO_TRY(swo_trial_trace(trial, SWO_TCR_TSENA, 0, err));
    SWO_TRY(swo_link_write_block(trial->session->link, data, pauses, size, err));
    SWO_TRY(swo_trial_run(trial, SWO_ROUTINE(send_cycles, SWO_ITM, SWO_DWT_CYCCNT, data), err));
    struct span so_far = *span = (struct span){0};
    const struct swo_packet *word = NULL;
    bool started = false;
    for (size_t i = 0; i < trial->packet_count; i++) {
        const struct swo_packet *packet = &trial->packets[i];
        if (packet->kind == SWO_STIMULUS)
            word = packet;
        if (packet->kind != SWO_LOCAL_TIMESTAMP)
            continue;
        so_far.payloads += started ? packet->value : 0;
        so_far.stamps += started;
        if (word) {
            first = started ? first : word->value;
            started = true;
            so_far.cycles = word->value - first;
            *span = so_far;
        }
        word = NULL;
    }
    return SWO_OK;
}

enum swo_status swo_try_timestamp_bias(struct swo_selftest_trial *trial, struct swo_error *err)
{
    uint32_t pauses[REPEATS + 1] = {0};
    for (unsigned i = 0; i < REPEATS; i++)
        pauses[i] = pause_turns(trial) + i;
    struct span span;
    SWO_TRY(time_words(trial, pauses, sizeof pauses, &span, err));
    if (!span.stamps)
        return swo_trial_conclude(trial, false, "no timestamps arrived");
    double missing = (double)span.cycles - (double)span.payloads;
    trial->timestamp_bias = missing / span.stamps;
    return swo_trial_conclude(trial, missing == span.stamps,
                              "%u timestamps are %.0f cycles short of %u", span.stamps, missing,
                              span.cycles);
}

enum swo_status swo_try_overflow_time(struct swo_selftest_trial *trial, struct swo_error *err)
{
    uint32_t pauses[BURST_WORDS + 3] = {pause_turns(trial)};
    for (unsigned i = 1; i <= BURST_WORDS; i++)
        pauses[i] = 1;
    pauses[BURST_WORDS + 1] = swo_trial_cycles_for(trial, 8 * BURST_WORDS);
    struct span span;
    SWO_TRY(time_words(trial, pauses, sizeof pauses, &span, err));
    size_t overflows = swo_trial_count(trial, SWO_OVERFLOW);
    if (!overflows || !span.stamps)
        return swo_trial_skip(trial, overflows ? "no timestamps arrived" : "nothing overflowed");
    long lost =
        lround((double)span.cycles - (double)span.payloads - trial->timestamp_bias * span.stamps);
    return swo_trial_conclude(trial, lost == 0, "%ld of %u cycles lost; overflow packets: %zu",
                              lost, span.cycles, overflows);
}

static enum swo_status install_supervisor(struct swo_selftest_trial *trial, struct swo_error *err)
{
    struct swo_link *link = trial->session->link;
    uint32_t handler = trial->ram + SWO_TRIAL_HANDLER;
    SWO_TRY(swo_link_write_block(link, handler, supervisor, sizeof supervisor, err));
    SWO_TRY(swo_link_write32(link, trial->ram + 4 * SVCALL, handler | 1, err));
    return swo_link_write32(link, VTOR, trial->ram, err);
}

enum swo_status swo_try_exceptions(struct swo_selftest_trial *trial, struct swo_error *err)
{
    SWO_TRY(install_supervisor(trial, err));
    SWO_TRY(swo_trial_trace(trial, SWO_TCR_TXENA, SWO_CTRL_EXCTRCENA, err));
    SWO_TRY(
        swo_trial_run(trial, SWO_ROUTINE(call_supervisor, 0, 0, REPEATS, pause_turns(trial)), err));
    unsigned seen[SWO_RETURN + 1] = {0};
    for (size_t i = 0; i < trial->packet_count; i++) {
        const struct swo_packet *packet = &trial->packets[i];
        enum swo_action action = swo_exception_action(packet);
        if (packet->kind == SWO_EXCEPTION)
            seen[action] += swo_exception_number(packet) == (action == SWO_RETURN ? 0 : SVCALL);
    }
    return swo_trial_conclude(trial,
                              seen[SWO_ENTER] == REPEATS && seen[SWO_EXIT] == REPEATS &&
                                  seen[SWO_RETURN] == REPEATS,
                              "%u entries, %u exits and %u returns for %d calls", seen[SWO_ENTER],
                              seen[SWO_EXIT], seen[SWO_RETURN], REPEATS);
}

/* With `on`, comparator 0 sends what is written to the first word of data. */
static enum swo_status watch_data(struct swo_selftest_trial *trial, bool on, struct swo_error *err)
{
    struct swo_journal *journal = &trial->session->journal;
    bool armv8 = trial->session->capabilities.core->armv8;
    SWO_TRY(swo_journal_write(journal, swo_core_register(SWO_DWT_FUNCTION(0)), 0, ~0u, err));
    if (!on)
        return SWO_OK;
    SWO_TRY(swo_journal_write(journal, swo_core_register(SWO_DWT_COMP(0)),
                              trial->ram + SWO_TRIAL_DATA, ~0u, err));
    if (!armv8)
        SWO_TRY(swo_journal_write(journal, swo_core_register(SWO_DWT_MASK(0)), 0, ~0u, err));
    SWO_TRY(swo_journal_write(journal, swo_core_register(SWO_DWT_FUNCTION(0)),
                              armv8 ? WATCH_WRITES_V8 : WATCH_WRITES_V7, ~0u, err));
    return swo_trial_trace(trial, SWO_TCR_TXENA, 0, err);
}

enum swo_status swo_try_watch(struct swo_selftest_trial *trial, struct swo_error *err)
{
    unsigned right;
    SWO_TRY(watch_data(trial, true, err));
    SWO_TRY(send_count(trial, trial->ram + SWO_TRIAL_DATA, SWO_DATA_VALUE, &right, err));
    SWO_TRY(watch_data(trial, false, err));
    return swo_trial_conclude(trial, right == REPEATS, "%u of %d values arrived", right, REPEATS);
}

/* By the DWT's packets, since the stimulus ports have room of their own. */
enum swo_status swo_try_fifo(struct swo_selftest_trial *trial, struct swo_error *err)
{
    uint32_t data = trial->ram + SWO_TRIAL_DATA, cycles = 0, packets = 0;
    SWO_TRY(watch_data(trial, true, err));
    SWO_TRY(
        swo_trial_run(trial, SWO_ROUTINE(write_burst, data, SWO_DWT_CYCCNT, BURST_WRITES), err));
    SWO_TRY(watch_data(trial, false, err));
    SWO_TRY(swo_link_read32(trial->session->link, data + 4, &cycles, err));
    for (size_t i = 0; i < trial->packet_count && trial->packets[i].kind != SWO_OVERFLOW; i++)
        packets += trial->packets[i].kind == SWO_DATA_VALUE;
    if (!packets)
        return swo_trial_skip(trial, "the comparator sent no values");
    double sent_meanwhile =
        (double)cycles / BURST_WRITES * packets / swo_trial_cycles_for(trial, 1);
    long depth = lround(2.0 * packets - sent_meanwhile);
    return swo_trial_conclude(trial, depth >= LEAST_FIFO_BYTES, "%s %ld bytes",
                              packets == BURST_WRITES ? "at least" : "about", depth);
}
