/* A thread that does nothing but read a receiver into a bounded queue, because a reader that stalls
 * freezes OpenOCD. One other thread takes from it. */
#ifndef SWO_TARGET_DRAIN_H
#define SWO_TARGET_DRAIN_H

#include "link/receiver.h"

struct swo_drain;

/* The receiver must outlast the drain. */
struct swo_drain *swo_drain_start(struct swo_receiver *receiver);
/* Reading pauses while `limit` bytes are queued. After `patience` seconds of that it goes on, and
 * counts what it reads as lost. */
struct swo_drain *swo_drain_start_within(struct swo_receiver *receiver, size_t limit,
                                         double patience);
/* Takes NULL. */
void swo_drain_stop(struct swo_drain *drain);

/* `lost` bytes are missing ahead of these, which last until the next take. */
struct swo_drained {
    const uint8_t *bytes;
    size_t size;
    uint64_t lost;
    bool overrun; /* the probe or the port dropped an unknown number as well */
};

/* False when the queue is empty. */
bool swo_drain_take(struct swo_drain *drain, struct swo_drained *piece);
/* Waits `seconds`, or less if a backlog builds up or the stream ends. */
void swo_drain_wait(struct swo_drain *drain, double seconds);

struct swo_drain_state {
    uint64_t total; /* bytes read, lost ones included */
    size_t queued;
    uint64_t overruns;
    uint64_t empty_reads; /* grows only while nothing is on its way */
    bool ended;           /* nothing more will be queued */
    int error;            /* the errno that ended it, or 0 */
};

struct swo_drain_state swo_drain_state(struct swo_drain *drain);

#endif
