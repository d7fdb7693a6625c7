/* Finds the timestamps' prescaler, which no packet states, from packets whose distance is known:
 * wraps of the sleep counter, PC samples and cycle events. */
#ifndef SWO_TIMELINE_PRESCALER_H
#define SWO_TIMELINE_PRESCALER_H

#include "timeline/timeline.h"

#define SWO_PRESCALER_COUNT 4 /* 1, 4, 16 and 64 */

/* The timestamps since a packet of one kind. */
struct swo_tick_count {
    bool running; /* there was such a packet, with a prompt timestamp and no loss since */
    unsigned due; /* such packets that wait for their timestamp */
    uint64_t ticks, stamps;
};

/* Zero-initialise. */
struct swo_prescaler_votes {
    struct swo_tick_count sleep, periodic;
    unsigned by_sleep[SWO_PRESCALER_COUNT];    /* gaps that would be one wrap long */
    unsigned by_interval[SWO_PRESCALER_COUNT]; /* gaps that would be the stated interval */
    unsigned on_grid, off_grid; /* gaps that only a prescaler of 1 makes an interval, and not */
    unsigned examined;          /* packets */
    unsigned shown;             /* the prescaler, once the stream has shown it */
    bool contradicted;          /* times have been given with another */
};

/* Takes packets that end with a timestamp, before they are dated. `used` is the prescaler that
 * earlier ones were dated with, or 0. Returns the one for these. */
unsigned swo_prescaler_choose(struct swo_prescaler_votes *votes,
                              const struct swo_timeline_options *options, unsigned used,
                              const struct swo_packet *packets, size_t count);
enum swo_prescaler_basis swo_prescaler_basis(const struct swo_prescaler_votes *votes,
                                             const struct swo_timeline_options *options);

void swo_prescaler_save(const struct swo_prescaler_votes *votes, struct swo_buffer *out);
void swo_prescaler_load(struct swo_prescaler_votes *votes, struct swo_fields *in);

#endif
