#include "decoders/defmt_show.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/alloc.h"
#include "decoders/cbor_text.h"

#define LAST_DATE_SECONDS UINT64_C(31494784780799) /* the end of the year 999999 */

static const struct swo_defmt_hint decimal = {.style = SWO_DEFMT_RADIX, .radix = 10};

swo_uint128 swo_little_endian128(const uint8_t *bytes, size_t size)
{
    swo_uint128 value = 0;
    while (size--)
        value = value << 8 | bytes[size];
    return value;
}

/* The width counts the sign and the prefix, as Rust's does. */
static void show_digits(struct swo_buffer *out, const char *sign, swo_uint128 value,
                        struct swo_defmt_hint hint)
{
    char digits[128];
    size_t count = 0, start = out->size;
    do {
        digits[sizeof digits - ++count] =
            (hint.upper ? "0123456789ABCDEF" : "0123456789abcdef")[value % hint.radix];
        value /= hint.radix;
    } while (value);
    const char *prefix = hint.radix == 16 ? "0x" : hint.radix == 8 ? "0o" : "0b";
    swo_buffer_printf(out, "%s%s", sign, hint.alternate && hint.radix != 10 ? prefix : "");
    while (out->size - start + count < hint.width)
        swo_buffer_append(out, "0", 1);
    swo_buffer_append(out, digits + sizeof digits - count, count);
}

static void show_time(struct swo_buffer *out, swo_uint128 value, struct swo_defmt_hint hint)
{
    unsigned unit = hint.decimals == 6 ? 1000000 : hint.decimals == 3 ? 1000 : 1;
    swo_uint128 seconds = value / unit;
    time_t since_1970 = (time_t)seconds;
    struct tm date;
    bool is_date = hint.style == SWO_DEFMT_DATE && seconds <= LAST_DATE_SECONDS &&
                   gmtime_r(&since_1970, &date);
    if (is_date) {
        swo_buffer_printf(out, "%s%04d-%02d-%02dT", date.tm_year + 1900 > 9999 ? "+" : "",
                          date.tm_year + 1900, date.tm_mon + 1, date.tm_mday);
    } else if (hint.style == SWO_DEFMT_CLOCK && seconds >= 86400) {
        show_digits(out, "", seconds / 86400, decimal);
        swo_buffer_append(out, ":", 1);
    }
    if (is_date || hint.style == SWO_DEFMT_CLOCK)
        swo_buffer_printf(out, "%02u:%02u:%02u", (unsigned)(seconds / 3600 % 24),
                          (unsigned)(seconds / 60 % 60), (unsigned)(seconds % 60));
    else
        show_digits(out, "", seconds, decimal);
    if (hint.decimals)
        swo_buffer_printf(out, ".%0*u", (int)hint.decimals, (unsigned)(value % unit));
    if (is_date)
        swo_buffer_append(out, "Z", 1);
}

/* False if the ELF has no such type. */
static bool show_flags(struct swo_buffer *out, swo_uint128 value, struct swo_defmt_text type,
                       const struct swo_defmt_table *table)
{
    size_t known = 0, shown = 0;
    for (size_t i = 0; i < table->flag_count; i++) {
        const struct swo_defmt_flag *flag = &table->flags[i];
        if (strncmp(flag->type, type.at, type.size) != 0 || flag->type[type.size])
            continue;
        swo_uint128 bits = swo_little_endian128(flag->value, sizeof flag->value);
        known++;
        if (bits ? (value & bits) == bits : !value)
            swo_buffer_printf(out, "%s%s", shown++ ? " | " : "", flag->name);
    }
    if (known && !shown)
        swo_buffer_printf(out, "(empty)");
    return known;
}

void swo_defmt_show_unsigned(struct swo_buffer *out, swo_uint128 value, struct swo_defmt_hint hint,
                             const struct swo_defmt_table *table)
{
    if (hint.style == SWO_DEFMT_SECONDS || hint.style == SWO_DEFMT_CLOCK ||
        hint.style == SWO_DEFMT_DATE)
        show_time(out, value, hint);
    else if (hint.style != SWO_DEFMT_FLAGS || !show_flags(out, value, hint.flags_type, table))
        show_digits(out, "", value, hint.style == SWO_DEFMT_RADIX ? hint : decimal);
}

/* Upstream keeps the type's width in hex, and widens to 128 bits in binary and octal. */
void swo_defmt_show_signed(struct swo_buffer *out, swo_uint128 bits, unsigned size,
                           struct swo_defmt_hint hint)
{
    swo_uint128 sign = (swo_uint128)1 << (8 * size - 1), wide = (bits ^ sign) - sign;
    hint = hint.style == SWO_DEFMT_RADIX ? hint : decimal;
    if (hint.radix == 10 && bits & sign)
        show_digits(out, "-", -wide, hint);
    else
        show_digits(out, "", hint.radix == 16 ? bits : wide, hint);
}

/* The fewest digits that read back as `value`. Returns how many of them stand before the point. */
static int shortest_digits(double value, bool single, char digits[DBL_DECIMAL_DIG + 1])
{
    char text[32];
    for (int decimals = 0; decimals < DBL_DECIMAL_DIG; decimals++) {
        snprintf(text, sizeof text, "%.*e", decimals, value);
        if (single ? strtof(text, NULL) == (float)value : strtod(text, NULL) == value)
            break;
    }
    const char *at = text;
    for (; *at != 'e'; at++)
        if (*at != '.')
            *digits++ = *at;
    *digits = '\0';
    return (int)strtol(at + 1, NULL, 10) + 1;
}

/* Where it changes to an exponent is the choice of the ryu crate. */
void swo_defmt_show_float(struct swo_buffer *out, uint64_t bits, unsigned size)
{
    static const char zeros[] = "0000000000000000";
    bool single = size == sizeof(float);
    float narrow;
    double value;
    memcpy(&narrow, &(uint32_t){(uint32_t)bits}, sizeof narrow);
    memcpy(&value, &bits, sizeof value);
    value = single ? narrow : value;
    if (signbit(value) && !isnan(value))
        swo_buffer_append(out, "-", 1);
    if (!isfinite(value)) {
        swo_buffer_printf(out, isnan(value) ? "NaN" : "inf");
        return;
    }
    char digits[DBL_DECIMAL_DIG + 1];
    int point = shortest_digits(fabs(value), single, digits), count = (int)strlen(digits);
    if (point > (single ? 13 : 16) || point <= (single ? -6 : -5))
        swo_buffer_printf(out, "%c%s%se%d", digits[0], count > 1 ? "." : "", digits + 1, point - 1);
    else if (point >= count)
        swo_buffer_printf(out, "%s%.*s.0", digits, point - count, zeros);
    else if (point > 0)
        swo_buffer_printf(out, "%.*s.%s", point, digits, digits + point);
    else
        swo_buffer_printf(out, "0.%.*s%s", -point, zeros, digits);
}

static bool show_escape(struct swo_buffer *out, uint8_t byte)
{
    static const char escaped[] = "\t\n\r\"\\", letters[] = "tnr\"\\";
    const char *found = byte ? strchr(escaped, byte) : NULL;
    if (found)
        swo_buffer_printf(out, "\\%c", letters[found - escaped]);
    return found;
}

/* A line is a C string, so a NUL is spelled out even without the hint. */
void swo_defmt_show_string(struct swo_buffer *out, const uint8_t *text, size_t size,
                           struct swo_defmt_hint hint)
{
    bool quoted = hint.style == SWO_DEFMT_DEBUG;
    swo_buffer_append(out, "\"", quoted);
    for (size_t i = 0; i < size; i++) {
        if (!text[i])
            swo_buffer_printf(out, "\\0");
        else if (quoted && show_escape(out, text[i]))
            continue;
        else if (quoted && (text[i] < ' ' || text[i] == 0x7f))
            swo_buffer_printf(out, "\\u{%x}", text[i]);
        else
            swo_buffer_append(out, &text[i], 1);
    }
    swo_buffer_append(out, "\"", quoted);
}

static void show_list(struct swo_buffer *out, const uint8_t *bytes, size_t size,
                      struct swo_defmt_hint hint)
{
    swo_buffer_append(out, "[", 1);
    for (size_t i = 0; i < size; i++) {
        swo_buffer_append(out, ", ", i ? 2 : 0);
        show_digits(out, "", bytes[i], hint);
    }
    swo_buffer_append(out, "]", 1);
}

void swo_defmt_show_bytes(struct swo_buffer *out, const uint8_t *bytes, size_t size,
                          struct swo_defmt_hint hint)
{
    if (hint.style == SWO_DEFMT_ASCII) {
        swo_buffer_printf(out, "b\"");
        for (size_t i = 0; i < size; i++)
            if (!show_escape(out, bytes[i]))
                swo_buffer_printf(out, bytes[i] >= ' ' && bytes[i] < 0x7f ? "%c" : "\\x%02x",
                                  bytes[i]);
        swo_buffer_append(out, "\"", 1);
    } else if (hint.style != SWO_DEFMT_CBOR) {
        show_list(out, bytes, size,
                  hint.style == SWO_DEFMT_RADIX && hint.radix != 10 ? hint : decimal);
    } else if (!swo_cbor_show(out, bytes, size)) {
        swo_buffer_printf(out, "invalid CBOR (bytes: ");
        show_list(out, bytes, size, (struct swo_defmt_hint){.radix = 16, .width = 2});
        swo_buffer_append(out, ")", 1);
    }
}
