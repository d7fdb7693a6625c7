/* Notices halts that are not ours, and a lock-up, from the monitor's readings of DHCSR. */
#ifndef SWO_CAPTURE_HALT_WATCH_H
#define SWO_CAPTURE_HALT_WATCH_H

#include "capture/feed.h"
#include "target/message.h"

/* Zero-initialise. */
struct swo_halt_watch {
    bool halted, locked_up; /* at the last reading */
    unsigned halts;
};

/* Of the `elapsed` seconds up to a reading of DHCSR, how many the core was halted. `counted` is how
 * many CYCCNT says that it ran, or NAN. */
double swo_halt_watch_seconds(const struct swo_halt_watch *watch, uint32_t dhcsr, double elapsed,
                              double counted);

/* Records and reports what the reading shows. `cycles` is from a reading of CYCCNT taken after all
 * bytes that were fed so far, or SWO_NO_CYCLES. */
enum swo_status swo_halt_watch_report(struct swo_halt_watch *watch, struct swo_feed *feed,
                                      const struct swo_messenger *to, uint32_t dhcsr,
                                      double halted_seconds, uint64_t cycles,
                                      struct swo_error *err);

#endif
