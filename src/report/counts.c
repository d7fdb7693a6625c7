#include "report/counts.h"

#include <math.h>
#include <string.h>

#include "analysis/span.h"
#include "base/alloc.h"
#include "base/units.h"

static void print_method(FILE *out, const json_t *result)
{
    const char *method = swo_json_get_text(result, "method");
    double passes = swo_json_get_number(result, "passes"),
           hz = swo_json_get_number(result, "swo_hz");
    const char *words = strcmp(method, "one_pass") == 0   ? "one pass"
                        : strcmp(method, "stepping") == 0 ? "stepping"
                        : strcmp(method, "pacing") == 0   ? "pacing"
                        : strcmp(method, "range") == 0    ? "a range"
                                                          : "one counter a pass";
    struct swo_buffer line = {0};
    swo_buffer_printf(&line, "%s", words);
    if (passes > 1)
        swo_buffer_printf(&line, " (%.0f passes)", passes);
    if (!isnan(hz) && strcmp(method, "pacing") != 0)
        swo_buffer_printf(&line, ", with wraps from the pin at %s", swo_show_rate(hz).text);
    swo_print_field(out, "method", "%s", swo_buffer_text(&line));
    swo_buffer_free(&line);

    struct swo_figure exc = swo_json_get_figure(
        json_object_get(json_object_get(result, "counters"), swo_counter_name(SWO_EXC)), "count");
    /* A handler's own return counts as EXC too. */
    bool taken = exc.low > 0 && !swo_json_get_bool(json_object_get(result, "region"), "handler");
    swo_print_field(out, "interrupts", "%s",
                    strcmp(swo_json_get_text(result, "interrupts"), "masked") == 0
                        ? "masked, so not included"
                    : taken ? "included, and some were taken; --mask-interrupts leaves them out"
                    : exc.high == 0 ? "included, but none was taken"
                                    : "included");
    struct swo_figure halt = swo_json_get_figure(result, "halt_cycles");
    if (swo_available(halt) && halt.high > 0)
        swo_print_field(out, "halt", "costs %s cycles (%s), which were subtracted",
                        swo_show_figure(halt, SWO_UNIT_COUNT).text,
                        swo_show_range(halt, SWO_UNIT_COUNT).text);
}

static void print_counters(FILE *out, const json_t *result)
{
    const json_t *counters = json_object_get(result, "counters");
    if (!swo_available(swo_json_get_figure(json_object_get(counters, "cpi"), "count")))
        return;
    struct swo_table *table = swo_table_create("counter|>count|>of cycles|range|counts");
    for (int i = 0; i < SWO_SMALL_COUNTERS; i++) {
        const char *name = swo_counter_name((enum swo_counter)i);
        struct swo_figure count = swo_json_get_figure(json_object_get(counters, name), "count");
        struct swo_figure share = swo_json_get_figure(json_object_get(counters, name), "share");
        swo_table_cell(table, "%s", name);
        swo_table_cell(table, "%s", swo_show_figure(count, SWO_UNIT_COUNT).text);
        swo_table_cell(table, "%s", swo_show_figure(share, SWO_UNIT_SHARE).text);
        swo_table_cell(table, "%s", swo_show_range(count, SWO_UNIT_COUNT).text);
        swo_table_cell(table, "%s", swo_counter_descriptors[i].meaning);
    }
    fputc('\n', out);
    swo_table_print(table, out);
}

static void print_repeat(FILE *out, const json_t *repeat)
{
    static const char *const rows[] = {"cycles", "instructions"};
    static const char *const columns[] = {"min", "median", "max"};
    struct swo_table *table = swo_table_create("per run|>minimum|>median|>maximum");
    for (size_t row = 0; row < SWO_COUNT(rows); row++) {
        swo_table_cell(table, "%s", rows[row]);
        for (size_t column = 0; column < SWO_COUNT(columns); column++) {
            struct swo_figure figure =
                swo_json_get_figure(json_object_get(repeat, rows[row]), columns[column]);
            swo_table_cell(table, "%s", swo_show_figure(figure, SWO_UNIT_COUNT).text);
        }
    }
    fputc('\n', out);
    swo_table_print(table, out);
}

/* Each row has the region's median run. */
static void print_several(FILE *out, const json_t *result)
{
    const json_t *rows = json_object_get(result, "regions");
    double runs = swo_json_get_number(json_object_get(json_array_get(rows, 0), "repeat"), "runs");
    struct swo_table *table =
        swo_table_create(">cycles|>instructions|>IPC|>cpi|>exc|>sleep|>lsu|>fold|range|function");
    if (runs > 1)
        swo_print_heading(out, "%zu functions on a %s: the median of %.0f runs each",
                          json_array_size(rows), swo_json_get_text(result, "core"), runs);
    else
        swo_print_heading(out, "%zu functions on a %s", json_array_size(rows),
                          swo_json_get_text(result, "core"));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        struct swo_counts counts = swo_counts_of_json(row);
        const char *range = "exact";
        for (unsigned k = 0; k < SWO_COUNTS_FIGURES; k++) {
            struct swo_figure figure = *swo_counts_figure(&counts, k),
                              ipc = swo_json_get_figure(row, "ipc");
            swo_table_cell(table, "%s",
                           swo_available(figure) ? swo_show_figure(figure, SWO_UNIT_COUNT).text
                                                 : "-");
            if (k == 1)
                swo_table_cell(table, "%s",
                               swo_available(ipc) ? swo_show_figure(ipc, SWO_UNIT_RATIO).text
                                                  : "-");
            if (swo_available(figure) && figure.quality != SWO_EXACT)
                range = "see the notes";
        }
        swo_table_cell(table, "%s", range);
        swo_table_cell(table, "%s", swo_json_get_text(row, "name"));
    }
    swo_table_print(table, out);
    swo_print_notes(out, result);
}

void swo_report_stat(FILE *out, const json_t *result)
{
    if (json_array_size(json_object_get(result, "regions")) > 1) {
        print_several(out, result);
        return;
    }
    const json_t *repeat = json_object_get(result, "repeat");
    const char *name = swo_json_get_text(json_object_get(result, "region"), "name");
    double runs = swo_json_get_number(repeat, "runs");
    if (runs > 1)
        swo_print_heading(out, "%s on a %s: the median of %.0f runs", name,
                          swo_json_get_text(result, "core"), runs);
    else
        swo_print_heading(out, "%s on a %s", name, swo_json_get_text(result, "core"));
    swo_print_figure(out, "cycles", swo_json_get_figure(result, "cycles"), SWO_UNIT_COUNT);
    swo_print_figure(out, "time", swo_json_get_figure(result, "seconds"), SWO_UNIT_SECONDS);
    swo_print_figure(out, "instructions", swo_json_get_figure(result, "instructions"),
                     SWO_UNIT_COUNT);
    swo_print_figure(out, "IPC", swo_json_get_figure(result, "ipc"), SWO_UNIT_RATIO);
    print_method(out, result);
    print_counters(out, result);
    if (runs > 1)
        print_repeat(out, repeat);
    swo_print_notes(out, result);
}
