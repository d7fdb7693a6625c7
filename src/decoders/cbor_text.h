/* CBOR in diagnostic notation (RFC 8949, section 8). */
#ifndef SWO_DECODERS_CBOR_TEXT_H
#define SWO_DECODERS_CBOR_TEXT_H

#include "base/buffer.h"

/* Appends a sequence of items. If they are malformed it appends nothing, and returns false. */
bool swo_cbor_show(struct swo_buffer *out, const uint8_t *bytes, size_t size);

#endif
