/* Saleae's digital CSV: a time and every channel's level, for each transition. X is a level that
 * was not captured. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "import/format.h"
#include "import/logic.h"
#include "import/table.h"

#define HINT "export the raw data again, as CSV with one column a channel and times in seconds"

static bool is_header(const struct swo_csv_rows *rows)
{
    return rows->count >= 2 && swo_csv_rows_column(rows, "times") >= 0;
}

/* Returns the columns that are channels, as a mask. */
static uint64_t name_channels(const struct swo_csv_rows *rows, int time_column,
                              struct swo_logic *logic)
{
    uint64_t columns = 0;
    for (int column = 0, channel = 0; column < SWO_CHANNEL_LIMIT; column++) {
        struct swo_csv_cell cell = swo_csv_rows_trimmed(rows, column);
        if (!cell.size || column == time_column)
            continue;
        char *name = swo_format("%.*s", (int)cell.size, cell.text);
        swo_logic_name(logic, channel++, name);
        free(name);
        columns |= 1ull << column;
    }
    return columns;
}

static bool is_unknown(struct swo_csv_cell cell)
{
    return cell.size == 1 && toupper((unsigned char)*cell.text) == 'X';
}

/* The columns that hold no level in this row, such as one added for remarks. */
static uint64_t remark_columns(const struct swo_csv_rows *rows)
{
    uint64_t columns = 0;
    for (int column = 0; column < SWO_CHANNEL_LIMIT; column++) {
        struct swo_csv_cell cell = swo_csv_rows_trimmed(rows, column);
        bool is_level = is_unknown(cell) || (cell.size && isdigit((unsigned char)*cell.text));
        columns |= (uint64_t)!is_level << column;
    }
    return columns;
}

static bool parse_levels(struct swo_csv_rows *rows, uint64_t columns, uint64_t remarks,
                         uint64_t *levels, uint64_t *unknown, struct swo_error *err)
{
    *levels = *unknown = 0;
    for (unsigned channel = 0; columns; columns &= columns - 1, channel++) {
        int column = __builtin_ctzll(columns);
        if (remarks >> column & 1)
            continue;
        struct swo_csv_cell cell = swo_csv_rows_trimmed(rows, column);
        if (is_unknown(cell)) {
            *unknown |= 1ull << channel;
            continue;
        }
        bool binary = cell.size && (*cell.text == '0' || *cell.text == '1');
        /* A spreadsheet may have made it "1.0" or "1,00". */
        if (!binary || (cell.size > 1 && (!strchr(".,", cell.text[1]) ||
                                          strspn(cell.text + 2, "0") < cell.size - 2)))
            return swo_lines_fail(&rows->lines, err, HINT, "column %d holds '%.*s', not 0, 1 or X",
                                  column + 1, (int)SWO_MIN(cell.size, 40), cell.text);
        *levels |= (uint64_t)(*cell.text == '1') << channel;
    }
    return true;
}

static void scan_rows(struct swo_csv_rows *rows, struct swo_logic *logic, struct swo_error *err)
{
    int time_column = swo_csv_rows_column(rows, "times");
    uint64_t columns = name_channels(rows, time_column, logic), remarks = 0, levels, unknown;
    for (double before = -INFINITY, seconds; swo_csv_rows_next(rows, err);) {
        struct swo_csv_cell time = swo_csv_rows_trimmed(rows, time_column);
        if (before == -INFINITY && columns & ~remark_columns(rows))
            remarks = remark_columns(rows);
        if (!swo_csv_cell_number(time, &seconds)) {
            if (!is_header(rows))
                swo_lines_fail(&rows->lines, err, HINT, "'%.*s' is not a time in seconds",
                               (int)SWO_MIN(time.size, 40), time.text);
        } else if (seconds < before) {
            swo_lines_fail(&rows->lines, err, "sort the rows by time", "time goes backwards");
        } else if (parse_levels(rows, columns, remarks, &levels, &unknown, err)) {
            swo_logic_set_unknown(logic, unknown);
            rows->lines.status = swo_logic_levels(logic, seconds, levels, err);
            before = seconds;
        }
    }
}

static enum swo_status scan(struct swo_input *input, struct swo_logic *logic, struct swo_error *err)
{
    struct swo_csv_rows rows = {0};
    swo_lines_open(&rows.lines, input);
    if (swo_csv_rows_find_header(&rows, is_header, err))
        scan_rows(&rows, logic, err);
    return swo_csv_rows_close(&rows);
}

static bool recognise(const struct swo_input *input)
{
    return swo_csv_rows_recognise(input, is_header);
}

static enum swo_status read_file(struct swo_import *import, struct swo_error *err)
{
    return swo_logic_import(import, scan, err);
}

const struct swo_format swo_format_saleae_digital = {"saleae-digital", "a Saleae digital export",
                                                     recognise, read_file};
