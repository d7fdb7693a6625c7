/* Watches for signs that the core's clock has changed. A cycle count that falls behind the host is
 * not one: a halt, sleep or a slow simulator does the same. */
#ifndef SWO_CAPTURE_CLOCK_WATCH_H
#define SWO_CAPTURE_CLOCK_WATCH_H

#include "target/session.h"

/* Running totals. */
struct swo_vitals {
    double seconds;
    bool counting; /* `cycles` come from CYCCNT, and not from the host's clock */
    uint64_t cycles, bytes, packets, invalid_packets;
};

/* Zero-initialise. */
struct swo_clock_watch {
    struct swo_vitals judged; /* when the bytes were last judged */
    struct swo_vitals heard;  /* when the last one arrived */
    struct swo_vitals paced;  /* when the count's rate was last taken */
    struct swo_vitals latest;
    struct swo_vitals on_pace; /* when the count last ran at the clock since the check before */
    struct swo_vitals intact;  /* when bytes last came, and all decoded */
    uint64_t began;            /* the cycle of the last restart */
    double last_pace_hz;
    double quiet_until, backoff; /* after false alarms */
    bool said_slow;
    double counted_hz; /* the new clock, where only the count can tell it; else 0 */
};

bool swo_clock_watch_aroused(struct swo_clock_watch *clock_watch, const struct swo_session *session,
                             struct swo_vitals now);
/* The last cycle that can be put before a change that it was aroused by. */
uint64_t swo_clock_watch_last_sound(const struct swo_clock_watch *clock_watch);
void swo_clock_watch_restart(struct swo_clock_watch *clock_watch, struct swo_vitals now,
                             bool false_alarm);

#endif
