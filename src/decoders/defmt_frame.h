/* One frame of defmt: a statement's index, the timestamp's arguments, and then its own. Only the
 * ELF's strings say how long each argument is. */
#ifndef SWO_DECODERS_DEFMT_FRAME_H
#define SWO_DECODERS_DEFMT_FRAME_H

#include "decoders/decoder.h"
#include "symbols/defmt_table.h"

/* Returns the length of the frame at `bytes`; or 0 if it is malformed; or, if it goes on past
 * `size`, a length that it has at least. `line` may be NULL, and is good only for a whole frame. */
size_t swo_defmt_read_frame(const struct swo_defmt_table *table, const uint8_t *bytes, size_t size,
                            struct swo_log_line *line);

#endif
