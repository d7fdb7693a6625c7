#include <string.h>

#include "base/units.h"
#include "report/text.h"

void swo_print_stacks(FILE *out, const json_t *summary)
{
    const json_t *rows = json_object_get(summary, "stacks");
    swo_print_heading(
        out, "Call stacks from %s PC samples and %s stacks",
        swo_show_count(swo_json_get_number(summary, "samples")).text,
        swo_show_count(swo_json_get_number(json_object_get(summary, "stack_samples"), "count"))
            .text);
    if (!json_array_size(rows))
        return;
    struct swo_table *table =
        swo_table_create(">Share|>95 % interval|Function < its caller (* derived from the ELF)");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i), *frames = json_object_get(row, "frames");
        struct swo_buffer line = {0};
        for (size_t at = json_array_size(frames); at--;) {
            const char *kind = json_string_value(json_array_get(json_object_get(row, "kinds"), at));
            swo_buffer_printf(&line, "%s%s%s", json_string_value(json_array_get(frames, at)),
                              strcmp(kind, "derived") ? "" : "*", at ? " < " : "");
        }
        swo_table_share(table, row, "share");
        swo_table_cell(table, "%s", swo_buffer_text(&line));
        swo_buffer_free(&line);
    }
    fputc('\n', out);
    swo_table_print(table, out);
    swo_print_rows_left_out(out, summary, rows);
}

static void print_neighbours(FILE *out, const char *headings, const json_t *rows)
{
    struct swo_table *table = swo_table_create(headings);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        swo_table_share(table, row, "share");
        swo_table_cell(table, "%s%s", swo_json_get_text(row, "name"),
                       swo_json_get_bool(row, "derived") ? "  (derived from the ELF)" : "");
    }
    fputc('\n', out);
    swo_table_print(table, out);
}

void swo_print_callers(FILE *out, const json_t *summary)
{
    swo_print_heading(out, "%s", swo_json_get_text(summary, "function"));
    swo_print_figure(out, "Total share", swo_json_get_figure(summary, "total_share"),
                     SWO_UNIT_SHARE);
    print_neighbours(out, ">Of its time|>95 % interval|Caller",
                     json_object_get(summary, "callers"));
    print_neighbours(out, ">Of its time|>95 % interval|Callee",
                     json_object_get(summary, "callees"));
}
