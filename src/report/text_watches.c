#include <math.h>

#include "base/units.h"
#include "report/text.h"

static void add_value(struct swo_table *table, const char *mark, double value)
{
    if (isfinite(value))
        swo_table_cell(table, value == floor(value) && fabs(value) < 1e15 ? "%s%.0f" : "%s%.7g",
                       mark, value);
    else
        swo_table_cell(table, "-");
}

static void print_polled(FILE *out, const json_t *rows)
{
    const json_t *first = json_array_get(rows, 0);
    double rate = swo_json_get_number(first, "rate_hz");
    swo_print_heading(out, "Polled variables");
    if (isfinite(rate)) {
        swo_print_field(out, "Rate", "%.*f samples a second, at most %s apart", rate < 10, rate,
                        swo_show_seconds(swo_json_get_number(first, "longest_gap_seconds")).text);
        fputc('\n', out);
    }
    struct swo_table *table = swo_table_create("Name|Type|>Samples|>Min|>Max|>Sample mean|>Last");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        bool torn = swo_json_get_bool(row, "may_tear");
        swo_table_cell(table, "%s", swo_json_get_text(row, "name"));
        swo_table_cell(table, "%s", swo_json_get_text(row, "type"));
        swo_table_count(table, row, "samples");
        add_value(table, torn ? "~" : "<=", swo_json_get_number(row, "sample_min"));
        add_value(table, torn ? "~" : ">=", swo_json_get_number(row, "sample_max"));
        add_value(table, "", swo_json_get_number(row, "sample_mean"));
        add_value(table, "", swo_json_get_number(row, "last"));
    }
    swo_table_print(table, out);
}

void swo_print_watches(FILE *out, const json_t *summary)
{
    const json_t *rows = json_object_get(summary, "watches");
    const json_t *polled = json_object_get(summary, "polled");
    if (json_array_size(polled)) {
        print_polled(out, polled);
        if (!json_array_size(rows))
            return;
        fputc('\n', out);
    }
    swo_print_heading(out, "Watches");
    if (!json_array_size(rows))
        return;
    struct swo_table *table = swo_table_create(">Comparator|Name|Address|Type|>Reads|>Writes");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        double address = swo_json_get_number(row, "address");
        swo_table_count(table, row, "comparator");
        swo_table_cell(table, "%s", swo_json_get_text(row, "name"));
        if (isfinite(address))
            swo_table_cell(table, "0x%08x", (unsigned)address);
        else
            swo_table_cell(table, "-");
        swo_table_cell(table, "%s", swo_json_get_text(row, "type"));
        swo_table_count(table, row, "reads");
        swo_table_count(table, row, "writes");
    }
    swo_table_print(table, out);
}
