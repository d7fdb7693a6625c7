#include "import/table.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/alloc.h"

/* A quote that is still open this far on was not meant as one. */
#define QUOTED_LIMIT 4096

static bool ends_cell(const struct swo_csv_rows *rows, size_t at)
{
    const struct swo_buffer *line = &rows->lines.line;
    return at >= line->size || line->data[at] == (uint8_t)rows->separator;
}

/* From just after the opening quote to just after the closing one. */
static size_t take_quoted(struct swo_csv_rows *rows, size_t at, struct swo_error *err)
{
    struct swo_lines *lines = &rows->lines;
    const struct swo_buffer *line = &lines->line;
    /* Logic 2 does not double the quote in a cell that holds just that. */
    if (!strncmp((const char *)line->data + at, "\"\"", 2) && ends_cell(rows, at + 2)) {
        swo_buffer_append(&rows->text, "\"", 1);
        return at + 2;
    }
    for (size_t start = rows->text.size;;) {
        if (at == line->size) {
            swo_buffer_append(&rows->text, &lines->ending, 1);
            at = 0;
            if (rows->text.size - start > QUOTED_LIMIT || !swo_lines_next(lines, err))
                return swo_lines_fail(lines, err, "export it again", "a quote is not closed");
        } else if (line->data[at] != '"' || line->data[++at] == '"') {
            swo_buffer_append(&rows->text, &line->data[at++], 1);
        } else {
            return at;
        }
    }
}

static void split(struct swo_csv_rows *rows, struct swo_error *err)
{
    const struct swo_buffer *line = &rows->lines.line;
    size_t starts[SWO_CELL_LIMIT + 1] = {0};
    swo_buffer_clear(&rows->text);
    rows->count = 0;
    for (size_t at = 0; at <= line->size && rows->count < SWO_CELL_LIMIT; at++) {
        size_t quote = at + strspn((const char *)line->data + at, " ");
        if (line->data[quote] == '"' &&
            (rows->multiline || memchr(line->data + quote + 1, '"', line->size - quote - 1)))
            at = take_quoted(rows, quote + 1, err);
        size_t start = at;
        while (!ends_cell(rows, at))
            at++;
        swo_buffer_append(&rows->text, line->data + start, at - start);
        swo_buffer_append(&rows->text, "", 1);
        starts[++rows->count] = rows->text.size;
    }
    for (size_t i = 0; i < rows->count; i++)
        rows->cells[i] = (struct swo_csv_cell){(const char *)rows->text.data + starts[i],
                                               starts[i + 1] - starts[i] - 1};
}

static bool has_open_quote(const struct swo_buffer *line)
{
    bool open = false;
    for (size_t i = 0; i < line->size; i++)
        open ^= line->data[i] == '"';
    return open;
}

bool swo_csv_rows_find_header(struct swo_csv_rows *rows,
                              bool (*is_header)(const struct swo_csv_rows *rows),
                              struct swo_error *err)
{
    while (rows->lines.number < SWO_TITLE_LINES && swo_lines_next(&rows->lines, err)) {
        if (has_open_quote(&rows->lines.line))
            continue;
        for (const char *separator = ",;\t|"; *separator; separator++) {
            rows->separator = *separator;
            split(rows, err);
            if (rows->lines.status == SWO_OK && is_header(rows))
                return true;
        }
    }
    return swo_lines_fail(&rows->lines, err, "export it again, with its header row",
                          "there is no header row so far");
}

bool swo_csv_rows_next(struct swo_csv_rows *rows, struct swo_error *err)
{
    while (swo_lines_next(&rows->lines, err)) {
        split(rows, err);
        for (size_t i = 0; i < rows->count; i++)
            if (swo_csv_rows_trimmed(rows, i).size)
                return rows->lines.status == SWO_OK;
    }
    return false;
}

enum swo_status swo_csv_rows_close(struct swo_csv_rows *rows)
{
    swo_buffer_free(&rows->text);
    return swo_lines_close(&rows->lines);
}

bool swo_csv_rows_recognise(const struct swo_input *input,
                            bool (*is_header)(const struct swo_csv_rows *rows))
{
    struct swo_csv_rows rows = {0};
    swo_lines_open_head(&rows.lines, input);
    bool found = swo_csv_rows_find_header(&rows, is_header, NULL);
    swo_csv_rows_close(&rows);
    return found;
}

int swo_csv_rows_column(const struct swo_csv_rows *rows, const char *heading)
{
    for (size_t column = 0; column < rows->count; column++) {
        const char *wanted = heading;
        const unsigned char *at = (const unsigned char *)rows->cells[column].text;
        for (; *at && (!isalnum(*at) || tolower(*at) == *wanted); at++)
            wanted += isalnum(*at) != 0;
        if (!*at && !*wanted)
            return (int)column;
    }
    return -1;
}

struct swo_csv_cell swo_csv_rows_trimmed(const struct swo_csv_rows *rows, int column)
{
    if (column < 0 || (size_t)column >= rows->count)
        return (struct swo_csv_cell){"", 0};
    struct swo_csv_cell cell = rows->cells[column];
    for (; cell.size && (*cell.text == ' ' || *cell.text == '\t'); cell.size--)
        cell.text++;
    while (cell.size && (cell.text[cell.size - 1] == ' ' || cell.text[cell.size - 1] == '\t'))
        cell.size--;
    return cell;
}

bool swo_csv_cell_number(struct swo_csv_cell cell, double *number)
{
    char text[64], *end;
    if (!cell.size || cell.size >= sizeof text)
        return false;
    for (size_t i = 0; i < cell.size; i++)
        text[i] = (char)(cell.text[i] == ',' ? '.' : cell.text[i]);
    text[cell.size] = '\0';
    *number = strtod(text, &end);
    return end == text + cell.size && isfinite(*number);
}
