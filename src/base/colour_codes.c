#include "base/colour_codes.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

enum {
    PARAMETER_LIMIT = 32,
    LAST_TRAIT = 4,
    TEXT_COLOURS = 30,
    BACKGROUND_COLOURS = 40,
    BRIGHT = 60,
    EXTENDED = 8,
    DEFAULT = 9,
};

/* The length of the code at `text`, or 0. */
static size_t code_length(const char *text, size_t size)
{
    if (size < 3 || text[0] != '\033' || text[1] != '[')
        return 0;
    size_t at = 2;
    while (at < size && (text[at] == ';' || (text[at] >= '0' && text[at] <= '9')))
        at++;
    return at < size && text[at] == 'm' ? at + 1 : 0;
}

/* Up to the next code. */
static size_t plain_length(const char *text, size_t size)
{
    size_t at = 0;
    while (at < size && !code_length(text + at, size - at))
        at++;
    return at;
}

/* Returns how many parameters it used. */
static size_t apply_colour(struct swo_style *style, const uint8_t *parameters, size_t left)
{
    unsigned first = parameters[0], usual = first >= BRIGHT + TEXT_COLOURS ? first - BRIGHT : first;
    if (usual < TEXT_COLOURS || usual > BACKGROUND_COLOURS + DEFAULT ||
        (usual != first && usual % 10 >= EXTENDED))
        return 1;
    size_t count = 1;
    if (usual % 10 == EXTENDED)
        count = left < 2 ? SIZE_MAX : parameters[1] == 5 ? 3 : parameters[1] == 2 ? 5 : SIZE_MAX;
    if (count > left)
        return left;
    bool background = usual >= BACKGROUND_COLOURS;
    style->colours[background].count = usual % 10 == DEFAULT ? 0 : (uint8_t)count;
    memcpy(style->colours[background].parameters, parameters, count);
    return count;
}

static void apply(struct swo_style *style, const char *text, size_t size)
{
    uint8_t parameters[PARAMETER_LIMIT] = {0};
    size_t count = 1;
    for (size_t i = 0; i < size && (text[i] != ';' || count < PARAMETER_LIMIT); i++) {
        if (text[i] == ';')
            count++;
        else
            parameters[count - 1] =
                (uint8_t)SWO_MIN(parameters[count - 1] * 10 + text[i] - '0', UINT8_MAX);
    }
    for (size_t i = 0; i < count;) {
        unsigned parameter = parameters[i];
        if (parameter == 0)
            *style = (struct swo_style){0};
        else if (parameter <= LAST_TRAIT)
            style->traits |= 1u << parameter;
        else if (parameter >= 22 && parameter <= 20 + LAST_TRAIT) /* 22 ends bold and faint */
            style->traits &= ~(parameter == 22 ? 6u : 1u << (parameter - 20));
        i += apply_colour(style, parameters + i, count - i);
    }
}

void swo_style_follow(struct swo_style *style, const char *text, size_t size)
{
    if (!memchr(text, '\033', size))
        return;
    for (size_t at = 0, length; (at += plain_length(text + at, size - at)) < size; at += length) {
        length = code_length(text + at, size - at);
        apply(style, text + at + 2, length - 3);
    }
}

static void add_parameter(struct swo_style_text *spelled, unsigned parameter)
{
    size_t at = strlen(spelled->text);
    snprintf(spelled->text + at, sizeof spelled->text - at, "%s%u", at ? ";" : "", parameter);
}

struct swo_style_text swo_style_spell(const struct swo_style *style)
{
    struct swo_style_text spelled = {""};
    for (unsigned trait = 1; trait <= LAST_TRAIT; trait++)
        if (style->traits >> trait & 1)
            add_parameter(&spelled, trait);
    for (size_t i = 0; i < SWO_COUNT(style->colours); i++)
        for (size_t k = 0; k < style->colours[i].count; k++)
            add_parameter(&spelled, style->colours[i].parameters[k]);
    return spelled;
}

void swo_text_append_uncoloured(struct swo_buffer *out, const char *text, size_t size)
{
    for (size_t at = 0; at < size; at += code_length(text + at, size - at)) {
        size_t length = plain_length(text + at, size - at);
        swo_buffer_append(out, text + at, length);
        at += length;
    }
}

void swo_text_append_coloured(struct swo_buffer *out, const char *text, size_t size,
                              const char *style, bool coloured)
{
    struct swo_style now = {0};
    if (style)
        apply(&now, style, strspn(style, "0123456789;"));
    for (size_t at = 0; at < size;) {
        size_t length = plain_length(text + at, size - at);
        struct swo_style_text spelled = swo_style_spell(&now);
        bool styled = coloured && length && spelled.text[0];
        if (styled)
            swo_buffer_printf(out, "\033[%sm", spelled.text);
        swo_text_append_printable(out, text + at, length);
        if (styled)
            swo_buffer_printf(out, "\033[0m");
        at += length;
        length = code_length(text + at, size - at);
        swo_style_follow(&now, text + at, length);
        at += length;
    }
}
