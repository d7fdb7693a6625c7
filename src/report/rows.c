/* Lists for programs: JSON and CSV. */
#include "report/rows.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "report/print.h"

static void append_escape(struct swo_buffer *out, const uint8_t *at, size_t length)
{
    uint32_t code = length == 1 ? at[0] : length ? at[0] & (0x7fu >> length) : 0xfffd;
    for (size_t i = 1; i < length; i++)
        code = code << 6 | (at[i] & 0x3f);
    if (code == '"' || code == '\\')
        swo_buffer_printf(out, "\\%c", (char)code);
    else if (code < 0x10000)
        swo_buffer_printf(out, "\\u%04x", code);
    else
        swo_buffer_printf(out, "\\u%04x\\u%04x", 0xd7c0 + (code >> 10), 0xdc00 + (code & 0x3ff));
}

void swo_append_json_string(struct swo_buffer *out, const char *text, size_t size)
{
    const uint8_t *at = (const uint8_t *)text, *end = at + size;
    swo_buffer_append(out, "\"", 1);
    while (at < end) {
        const uint8_t *plain = at;
        while (at < end && *at >= ' ' && *at < 0x7f && *at != '"' && *at != '\\')
            at++;
        swo_buffer_append(out, plain, (size_t)(at - plain));
        if (at < end) {
            size_t length = swo_utf8_length(at, (size_t)(end - at));
            append_escape(out, at, length);
            at += length ? length : 1;
        }
    }
    swo_buffer_append(out, "\"", 1);
}

static void append_text(struct swo_buffer *out, const char *text)
{
    swo_buffer_append(out, text, strlen(text));
}

/* Anything but text and null, as both JSON and CSV spell it. */
static void append_scalar(struct swo_buffer *out, const struct swo_cell *cell)
{
    char text[32];
    if (cell->type == SWO_CELL_BOOL)
        snprintf(text, sizeof text, "%s", cell->integer ? "true" : "false");
    else if (cell->type == SWO_CELL_REAL)
        snprintf(text, sizeof text, "%.15g", cell->real);
    else
        snprintf(text, sizeof text, "%" PRId64, cell->integer);
    append_text(out, text);
}

struct row_writer {
    FILE *out;
    const char *opening;
    const struct swo_list *list;
    size_t columns;
    uint64_t rows;
    bool begun;
    struct swo_buffer line;
};

static bool flush_line(struct row_writer *writer)
{
    fputs(swo_buffer_text(&writer->line), writer->out);
    swo_buffer_clear(&writer->line);
    return !ferror(writer->out);
}

static void begin_json(void *context, const char *const *columns, size_t count)
{
    struct row_writer *writer = context;
    writer->columns = count;
    writer->begun = true;
    append_text(&writer->line, writer->opening);
    if (!writer->list->columns) {
        append_text(&writer->line, "\"columns\": [");
        for (size_t i = 0; i < count; i++) {
            append_text(&writer->line, i ? ", " : "");
            swo_append_json_string(&writer->line, columns[i], strlen(columns[i]));
        }
        append_text(&writer->line, "],\n  ");
    }
    swo_buffer_printf(&writer->line, "\"%s\": [", writer->list->key);
    flush_line(writer);
}

static bool write_json(void *context, const struct swo_cell *cells)
{
    struct row_writer *writer = context;
    struct swo_buffer *line = &writer->line;
    const char *const *names = writer->list->columns;
    append_text(line, writer->rows++ ? ",\n    " : "\n    ");
    append_text(line, names ? "{" : "[");
    for (size_t i = 0; i < writer->columns; i++) {
        append_text(line, i ? ", " : "");
        if (names) {
            swo_append_json_string(line, names[i], strlen(names[i]));
            append_text(line, ": ");
        }
        if (cells[i].type == SWO_CELL_NULL)
            append_text(line, "null");
        else if (cells[i].type == SWO_CELL_TEXT)
            swo_append_json_string(line, cells[i].text, cells[i].size);
        else
            append_scalar(line, &cells[i]);
    }
    append_text(line, names ? "}" : "]");
    return flush_line(writer);
}

enum swo_status swo_write_json_rows(FILE *out, const char *opening, const struct swo_list *list,
                                    struct swo_recording *recording, const struct swo_query *query,
                                    bool *begun, bool *more, struct swo_error *err)
{
    struct row_writer writer = {.out = out, .opening = opening, .list = list};
    enum swo_status status = swo_list_run(
        list, recording, query, &(struct swo_rows){begin_json, write_json, &writer}, more, err);
    if (writer.begun)
        fputs(writer.rows ? "\n  ]" : "]", out);
    *begun = writer.begun;
    swo_buffer_free(&writer.line);
    return status;
}

static void begin_csv(void *context, const char *const *columns, size_t count)
{
    struct row_writer *writer = context;
    writer->columns = count;
    for (size_t i = 0; i < count; i++) {
        swo_print_csv_text(writer->out, columns[i], strlen(columns[i]));
        fputc(i + 1 < count ? ',' : '\n', writer->out);
    }
}

static bool write_csv(void *context, const struct swo_cell *cells)
{
    struct row_writer *writer = context;
    for (size_t i = 0; i < writer->columns; i++) {
        if (cells[i].type == SWO_CELL_TEXT) {
            flush_line(writer);
            swo_print_csv_text(writer->out, cells[i].text, cells[i].size);
        } else if (cells[i].type != SWO_CELL_NULL) {
            append_scalar(&writer->line, &cells[i]);
        }
        append_text(&writer->line, i + 1 < writer->columns ? "," : "\n");
    }
    return flush_line(writer);
}

enum swo_status swo_write_csv_rows(FILE *out, const struct swo_list *list,
                                   struct swo_recording *recording, const struct swo_query *query,
                                   struct swo_error *err)
{
    struct row_writer writer = {.out = out};
    enum swo_status status = swo_list_run(
        list, recording, query, &(struct swo_rows){begin_csv, write_csv, &writer}, NULL, err);
    swo_buffer_free(&writer.line);
    return status;
}
