/* Watches for signs that the core's clock has changed. A cycle count that falls behind the host is
 * not one: a halt or sleep does the same. */
#ifndef SWO_CAPTURE_CLOCK_WATCH_H
#define SWO_CAPTURE_CLOCK_WATCH_H

#include "target/session.h"

/* The capture's totals at one moment. */
struct swo_capture_totals {
    double seconds;
    bool counting; /* `cycles` come from CYCCNT, and not from the host's clock */
    uint64_t cycles, bytes, packets, invalid_packets;
};

/* Zero-initialise. */
struct swo_clock_watch {
    struct swo_capture_totals judged; /* when the bytes were last judged */
    struct swo_capture_totals heard;  /* when the last one arrived */
    struct swo_capture_totals paced;  /* when the count's rate was last taken */
    struct swo_capture_totals latest;
    struct swo_capture_totals
        on_pace; /* when the count last ran at the clock since the check before */
    struct swo_capture_totals intact; /* when bytes last came, and all decoded */
    uint64_t began;                   /* the cycle of the last restart */
    double last_pace_hz;
    double quiet_until, backoff; /* after false alarms */
    bool said_slow;
    double counted_hz; /* the new clock, where only the count can tell it; else 0 */
};

bool swo_clock_watch_suspects_change(struct swo_clock_watch *clock_watch,
                                     const struct swo_session *session,
                                     struct swo_capture_totals now);
/* The last cycle that surely came before the change that it suspects. */
uint64_t swo_clock_watch_last_sound(const struct swo_clock_watch *clock_watch);
void swo_clock_watch_restart(struct swo_clock_watch *clock_watch, struct swo_capture_totals now,
                             bool false_alarm);

#endif
