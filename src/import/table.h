/* CSV as exporters write it and spreadsheets save it again: commas, semicolons or tabs, titles
 * above the header, and empty rows. */
#ifndef SWO_IMPORT_TABLE_H
#define SWO_IMPORT_TABLE_H

#include "import/lines.h"

/* Further cells are dropped. */
#define SWO_CELL_LIMIT 80

struct swo_csv_cell {
    const char *text; /* unquoted, but not trimmed; may hold a NUL */
    size_t size;
};

struct swo_csv_rows {
    struct swo_lines lines; /* open it first */
    struct swo_csv_cell cells[SWO_CELL_LIMIT];
    size_t count;
    bool multiline; /* set if a quoted cell may hold a line break */

    char separator;
    struct swo_buffer text;
};

/* Reads up to the first row that `is_header` accepts, and takes its separator. */
bool swo_csv_rows_find_header(struct swo_csv_rows *rows,
                              bool (*is_header)(const struct swo_csv_rows *rows),
                              struct swo_error *err);
/* The next row that is not empty. False at the end, or once the lines have failed. */
bool swo_csv_rows_next(struct swo_csv_rows *rows, struct swo_error *err);
/* Returns the status of the lines. */
enum swo_status swo_csv_rows_close(struct swo_csv_rows *rows);

/* Whether the input's head has such a header. */
bool swo_csv_rows_recognise(const struct swo_input *input,
                            bool (*is_header)(const struct swo_csv_rows *rows));

/* The cell with this heading, going by letters and digits alone: "times" finds "Time [s]". Or -1.
 */
int swo_csv_rows_column(const struct swo_csv_rows *rows, const char *heading);
/* Without the spaces around it. Empty for a column that is -1 or missing. */
struct swo_csv_cell swo_csv_rows_trimmed(const struct swo_csv_rows *rows, int column);
/* A finite number, with a decimal point or comma. */
bool swo_csv_cell_number(struct swo_csv_cell cell, double *number);

#endif
