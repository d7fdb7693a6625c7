#include "import/lines.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"

#define HEAD_SIZE ((size_t)64 << 10)
#define END (-1)

static void convert_block(struct swo_lines *lines)
{
    const struct swo_input *input = lines->input;
    swo_buffer_clear(&lines->block);
    swo_unicode_convert(lines->unicode, input->bytes, input->size, input->last, &lines->block);
    lines->at = 0;
}

static void start(struct swo_lines *lines, struct swo_input *input)
{
    lines->input = input;
    lines->unicode = swo_unicode_open(input->bytes, input->size);
    convert_block(lines);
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
    swo_buffer_free(&lines->block);
    swo_unicode_close(lines->unicode);
    return lines->status;
}

/* The next byte of text, not yet taken. */
static int peek(struct swo_lines *lines, struct swo_error *err)
{
    while (lines->at == lines->block.size && !lines->input->last && lines->status == SWO_OK) {
        lines->status = swo_input_next(lines->input, err);
        convert_block(lines);
    }
    return lines->at < lines->block.size && lines->status == SWO_OK ? lines->block.data[lines->at]
                                                                    : END;
}

static void take_to_line_end(struct swo_lines *lines)
{
    const uint8_t *bytes = lines->block.data;
    size_t end = lines->at;
    while (end < lines->block.size && bytes[end] != '\n' && bytes[end] != '\r')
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
        take_to_line_end(lines);
        if (lines->line.size > SWO_LINE_LIMIT)
            return swo_lines_fail(lines, err, "break it into shorter lines",
                                  "it is longer than the limit of %zu MiB", SWO_LINE_LIMIT >> 20);
    }
    lines->at += code != END;
    lines->ending = code == '\r' && peek(lines, err) != '\n' ? '\r' : '\n';
    lines->at += code == '\r' && lines->ending == '\n';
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
