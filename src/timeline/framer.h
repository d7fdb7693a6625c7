/* Takes the ITM's bytes out of the input, and looks again at the framing when they stop making
 * sense: a lost byte shifts the frames, and a reset turns the formatter back on. */
#ifndef SWO_TIMELINE_FRAMER_H
#define SWO_TIMELINE_FRAMER_H

#include "timeline/detect.h"

struct swo_framer {
    enum swo_framing required, framing;
    unsigned trace_id;
    struct swo_tpiu tpiu;
    bool in_doubt;    /* the next block is examined */
    bool has_frames;  /* a whole frame has been read, so a slip is loss and not a cut-off start */
    unsigned resting; /* blocks not to examine after an examination found nothing */
    uint64_t source_bytes[SWO_TPIU_IDS];
    struct swo_source_sample samples[SWO_TPIU_IDS]; /* of the sources that are not decoded */
};

struct swo_framer_step {
    size_t used;
    size_t lost; /* bytes that fit no frame, after what was appended */
};

void swo_framer_init(struct swo_framer *framer, const struct swo_timeline_options *options);
/* The bytes that came out were noise, or some are missing. */
void swo_framer_doubt(struct swo_framer *framer);

/* Call before a block's first step. Returns how many of its bytes to pass over; `*shifted` says
 * that the framing or its alignment changed in mid-stream. */
size_t swo_framer_examine(struct swo_framer *framer, const uint8_t *block, size_t size,
                          bool *shifted);
/* Appends ITM bytes to `out`, stopping at a loss. */
struct swo_framer_step swo_framer_step(struct swo_framer *framer, const uint8_t *bytes, size_t size,
                                       struct swo_buffer *out);

/* Whether a formatter source is the ITM of a core, as far as can be told yet. */
bool swo_framer_holds_itm(const struct swo_framer *framer, unsigned id);

void swo_framer_save(const struct swo_framer *framer, struct swo_buffer *out);
void swo_framer_load(struct swo_framer *framer, struct swo_fields *in);

#endif
