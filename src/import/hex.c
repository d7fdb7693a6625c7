/* Bytes written out as hex text: lists, dumps with offsets, and other tools' output. */
#include <ctype.h>
#include <string.h>

#include "import/format.h"
#include "import/hex_line.h"
#include "import/lines.h"

#define HINT "remove or correct that line; bytes are pairs of hex digits, such as 01 41 or 0x01"
#define OUTPUT_BLOCK 65536
#define TITLE_LIMIT 8
/* The bytes that the '*' lines of one file may stand for. */
#define REPEAT_LIMIT ((uint64_t)1 << 30)
#define RULER "00 01 02 03 04 05 06 07 08 09 0A 0B 0C 0D 0E 0F"
#define TCL_TRACE "type target_trace data "

enum style {
    UNKNOWN,
    LIST,
    DUMP,
    TOOL, /* OpenOCD or sigrok-cli */
    ENDED,
};

struct hex_reader {
    struct swo_lines lines;
    const struct swo_sink *sink; /* NULL to check only */
    struct swo_buffer output;
    enum style style;
    size_t title_lines, title_size, data_size;
    bool in_array;
    uint64_t gaps;

    /* A dump's line is held until the next offset says how much of it counts. */
    struct swo_buffer row;
    char row_offset[20];
    bool repeats;
    int radix; /* of offsets: od's are octal. 0 until two have been seen */
    uint64_t repeated;
};

static void flush(struct hex_reader *reader, size_t threshold, struct swo_error *err)
{
    struct swo_buffer *output = &reader->output;
    if (output->size < threshold)
        return;
    if (reader->sink && reader->lines.status == SWO_OK)
        reader->lines.status =
            reader->sink->bytes(reader->sink->context, output->data, output->size, err);
    swo_buffer_clear(output);
}

static uint64_t distance_to(const struct hex_reader *reader, const char *offset, int radix)
{
    return strtoull(offset, NULL, radix) - strtoull(reader->row_offset, NULL, radix);
}

/* Passes on the held row, as many times as fit before `offset`. */
static void release_row(struct hex_reader *reader, const char *offset, bool is_last,
                        struct swo_error *err)
{
    size_t size = reader->row.size;
    if (!reader->radix && !reader->repeats) {
        bool octal = strlen(offset) == 7 && distance_to(reader, offset, 16) > size &&
                     size - distance_to(reader, offset, 8) <= is_last;
        reader->radix = octal ? 8 : 16;
    }
    uint64_t wanted = distance_to(reader, offset, reader->radix ? reader->radix : 16);
    /* hexdump pads an odd last byte to a word. */
    bool fits = reader->repeats ? wanted >= size && wanted % size == 0
                                : wanted == size || (is_last && wanted + 1 == size);
    reader->repeated += reader->repeats && fits ? SWO_MIN(wanted, REPEAT_LIMIT + 1) : 0;
    if (!fits)
        swo_lines_fail(&reader->lines, err, "a line is missing or was changed; dump the file again",
                       "offset %s does not follow from the %zu bytes at %s", offset, size,
                       reader->row_offset);
    else if (reader->repeated > REPEAT_LIMIT)
        swo_lines_fail(&reader->lines, err, "import the file itself, not its dump",
                       "the '*' lines stand for more than the limit of 1 GiB");
    for (; wanted && reader->sink && reader->lines.status == SWO_OK;
         wanted -= SWO_MIN(wanted, size)) {
        swo_buffer_append(&reader->output, reader->row.data, SWO_MIN(wanted, size));
        flush(reader, OUTPUT_BLOCK, err);
    }
    swo_buffer_clear(&reader->row);
    reader->repeats = false;
}

static const char *take_dump_line(struct hex_reader *reader, const char *line,
                                  struct swo_error *err)
{
    if (!strcmp(line, "*")) {
        reader->repeats = true;
        return reader->row.size ? NULL : line;
    }
    line += strncasecmp(line, "0x", 2) ? 0 : 2;
    size_t digits = swo_hex_digits(line);
    char offset[sizeof reader->row_offset];
    if (!digits || digits >= sizeof offset)
        return line;
    snprintf(offset, sizeof offset, "%.*s", (int)digits, line);
    if (reader->row.size)
        release_row(reader, offset, !line[digits], err);
    memcpy(reader->row_offset, offset, sizeof offset);
    const char *fault = swo_hex_parse_dump(line + digits, &reader->row);
    if (fault)
        swo_buffer_clear(&reader->row);
    return fault;
}

/* What sigrok-cli's UART decoder says in a line such as "120-150 uart-1: 41"; or NULL. */
static const char *sigrok_annotation(const char *line)
{
    line += strspn(line, "0123456789- ");
    if (strncasecmp(line, "uart", 4) != 0)
        return NULL;
    line += 4 + strspn(line + 4, "0123456789-");
    return *line == ':' ? line + 1 + strspn(line + 1, " ") : NULL;
}

static bool is_tcl_message(const char *line)
{
    return !strncasecmp(line, "type target_", 12);
}

static const char *take_tool_line(struct hex_reader *reader, const char *line,
                                  struct swo_error *err)
{
    if (!strncasecmp(line, TCL_TRACE, strlen(TCL_TRACE)))
        return swo_hex_parse_list(line + strlen(TCL_TRACE), &reader->output);
    const char *annotation = sigrok_annotation(line);
    if (!annotation)
        return is_tcl_message(line) ? NULL : line;
    if (swo_hex_digits(annotation) == 2 && !annotation[2])
        return swo_hex_parse_list(annotation, &reader->output);
    if (!strcasecmp(annotation, "Frame error") && reader->sink) {
        struct swo_sideband loss = {.kind = SWO_SIDEBAND_LOSS, .cycles = SWO_NO_CYCLES};
        flush(reader, 1, err);
        reader->gaps++;
        if (reader->lines.status == SWO_OK)
            reader->lines.status = reader->sink->sideband(reader->sink->context, &loss, err);
    }
    return NULL;
}

static const char *take_list_line(struct hex_reader *reader, const char *line)
{
    size_t before = reader->output.size;
    const char *bytes = swo_hex_after_address(line);
    const char *fault = swo_hex_parse_list(bytes ? bytes : line, &reader->output);
    if (fault)
        swo_buffer_truncate(&reader->output, before);
    else if (strchr(line, '{') && !strcasestr(line, "\\x") && !strstr(line, "}{"))
        reader->in_array = true;
    return fault;
}

static enum style style_of(const char *line)
{
    if (is_tcl_message(line) || sigrok_annotation(line))
        return TOOL;
    return swo_hex_has_offset(line) ? DUMP : LIST;
}

/* PowerShell's Format-Hex numbers its columns, leaving room for the offsets. */
static bool is_ruler(const struct hex_reader *reader, const char *line)
{
    return strspn(swo_buffer_text(&reader->lines.line), " ") > 8 && !strcmp(line, RULER);
}

static void take_line(struct hex_reader *reader, struct swo_error *err)
{
    const char *line = swo_lines_trimmed(&reader->lines);
    size_t size = reader->lines.line.size - (line - (const char *)reader->lines.line.data);
    /* xxd -i follows its array with the length. */
    if (!size || *line == '#' || !strncmp(line, "//", 2) || !strncmp(line, "/*", 2) ||
        (reader->style == ENDED && strchr(line, '=') && !strchr(line, '{')))
        return;
    if (reader->style == UNKNOWN && is_ruler(reader, line))
        return;
    enum style style = reader->style == UNKNOWN ? style_of(line) : reader->style;
    size_t before = reader->output.size;
    const char *fault = strlen(line) < size ? line
                        : style == TOOL     ? take_tool_line(reader, line, err)
                        : style == DUMP     ? take_dump_line(reader, line, err)
                                            : take_list_line(reader, line);
    if (!fault && (style != LIST || reader->output.size > before)) {
        reader->style = style;
        reader->data_size += size;
    }
    if (!fault && reader->style == LIST && reader->in_array && strchr(line, '}'))
        reader->style = ENDED;
    /* A title is prose. A line that starts as data does is a damaged one. */
    bool is_title = reader->style == UNKNOWN && !strcasestr(line, "0x") &&
                    !(swo_hex_digits(line) == 2 && line[2] == ' ' && fault && fault > line + 3);
    if (fault && is_title && reader->title_lines++ < TITLE_LIMIT)
        reader->title_size += size;
    else if (fault)
        swo_lines_fail(&reader->lines, err, HINT, "'%.*s' is not hex",
                       (int)SWO_MIN(strcspn(fault, " \t,"), 40), fault);
    flush(reader, OUTPUT_BLOCK, err);
}

static enum swo_status close_reader(struct hex_reader *reader)
{
    swo_buffer_free(&reader->output);
    swo_buffer_free(&reader->row);
    return swo_lines_close(&reader->lines);
}

/* Enough hex ahead of a fault makes it hex text, whose fault is then reported. */
static bool recognise(const struct swo_input *input)
{
    enum {
        ENOUGH = 24
    };
    struct hex_reader reader = {0};
    bool binary = false;
    swo_lines_open_head(&reader.lines, input);
    while (!binary && reader.data_size < 4096 && swo_lines_next(&reader.lines, NULL)) {
        struct swo_buffer *line = &reader.lines.line;
        for (size_t i = 0; i < line->size && reader.data_size < ENOUGH; i++)
            binary |= line->data[i] < '\t';
        /* The head may end in the middle of a long line, and so of a byte. */
        if (line->size > 4096) {
            swo_buffer_truncate(line, 4096);
            const char *fault = swo_hex_parse_list((char *)line->data, &reader.output);
            if (!fault || fault > (char *)line->data + 4000)
                reader.data_size += line->size;
        }
        take_line(&reader, NULL);
    }
    bool flawless = close_reader(&reader) == SWO_OK;
    if (binary || reader.title_size > 4 * reader.data_size)
        return false;
    return reader.data_size >= (flawless && !reader.title_lines ? 4 : ENOUGH);
}

static enum swo_status read_file(struct swo_import *import, struct swo_error *err)
{
    struct hex_reader reader = {.sink = &import->sink};
    swo_lines_open(&reader.lines, import->input);
    while (swo_lines_next(&reader.lines, err))
        take_line(&reader, err);
    if (reader.repeats)
        swo_lines_fail(&reader.lines, err, "dump the file again", "no offset follows the '*'");
    if (reader.style == UNKNOWN && reader.title_lines)
        swo_lines_fail(&reader.lines, err, HINT, "no line so far is hex");
    if (reader.row.size)
        swo_buffer_append(&reader.output, reader.row.data, reader.row.size);
    flush(&reader, 1, err);
    swo_json_set_count(import->result, "gaps", reader.gaps);
    if (reader.title_lines)
        swo_json_note(import->result, "info", "title",
                      "%zu line%s ahead of the hex taken as a title", reader.title_lines,
                      reader.title_lines == 1 ? "" : "s");
    return close_reader(&reader);
}

const struct swo_format swo_format_hex = {"hex", "hex text", recognise, read_file};
