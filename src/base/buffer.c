#include "base/buffer.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"

void swo_buffer_free(struct swo_buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct swo_buffer){0};
}

void swo_buffer_truncate(struct swo_buffer *buffer, size_t size)
{
    if (!buffer->data || size > buffer->size)
        return;
    buffer->size = size;
    buffer->data[size] = 0;
}

void swo_buffer_clear(struct swo_buffer *buffer)
{
    swo_buffer_truncate(buffer, 0);
}

uint8_t *swo_buffer_extend(struct swo_buffer *buffer, size_t size)
{
    if (!buffer->data || buffer->size + size >= buffer->capacity)
        buffer->data = swo_grow(buffer->data, &buffer->capacity, buffer->size + size + 1, 1);
    uint8_t *added = buffer->data + buffer->size;
    buffer->size += size;
    buffer->data[buffer->size] = 0;
    return added;
}

void swo_buffer_append(struct swo_buffer *buffer, const void *data, size_t size)
{
    uint8_t *added = swo_buffer_extend(buffer, size);
    if (size)
        memcpy(added, data, size);
}

void swo_buffer_printf(struct swo_buffer *buffer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int length = vsnprintf(NULL, 0, format, args);
    va_end(args);
    if (length < 0)
        return;
    va_start(args, format);
    vsnprintf((char *)swo_buffer_extend(buffer, (size_t)length), (size_t)length + 1, format, args);
    va_end(args);
}

void swo_buffer_consume(struct swo_buffer *buffer, size_t size)
{
    size = SWO_MIN(size, buffer->size);
    if (!size)
        return;
    memmove(buffer->data, buffer->data + size, buffer->size - size);
    swo_buffer_truncate(buffer, buffer->size - size);
}

const char *swo_buffer_text(const struct swo_buffer *buffer)
{
    return buffer->data ? (const char *)buffer->data : "";
}

/* 0 for a pipe, which is read up to the limit instead. */
static size_t size_of(FILE *file)
{
    long at = ftell(file), end = at >= 0 && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : 0;
    if (at >= 0)
        fseek(file, at, SEEK_SET);
    return (size_t)SWO_MAX(end, 0);
}

enum swo_status swo_buffer_read_file(struct swo_buffer *buffer, const char *path, size_t limit,
                                     struct swo_error *err)
{
    enum {
        STEP = 1 << 16
    };
    FILE *file = fopen(path, "rbe");
    if (!file)
        return swo_fail_file(err, "read", path);
    bool too_large = false;
    for (size_t start = buffer->size, got = STEP; got == STEP && !too_large;) {
        got = fread(swo_buffer_extend(buffer, STEP), 1, STEP, file);
        swo_buffer_truncate(buffer, buffer->size - STEP + got);
        too_large =
            buffer->size - start > limit || (buffer->size - start == STEP && size_of(file) > limit);
    }

    enum swo_status status = SWO_OK;
    if (ferror(file))
        status = swo_fail_file(err, "read", path);
    else if (too_large)
        status = swo_fail_hint(err, SWO_BAD_INPUT, "too_large", "check that it is the right file",
                               "%s is over the limit of %.4g MiB", path, (double)limit / 0x1p20);
    fclose(file);
    return status;
}

void swo_put_number(struct swo_buffer *buffer, uint64_t number)
{
    uint8_t *at = swo_buffer_extend(buffer, 10);
    for (; number >= 0x80; number >>= 7)
        *at++ = (uint8_t)(number | 0x80);
    *at++ = (uint8_t)number;
    *at = 0;
    buffer->size = (size_t)(at - buffer->data);
}

void swo_put_numbers(struct swo_buffer *buffer, const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        swo_put_number(buffer, numbers[i]);
}

void swo_put_real(struct swo_buffer *buffer, double real)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    swo_put_number(buffer, bits);
}

void swo_put_bytes(struct swo_buffer *buffer, const void *data, size_t size)
{
    swo_put_number(buffer, size);
    swo_buffer_append(buffer, data, size);
}

static uint64_t give_up(struct swo_fields *fields)
{
    fields->damaged = true;
    fields->left = 0;
    return 0;
}

uint64_t swo_get_number(struct swo_fields *fields)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && fields->left; shift += 7) {
        uint8_t byte = *fields->at++;
        fields->left--;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return number;
    }
    return give_up(fields);
}

uint64_t swo_get_at_most(struct swo_fields *fields, uint64_t limit)
{
    uint64_t number = swo_get_number(fields);
    return number <= limit ? number : give_up(fields);
}

void swo_add_numbers(struct swo_fields *fields, uint64_t *sums, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sums[i] += swo_get_number(fields);
}

double swo_get_real(struct swo_fields *fields)
{
    uint64_t bits = swo_get_number(fields);
    double real;
    memcpy(&real, &bits, sizeof real);
    return isfinite(real) ? real : (double)give_up(fields);
}

struct swo_fields swo_get_bytes(struct swo_fields *fields, size_t limit)
{
    size_t size = swo_get_at_most(fields, limit);
    if (size > fields->left)
        size = give_up(fields);
    struct swo_fields bytes = {fields->at, size, fields->damaged};
    if (size) {
        fields->at += size;
        fields->left -= size;
    }
    return bytes;
}
