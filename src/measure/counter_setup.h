/* The core as `stat` sets it up: its counters and its pin, and no other source. */
#ifndef SWO_MEASURE_COUNTER_SETUP_H
#define SWO_MEASURE_COUNTER_SETUP_H

#include "measure/wraps.h"
#include "target/session.h"

/* With the pin, a cycle event comes this often, to show up bytes that the probe drops. */
#define SWO_BENCH_CYCLE_INTERVAL 16384

/* Zero-initialise. */
struct swo_counter_setup {
    struct swo_session *session;
    struct swo_link *link;
    const struct swo_capabilities *chip;

    bool prepared;
    double clock_hz;         /* 0 if unknown */
    bool clock_given;        /* else it was measured, or read from the firmware */
    double given_hz;         /* by the user; or 0 */
    double declared_hz;      /* the firmware's SystemCoreClock when the clock was found; or 0 */
    struct swo_wraps *wraps; /* NULL with no pin */
    char no_pin[400];        /* why; empty while it is wanted */
};

/* Attaches, and flashes if asked to. A virtual board waits at its reset vector. */
enum swo_status swo_counter_setup_open(struct swo_counter_setup *setup,
                                       const struct swo_settings *settings,
                                       struct swo_messenger messenger, struct swo_error *err);
/* Puts every register back, resumes a halted core if asked to, and detaches. */
void swo_counter_setup_close(struct swo_counter_setup *setup, bool resume);

/* For a halted core: the first call finds the clock and tries the pin, and later ones put back what
 * a reset or the firmware changed. A pin that does not work is no failure. */
enum swo_status swo_counter_setup_arm(struct swo_counter_setup *setup, struct swo_error *err);
/* The clock that the firmware now declares, if it has changed since it was found; else 0. */
double swo_counter_setup_new_clock(const struct swo_counter_setup *setup);
/* For a halted core: has the next arming find the clock again, if it has changed. */
enum swo_status swo_counter_setup_follow_clock(struct swo_counter_setup *setup,
                                               struct swo_error *err);
/* Runs these counters from zero. `*control` is the bits that DWT_CTRL must keep. */
enum swo_status swo_counter_setup_count(struct swo_counter_setup *setup, unsigned counters,
                                        uint32_t *control, struct swo_error *err);

#endif
