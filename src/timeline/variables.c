#include "timeline/variables.h"

#include <stdio.h>
#include <string.h>

#include "base/bytes.h"

#define WIDEST_BYTES 8

static void put_text(struct swo_buffer *out, const char *text)
{
    swo_put_bytes(out, text, strlen(text));
}

static void get_text(struct swo_fields *in, char *text, size_t size)
{
    struct swo_fields bytes = swo_get_bytes(in, size - 1);
    snprintf(text, size, "%.*s", (int)bytes.left, bytes.left ? (const char *)bytes.at : "");
}

void swo_polled_save(const struct swo_polled_variable *variable, struct swo_buffer *out)
{
    put_text(out, variable->name);
    put_text(out, variable->path);
    put_text(out, variable->type_name);
    const uint64_t numbers[] = {variable->address, variable->size, variable->bit_offset,
                                variable->bit_size, variable->encoding};
    swo_put_numbers(out, numbers, sizeof numbers / sizeof *numbers);
}

struct swo_polled_variable swo_polled_load(struct swo_fields *in)
{
    struct swo_polled_variable variable = {0};
    get_text(in, variable.name, sizeof variable.name);
    get_text(in, variable.path, sizeof variable.path);
    get_text(in, variable.type_name, sizeof variable.type_name);
    variable.address = (uint32_t)swo_get_at_most(in, UINT32_MAX);
    variable.size = (uint32_t)swo_get_at_most(in, WIDEST_BYTES);
    variable.bit_offset = (unsigned)swo_get_at_most(in, 63);
    variable.bit_size = (unsigned)swo_get_at_most(in, 64);
    variable.encoding = (enum swo_encoding)swo_get_at_most(in, SWO_ENCODING_COUNT - 1);
    return variable;
}

struct swo_polled_value swo_polled_value_in(const struct swo_polled_variable *variable,
                                            unsigned index, const uint8_t *bytes)
{
    unsigned width = variable->bit_size ? variable->bit_size : 8 * variable->size;
    if (!width)
        return (struct swo_polled_value){index, variable->encoding, 0};
    uint64_t bits = swo_little_endian64(bytes, variable->size) >> variable->bit_offset &
                    UINT64_MAX >> (64 - width);
    uint64_t sign = variable->encoding == SWO_AS_SIGNED ? UINT64_C(1) << (width - 1) : 0;
    return (struct swo_polled_value){index, variable->encoding, (bits ^ sign) - sign};
}

double swo_polled_number(struct swo_polled_value value)
{
    uint32_t word = (uint32_t)value.bits;
    float narrow;
    double wide;
    switch (value.encoding) {
    case SWO_AS_FLOAT:
        memcpy(&narrow, &word, sizeof narrow);
        return narrow;
    case SWO_AS_DOUBLE:
        memcpy(&wide, &value.bits, sizeof wide);
        return wide;
    case SWO_AS_SIGNED:
        return (double)(int64_t)value.bits;
    default:
        return (double)value.bits;
    }
}

/* A signed value has its sign moved to the lowest bit, so that a small one is short. */
void swo_polled_value_save(struct swo_polled_value value, struct swo_buffer *out)
{
    swo_put_number(out, (uint64_t)value.variable << 3 | value.encoding);
    swo_put_number(out, value.encoding == SWO_AS_SIGNED ? value.bits << 1 ^ -(value.bits >> 63)
                                                        : value.bits);
}

bool swo_polled_value_next(struct swo_fields *in, struct swo_polled_value *value)
{
    if (!in->left)
        return false;
    uint64_t head = swo_get_at_most(in, (SWO_POLL_LIMIT << 3) - 1), bits = swo_get_number(in);
    *value =
        (struct swo_polled_value){(unsigned)(head >> 3), (enum swo_encoding)(head & 7),
                                  (head & 7) == SWO_AS_SIGNED ? bits >> 1 ^ -(bits & 1) : bits};
    return !in->damaged && value->encoding < SWO_ENCODING_COUNT;
}
