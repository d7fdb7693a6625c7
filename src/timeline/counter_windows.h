/* Counter windows: moments in which a pin that is too slow for the counters carries them anyway.
 *
 * A window opens on an empty FIFO, so its first packets are whole; the rest overflow. Cycle events
 * cut it into steps of 256 cycles, in each of which a counter wraps once or not at all. PC samples
 * separate one window from the next. docs/capturing/slow-pins.md has the method. */
#ifndef SWO_TIMELINE_COUNTER_WINDOWS_H
#define SWO_TIMELINE_COUNTER_WINDOWS_H

#include "base/buffer.h"
#include "wire/packet.h"

#define SWO_WINDOW_STEP_CYCLES 256
#define SWO_WINDOW_STEPS 6 /* the most that are read of one window */

/* The counters that wrapped in one step of a SWO_COUNTER_WINDOW, as a mask. The first `size` steps
 * are whole. Of the next, this gives what came before the window was cut short. */
static inline unsigned swo_window_step(const struct swo_packet *window, unsigned step)
{
    return window->value >> SWO_CYC * step & SWO_FIVE_COUNTERS;
}

/* Zero-initialise. */
struct swo_window_reader {
    unsigned stage;
    unsigned steps, wraps; /* of the window that is being read, as in its packet */
    bool after_stimulus;
    uint64_t windows; /* begun so far */
};

/* Replaces each window's packets by one SWO_COUNTER_WINDOW, and returns the new count. The
 * overflows that a window causes go with it, and any others stay. Unless it `keeps_samples`, PC
 * samples only separate the windows and may overflow too, so they are taken out. */
size_t swo_window_reader_run(struct swo_window_reader *reader, bool keeps_samples,
                             struct swo_packet *packets, size_t count);
/* Bytes are missing, so what follows may be the middle of a window. */
void swo_window_reader_lose_place(struct swo_window_reader *reader);

void swo_window_reader_save(const struct swo_window_reader *reader, struct swo_buffer *out);
void swo_window_reader_load(struct swo_window_reader *reader, struct swo_fields *in);

#endif
