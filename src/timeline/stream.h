/* A stream is one sequence of bytes or values from the target: an ITM port, a comparator's values,
 * or a channel that the host reads through the probe. */
#ifndef SWO_TIMELINE_STREAM_H
#define SWO_TIMELINE_STREAM_H

#include "timeline/sideband.h"
#include "wire/packet.h"

/* A stream's id is one of these plus its number. Recordings hold them. */
enum {
    SWO_STREAM_PORT = 0,
    SWO_STREAM_CHANNEL = SWO_PORT_COUNT,
    SWO_STREAM_COMPARATOR = 2 * SWO_PORT_COUNT,
    SWO_STREAM_COUNT = SWO_STREAM_COMPARATOR + SWO_COMPARATOR_COUNT,
};

/* How it reaches the host. Recordings hold these numbers: add, never renumber. */
enum swo_carrier {
    SWO_CARRIER_ITM,
    SWO_CARRIER_COMPARATOR,
    SWO_CARRIER_MEMORY, /* a channel that was not declared */
    SWO_CARRIER_RTT,
    SWO_CARRIER_RAM,
    SWO_CARRIER_POLLS,
    SWO_CARRIER_COUNT,
};

struct swo_stream_identity {
    unsigned id;
    enum swo_carrier carrier;
    char format[16]; /* a decoder's; "" leaves it to the name, or else it is console data */
    char name[64];   /* as the firmware or the user gave it; may be "" */
};

/* Of a stimulus packet, channel data or a data value. */
static inline unsigned swo_stream_of(const struct swo_packet *packet)
{
    return packet->id + (packet->kind == SWO_STIMULUS       ? SWO_STREAM_PORT
                         : packet->kind == SWO_CHANNEL_DATA ? SWO_STREAM_CHANNEL
                                                            : SWO_STREAM_COMPARATOR);
}

/* The port, channel or comparator. */
static inline unsigned swo_stream_number(unsigned id)
{
    return id % SWO_PORT_COUNT;
}

struct swo_stream_identity swo_stream_undeclared(unsigned id);
/* As the views spell it: "rtt". */
const char *swo_carrier_name(enum swo_carrier carrier);

/* Puts it in the recording. Do that ahead of its bytes. */
enum swo_status swo_stream_declare(const struct swo_stream_identity *stream,
                                   const struct swo_sink *sink, struct swo_error *err);
/* Sends a SWO_SIDEBAND_FOR_DECODER of those numbers and then, unless it is NULL, the text. */
enum swo_status swo_stream_tell_decoder(unsigned stream, const uint64_t *numbers, size_t count,
                                        const char *text, const struct swo_sink *sink,
                                        struct swo_error *err);
/* False unless `sideband`, which may be NULL, is a sound declaration. */
bool swo_stream_declared_by(const struct swo_sideband *sideband,
                            struct swo_stream_identity *stream);

void swo_stream_save(const struct swo_stream_identity *stream, struct swo_buffer *out);
struct swo_stream_identity swo_stream_load(struct swo_fields *in);

#endif
