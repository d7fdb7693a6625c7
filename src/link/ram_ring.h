/* The firmware recorder's ring, through the probe (docs/internals/recorder-format.md). Its words go
 * to a sink as SWO_SIDEBAND_CHANNEL records. */
#ifndef SWO_LINK_RAM_RING_H
#define SWO_LINK_RAM_RING_H

#include "link/link.h"
#include "timeline/sideband.h"

#define SWO_RING_SYMBOL "swoscope_ring"
#define SWO_RING_ID "swoscope ring 1"

enum swo_ring_source {
    SWO_RING_RTT = 1,
    SWO_RING_RAM = 2,
    SWO_RING_SWO_ALWAYS = 3, /* the recorder turns the ITM on itself */
};

/* The first words of its control block. */
struct swo_ring_block {
    uint32_t id[4];
    uint32_t words_at, word_count, names_at;
    uint32_t shape; /* bytes: how many names, their size, whether the clock is CYCCNT */
    uint32_t head, request, answered, tail;
};

/* Set the first four fields, and zero the rest. */
struct swo_ring {
    struct swo_link *link;
    uint32_t address;
    enum swo_ring_source source; /* to ask the recorder for */
    unsigned channel;

    /* The caller keeps these up to date: the capture's cycle minus CYCCNT, if that is known. */
    bool has_offset;
    uint32_t offset;

    struct swo_ring_block block; /* as last read */
    bool present;                /* the id is there */
    bool asked, attached;        /* the recorder has answered, and runs for us */
    bool ever_attached;
    uint32_t request, request_before;
    uint32_t next; /* word to read */
};

/* Reads the control block, and asks the recorder for `source` unless it has been asked since it
 * started. Fails with "ring_corrupt". */
enum swo_status swo_ring_follow(struct swo_ring *ring, struct swo_error *err);

/* After swo_ring_follow: sends the words written since the last call, or how many were missed. */
enum swo_status swo_ring_drain(struct swo_ring *ring, const struct swo_sink *sink,
                               struct swo_error *err);

/* Sends words of this ring that were read by other means. */
enum swo_status swo_ring_send(const struct swo_ring *ring, const uint8_t *bytes, size_t size,
                              const struct swo_sink *sink, struct swo_error *err);

/* After swo_ring_follow, for a recorder that has stopped: sends its names and all that the ring
 * still holds. `*cycles` is the time that this covers. */
enum swo_status swo_ring_read_history(struct swo_ring *ring, const struct swo_sink *sink,
                                      uint64_t *cycles, struct swo_error *err);

/* Gives the recorder back the source that it had. */
enum swo_status swo_ring_release(struct swo_ring *ring, struct swo_error *err);

/* Sends bytes of any length as SWO_SIDEBAND_CHANNEL records. */
enum swo_status swo_send_channel(const struct swo_sink *sink, unsigned channel,
                                 const uint8_t *bytes, size_t size, struct swo_error *err);

#endif
