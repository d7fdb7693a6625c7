/* What every command prints with: colour, figures, notes, aligned tables, JSON and CSV. Text is
 * always made safe for where it goes. */
#ifndef SWO_REPORT_PRINT_H
#define SWO_REPORT_PRINT_H

#include <stdio.h>

#include "base/metric.h"

enum swo_colour {
    SWO_PLAIN,
    SWO_BOLD,
    SWO_DIM,
    SWO_GREEN,
    SWO_AMBER,
    SWO_RED,
};

/* The escape sequence; "" unless `out` is a terminal and NO_COLOR is unset. */
const char *swo_colour(FILE *out, enum swo_colour colour);
/* Green up to 50 %, amber up to 80 %, red above. */
enum swo_colour swo_load_colour(double share);

struct swo_phrase {
    char text[128];
};

struct swo_phrase swo_show_number(double number, enum swo_unit unit); /* "-" for NAN */
/* "843,776", "at least 843,521", "at most 41.0 %", "unavailable". */
struct swo_phrase swo_show_figure(struct swo_figure figure, enum swo_unit unit);
/* The same, with the caller's marks before a lower bound, an upper bound and any other value. */
struct swo_phrase swo_show_marked(struct swo_figure figure, enum swo_unit unit,
                                  const char *at_least, const char *at_most, const char *otherwise);
/* "exact", "±255", "0.655 to 0.664", "" if unavailable. */
struct swo_phrase swo_show_range(struct swo_figure figure, enum swo_unit unit);

/* "  CPU load      41.2 %  (41.1 % to 41.3 %)", or the reason why there is none. */
void swo_print_figure(FILE *out, const char *label, struct swo_figure figure, enum swo_unit unit);
/* The same for a metric of the whole core, with its declared label and unit. */
void swo_print_metric(FILE *out, const json_t *summary, const char *key);
void swo_print_field(FILE *out, const char *label, const char *format, ...) SWO_PRINTF(3);
void swo_print_heading(FILE *out, const char *format, ...) SWO_PRINTF(2);
/* Wrapped to 100 columns, each line after the first indented by `indent`. */
void swo_print_wrapped(FILE *out, size_t column, size_t indent, const char *text);
/* The result's "notes", warnings in amber. */
void swo_print_notes(FILE *out, const json_t *result);
/* "swoscope: warning: ..." on stderr. */
void swo_warn(const char *format, ...) SWO_PRINTF(1);

void swo_print_json(FILE *out, const json_t *result);

/* An array of objects as a table. Nested members become "a.b"; a figure x becomes x, x_low,
 * x_high and x_quality. */
void swo_print_csv_table(FILE *out, const json_t *rows);
/* An object as rows of name, value, low, high, quality and reason. */
void swo_print_csv_fields(FILE *out, const json_t *object);
/* One cell, quoted as needed and guarded against spreadsheet formulas. */
void swo_print_csv_text(FILE *out, const char *text, size_t size);

/* Columns as wide as their contents. Headings are separated by '|'; one that starts with '>' is
 * aligned right. Cells fill row by row. */
struct swo_table;
struct swo_table *swo_table_create(const char *headings);
void swo_table_cell(struct swo_table *table, const char *format, ...) SWO_PRINTF(2);
/* Prints it, and frees it. */
void swo_table_print(struct swo_table *table, FILE *out);

#endif
