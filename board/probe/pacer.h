/* Keeps the board's clock in step with the host's, as far as the host is fast enough. */
#ifndef BOARD_PROBE_PACER_H
#define BOARD_PROBE_PACER_H

#include <stdbool.h>
#include <stdint.h>

struct board;

struct pacer {
    struct board *board;
    int64_t board_ns;     /* the host time that the board has reached */
    uint64_t cycles;      /* that have passed while the core was not halted */
    uint64_t cycle_limit; /* 0 for none */
    uint64_t random;
    bool lagging;  /* the last catch-up ran out of time */
    bool in_reset; /* the probe holds the reset line low */
};

void pacer_init(struct pacer *pacer, struct board *board, uint64_t cycle_limit);

/* Runs the board up to the present, but never for long enough to keep a debugger waiting.
 * Returns the milliseconds for which there is nothing more to do. */
int pacer_catch_up(struct pacer *pacer);

/* Runs the board for a moment, whatever the time. */
void pacer_nudge(struct pacer *pacer);

/* Lets the time pass that comes before a read of DWT_PCSR. `first` is set for the first such read
 * of a probe command. */
void pacer_before_pc_sample(struct pacer *pacer, bool first);

#endif
