/* The TPIU formatter's 16-byte frames (CoreSight architecture, chapter D4). No I/O, no
 * allocation. */
#ifndef SWO_WIRE_TPIU_H
#define SWO_WIRE_TPIU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SWO_TPIU_FRAME 16
#define SWO_TPIU_IDS 128
#define SWO_TPIU_LAST_SOURCE 0x6f /* higher ids are reserved, or mark flushes and triggers */
#define SWO_TPIU_NO_ID 0x7f       /* illegal on the wire; the source until a frame names one */

/* Start at a frame boundary with all zero and `id` SWO_TPIU_NO_ID. */
struct swo_tpiu {
    uint8_t frame[SWO_TPIU_FRAME];
    uint8_t fill;
    uint8_t id;
    uint8_t ones; /* 0xFF bytes just seen, up to 3 */
    bool in_sync; /* inside a full or half sync */
};

struct swo_tpiu_tally {
    uint32_t bytes[SWO_TPIU_IDS], switches[SWO_TPIU_IDS];
    uint32_t frames, full_syncs;
    uint32_t dirty_padding; /* padding that is not zero: a sign of the wrong alignment */
};

struct swo_tpiu_result {
    size_t used, written;
    size_t slipped; /* bytes of a frame that a sync cut short; it stops there */
};

/* Writes source `wanted`'s bytes to `out`, which has room for `size` + SWO_TPIU_FRAME, and adds to
 * `tally`. Input may be split anywhere. */
struct swo_tpiu_result swo_tpiu_deframe(struct swo_tpiu *tpiu, const uint8_t *bytes, size_t size,
                                        unsigned wanted, uint8_t *out,
                                        struct swo_tpiu_tally *tally);

#endif
