/* SystemView's events say only how far apart they are. This finds where they lie in the capture,
 * from the target's own note of when it sent the last one. */
#ifndef SWO_CAPTURE_SYSTEMVIEW_CLOCK_H
#define SWO_CAPTURE_SYSTEMVIEW_CLOCK_H

#include "capture/tap.h"
#include "link/rtt.h"

/* Zero-initialise. */
struct swo_sysview_clock {
    bool looked;      /* in the ELF */
    uint32_t address; /* of that note; 0 if there is none, or it is not by CYCCNT */
    unsigned breaks;  /* of the capture, each of which outdates what was sent */
    unsigned attempts;
    bool sent;
};

/* Call it after each swo_rtt_take, for SystemView's buffer. It may take from RTT again. */
enum swo_status swo_sysview_clock_follow(struct swo_sysview_clock *clock, struct swo_rtt *rtt,
                                         size_t index, struct swo_tap_context *context,
                                         struct swo_error *err);

#endif
