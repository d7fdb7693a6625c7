/* Opens counter windows on a running core; timeline/counter_windows.h reads them. */
#ifndef SWO_TARGET_COUNTER_WINDOW_H
#define SWO_TARGET_COUNTER_WINDOW_H

#include "link/link.h"

struct swo_window_opener {
    struct swo_link *link;
    uint32_t tcr, ctrl; /* what ITM_TCR and DWT_CTRL hold between windows */
    unsigned counters;  /* a mask */
    double clock_hz, pin_bytes_per_second;
    unsigned short random[3];
    double access_seconds, window_seconds; /* what the link has lately taken for one; 0 at first */
};

/* Opens and closes as many windows as one request has room for, and adds them to `taken`. The
 * registers are put back after each. */
enum swo_status swo_windows_take(struct swo_window_opener *opener, unsigned *taken,
                                 struct swo_error *err);

#endif
