/* Each view's summary as readable text, made from its JSON so that the two cannot differ. Notes and
 * lists are printed by the caller. */
#ifndef SWO_REPORT_TEXT_H
#define SWO_REPORT_TEXT_H

#include "base/buffer.h"
#include "report/print.h"

struct swo_view_layout {
    const char *view;
    void (*print)(FILE *out, const json_t *summary); /* may be NULL */
    /* The list's columns to show as text, joined by spaces; NULL for all. */
    const char *columns;
    /* The summary's arrays, joined by spaces, of which the first present is the CSV table. NULL
     * gives a row for each member. A list, when there is one, comes before either. */
    const char *tables;
};

/* Never NULL: a view with no row in views.c gets a plain layout. */
const struct swo_view_layout *swo_view_layout(const char *view);

void swo_print_overview(FILE *out, const json_t *summary);
/* The "incidents" of `summary` under a heading, and a blank line; nothing if it has none. */
void swo_print_incidents(FILE *out, const char *heading, const json_t *summary);
void swo_print_counters(FILE *out, const json_t *summary);
void swo_print_profile(FILE *out, const json_t *summary);
void swo_print_stalls(FILE *out, const json_t *rows);
void swo_print_stacks(FILE *out, const json_t *summary);
void swo_print_callers(FILE *out, const json_t *summary);
void swo_print_faults(FILE *out, const json_t *summary);
void swo_print_annotation(FILE *out, const json_t *summary);
void swo_print_exceptions(FILE *out, const json_t *summary);
void swo_print_tasks(FILE *out, const json_t *summary);
void swo_print_waits(FILE *out, const json_t *summary);
void swo_print_regions(FILE *out, const json_t *summary);
void swo_print_timeline(FILE *out, const json_t *summary);
void swo_print_watches(FILE *out, const json_t *summary);

/* Table cells from the members of a row. */
void swo_table_count(struct swo_table *table, const json_t *row, const char *key);
/* Two cells: a share, and its interval. */
void swo_table_share(struct swo_table *table, const json_t *row, const char *key);
/* Terse, for a narrow column: "1,200", ">=1,200", "<=1,200", "~1,200" or "-". */
void swo_table_figure(struct swo_table *table, const json_t *row, const char *key,
                      enum swo_unit unit);

/* The rows of one of metrics.json's tables: their names under `heading`, then a terse column for
 * each of `keys`, which end with NULL. */
void swo_print_metric_rows(FILE *out, const char *heading, const char *table, const json_t *rows,
                           const char *const *keys);

/* Says how many of the summary's "row_count" are not among `rows`, if any. */
void swo_print_rows_left_out(FILE *out, const json_t *summary, const json_t *rows);

struct swo_phrase swo_show_address(double address);
/* "1.5 s (72,000,000 cycles)", or whichever of the two is known; "" if neither is. */
struct swo_phrase swo_show_span(double seconds, double cycles);

#endif
