#include "decoders/defmt_frame.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/bytes.h"
#include "base/text.h"
#include "decoders/defmt_show.h"

enum {
    DEPTH_LIMIT = 48,
    /* A damaged count, or strings that name each other, could otherwise take for ever. */
    WORK_LIMIT = 1 << 17,
    WORK_FOR_A_BYTE = 1024, /* which each byte of the frame adds to that */
    WORK_FOR_A_FORMAT = 16,
    TEXT_LIMIT = 1 << 20,
};

/* Once it has failed, every read gives nothing. */
struct frame_reader {
    const struct swo_defmt_table *table;
    const uint8_t *bytes;
    size_t size, at, furthest;
    bool failed;
    size_t needed; /* if it failed for want of bytes */
    unsigned depth;
    size_t work;
};

/* The functions below pass over their value when `out` is NULL. */
struct showing {
    struct swo_buffer *out;
    struct swo_defmt_hint hint;  /* in force */
    struct swo_defmt_hint outer; /* of the parameter that holds this one */
};

static const uint8_t *take(struct frame_reader *reader, size_t size)
{
    if (!reader->failed && size > reader->size - reader->at) {
        reader->failed = true;
        reader->needed = size > SWO_LOG_FRAME_LIMIT ? 0 : reader->at + size;
    }
    if (reader->failed)
        return NULL;
    reader->at += size;
    reader->furthest = SWO_MAX(reader->furthest, reader->at);
    return reader->bytes + reader->at - size;
}

static swo_uint128 take_number(struct frame_reader *reader, size_t size)
{
    const uint8_t *bytes = take(reader, size);
    return bytes ? swo_little_endian128(bytes, size) : 0;
}

static struct swo_defmt_text text_of(const char *text)
{
    return (struct swo_defmt_text){text, strlen(text)};
}

static struct swo_defmt_text string_at(struct frame_reader *reader, uint32_t index)
{
    const struct swo_defmt_string *string = swo_defmt_string_at(reader->table, index);
    reader->failed |= !string || string->level;
    return text_of(reader->failed ? "" : string->format);
}

static struct swo_defmt_text take_string(struct frame_reader *reader)
{
    return string_at(reader, (uint32_t)take_number(reader, 2));
}

/* An enum's format is those of its variants, parted by bars. */
static struct swo_defmt_text take_variant(struct frame_reader *reader, struct swo_defmt_text format)
{
    const char *end = format.at + format.size;
    size_t bars = 0;
    for (size_t i = 0; i < format.size; i++)
        bars += format.at[i] == '|';
    reader->work += format.size / WORK_FOR_A_FORMAT;
    size_t variant = (size_t)take_number(reader, !bars ? 0 : bars <= UINT8_MAX ? 1 : 2);
    reader->failed |= variant > bars;
    for (; variant && !reader->failed; format.at++)
        variant -= *format.at == '|';
    const char *bar = memchr(format.at, '|', (size_t)(end - format.at));
    return (struct swo_defmt_text){format.at, (size_t)((bar ? bar : end) - format.at)};
}

static void read_text(struct frame_reader *reader, size_t size, const struct showing *showing)
{
    const uint8_t *text = take(reader, size);
    for (size_t at = 0, length; at < size && !reader->failed; at += length) {
        length = swo_utf8_length(text + at, size - at);
        reader->failed = !length;
    }
    if (showing->out && !reader->failed)
        swo_defmt_show_string(showing->out, text, size, showing->hint);
}

static void read_preformatted(struct frame_reader *reader, const struct showing *showing)
{
    size_t left = reader->size - reader->at;
    const uint8_t *start = reader->bytes + reader->at, *end = memchr(start, 0xff, left);
    read_text(reader, end ? (size_t)(end - start) : left + 1, showing);
    take(reader, 1);
}

static void show_character(struct swo_buffer *out, uint32_t code)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    size_t more = (size_t)(code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    uint8_t bytes[4] = {(uint8_t)(leads[more] | code >> 6 * more)};
    for (size_t i = 1; i <= more; i++)
        bytes[i] = (uint8_t)(0x80 | (code >> 6 * (more - i) & 0x3f));
    swo_defmt_show_string(out, bytes, more + 1, (struct swo_defmt_hint){0});
}

static void read_scalar(struct frame_reader *reader, const struct swo_defmt_parameter *parameter,
                        const struct showing *showing)
{
    swo_uint128 value = take_number(reader, parameter->size);
    enum swo_defmt_type type = parameter->type;
    reader->failed |= (type == SWO_DEFMT_BOOL && value > 1) ||
                      (type == SWO_DEFMT_CHAR && (value > 0x10ffff || value >> 11 == 0xd800 >> 11));
    if (!showing->out || reader->failed)
        return;
    if (type == SWO_DEFMT_UNSIGNED)
        swo_defmt_show_unsigned(
            showing->out, value,
            showing->hint.style == SWO_DEFMT_DEBUG ? showing->outer : showing->hint, reader->table);
    else if (type == SWO_DEFMT_SIGNED)
        swo_defmt_show_signed(showing->out, value, parameter->size, showing->hint);
    else if (type == SWO_DEFMT_FLOAT)
        swo_defmt_show_float(showing->out, (uint64_t)value, parameter->size);
    else if (type == SWO_DEFMT_BOOL)
        swo_buffer_printf(showing->out, value ? "true" : "false");
    else
        show_character(showing->out, (uint32_t)value);
}

/* The firmware sends the bytes that all of an argument's fields span, rounded up to a power of
 * two. */
static void read_bits(struct frame_reader *reader, const struct swo_defmt_parameter *all,
                      const struct swo_defmt_parameter *field, const struct showing *showing)
{
    unsigned lowest = all->start / 8, size = 1, count = field->end - field->start;
    while (size <= (all->end - 1) / 8 - lowest)
        size *= 2;
    swo_uint128 value =
        take_number(reader, size) << 8 * lowest << (128 - field->end) >> (128 - count);
    if (showing->out && showing->hint.style == SWO_DEFMT_ASCII) {
        uint8_t bytes[16];
        for (unsigned i = 0; i < (count + 7) / 8; i++)
            bytes[i] = (uint8_t)(value >> 8 * ((count - 1) / 8 - i));
        swo_defmt_show_bytes(showing->out, bytes, (count + 7) / 8, showing->hint);
    } else if (showing->out) {
        swo_defmt_show_unsigned(showing->out, value, showing->hint, reader->table);
    }
}

static void read_format(struct frame_reader *reader, struct swo_defmt_text format,
                        struct swo_buffer *out, struct swo_defmt_hint outer);

static void read_bytes(struct frame_reader *reader, uint32_t count, const struct showing *showing)
{
    const uint8_t *bytes = take(reader, count);
    if (bytes && showing->out)
        swo_defmt_show_bytes(showing->out, bytes, count, showing->hint);
}

static void read_values(struct frame_reader *reader, uint32_t count, const struct showing *showing)
{
    struct swo_defmt_text format = take_string(reader);
    if (count && showing->hint.style == SWO_DEFMT_ASCII && strcmp(format.at, "{=u8}") == 0) {
        read_bytes(reader, count, showing);
        return;
    }
    if (showing->out)
        swo_buffer_append(showing->out, "[", 1);
    for (uint32_t i = 0; i < count && !reader->failed; i++) {
        if (showing->out && i)
            swo_buffer_append(showing->out, ", ", 2);
        read_format(reader, take_variant(reader, format), showing->out, showing->hint);
    }
    if (showing->out)
        swo_buffer_append(showing->out, "]", 1);
}

/* `all` is the argument as a whole, of which `parameter` may show some bits. */
static void read_argument(struct frame_reader *reader, const struct swo_defmt_parameter *all,
                          const struct swo_defmt_parameter *parameter,
                          const struct showing *showing)
{
    struct swo_defmt_text text;
    uint32_t count = parameter->count;
    switch (parameter->type) {
    case SWO_DEFMT_BITS:
        read_bits(reader, all, parameter, showing);
        break;
    case SWO_DEFMT_STRING:
        read_text(reader, (size_t)take_number(reader, 4), showing);
        break;
    case SWO_DEFMT_INTERNED:
        text = take_string(reader);
        if (showing->out)
            swo_defmt_show_string(showing->out, (const uint8_t *)text.at, text.size, showing->hint);
        break;
    case SWO_DEFMT_PREFORMATTED:
        read_preformatted(reader, showing);
        break;
    case SWO_DEFMT_BYTES:
    case SWO_DEFMT_VALUES:
        count = parameter->is_array ? count : (uint32_t)take_number(reader, 4);
        (parameter->type == SWO_DEFMT_BYTES ? read_bytes : read_values)(reader, count, showing);
        break;
    case SWO_DEFMT_VALUE:
        read_format(reader, take_variant(reader, take_string(reader)), showing->out,
                    showing->outer.style == SWO_DEFMT_ASCII ? showing->outer : showing->hint);
        break;
    case SWO_DEFMT_SEQUENCE:
        for (uint32_t index; (index = (uint32_t)take_number(reader, 2));)
            read_format(reader, string_at(reader, index), showing->out, showing->hint);
        break;
    default:
        read_scalar(reader, parameter, showing);
    }
}

struct argument {
    struct swo_defmt_parameter all;
    bool used;
    size_t at;
};

/* Free the result. */
static struct argument *list_arguments(struct frame_reader *reader, struct swo_defmt_text format,
                                       size_t *count)
{
    struct swo_defmt_parser parser = {.rest = format};
    struct swo_defmt_text literal;
    struct swo_defmt_parameter parameter;
    struct argument *arguments = NULL;
    size_t capacity = 0;
    enum swo_defmt_piece piece;
    while ((piece = swo_defmt_next(&parser, &literal, &parameter)) == SWO_DEFMT_LITERAL ||
           piece == SWO_DEFMT_PARAMETER) {
        if (piece == SWO_DEFMT_LITERAL)
            continue;
        arguments = swo_grow(arguments, &capacity, parameter.index + 1, sizeof *arguments);
        while (*count <= parameter.index)
            arguments[(*count)++] = (struct argument){.all = parameter};
        struct argument *argument = &arguments[parameter.index];
        if (!argument->used)
            *argument = (struct argument){.all = parameter, .used = true};
        reader->failed |= argument->all.type != parameter.type;
        argument->all.start = SWO_MIN(argument->all.start, parameter.start);
        argument->all.end = SWO_MAX(argument->all.end, parameter.end);
    }
    reader->failed |= piece == SWO_DEFMT_MALFORMED;
    for (size_t i = 0; i < *count; i++)
        reader->failed |= !arguments[i].used;
    return arguments;
}

static void show_format(struct frame_reader *reader, struct swo_defmt_text format,
                        const struct argument *arguments, size_t count, struct showing showing)
{
    struct swo_defmt_parser parser = {.rest = format};
    struct swo_defmt_text literal;
    struct swo_defmt_parameter parameter;
    for (enum swo_defmt_piece piece;
         !reader->failed && (piece = swo_defmt_next(&parser, &literal, &parameter));) {
        if (piece == SWO_DEFMT_LITERAL) {
            swo_buffer_append(showing.out, literal.at, literal.size);
        } else if (parameter.index < count) {
            showing.hint = parameter.hint.style ? parameter.hint : showing.outer;
            reader->at = arguments[parameter.index].at;
            read_argument(reader, &arguments[parameter.index].all, &parameter, &showing);
        }
        reader->failed |= showing.out->size > TEXT_LIMIT;
    }
}

/* Arguments come once each, in the order of their indices, however the format uses them. So it
 * first finds where each lies. */
static void read_format(struct frame_reader *reader, struct swo_defmt_text format,
                        struct swo_buffer *out, struct swo_defmt_hint outer)
{
    reader->work += WORK_FOR_A_FORMAT + format.size;
    reader->failed |= reader->work > WORK_LIMIT + WORK_FOR_A_BYTE * reader->furthest ||
                      reader->depth == DEPTH_LIMIT;
    if (reader->failed)
        return;
    reader->depth++;
    size_t count = 0;
    struct argument *arguments = list_arguments(reader, format, &count);
    for (size_t i = 0; i < count && !reader->failed; i++) {
        arguments[i].at = reader->at;
        read_argument(reader, &arguments[i].all, &arguments[i].all, &(struct showing){0});
    }
    size_t end = reader->at;
    if (out)
        show_format(reader, format, arguments, count, (struct showing){.out = out, .outer = outer});
    reader->at = end;
    reader->depth--;
    free(arguments);
}

size_t swo_defmt_read_frame(const struct swo_defmt_table *table, const uint8_t *bytes, size_t size,
                            struct swo_log_line *line)
{
    struct frame_reader reader = {.table = table, .bytes = bytes, .size = size};
    const struct swo_defmt_string *statement =
        swo_defmt_string_at(table, (uint32_t)take_number(&reader, 2));
    if (reader.failed || !statement || !statement->is_statement)
        return reader.needed;
    /* println! sends a timestamp too, which upstream does not show. */
    if (table->timestamp)
        read_format(&reader, text_of(table->timestamp),
                    line && statement->level ? &line->timestamp : NULL, (struct swo_defmt_hint){0});
    read_format(&reader, text_of(statement->format), line ? &line->text : NULL,
                (struct swo_defmt_hint){0});
    if (reader.failed)
        return reader.needed;
    if (line) {
        snprintf(line->level, sizeof line->level, "%s", statement->level ? statement->level : "");
        line->file = statement->file;
        line->line = statement->line;
    }
    return reader.at;
}
