/* An RTT control block, as SEGGER lays it out. Each up buffer goes to the sink as the channel of
 * its own number, except the recorder's. */
#ifndef SWO_LINK_RTT_H
#define SWO_LINK_RTT_H

#include "link/ram_ring.h"
#include "timeline/stream.h"

#define SWO_RTT_ID "SEGGER RTT"
#define SWO_RTT_BUFFER_LIMIT 64

struct swo_rtt_descriptor {
    uint32_t name, data, size, write_offset, read_offset, flags;
};

/* What we know of an up buffer. */
struct swo_rtt_channel {
    bool declared;         /* to the sink, with the name that was at: */
    uint32_t name_address; /* in the target */
    struct swo_stream_identity stream;
    bool is_recorders;
    uint32_t read_offset; /* as we found or left it */
    bool was_full; /* at the last swo_rtt_take, so that the firmware may have dropped a write */
};

/* Set the first three fields, and zero the rest. */
struct swo_rtt {
    struct swo_link *link;
    uint32_t address;
    /* Its `address` is set once a buffer turns out to be the recorder's. With NULL, that buffer is
     * left alone. */
    struct swo_ring *ring;

    /* As of the last swo_rtt_check: */
    bool present; /* the id is there */
    size_t up_count, down_count;
    struct swo_rtt_descriptor buffers[2 * SWO_RTT_BUFFER_LIMIT]; /* up, then down */

    bool has_other_reader; /* a read offset has moved, and not by us */
    struct swo_rtt_channel channels[SWO_RTT_BUFFER_LIMIT];
};

/* Reads the control block, and only that. Fails with "rtt_corrupt". */
enum swo_status swo_rtt_check(struct swo_rtt *rtt, struct swo_error *err);

/* The rest go by what swo_rtt_check last read. */

/* Whether an up buffer holds bytes, or has yet to be declared. */
bool swo_rtt_has_news(const struct swo_rtt *rtt);

/* Sends what the up buffers hold, and frees it. Fails with "rtt_corrupt" or "ring_corrupt". */
enum swo_status swo_rtt_take(struct swo_rtt *rtt, const struct swo_sink *sink,
                             struct swo_error *err);
uint32_t swo_rtt_write_offset_address(const struct swo_rtt *rtt, size_t index);
/* Frees it unread. */
enum swo_status swo_rtt_skip(struct swo_rtt *rtt, struct swo_error *err);

/* NULL unless down buffer `index` is set up and sound. */
const struct swo_rtt_descriptor *swo_rtt_down(const struct swo_rtt *rtt, size_t index);
/* Gives the firmware one byte through that down buffer, if it is there and has room. */
enum swo_status swo_rtt_put(struct swo_rtt *rtt, size_t index, uint8_t byte, bool *put,
                            struct swo_error *err);

#endif
