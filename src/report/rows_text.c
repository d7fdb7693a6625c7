/* Lists for people. The first rows set the columns' widths, and the rest stream. */
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/colour_codes.h"
#include "base/text.h"
#include "report/print.h"
#include "report/rows.h"

enum {
    SAMPLE_ROWS = 500,
    WIDTH_LIMIT = 48,
};

struct column {
    size_t source; /* among the list's */
    size_t width;
    bool numeric, is_time, is_seconds, optional, hidden;
};

struct text_writer {
    FILE *out;
    const char *opening, *shown;
    struct column *columns;
    size_t count;
    size_t approximate; /* the list's column that says so, or SIZE_MAX */
    size_t style;       /* likewise the one that says how coloured "text" begins */
    size_t text;
    struct swo_buffer held; /* cells, each ending with a NUL */
    size_t held_rows;
    bool coloured, streaming;
};

static void add_column(struct text_writer *writer, const char *name, size_t source, bool optional)
{
    bool seconds = writer->shown && strcmp(name, "seconds") == 0;
    bool time = seconds || (writer->shown && strcmp(name, "cycle") == 0);
    swo_text_append_printable(&writer->held, name, strlen(name));
    swo_buffer_append(&writer->held, "", 1);
    /* A recording has times throughout or not at all, so the first rows can tell. */
    writer->columns[writer->count++] = (struct column){source,
                                                       swo_text_width(name),
                                                       .is_time = time,
                                                       .is_seconds = seconds,
                                                       .optional = optional,
                                                       .hidden = time || optional};
}

static void begin(void *context, const char *const *names, size_t count)
{
    struct text_writer *writer = context;
    writer->columns = swo_alloc(count, sizeof *writer->columns);
    for (size_t i = 0; i < count; i++) {
        if (!writer->shown)
            add_column(writer, names[i], i, false);
        else if (strcmp(names[i], "style") == 0)
            writer->style = i;
        else if (strcmp(names[i], "text") == 0)
            writer->text = i;
        else if (strcmp(names[i], "approximate") == 0)
            writer->approximate = i;
    }
    for (const char *at = writer->shown; at && *at; at += strspn(at, " ")) {
        bool optional = *at == '?';
        at += optional;
        size_t length = strcspn(at, " ");
        for (size_t i = 0; i < count; i++)
            if (strlen(names[i]) == length && strncmp(names[i], at, length) == 0)
                add_column(writer, names[i], i, optional);
        at += length;
    }
    writer->held_rows = 1;
}

static void append_cell(struct swo_buffer *out, const struct swo_cell *cell,
                        const struct column *column)
{
    switch (cell->type) {
    case SWO_CELL_NULL:
        break;
    case SWO_CELL_INTEGER:
        swo_buffer_printf(out, "%" PRId64, cell->integer);
        break;
    case SWO_CELL_ADDRESS:
        swo_buffer_printf(out, "0x%08" PRIx64, cell->integer);
        break;
    case SWO_CELL_BOOL:
        swo_buffer_printf(out, "%s", cell->integer ? "yes" : "no");
        break;
    case SWO_CELL_REAL:
        swo_buffer_printf(out, column->is_seconds ? "%.6f" : "%.9g", cell->real);
        break;
    case SWO_CELL_TEXT:
        swo_text_append_printable(out, cell->text, cell->size);
        break;
    }
}

static void print_held(struct text_writer *writer)
{
    const char *cell = swo_buffer_text(&writer->held);
    if (!writer->streaming)
        fprintf(writer->out, "%s%s", writer->opening, swo_colour(writer->out, SWO_DIM));
    for (size_t row = 0; row < writer->held_rows; row++) {
        size_t owed = 0;
        for (size_t i = 0; i < writer->count; i++, cell += strlen(cell) + 1) {
            const struct column *column = &writer->columns[i];
            size_t padding = column->width - SWO_MIN(swo_text_width(cell), column->width);
            if (column->hidden)
                continue;
            owed += 2 + (column->numeric ? padding : 0);
            if (*cell) {
                fprintf(writer->out, "%*s%s", (int)owed, "", cell);
                owed = 0;
            }
            owed += column->numeric ? 0 : padding;
        }
        fprintf(writer->out, "%s\n", writer->streaming ? "" : swo_colour(writer->out, SWO_PLAIN));
        writer->streaming = true;
    }
    swo_buffer_clear(&writer->held);
    writer->held_rows = 0;
}

static bool take_row(void *context, const struct swo_cell *cells)
{
    struct text_writer *writer = context;
    bool approximate = writer->approximate != SIZE_MAX && cells[writer->approximate].integer;
    for (size_t i = 0; i < writer->count; i++) {
        struct column *column = &writer->columns[i];
        const struct swo_cell *cell = &cells[column->source];
        size_t start = writer->held.size;
        if (approximate && column->is_time && cell->type != SWO_CELL_NULL)
            swo_buffer_append(&writer->held, "~", 1);
        if (writer->style != SIZE_MAX && column->source == writer->text)
            swo_text_append_coloured(&writer->held, cell->text, cell->size,
                                     cells[writer->style].text, writer->coloured);
        else
            append_cell(&writer->held, cell, column);
        size_t width = swo_text_width(swo_buffer_text(&writer->held) + start);
        swo_buffer_append(&writer->held, "", 1);
        column->width = SWO_MAX(column->width, SWO_MIN(width, WIDTH_LIMIT));
        column->numeric |= cell->type == SWO_CELL_INTEGER || cell->type == SWO_CELL_REAL;
        column->hidden &= (writer->streaming && !column->optional) || cell->type == SWO_CELL_NULL;
    }
    if (++writer->held_rows > SAMPLE_ROWS)
        print_held(writer);
    return !ferror(writer->out);
}

enum swo_status swo_write_text_rows(FILE *out, const char *opening, const char *shown,
                                    const struct swo_list *list, struct swo_recording *recording,
                                    const struct swo_query *query, struct swo_error *err)
{
    struct text_writer writer = {.out = out,
                                 .opening = opening,
                                 .shown = shown,
                                 .approximate = SIZE_MAX,
                                 .style = SIZE_MAX,
                                 .coloured = swo_colour(out, SWO_PLAIN)[0]};
    bool more = false;
    enum swo_status status = swo_list_run(list, recording, query,
                                          &(struct swo_rows){begin, take_row, &writer}, &more, err);
    /* Headings alone say nothing, except for columns that the user chose. */
    if (writer.streaming || writer.held_rows > (list->columns ? 1 : 0))
        print_held(&writer);
    if (more)
        fputs("  and more; raise --limit to see them\n", out);
    swo_buffer_free(&writer.held);
    free(writer.columns);
    return status;
}
