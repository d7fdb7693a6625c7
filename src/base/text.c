#include "base/text.h"

#include <ctype.h>
#include <string.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "base/alloc.h"

/* The character at `bytes`, or a negative number if it is malformed. */
static UChar32 first_character(const uint8_t *bytes, size_t size, size_t *length)
{
    int32_t at = 0, limit = (int32_t)SWO_MIN(size, U8_MAX_LENGTH);
    UChar32 character;
    U8_NEXT(bytes, at, limit, character);
    *length = (size_t)at;
    return character;
}

size_t swo_utf8_length(const uint8_t *bytes, size_t size)
{
    size_t length = 0;
    return size && first_character(bytes, size, &length) >= 0 ? length : 0;
}

void swo_text_append_utf8(struct swo_buffer *out, const void *bytes, size_t size)
{
    const uint8_t *at = bytes;
    size_t valid = 0;
    while (valid < size) {
        size_t length = swo_utf8_length(at + valid, size - valid);
        valid += length;
        if (!length) {
            swo_buffer_append(out, at, valid);
            swo_buffer_append(out, "\xef\xbf\xbd", 3);
            at += valid + 1;
            size -= valid + 1;
            valid = 0;
        }
    }
    swo_buffer_append(out, at, valid);
}

static bool drives_terminal(const uint8_t *at, size_t length)
{
    if (length == 1)
        return (at[0] < 0x20 && at[0] != '\t') || at[0] == 0x7f;
    if (length == 2)
        return at[0] == 0xc2 && at[1] < 0xa0;
    return length == 3 && at[0] == 0xe2 &&
           ((at[1] == 0x80 && at[2] >= 0xa8 && at[2] <= 0xae) ||
            (at[1] == 0x81 && at[2] >= 0xa6 && at[2] <= 0xa9));
}

void swo_text_append_printable(struct swo_buffer *out, const void *bytes, size_t size)
{
    const uint8_t *at = bytes;
    swo_buffer_extend(out, 0);
    while (size) {
        size_t length = swo_utf8_length(at, size);
        if (length && !drives_terminal(at, length)) {
            swo_buffer_append(out, at, length);
        } else {
            swo_buffer_printf(out, "\\x%02x", at[0]);
            length = 1;
        }
        at += length;
        size -= length;
    }
}

void swo_text_print(FILE *out, const char *text)
{
    struct swo_buffer safe = {0};
    swo_text_append_printable(&safe, text, strlen(text));
    fputs(swo_buffer_text(&safe), out);
    swo_buffer_free(&safe);
}

/* Unicode's annex 11, as terminals apply it. */
static size_t columns_of(UChar32 character)
{
    if (character < 0x300)
        return 1;
    if (U_GET_GC_MASK(character) & (U_GC_MN_MASK | U_GC_ME_MASK | U_GC_CF_MASK))
        return 0;
    int32_t width = u_getIntPropertyValue(character, UCHAR_EAST_ASIAN_WIDTH);
    return width == U_EA_WIDE || width == U_EA_FULLWIDTH ? 2 : 1;
}

size_t swo_text_fit(const char *text, size_t *columns)
{
    size_t size = strlen(text), at = 0, used = 0;
    for (size_t length; at < size; at += length) {
        size_t more = columns_of(first_character((const uint8_t *)text + at, size - at, &length));
        if (more > *columns - used)
            break;
        used += more;
    }
    *columns = used;
    return at;
}

size_t swo_text_width(const char *text)
{
    size_t columns = SIZE_MAX;
    swo_text_fit(text, &columns);
    return columns;
}

/* Edits from `a` to `b`, where swapping two neighbours is one edit and case is free. */
static size_t edit_distance(const char *a, const char *b)
{
    enum {
        LONGEST = 96
    };
    size_t rows = strnlen(a, LONGEST), columns = strnlen(b, LONGEST);
    uint8_t cost[LONGEST + 1][LONGEST + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (!i || !j) {
                cost[i][j] = (uint8_t)(i + j);
                continue;
            }
            bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            int best = SWO_MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = SWO_MIN(best, cost[i - 1][j - 1] + differ);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = SWO_MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[rows][columns];
}

void swo_nearest_offer(struct swo_nearest *nearest, const char *candidate)
{
    size_t distance = 2 * edit_distance(nearest->word, candidate);
    /* "counters" is nearer to "dwt-counters" than its four edits suggest. */
    if (strlen(nearest->word) >= 3 && strcasestr(candidate, nearest->word))
        distance = SWO_MIN(distance, 3);
    if (!nearest->best || distance < nearest->distance) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}
