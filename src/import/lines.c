#include "import/lines.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"

#define HEAD_SIZE ((size_t)64 << 10)
#define END (-1)

/* Whether the first few characters are ASCII in UTF-16, with the zero byte at `high`. */
static bool is_wide_ascii(const struct swo_input *input, unsigned high)
{
    enum {
        ENOUGH = 16
    };
    for (size_t i = 0; i < ENOUGH && input->size >= ENOUGH; i += 2)
        if (input->bytes[i + high] || !input->bytes[i + !high])
            return false;
    return input->size >= ENOUGH;
}

static void start(struct swo_lines *lines, struct swo_input *input)
{
    bool little = swo_input_starts_with(input, "\xff\xfe");
    bool big = swo_input_starts_with(input, "\xfe\xff");
    lines->input = input;
    lines->at = little || big ? 2 : swo_input_starts_with(input, "\xef\xbb\xbf") ? 3 : 0;
    lines->big_endian = big || is_wide_ascii(input, 0);
    lines->wide = little || lines->big_endian || is_wide_ascii(input, 1);
}

void swo_lines_open(struct swo_lines *lines, struct swo_input *input)
{
    *lines = (struct swo_lines){0};
    start(lines, input);
}

void swo_lines_open_head(struct swo_lines *lines, const struct swo_input *input)
{
    *lines = (struct swo_lines){
        .head = swo_input_from_memory(input->name, input->bytes, SWO_MIN(input->size, HEAD_SIZE))};
    start(lines, &lines->head);
}

enum swo_status swo_lines_close(struct swo_lines *lines)
{
    swo_buffer_free(&lines->line);
    return lines->status;
}

/* The next code unit, not yet taken. Blocks are of even size, so none is split. */
static int peek(struct swo_lines *lines, struct swo_error *err)
{
    struct swo_input *input = lines->input;
    if (lines->at + lines->wide >= input->size && lines->status == SWO_OK) {
        lines->status = swo_input_next(input, err);
        lines->at = 0;
    }
    if (lines->at + lines->wide >= input->size || lines->status != SWO_OK)
        return END;
    const uint8_t *unit = input->bytes + lines->at;
    return lines->wide ? unit[lines->big_endian] | unit[!lines->big_endian] << 8 : *unit;
}

static void take_wide(struct swo_lines *lines, unsigned code)
{
    uint8_t two[] = {0xc0 | code >> 6, 0x80 | (code & 0x3f)}, one = code;
    if (code < 0x80)
        swo_buffer_append(&lines->line, &one, 1);
    else if (code < 0x800)
        swo_buffer_append(&lines->line, two, 2);
    else
        swo_buffer_append(&lines->line, "\xef\xbf\xbd", 3); /* no format gives these a meaning */
    lines->at += 2;
}

static void take_narrow(struct swo_lines *lines)
{
    const uint8_t *bytes = lines->input->bytes;
    size_t end = lines->at;
    while (end < lines->input->size && bytes[end] != '\n' && bytes[end] != '\r')
        end++;
    swo_buffer_append(&lines->line, bytes + lines->at, end - lines->at);
    lines->at = end;
}

bool swo_lines_next(struct swo_lines *lines, struct swo_error *err)
{
    swo_buffer_clear(&lines->line);
    swo_buffer_append(&lines->line, "", 0);
    int code = peek(lines, err);
    if (code == END)
        return false;
    lines->number++;
    for (; code != END && code != '\n' && code != '\r'; code = peek(lines, err)) {
        if (lines->wide)
            take_wide(lines, code);
        else
            take_narrow(lines);
        if (lines->line.size > SWO_LINE_LIMIT)
            return swo_lines_fail(lines, err, "break it into shorter lines",
                                  "it is longer than the limit of %zu MiB", SWO_LINE_LIMIT >> 20);
    }
    size_t unit = lines->wide ? 2 : 1;
    lines->at += code == END ? 0 : unit;
    lines->ending = code == '\r' && peek(lines, err) != '\n' ? '\r' : '\n';
    lines->at += code == '\r' && lines->ending == '\n' ? unit : 0;
    return lines->status == SWO_OK;
}

char *swo_lines_trimmed(struct swo_lines *lines)
{
    /* 0x1a ends each of OpenOCD's Tcl messages, and old DOS files. */
    static const char space[] = " \t\f\x1a";
    struct swo_buffer *line = &lines->line;
    size_t size = line->size;
    while (size && line->data[size - 1] && strchr(space, line->data[size - 1]))
        size--;
    swo_buffer_truncate(line, size);
    return (char *)line->data + strspn((char *)line->data, space);
}

bool swo_lines_fail(struct swo_lines *lines, struct swo_error *err, const char *hint,
                    const char *format, ...)
{
    if (lines->status != SWO_OK)
        return false;
    char cause[256];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    lines->status = swo_fail_hint(err, SWO_BAD_INPUT, "bad_input", hint, "%s, line %zu: %s",
                                  lines->input->name, lines->number, cause);
    return false;
}
