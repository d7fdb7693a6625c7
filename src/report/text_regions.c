#include "analysis/span.h"
#include "base/alloc.h"
#include "report/text.h"

static void print_runs(FILE *out, const json_t *rows)
{
    static const char *const keys[] = {"min", "mean", "max"};
    struct swo_table *table = swo_table_create(
        "Region|>Runs|>Exact runs|>Min cycles|>Mean cycles|>Max cycles|>Mean instructions|>IPC");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i), *per_run = json_object_get(row, "per_run");
        swo_table_cell(table, "%s", swo_json_get_text(row, "name"));
        swo_table_count(table, row, "runs");
        swo_table_count(table, row, "exact_runs");
        for (size_t k = 0; k < SWO_COUNT(keys); k++)
            swo_table_figure(table, json_object_get(per_run, "cycles"), keys[k], SWO_UNIT_COUNT);
        swo_table_figure(table, json_object_get(per_run, "instructions"), "mean", SWO_UNIT_COUNT);
        swo_table_figure(table, row, "ipc", SWO_UNIT_RATIO);
    }
    swo_table_print(table, out);
}

static void print_totals(FILE *out, const json_t *rows)
{
    struct swo_table *table =
        swo_table_create("All runs|>Time|>Cycles|>Instructions|>CPI|>EXC|>SLEEP|>LSU|>FOLD");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i), *counters = json_object_get(row, "counters");
        swo_table_cell(table, "%s", swo_json_get_text(row, "name"));
        swo_table_figure(table, row, "seconds", SWO_UNIT_SECONDS);
        swo_table_figure(table, row, "cycles", SWO_UNIT_COUNT);
        swo_table_figure(table, row, "instructions", SWO_UNIT_COUNT);
        for (int k = 0; k < SWO_SMALL_COUNTERS; k++)
            swo_table_figure(table,
                             json_object_get(counters, swo_counter_name((enum swo_counter)k)),
                             "share", SWO_UNIT_SHARE);
    }
    swo_table_print(table, out);
}

void swo_print_regions(FILE *out, const json_t *summary)
{
    const json_t *rows = json_object_get(summary, "regions");
    if (!json_array_size(rows))
        return;
    swo_print_heading(out, "Regions, less the markers' own cost");
    print_runs(out, rows);
    fputc('\n', out);
    print_totals(out, rows);
}
