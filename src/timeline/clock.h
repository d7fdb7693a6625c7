/* Gives packets their time: from local timestamps, else by counting periodic packets (cycle events
 * or PC samples), else from the host's marks. */
#ifndef SWO_TIMELINE_CLOCK_H
#define SWO_TIMELINE_CLOCK_H

#include "timeline/prescaler.h"
#include "timeline/sieve.h"
#include "timeline/timeline.h"

/* Zero-initialise. All times are cycles from the start of the capture. */
struct swo_clock {
    uint64_t now;           /* the latest time given to any packet */
    uint64_t pin_time;      /* what the timestamps or periodic packets add up to; at most `now` */
    uint64_t prompt_time;   /* of the last timestamp that was not delayed */
    uint64_t stamps;        /* timestamps read so far */
    uint64_t longest_stamp; /* the most that one of them added */
    uint64_t unstamped;     /* packets delivered since the last one */
    unsigned prescaler;     /* that they are read with; 0 until the first */
    struct swo_prescaler_votes scale; /* what the stream shows the prescaler to be */

    uint64_t readings[2]; /* the last two of CYCCNT, newest first */
    uint64_t armed_doubt; /* how long arming took */
    uint64_t ran_on;      /* how far the timestamps have got ahead of CYCCNT, as in a halt */
    uint64_t idle_marks;  /* in a row, with no bytes between them */

    enum swo_time_base time_base; /* the best so far */
    bool has_stamps;              /* a timestamp has come */
    bool has_periodic;            /* a periodic packet has told the time, for want of one */
    bool marks_lead;              /* the pin tells no time, so each mark sets `now` */
    bool
        waited; /* marks moved `now` on while the pin was silent, and `pin_time` is yet to follow */
};

/* `cycles` less `part`, and at least 0. */
static inline uint64_t swo_less(uint64_t cycles, uint64_t part)
{
    return cycles > part ? cycles - part : 0;
}

/* Whether the pin tells the time. */
static inline bool swo_clock_is_on_pin(const struct swo_clock *clock)
{
    return clock->has_stamps || clock->has_periodic;
}

/* Working space, so that dating allocates nothing. */
struct swo_clock_scratch {
    uint16_t stamps[SWO_BATCH_LIMIT + 1];
    uint16_t rare[SWO_BATCH_LIMIT + 1]; /* afterwards: the syncs, extensions and losses */
    size_t rare_count;
};

/* Dates the first packets, at least `sifted.settled` of them, and returns how many. The rest wait
 * for their timestamp. */
size_t swo_clock_date(struct swo_clock *clock, const struct swo_timeline_options *options,
                      struct swo_packet *packets, struct swo_sifted sifted, enum swo_push push,
                      struct swo_clock_scratch *scratch);

/* The `pin_time` at the first of these undated packets that tells it. False if none does. */
bool swo_clock_next_time(const struct swo_clock *clock, const struct swo_timeline_options *options,
                         const struct swo_packet *packets, size_t count, uint64_t *time);

/* For a packet that comes from the host. */
void swo_clock_date_now(const struct swo_clock *clock, struct swo_packet *packet);

/* `idle`: no bytes came since the last mark. `waiting`: packets that are still undated. Returns the
 * cycles of doubt about the mark's time. */
uint32_t swo_clock_mark(struct swo_clock *clock, const struct swo_timeline_options *options,
                        const struct swo_sideband *mark, bool idle, size_t waiting);
/* How far the pin's time may have run on after the counters stopped, given the final mark. */
uint32_t swo_clock_overrun(const struct swo_clock *clock, const struct swo_sideband *mark);
/* Adds time that a gap is known to have taken. */
void swo_clock_skip(struct swo_clock *clock, uint64_t cycles);
/* Takes a reading of CYCCNT from a halt, `ran_on` included, or SWO_NO_CYCLES. Returns the cycles
 * that the timestamps have newly counted beyond it. */
uint32_t swo_clock_halt(struct swo_clock *clock, uint64_t reading);
/* The timestamps count from `now` again. */
void swo_clock_restart(struct swo_clock *clock);

void swo_clock_save(const struct swo_clock *clock, struct swo_buffer *out);
void swo_clock_load(struct swo_clock *clock, struct swo_fields *in);

#endif
