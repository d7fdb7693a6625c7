#include "target/counter_window.h"

#include <math.h>
#include <stdlib.h>

#include "chip/registers.h"
#include "timeline/counter_windows.h"

#define TIMER_BITS (SWO_CTRL_POSTPRESET | SWO_CTRL_POSTINIT | SWO_CTRL_CYCTAP)
#define FINE_TAP 64
#define COARSE_TAP 1024
#define STEP_RELOAD (SWO_WINDOW_STEP_CYCLES / FINE_TAP - 1u)
#define DEEPEST_FIFO 64
#define SAMPLE_BYTES 5
#define QUICK_ACCESS 0.000125 /* seconds, until the link has been timed */
#define SEPARATING_SAMPLES 3
#define MOST_PADDING 128
#define MOST_ACCESSES (SWO_CYC + 5 + 4 * MOST_PADDING) /* of one window */
#define WINDOWS_A_REQUEST 3

/* What goes in one request. */
struct accesses {
    struct swo_transfer words[WINDOWS_A_REQUEST * MOST_ACCESSES];
    size_t count;
};

static void add_write(struct accesses *accesses, uint32_t address, uint32_t value)
{
    accesses->words[accesses->count++] = (struct swo_transfer){address, value, true};
}

/* Idle readings, so that `cycles` pass between the accesses on either side of them. */
static void pad(struct accesses *accesses, const struct swo_window_opener *opener, double cycles)
{
    double access = opener->access_seconds > 0 ? opener->access_seconds : QUICK_ACCESS;
    double readings = floor(cycles / opener->clock_hz / access);
    for (unsigned i = 0; i < readings && i < MOST_PADDING; i++)
        accesses->words[accesses->count++] = (struct swo_transfer){.address = SWO_DWT_CYCCNT};
}

static double cycles_for(const struct swo_window_opener *opener, double bytes)
{
    return bytes * opener->clock_hz / opener->pin_bytes_per_second;
}

/* Starts the counters while their packets are not forwarded. Starting zeroes them, so each is then
 * given a random value: its chance of wrapping in a step is its counts in that step over 256. */
static void add_opening(struct accesses *accesses, struct swo_window_opener *opener)
{
    add_write(accesses, SWO_ITM_TCR, opener->tcr & ~SWO_TCR_TXENA);
    add_write(accesses, SWO_DWT_CTRL,
              (opener->ctrl & ~(SWO_CTRL_SOURCES | TIMER_BITS)) |
                  STEP_RELOAD << SWO_CTRL_POSTPRESET_SHIFT |
                  (opener->counters | 1u << SWO_CYC) << SWO_CTRL_EVTENA_SHIFT);
    for (unsigned counter = 0; counter < SWO_CYC; counter++)
        add_write(accesses, SWO_DWT_CYCCNT + 4 * (1 + counter),
                  (uint32_t)(erand48(opener->random) * 256));
    pad(accesses, opener, cycles_for(opener, SAMPLE_BYTES)); /* the last sample must leave */
    add_write(accesses, SWO_ITM_TCR, opener->tcr);
}

/* Stops the counters, and leaves time for the FIFO to empty and for PC samples to follow. */
static void add_closing(struct accesses *accesses, const struct swo_window_opener *opener)
{
    uint32_t ctrl = opener->ctrl;
    double draining = cycles_for(opener, DEEPEST_FIFO);
    if (ctrl & SWO_CTRL_PCSAMPLENA) {
        double taps = ((ctrl & SWO_CTRL_POSTPRESET) >> SWO_CTRL_POSTPRESET_SHIFT) + 1;
        double interval = taps * (ctrl & SWO_CTRL_CYCTAP ? COARSE_TAP : FINE_TAP);
        add_write(accesses, SWO_DWT_CTRL, ctrl);
        pad(accesses, opener, fmax(draining, SEPARATING_SAMPLES * interval));
        return;
    }
    /* Where no samples run, a few do for a moment, to mark the window's end. */
    add_write(accesses, SWO_DWT_CTRL, (ctrl & ~TIMER_BITS) | SWO_CTRL_PCSAMPLENA);
    pad(accesses, opener, cycles_for(opener, SEPARATING_SAMPLES * SAMPLE_BYTES) + COARSE_TAP);
    add_write(accesses, SWO_DWT_CTRL, ctrl);
    pad(accesses, opener, draining);
}

static enum swo_status send(struct swo_window_opener *opener, struct accesses *accesses,
                            unsigned windows, struct swo_error *err)
{
    double began = swo_wall_seconds(opener->link->wall_clock);
    SWO_TRY(swo_link_transfer(opener->link, accesses->words, accesses->count, err));
    double seconds = swo_wall_seconds(opener->link->wall_clock) - began;
    double each = seconds / (double)accesses->count, known = opener->access_seconds;
    /* It falls faster than it rises, since a host that is held up makes the link look slow. */
    opener->access_seconds = known > 0 ? fmin(fmax(each, known * 0.7), known * 1.1) : each;
    opener->window_seconds = seconds / windows;
    return SWO_OK;
}

/* The link's limit on a request is for a full pin, and these leave it empty for half the time. */
static unsigned windows_a_request(const struct swo_window_opener *opener)
{
    double limit = 2 * opener->link->request_seconds;
    if (!limit)
        return WINDOWS_A_REQUEST;
    double fitting = opener->window_seconds > 0 ? round(limit / opener->window_seconds) : 1;
    return (unsigned)fmin(fmax(fitting, 1), WINDOWS_A_REQUEST);
}

enum swo_status swo_windows_take(struct swo_window_opener *opener, unsigned *taken,
                                 struct swo_error *err)
{
    struct accesses accesses = {0};
    unsigned windows = windows_a_request(opener);
    for (unsigned i = 0; i < windows; i++) {
        add_opening(&accesses, opener);
        pad(&accesses, opener, (SWO_WINDOW_STEPS + 1) * SWO_WINDOW_STEP_CYCLES);
        add_closing(&accesses, opener);
    }
    SWO_TRY(send(opener, &accesses, windows, err));
    *taken += windows;
    return SWO_OK;
}
