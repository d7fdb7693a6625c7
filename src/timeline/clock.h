/* Gives packets their time: from local timestamps, else from the beat of cycle events or PC
 * samples, else from the host's marks. */
#ifndef SWO_TIMELINE_CLOCK_H
#define SWO_TIMELINE_CLOCK_H

#include "timeline/sieve.h"
#include "timeline/timeline.h"

/* Zero-initialise. All times are cycles. */
struct swo_clock {
    uint64_t now;
    uint64_t stamp_time;  /* of the last timestamp; `now` may be ahead of it */
    uint64_t prompt_time; /* of the last timestamp that was not delayed */
    uint64_t unstamped;   /* packets delivered since the last timestamp */
    uint64_t marks[2];    /* the last two CYCCNT readings, newest first */
    uint64_t armed_doubt; /* how long arming took */
    uint64_t idle_marks;  /* in a row, with no bytes between them */
    uint64_t time_base;   /* enum swo_time_base: the best so far */
    uint64_t has_stamps, has_beat, marks_lead;
    uint64_t time_lost; /* timestamps went missing, so `now` may be behind */
};

/* Working space, so that dating allocates nothing. */
struct swo_clock_scratch {
    uint16_t stamps[SWO_BATCH_LIMIT + 1];
    uint16_t rare[SWO_BATCH_LIMIT + 1]; /* afterwards: the syncs, extensions and losses */
    size_t rare_count;
    struct swo_date {
        uint64_t cycle;
        uint32_t slack, flags;
    } dates[SWO_BATCH_LIMIT + 1];
};

/* Dates the first packets, at least `sifted.settled` of them, and returns how many. The rest wait
 * for their timestamp. */
size_t swo_clock_date(struct swo_clock *clock, const struct swo_timeline_options *options,
                      struct swo_packet *packets, struct swo_sifted sifted, enum swo_push push,
                      struct swo_clock_scratch *scratch);

/* For a packet that comes from the host. */
void swo_clock_date_now(const struct swo_clock *clock, struct swo_packet *packet);

/* `idle`: no bytes came since the last mark. `waiting`: packets that are still undated. Returns the
 * cycles of doubt about the mark's time. */
uint32_t swo_clock_mark(struct swo_clock *clock, const struct swo_timeline_options *options,
                        const struct swo_sideband *mark, bool idle, size_t waiting);
/* How far the pin's time may have run on after the counters stopped, given the final mark. */
uint32_t swo_clock_overrun(const struct swo_clock *clock, const struct swo_sideband *mark);
/* Restarts the timestamps at `cycles`, which may be SWO_NO_CYCLES. */
void swo_clock_restart(struct swo_clock *clock, uint64_t cycles);

void swo_clock_save(const struct swo_clock *clock, struct swo_buffer *out);
void swo_clock_load(struct swo_clock *clock, struct swo_fields *in);

#endif
