/* One pin's edges into bytes, at whatever rate they come, in bounded memory. */
#ifndef SWO_IMPORT_RECEIVER_H
#define SWO_IMPORT_RECEIVER_H

#include "import/arrivals.h"
#include "import/coding.h"
#include "timeline/sideband.h"

#define SWO_RATE_PART_LIMIT 256

/* A part of the capture with one rate. */
struct swo_rate_part {
    double hz;
    double seconds;  /* when its first byte starts */
    uint64_t offset; /* of that byte */
    uint64_t bytes;
};

struct swo_reception {
    struct swo_rate_part parts[SWO_RATE_PART_LIMIT]; /* later ones are not listed */
    size_t part_count;
    uint64_t gaps;
};

/* A time in which the analyser did not see the pin. */
struct swo_unseen_span {
    double from, to; /* `to` is INFINITY if it lasts to the end */
};

struct swo_edge_decoder;

/* What does not frame becomes SWO_SIDEBAND_LOSS, and a change of rate SWO_SIDEBAND_BREAK. A burst
 * that either end of the capture cuts off is neither. */
struct swo_edge_decoder *swo_edge_decoder_create(const struct swo_coding *coding, bool starts_high,
                                                 struct swo_sink sink);
/* Each of these comes before the first edge. The spans are in order, and outlive the decoder. A
 * burst that one touches is lost. */
void swo_edge_decoder_set_unseen(struct swo_edge_decoder *receiver,
                                 const struct swo_unseen_span *spans, size_t count);
/* Sends marks that say when the bytes came. */
void swo_edge_decoder_keep_time(struct swo_edge_decoder *receiver, struct swo_arrivals arrivals);

enum swo_status swo_edge_decoder_edge(struct swo_edge_decoder *receiver, double seconds,
                                      struct swo_error *err);
/* `end` is when the capture stops; INFINITY if unknown. */
enum swo_status swo_edge_decoder_finish(struct swo_edge_decoder *receiver, double end,
                                        struct swo_reception *reception, struct swo_error *err);
void swo_edge_decoder_destroy(struct swo_edge_decoder *receiver);

#endif
