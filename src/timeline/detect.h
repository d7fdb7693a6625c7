/* Tells raw ITM from formatter frames, with no sync to go by. */
#ifndef SWO_TIMELINE_DETECT_H
#define SWO_TIMELINE_DETECT_H

#include "timeline/timeline.h"
#include "wire/tpiu.h"

#define SWO_BLOCK 4096

struct swo_detection {
    enum swo_framing framing; /* AUTO if the bytes read well neither way */
    unsigned skip;            /* bytes before the first frame */
    unsigned trace_id;        /* 0 if no source holds ITM */
};

/* At most SWO_BLOCK bytes. `trace_id` is the source wanted, or 0; `current_id` is the source that
 * the first frame continues. If `framed`, the answer is the best alignment however poor. */
struct swo_detection swo_detect_framing(const uint8_t *bytes, size_t size, unsigned trace_id,
                                        uint8_t current_id, bool framed);

/* The source that holds ITM in frames that carry on from `tpiu`, or 0. */
unsigned swo_detect_source(struct swo_tpiu tpiu, const uint8_t *bytes, size_t size);

/* How a source's first bytes read as ITM. Zero-initialise. */
struct swo_source_sample {
    uint32_t packets, invalid;
};

/* Adds source `id`'s share of frames that carry on from `tpiu`, unless the sample is large enough.
 */
void swo_source_sample_add(struct swo_source_sample *sample, struct swo_tpiu tpiu,
                           const uint8_t *bytes, size_t size, unsigned id);
bool swo_source_sample_is_itm(struct swo_source_sample sample);

#endif
