#include "capture/clock_watch.h"

#include <math.h>

#include "base/units.h"
#include "target/clock_rate.h"

#define JUDGED_PACKETS 64
#define LEAST_INVALID 4
#define INVALID_SHARE 0.02
#define SILENT_SECONDS 1.0
#define SILENT_INTERVALS 64
#define PACE_SECONDS 1.0
#define PACE_STEADY 0.01
#define PACE_CHANGE 0.15
#define SLOWEST_NOTICE (4 * PACE_SECONDS)
#define FIRST_BACKOFF 2.0

static bool garbled(struct swo_clock_watch *clock_watch, struct swo_capture_totals now)
{
    uint64_t packets = now.packets - clock_watch->judged.packets;
    uint64_t invalid = now.invalid_packets - clock_watch->judged.invalid_packets;
    if (packets >= JUDGED_PACKETS)
        clock_watch->judged = now;
    return invalid >= LEAST_INVALID && (double)invalid > (double)packets * INVALID_SHARE;
}

/* A receiver may drop every byte of a wrong rate. */
static bool silenced(struct swo_clock_watch *clock_watch, const struct swo_sources *sources,
                     struct swo_capture_totals now)
{
    unsigned interval = sources->pc_interval ? sources->pc_interval : sources->cycle_interval;
    if (now.bytes != clock_watch->heard.bytes)
        clock_watch->heard = now;
    return interval && now.counting && now.bytes &&
           now.seconds - clock_watch->heard.seconds > SILENT_SECONDS &&
           now.cycles - clock_watch->heard.cycles > (uint64_t)interval * SILENT_INTERVALS;
}

/* The count's rate, when two spans in a row agree on one that is far from the clock; else 0. */
static double new_pace(struct swo_clock_watch *clock_watch, double clock_hz,
                       struct swo_capture_totals now)
{
    double span = now.seconds - clock_watch->paced.seconds;
    if (span < PACE_SECONDS || !now.counting)
        return 0;
    double hz = (double)(now.cycles - clock_watch->paced.cycles) / span;
    bool steady = fabs(hz - clock_watch->last_pace_hz) < hz * PACE_STEADY;
    clock_watch->paced = now;
    clock_watch->last_pace_hz = hz;
    return steady && clock_hz && fabs(hz - clock_hz) > clock_hz * PACE_CHANGE ? hz : 0;
}

static void keep_last_sound(struct swo_clock_watch *clock_watch, double clock_hz,
                            struct swo_capture_totals now)
{
    struct swo_capture_totals before = clock_watch->latest;
    double due = (now.seconds - before.seconds) * clock_hz;
    if (now.counting && fabs((double)(now.cycles - before.cycles) - due) < due * PACE_CHANGE)
        clock_watch->on_pace = now;
    if (now.bytes != before.bytes && now.invalid_packets == before.invalid_packets)
        clock_watch->intact = now;
    clock_watch->latest = now;
}

uint64_t swo_clock_watch_last_sound(const struct swo_clock_watch *clock_watch)
{
    /* A count that stops in sleep is never on pace. */
    bool recent = clock_watch->latest.seconds - clock_watch->on_pace.seconds < SLOWEST_NOTICE;
    return (recent && clock_watch->on_pace.cycles > clock_watch->began) ||
                   !clock_watch->latest.bytes
               ? clock_watch->on_pace.cycles
               : clock_watch->intact.cycles;
}

bool swo_clock_watch_suspects_change(struct swo_clock_watch *clock_watch,
                                     const struct swo_session *session,
                                     struct swo_capture_totals now)
{
    double clock_hz = session->settings.trace.clock_hz,
           pace_hz = new_pace(clock_watch, clock_hz, now);
    keep_last_sound(clock_watch, clock_hz, now);
    bool testable = swo_pin_testable(session);
    bool pin_wrong = garbled(clock_watch, now);
    pin_wrong = silenced(clock_watch, &session->plan.sources, now) || pin_wrong;
    if (now.seconds < clock_watch->quiet_until)
        return false;
    if (testable && swo_pin_follows_core(session))
        return pin_wrong || pace_hz > clock_hz;

    if (pace_hz > clock_hz) {
        clock_watch->counted_hz = swo_clock_round(pace_hz, PACE_STEADY / 2);
    } else if (pace_hz && !clock_watch->said_slow) {
        clock_watch->said_slow = true;
        swo_say(&session->messenger, SWO_MESSAGE_WARNING, "clock_unsure",
                "CYCCNT now runs at %s, not %s. That may be a slower clock or sleep, "
                "and no pin can tell which: cycles are right, but seconds may not be",
                swo_show_rate(pace_hz).text, swo_show_rate(clock_hz).text);
    }
    return clock_watch->counted_hz || (testable && pin_wrong);
}

void swo_clock_watch_restart(struct swo_clock_watch *clock_watch, struct swo_capture_totals now,
                             bool false_alarm)
{
    double backoff = false_alarm ? fmax(2 * clock_watch->backoff, FIRST_BACKOFF) : 0;
    *clock_watch = (struct swo_clock_watch){
        .judged = now,
        .heard = now,
        .paced = now,
        .latest = now,
        .on_pace = now,
        .intact = now,
        .began = now.cycles,
        .quiet_until = now.seconds + backoff,
        .backoff = backoff,
        .said_slow = clock_watch->said_slow,
    };
}
