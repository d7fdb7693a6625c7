/* Counts, figures and spans as the views' text shows them. */
#include <math.h>
#include <string.h>

#include "base/units.h"
#include "report/text.h"

void swo_table_count(struct swo_table *table, const json_t *row, const char *key)
{
    swo_table_cell(table, "%s",
                   swo_show_number(swo_json_get_number(row, key), SWO_UNIT_COUNT).text);
}

static void add_terse_figure(struct swo_table *table, struct swo_figure figure, enum swo_unit unit)
{
    const char *mark =
        strcmp(swo_show_number(figure.low, unit).text, swo_show_number(figure.high, unit).text) == 0
            ? ""
            : "~";
    if (swo_available(figure))
        swo_table_cell(table, "%s", swo_show_marked(figure, unit, ">=", "<=", mark).text);
    else
        swo_table_cell(table, "-");
}

void swo_table_figure(struct swo_table *table, const json_t *row, const char *key,
                      enum swo_unit unit)
{
    add_terse_figure(table, swo_json_get_figure(row, key), unit);
}

void swo_print_metric_rows(FILE *out, const char *heading, const char *table, const json_t *rows,
                           const char *const *keys)
{
    struct swo_buffer headings = {0};
    swo_buffer_printf(&headings, "%s", heading);
    for (const char *const *key = keys; *key; key++)
        swo_buffer_printf(&headings, "|>%s", swo_metric(table, *key)->label);
    struct swo_table *cells = swo_table_create(swo_buffer_text(&headings));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        swo_table_cell(cells, "%s", swo_json_get_text(row, "name"));
        for (const char *const *key = keys; *key; key++) {
            const struct swo_metric *metric = swo_metric(table, *key);
            add_terse_figure(cells, swo_metric_in(metric, row), metric->unit);
        }
    }
    swo_table_print(cells, out);
    swo_buffer_free(&headings);
}

struct swo_phrase swo_show_span(double seconds, double cycles)
{
    struct swo_phrase phrase = {""};
    if (isfinite(seconds) && isfinite(cycles))
        snprintf(phrase.text, sizeof phrase.text, "%s (%s cycles)", swo_show_seconds(seconds).text,
                 swo_show_count(cycles).text);
    else if (isfinite(cycles))
        snprintf(phrase.text, sizeof phrase.text, "%s cycles", swo_show_count(cycles).text);
    else if (isfinite(seconds))
        snprintf(phrase.text, sizeof phrase.text, "%s", swo_show_seconds(seconds).text);
    return phrase;
}

void swo_table_share(struct swo_table *table, const json_t *row, const char *key)
{
    struct swo_figure share = swo_json_get_figure(row, key);
    swo_table_cell(table, "%s", swo_show_figure(share, SWO_UNIT_SHARE).text);
    swo_table_cell(table, "%s", swo_show_range(share, SWO_UNIT_SHARE).text);
}

void swo_print_rows_left_out(FILE *out, const json_t *summary, const json_t *rows)
{
    double left_out = swo_json_get_number(summary, "row_count") - (double)json_array_size(rows);
    if (left_out > 0)
        fprintf(out, "  and %s more; raise --limit to see them\n", swo_show_count(left_out).text);
}

struct swo_phrase swo_show_address(double address)
{
    struct swo_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "0x%08x", (uint32_t)address);
    return phrase;
}
