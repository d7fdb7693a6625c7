/* Single values, spelled as defmt's own decoder spells them. */
#ifndef SWO_DECODERS_DEFMT_SHOW_H
#define SWO_DECODERS_DEFMT_SHOW_H

#include "base/buffer.h"
#include "decoders/defmt_format.h"
#include "symbols/defmt_table.h"

__extension__ typedef unsigned __int128 swo_uint128;

swo_uint128 swo_little_endian128(const uint8_t *bytes, size_t size);

void swo_defmt_show_unsigned(struct swo_buffer *out, swo_uint128 value, struct swo_defmt_hint hint,
                             const struct swo_defmt_table *table);
/* `bits` are those of a two's complement number of `size` bytes. */
void swo_defmt_show_signed(struct swo_buffer *out, swo_uint128 bits, unsigned size,
                           struct swo_defmt_hint hint);
/* `size` is 4 or 8. */
void swo_defmt_show_float(struct swo_buffer *out, uint64_t bits, unsigned size);
void swo_defmt_show_string(struct swo_buffer *out, const uint8_t *text, size_t size,
                           struct swo_defmt_hint hint);
void swo_defmt_show_bytes(struct swo_buffer *out, const uint8_t *bytes, size_t size,
                          struct swo_defmt_hint hint);

#endif
