#include "import/arrivals.h"

#include <math.h>

#define RESOLUTION 0.001 /* seconds; finer marks would outweigh the bytes of a 2 MHz pin */
#define LONGEST 1e8      /* seconds; keeps nanoseconds and cycles within 64 bits */

struct swo_arrivals swo_arrivals_for(const struct swo_census *census, double clock_hz,
                                     double origin)
{
    return (struct swo_arrivals){
        /* Noise holds a few timestamps by chance. */
        .wanted = census->timestamps <= census->packets / 1000 + census->losses,
        .framed = census->status.framing == SWO_FRAMING_TPIU,
        .clock_hz = clock_hz,
        .origin = origin,
    };
}

static double elapsed(const struct swo_arrivals *arrivals, double seconds)
{
    return fmin(fmax(seconds - arrivals->origin, arrivals->latest), LONGEST);
}

/* A mark dates the bytes before it. */
static enum swo_status mark(struct swo_arrivals *arrivals, const struct swo_sink *sink,
                            struct swo_error *err)
{
    arrivals->marked = arrivals->latest;
    double cycles = fmin(arrivals->marked * arrivals->clock_hz, 0x1p62);
    struct swo_sideband sideband = {
        .kind = SWO_SIDEBAND_MARK,
        .id = SWO_MARK_HOST,
        .cycles = arrivals->clock_hz ? (uint64_t)llround(cycles) : SWO_NO_CYCLES,
        .host_ns = (uint64_t)llround(arrivals->marked * 1e9),
    };
    return sink->sideband(sink->context, &sideband, err);
}

/* A second mark, with no bytes since the first, has the timeline date what it was holding back.
 * Frames are spared that, since a few bytes of them can pass for raw ITM. */
static enum swo_status mark_pause(struct swo_arrivals *arrivals, const struct swo_sink *sink,
                                  struct swo_error *err)
{
    SWO_TRY(mark(arrivals, sink, err));
    return arrivals->framed ? SWO_OK : mark(arrivals, sink, err);
}

enum swo_status swo_arrivals_byte(struct swo_arrivals *arrivals, double seconds,
                                  const struct swo_sink *sink, struct swo_error *err)
{
    if (!arrivals->wanted)
        return SWO_OK;
    if (isnan(arrivals->origin))
        arrivals->origin = seconds;
    double now = elapsed(arrivals, seconds);
    if (!arrivals->started) {
        arrivals->started = true;
        arrivals->latest = now;
        return mark(arrivals, sink, err);
    }
    if (now >= arrivals->latest + RESOLUTION) {
        SWO_TRY(mark_pause(arrivals, sink, err));
        arrivals->marked = now;
    } else if (now >= arrivals->marked + RESOLUTION) {
        SWO_TRY(mark(arrivals, sink, err));
    }
    arrivals->latest = now;
    return SWO_OK;
}

enum swo_status swo_arrivals_end(struct swo_arrivals *arrivals, double seconds,
                                 const struct swo_sink *sink, struct swo_error *err)
{
    if (!arrivals->started)
        return SWO_OK;
    SWO_TRY(mark(arrivals, sink, err));
    SWO_TRY(mark(arrivals, sink, err));
    arrivals->latest = elapsed(arrivals, seconds);
    return mark(arrivals, sink, err);
}
