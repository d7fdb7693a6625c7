/* How busy the firmware was in a recording, for planning the next capture. */
#ifndef SWO_QUERY_RATES_H
#define SWO_QUERY_RATES_H

#include "chip/budget.h"
#include "store/recording.h"

/* Replaces each of the assumed `rates` that the recording measured. `watches` are those being
 * planned, and match the recording's by name. Fails if nothing tells how long the recording lasted.
 * `*lossy` says that it lost packets, so that the rates may be too low. */
enum swo_status swo_event_rates_measure(struct swo_recording *recording,
                                        const struct swo_watch *watches, size_t watch_count,
                                        struct swo_event_rates *rates, bool *lossy,
                                        struct swo_error *err);

#endif
