/* Text from firmware, an ELF or a file, made safe to show. */
#ifndef SWO_BASE_TEXT_H
#define SWO_BASE_TEXT_H

#include <stdio.h>

#include "base/buffer.h"

/* Length of the well-formed UTF-8 character at `bytes`, or 0. */
size_t swo_utf8_length(const uint8_t *bytes, size_t size);

/* Appends valid UTF-8: each byte that is not becomes U+FFFD. */
void swo_text_append_utf8(struct swo_buffer *out, const void *bytes, size_t size);

/* Appends text that cannot drive a terminal: control characters, direction overrides and
 * malformed bytes are spelled \xNN. Tabs stay. */
void swo_text_append_printable(struct swo_buffer *out, const void *bytes, size_t size);
void swo_text_print(FILE *out, const char *text);

/* The terminal columns that UTF-8 takes: two for a wide character, none for a combining mark. */
size_t swo_text_width(const char *text);
/* How many bytes of `text` fit in `*columns`, which becomes the columns that they take. */
size_t swo_text_fit(const char *text, size_t *columns);

/* Finds the candidate nearest to a mistyped word: set `word`, offer each, read `best`. */
struct swo_nearest {
    const char *word;
    const char *best; /* NULL until something is offered */
    size_t distance;
};

void swo_nearest_offer(struct swo_nearest *nearest, const char *candidate);

#endif
