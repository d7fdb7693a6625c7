/* The spellings of bytes in one line of hex text. Each parser appends to `out`, and returns NULL,
 * or else where in the line it failed. */
#ifndef SWO_IMPORT_HEX_LINE_H
#define SWO_IMPORT_HEX_LINE_H

#include "base/buffer.h"

/* "01 41", "0141", "0x01, 0x41", "01:41", a C array's lines, "\x01\x41" or b'\x01A'. */
const char *swo_hex_parse_list(const char *line, struct swo_buffer *out);

/* What follows the address in a line from GDB's x/xb, "0x20000000 <log>: 0x01 0x41"; or NULL. */
const char *swo_hex_after_address(const char *line);

/* Whether the line starts as those of xxd, hexdump, od and Wireshark do: with an offset. */
bool swo_hex_has_offset(const char *line);
/* What follows the offset, without the text column. Plain hexdump's words are swapped back. */
const char *swo_hex_parse_dump(const char *after_offset, struct swo_buffer *out);

size_t swo_hex_digits(const char *text);

#endif
