/* Why tasks waited, from the trace events of the stream that tasks come from.
 *
 * Lengths are by the stream's own clock. A loss ends all that is open as unfinished, and what is
 * found under way afterwards began earlier: either is only a least length. */
#ifndef SWO_ANALYSIS_WAITS_H
#define SWO_ANALYSIS_WAITS_H

#include "analysis/analysis.h"
#include "analysis/wait_totals.h"

extern const struct swo_analysis swo_waits_analysis;

struct swo_waits;

/* Of what has ended. */
const struct swo_wait_totals *swo_waits_totals(const struct swo_waits *waits);
/* At the last event that was fed or merged. */
const struct swo_wait_state *swo_waits_ending(const struct swo_waits *waits);

/* `listen` gets each event as it ends. NULL stops that. */
void swo_waits_listen(struct swo_waits *waits, swo_wait_event_fn *listen, void *context);
/* From now on it passes over the events from this cycle on. Returns whether one has come. */
bool swo_waits_stop_at(struct swo_waits *waits, uint64_t cycle);

#endif
