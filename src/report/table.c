/* Aligned tables for the terminal. */
#include <stdarg.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "report/print.h"

enum {
    COLUMN_LIMIT = 64,
    /* A longer cell pushes its own row along, and leaves the others alone. */
    WIDTH_LIMIT = 60,
};

struct swo_table {
    struct swo_buffer cells; /* each ends with a NUL */
    size_t columns, count;
    size_t widths[COLUMN_LIMIT];
    bool right[COLUMN_LIMIT];
};

static void add_cell(struct swo_table *table, size_t column, const char *text, size_t size)
{
    size_t start = table->cells.size;
    swo_text_append_printable(&table->cells, text, size);
    size_t width = swo_text_width(swo_buffer_text(&table->cells) + start);
    if (width <= WIDTH_LIMIT)
        table->widths[column] = SWO_MAX(table->widths[column], width);
    swo_buffer_append(&table->cells, "", 1);
    table->count++;
}

struct swo_table *swo_table_create(const char *headings)
{
    struct swo_table *table = swo_alloc(1, sizeof *table);
    do {
        table->right[table->columns] = *headings == '>';
        headings += *headings == '>';
        size_t length = strcspn(headings, "|");
        add_cell(table, table->columns++, headings, length);
        headings += length;
    } while (*headings++ && table->columns < COLUMN_LIMIT);
    return table;
}

void swo_table_cell(struct swo_table *table, const char *format, ...)
{
    char *text = NULL;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    if (length < 0)
        return;
    add_cell(table, table->count % table->columns, text, (size_t)length);
    free(text);
}

void swo_table_print(struct swo_table *table, FILE *out)
{
    const char *cell = swo_buffer_text(&table->cells);
    size_t owed = 0; /* spaces, written only if something follows them */
    fputs(swo_colour(out, SWO_DIM), out);
    for (size_t i = 0; i < table->count; i++, cell += strlen(cell) + 1) {
        size_t column = i % table->columns;
        size_t padding =
            table->widths[column] - SWO_MIN(swo_text_width(cell), table->widths[column]);
        owed += 2 + (table->right[column] ? padding : 0);
        if (*cell) {
            fprintf(out, "%*s%s", (int)owed, "", cell);
            owed = 0;
        }
        owed += table->right[column] ? 0 : padding;
        if (column + 1 == table->columns || i + 1 == table->count) {
            fprintf(out, "%s\n", i < table->columns ? swo_colour(out, SWO_PLAIN) : "");
            owed = 0;
        }
    }
    swo_buffer_free(&table->cells);
    free(table);
}
