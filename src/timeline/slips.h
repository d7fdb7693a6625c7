/* A byte that goes missing makes a payload look like a header, and most such headers are valid.
 * Two of them have lasting effects: a page packet moves every later port, and a timestamp makes a
 * stream seem timed. This finds them by what surrounds them. */
#ifndef SWO_TIMELINE_SLIPS_H
#define SWO_TIMELINE_SLIPS_H

#include "timeline/clock.h"

/* Finds each character that stands alone in a line of byte writes, in `bytes` with no
 * timestamps among them. Makes it a byte that does not decode, and returns whether there was one.
 */
bool swo_slips_mend_text(uint8_t *bytes, size_t size, const struct swo_packet *packets,
                         size_t count);

/* Zero-initialise. */
struct swo_pages {
    unsigned page; /* of 32 stimulus ports */
    bool in_use;   /* the stream has confirmed a page packet */
};

/* Moves the first `count` packets to their pages, and makes SWO_UNDECODED of a page packet that the
 * rest of the `known` do not confirm. `ended`: no more follow those soon. */
void swo_pages_apply(struct swo_pages *pages, struct swo_packet *packets, size_t count,
                     size_t known, bool ended, const struct swo_clock_scratch *scratch);

#endif
