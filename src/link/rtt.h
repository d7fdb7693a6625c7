/* Drains the up buffers of an RTT control block, as SEGGER lays it out. Each goes to the sink as
 * the channel of its own number, except the recorder's. */
#ifndef SWO_LINK_RTT_H
#define SWO_LINK_RTT_H

#include "link/ram_ring.h"

#define SWO_RTT_SYMBOL "_SEGGER_RTT"
#define SWO_RTT_ID "SEGGER RTT"
#define SWO_RTT_BUFFER_LIMIT 64

/* Set the first three fields, and zero the rest. */
struct swo_rtt {
    struct swo_link *link;
    uint32_t address;
    struct swo_ring *ring; /* its `address` is set once a buffer turns out to be the recorder's */

    bool present;                        /* the id is there */
    bool declared[SWO_RTT_BUFFER_LIMIT]; /* to the sink, with the name at this address: */
    uint32_t name_seen[SWO_RTT_BUFFER_LIMIT];
};

/* Reads the control block, and only that. Fails with "rtt_corrupt". */
enum swo_status swo_rtt_check(struct swo_rtt *rtt, struct swo_error *err);

/* Sends what the buffers hold, and frees it. Does nothing while the id is absent. Fails with
 * "rtt_corrupt" or "ring_corrupt". */
enum swo_status swo_rtt_drain(struct swo_rtt *rtt, const struct swo_sink *sink,
                              struct swo_error *err);

#endif
