/* Where the pin's bytes arrive. A kind of receiver embeds this first in its own structure, and
 * whoever opened it closes it. One thread reads it, which need not be the link's. */
#ifndef SWO_LINK_RECEIVER_H
#define SWO_LINK_RECEIVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct swo_received {
    size_t size;  /* 0 if the deadline passed first */
    bool overrun; /* a buffer on the way was full: some bytes are missing after these */
    bool ended;   /* nothing more will come */
    int error;    /* the errno that ended it, or 0 */
};

#define SWO_RECEIVER_CAPACITY 65536

struct swo_receiver {
    /* Waits for bytes until the monotonic `deadline`. Call it without pause: OpenOCD blocks until
     * we read, and the probe overruns meanwhile. */
    struct swo_received (*read)(struct swo_receiver *receiver, uint8_t bytes[SWO_RECEIVER_CAPACITY],
                                double deadline);
    double hz;        /* what it really listens at; 0 if it does not say */
    bool can_wait;    /* a file or a pipe, which loses nothing if it is not read */
    bool has_backlog; /* a socket, which holds many milliseconds of the fastest pin */
};

#endif
