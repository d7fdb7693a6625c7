/* Views of a stream as it arrives, with nothing stored: memory stays flat however long it runs. */
#ifndef SWO_VIEWS_LIVE_H
#define SWO_VIEWS_LIVE_H

#include "analysis/traffic.h"
#include "base/json.h"
#include "settings/settings.h"
#include "symbols/symbols.h"
#include "timeline/sideband.h"

struct swo_live;

/* `settings` say what runs, and are copied. `symbols` may be NULL, and outlives it. The recent
 * figures cover the last `slices` calls of swo_live_slice. */
struct swo_live *swo_live_create(const struct swo_settings *settings, struct swo_symbols *symbols,
                                 size_t slices);
/* Takes NULL. */
void swo_live_destroy(struct swo_live *live);

struct swo_sink swo_live_sink(struct swo_live *live);
/* Ends one slice of time, in which the clock was `clock_hz`, or 0 if unknown. Frames show only the
 * slices that have ended. */
void swo_live_slice(struct swo_live *live, double clock_hz);
/* The stream has ended. */
void swo_live_finish(struct swo_live *live, double clock_hz);

/* How many cores the stream has shown. The figures are of one. */
size_t swo_live_core_count(const struct swo_live *live);
/* Of all the slices that have ended. */
const struct swo_traffic *swo_live_traffic(const struct swo_live *live);

/* {"whole", "cycles", "seconds", "overflows", "counters", "profile", "exceptions", "console"}: the
 * first two views as `query` gives them, the interrupts busiest first, and the latest lines. */
json_t *swo_live_frame(struct swo_live *live, bool whole);

#endif
