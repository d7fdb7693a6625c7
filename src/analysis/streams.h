/* Gives each stream's packets to its decoder, whose events the other analyses then read from the
 * stretch. Its totals say which streams there were. */
#ifndef SWO_ANALYSIS_STREAMS_H
#define SWO_ANALYSIS_STREAMS_H

#include "analysis/analysis.h"
#include "decoders/decoder.h"
#include "timeline/stream.h"

#define SWO_FORMAT_BINARY "binary" /* of a channel that no decoder knows, and that is no text */

struct swo_stream_totals {
    uint64_t bytes;
    uint64_t console_bytes; /* that no decoder took */
    uint64_t events, log_lines;
};

struct swo_streams;

extern const struct swo_analysis swo_streams_analysis;

const struct swo_stream_totals *swo_streams_totals(const struct swo_streams *streams, unsigned id);
/* As it was last declared, with the format that it is decoded as. Ask the whole recording's. */
struct swo_stream_identity swo_streams_describe(const struct swo_streams *streams, unsigned id);
/* NULL for console data, and for a format that this version does not know. */
const struct swo_decoder *swo_streams_decoder(const struct swo_streams *streams, unsigned id);

#endif
