/* The codes by which firmware colours its text (ECMA-48, SGR). They are read, and never passed on,
 * so that nothing but colour and weight reaches a terminal. */
#ifndef SWO_BASE_COLOUR_CODES_H
#define SWO_BASE_COLOUR_CODES_H

#include "base/buffer.h"

/* Zero-initialised, it is plain. */
struct swo_style {
    unsigned traits; /* bit n: SGR's parameter n, from 1 (bold) to 4 (underlined) */
    struct {
        uint8_t count, parameters[5]; /* "31", or "38;5;208" */
    } colours[2];                     /* of the text, and of its background */
};

/* Follows every colour code in the text. */
void swo_style_follow(struct swo_style *style, const char *text, size_t size);

struct swo_style_text {
    char text[48];
};

/* As SGR's parameters, such as "1;31"; "" if plain. */
struct swo_style_text swo_style_spell(const struct swo_style *style);

/* Appends the text without its colour codes. */
void swo_text_append_uncoloured(struct swo_buffer *out, const char *text, size_t size);
/* As swo_text_append_printable, but colour codes are obeyed if `coloured`, and else left out.
 * `style` is spelled as above, and says how the text begins; it may be NULL. It ends plain. */
void swo_text_append_coloured(struct swo_buffer *out, const char *text, size_t size,
                              const char *style, bool coloured);

#endif
