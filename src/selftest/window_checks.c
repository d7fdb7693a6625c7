/* Checks of what counter windows assume; see timeline/counter_windows.h. */
#include <math.h>

#include "chip/registers.h"
#include "link/core.h"
#include "selftest/checks.h"
#include "target/counter_window.h"
#include "timeline/counter_windows.h"

#define ALL_EVENTS ((SWO_FIVE_COUNTERS | 1u << SWO_CYC) << SWO_CTRL_EVTENA_SHIFT)
#define TURNS 1000
#define WINDOWS 32

/* clang-format off */
/* r2 turns; 0 is as good as for ever. r3: DWT_CYCCNT. Leaves its cycles in r0. */
#define LOOP_INSTRUCTIONS 3
static const uint16_t divide_loop[] = {
    0x681c,         /*    ldr   r4, [r3]     */
    0xfbb0, 0xf5f1, /* 1: udiv  r5, r0, r1   */
    0x3a01,         /*    subs  r2, #1       */
    0xd1fb,         /*    bne   1b           */
    0x6818,         /*    ldr   r0, [r3]     */
    0x1b00,         /*    subs  r0, r0, r4   */
    0xbe00,         /*    bkpt               */
};
/* clang-format on */

#define DIVIDE(turns) SWO_ROUTINE(divide_loop, INT32_MAX, 3, turns, SWO_DWT_CYCCNT)

enum swo_status swo_try_forwarding(struct swo_selftest_trial *trial, struct swo_error *err)
{
    SWO_TRY(swo_trial_trace(trial, 0, ALL_EVENTS, err));
    SWO_TRY(swo_trial_run(trial, DIVIDE(TURNS), err));
    size_t sent = swo_trial_count(trial, SWO_EVENT_COUNTER);
    SWO_TRY(swo_journal_write(&trial->session->journal, swo_core_register(SWO_ITM_TCR),
                              SWO_TCR_TXENA, SWO_TCR_TXENA, err));
    SWO_TRY(swo_trial_collect(trial, err));
    size_t held = swo_trial_count(trial, SWO_EVENT_COUNTER) + swo_trial_count(trial, SWO_OVERFLOW);
    return swo_trial_conclude(trial, !sent && !held,
                              "%zu packets came while it was off, and %zu when it was turned on",
                              sent, held);
}

enum swo_status swo_try_preset(struct swo_selftest_trial *trial, struct swo_error *err)
{
    const uint32_t address = SWO_DWT_CYCCNT + 4 * (1 + SWO_EXC), value = 0x5a;
    struct swo_link *link = trial->session->link;
    uint32_t held = 0;
    SWO_TRY(swo_trial_trace(trial, 0, SWO_FIVE_COUNTERS << SWO_CTRL_EVTENA_SHIFT, err));
    SWO_TRY(swo_trial_load(trial, DIVIDE(0), err));
    SWO_TRY(swo_core_resume(link, err));
    SWO_TRY(swo_link_write32(link, address, value, err));
    SWO_TRY(swo_link_read32(link, address, &held, err));
    SWO_TRY(swo_core_halt(link, err));
    return swo_trial_conclude(trial, held == value, "EXCCNT was set to %u, and read %u", value,
                              held);
}

static enum swo_status take_windows(struct swo_selftest_trial *trial, unsigned *taken,
                                    struct swo_error *err)
{
    const struct swo_plan *plan = &trial->session->plan;
    struct swo_link *link = trial->session->link;
    struct swo_window_opener opener = {.link = link,
                                       .ctrl = SWO_CTRL_CYCCNTENA,
                                       .counters = SWO_FIVE_COUNTERS,
                                       .clock_hz = plan->clock_hz,
                                       .pin_bytes_per_second =
                                           swo_pin_capacity(plan->pin.hz, plan->protocol)};
    SWO_TRY(swo_link_read32(link, SWO_ITM_TCR, &opener.tcr, err));
    SWO_TRY(swo_trial_load(trial, DIVIDE(0), err));
    SWO_TRY(swo_core_resume(link, err));
    while (*taken < WINDOWS)
        SWO_TRY(swo_windows_take(&opener, taken, err));
    SWO_TRY(swo_core_halt(link, err));
    return swo_trial_collect(trial, err);
}

enum swo_status swo_try_windows(struct swo_selftest_trial *trial, struct swo_error *err)
{
    uint32_t cycles = 0;
    unsigned taken = 0;
    SWO_TRY(swo_trial_trace(trial, SWO_TCR_TXENA, 0, err));
    SWO_TRY(swo_trial_run(trial, DIVIDE(TURNS), err));
    SWO_TRY(swo_core_read_register(trial->session->link, 0, &cycles, err));
    SWO_TRY(take_windows(trial, &taken, err));
    struct swo_window_reader reader = {0};
    trial->packet_count =
        swo_window_reader_run(&reader, false, trial->packets, trial->packet_count);

    double windows = 0, steps = 0, stalls = 0;
    for (size_t i = 0; i < trial->packet_count; i++) {
        const struct swo_packet *window = &trial->packets[i];
        if (window->kind != SWO_COUNTER_WINDOW || !window->size)
            continue;
        windows++;
        for (unsigned step = 0; step < window->size; step++, steps++) {
            unsigned wraps = swo_window_step(window, step);
            stalls += __builtin_popcount(wraps) - 2.0 * (wraps >> SWO_FOLD & 1);
        }
    }
    if (!steps)
        return swo_trial_conclude(trial, false, "none of %u windows came whole", taken);
    double ipc = 1 - stalls / steps, known = (double)TURNS * LOOP_INSTRUCTIONS / cycles;
    /* A window's count is its due, rounded up or down: this is four standard errors at least. */
    double doubt = 2 * sqrt(windows) / steps;
    return swo_trial_conclude(
        trial, windows >= taken * 0.75 && fabs(ipc - known) <= doubt,
        "%.0f of %u windows came whole, and give an IPC of %.2f; by CYCCNT it is %.2f", windows,
        taken, ipc, known);
}
