/* Watches for signs that the core's clock has changed. A cycle count that falls behind the host is
 * not one: a halt, sleep or a slow simulator does the same. */
#ifndef SWO_CAPTURE_CLOCK_WATCH_H
#define SWO_CAPTURE_CLOCK_WATCH_H

#include "target/session.h"

/* Running totals. `cycles` stays 0 when CYCCNT does not keep the time. */
struct swo_vitals {
    double seconds;
    uint64_t cycles, bytes, packets, invalid_packets;
};

/* Zero-initialise. */
struct swo_clock_watch {
    struct swo_vitals judged; /* when the bytes were last judged */
    struct swo_vitals heard;  /* when the last one arrived */
    struct swo_vitals paced;  /* when the count's rate was last taken */
    double last_pace_hz;
    double quiet_until, backoff; /* after false alarms */
    bool said_slow;
    double counted_hz; /* the new clock, where only the count can tell it; else 0 */
};

bool swo_clock_watch_aroused(struct swo_clock_watch *clock_watch, const struct swo_session *session,
                             struct swo_vitals now);
void swo_clock_watch_restart(struct swo_clock_watch *clock_watch, struct swo_vitals now,
                             bool false_alarm);

#endif
