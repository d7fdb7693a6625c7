#include "decoders/cbor_text.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    UNSIGNED,
    NEGATIVE,
    BYTES,
    TEXT,
    ARRAY,
    MAP,
    TAG,
    SIMPLE,

    ONE_BYTE_FOLLOWS = 24,
    HALF = 25,
    SINGLE = 26,
    DOUBLE = 27,
    INDEFINITE = 31,
    BREAK = 0xff,
    DEPTH_LIMIT = 32,
};

static const uint8_t *take(struct swo_fields *in, uint64_t size)
{
    const uint8_t *bytes = in->at;
    if (size > in->left)
        return NULL;
    in->at += size;
    in->left -= size;
    return bytes;
}

static double float_of(unsigned kind, uint64_t bits)
{
    float single;
    double wide;
    memcpy(&single, &(uint32_t){(uint32_t)bits}, sizeof single);
    memcpy(&wide, &bits, sizeof wide);
    if (kind != HALF)
        return kind == SINGLE ? single : wide;
    int exponent = (int)(bits >> 10 & 31);
    double fraction = (double)(bits & 1023);
    double size = exponent == 31 ? (bits & 1023 ? NAN : INFINITY)
                  : exponent     ? ldexp(fraction + 1024, exponent - 25)
                                 : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

static void show_float(struct swo_buffer *out, double value)
{
    char text[32] = "";
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    if (isfinite(value))
        swo_buffer_printf(out, "%s%s", text, strpbrk(text, ".e") ? "" : ".0");
    else
        swo_buffer_printf(out, isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity");
}

static void show_simple(struct swo_buffer *out, unsigned kind, uint64_t value)
{
    static const char *const names[] = {"false", "true", "null", "undefined"};
    if (kind >= HALF)
        show_float(out, float_of(kind, value));
    else if (value >= 20 && value <= 23)
        swo_buffer_printf(out, "%s", names[value - 20]);
    else
        swo_buffer_printf(out, "simple(%" PRIu64 ")", value);
}

static void show_string(struct swo_buffer *out, const uint8_t *bytes, size_t size, bool is_text)
{
    bool readable = is_text || size;
    for (size_t i = 0; i < size && !is_text; i++)
        readable &= bytes[i] >= ' ' && bytes[i] < 0x7f;
    uint8_t quote = is_text ? '"' : '\'';
    swo_buffer_printf(out, readable ? "%c" : "h%c", quote);
    for (size_t i = 0; i < size; i++)
        swo_buffer_printf(out,
                          !readable                                        ? "%02x"
                          : bytes[i] < ' '                                 ? "\\u%04x"
                          : bytes[i] == (uint8_t)quote || bytes[i] == '\\' ? "\\%c"
                                                                           : "%c",
                          bytes[i]);
    swo_buffer_append(out, &quote, 1);
}

static bool show_item(struct swo_buffer *out, struct swo_fields *in, unsigned depth);

/* An array, a map, or a string in pieces. */
static bool show_members(struct swo_buffer *out, struct swo_fields *in, unsigned major,
                         bool indefinite, uint64_t count, unsigned depth)
{
    const char *brackets = major == ARRAY ? "[]" : major == MAP ? "{}" : "()";
    swo_buffer_printf(out, "%c%s", brackets[0], indefinite ? "_ " : "");
    for (uint64_t i = 0; indefinite ? !in->left || *in->at != BREAK : i < count; i++) {
        swo_buffer_append(out, ", ", i ? 2 : 0);
        if (!show_item(out, in, depth))
            return false;
        swo_buffer_append(out, ": ", major == MAP ? 2 : 0);
        if (major == MAP && !show_item(out, in, depth))
            return false;
    }
    take(in, indefinite);
    swo_buffer_append(out, &brackets[1], 1);
    return true;
}

static bool show_item(struct swo_buffer *out, struct swo_fields *in, unsigned depth)
{
    const uint8_t *head = take(in, 1), *bytes;
    if (!head || depth == DEPTH_LIMIT)
        return false;
    unsigned major = *head >> 5, kind = *head & 31;
    if (kind > DOUBLE)
        return kind == INDEFINITE && major >= BYTES && major <= MAP &&
               show_members(out, in, major, true, 0, depth + 1);
    size_t size = kind < ONE_BYTE_FOLLOWS ? 0 : (size_t)1 << (kind - ONE_BYTE_FOLLOWS);
    uint64_t value = size ? 0 : kind;
    if (!(bytes = take(in, size)))
        return false;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[i];

    if (major == ARRAY || major == MAP)
        return show_members(out, in, major, false, value, depth + 1);
    if (major == BYTES || major == TEXT) {
        if ((bytes = take(in, value)))
            show_string(out, bytes, value, major == TEXT);
        return bytes;
    }
    if (major == SIMPLE)
        show_simple(out, kind, value);
    else if (major == NEGATIVE && value == UINT64_MAX)
        swo_buffer_printf(out, "-18446744073709551616");
    else
        swo_buffer_printf(out, "%s%" PRIu64, major == NEGATIVE ? "-" : "",
                          value + (major == NEGATIVE));
    if (major != TAG)
        return true;
    swo_buffer_append(out, "(", 1);
    bool sound = show_item(out, in, depth + 1);
    swo_buffer_append(out, ")", 1);
    return sound;
}

bool swo_cbor_show(struct swo_buffer *out, const uint8_t *bytes, size_t size)
{
    struct swo_fields in = {bytes, size, false};
    size_t start = out->size;
    while (in.left) {
        swo_buffer_append(out, ", ", in.left < size ? 2 : 0);
        if (!show_item(out, &in, 0)) {
            swo_buffer_truncate(out, start);
            return false;
        }
    }
    return true;
}
