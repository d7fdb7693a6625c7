/* Takes out noise that decodes as valid packets.
 *
 * Three in four random bytes are a valid header, so noise shows as short runs of packets between
 * invalid ones. A run is judged by its length, and its edges by whether the stream has used those
 * headers elsewhere. With no invalid packet near, nothing is judged and nothing is dropped. */
#ifndef SWO_TIMELINE_SIEVE_H
#define SWO_TIMELINE_SIEVE_H

#include "base/buffer.h"
#include "wire/itm.h"

/* How many of the packets that are held back must be decided now. */
enum swo_push {
    SWO_PUSH_NONE, /* more is coming */
    SWO_PUSH_NOW,  /* give what can be decided now */
    SWO_PUSH_IDLE, /* nothing more is coming soon: decide every whole packet */
    SWO_PUSH_END,  /* nothing more belongs with these bytes */
};

/* Zero-initialise. */
struct swo_sieve {
    uint64_t familiar[4];   /* bit h: header h was seen well away from noise */
    uint64_t code_regions;  /* bit n: so was a PC sample whose top 6 bits are n */
    uint32_t longest_stamp; /* and a timestamp this large */
    uint32_t learned;       /* from this many packets, up to a limit */
    bool after_noise;       /* the next packet follows undecoded bytes */
};

struct swo_sifted {
    size_t decided; /* packets, after each stretch of noise has become one SWO_UNDECODED */
    size_t settled; /* the first this many must be delivered, or the sieve's state is wrong */
    size_t end;     /* offset of the first byte that is not decided */
};

/* Rewrites `packets`, which `decoded` says came from `bytes`. */
struct swo_sifted swo_sieve_run(struct swo_sieve *sieve, const uint8_t *bytes,
                                struct swo_packet *packets, struct swo_itm_result decoded,
                                enum swo_push push);

void swo_sieve_save(const struct swo_sieve *sieve, struct swo_buffer *out);
void swo_sieve_load(struct swo_sieve *sieve, struct swo_fields *in);

#endif
