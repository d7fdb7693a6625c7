#include <math.h>
#include <string.h>

#include "base/units.h"
#include "report/text.h"

static void add_share(struct swo_table *table, const json_t *row)
{
    swo_table_share(table, row, "share");
    swo_table_count(table, row, "samples");
}

static bool spans_images(const json_t *rows)
{
    const char *first = "";
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *image = swo_json_get_text(json_array_get(rows, i), "image");
        if (image[0] && first[0] && strcmp(image, first) != 0)
            return true;
        first = first[0] ? first : image;
    }
    return false;
}

static struct swo_table *function_table(const json_t *rows)
{
    bool totals = json_object_get(json_array_get(rows, 0), "total_share");
    struct swo_table *table = swo_table_create(
        totals ? ">Self|>95 % interval|>Samples|>With callees|>95 % interval|Function"
               : ">Share|>95 % interval|>Samples|Function");
    bool several = spans_images(rows);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i), *inlined = json_object_get(row, "inlined");
        add_share(table, row);
        if (totals)
            swo_table_share(table, row, "total_share");
        const char *image = several ? swo_json_get_text(row, "image") : "";
        swo_table_cell(table, "%s%s%s%s", image, image[0] ? "!" : "",
                       swo_json_get_text(row, "name"),
                       swo_json_get_bool(row, "in_ram") ? "  [RAM]" : "");
        for (size_t k = 0; k < json_array_size(inlined); k++) {
            add_share(table, json_array_get(inlined, k));
            for (int blank = 0; totals && blank < 2; blank++)
                swo_table_cell(table, "%s", "");
            swo_table_cell(table, "  of which inlined %s",
                           swo_json_get_text(json_array_get(inlined, k), "name"));
        }
    }
    return table;
}

static struct swo_table *place_table(const json_t *rows, bool addresses)
{
    struct swo_table *table =
        swo_table_create(addresses ? ">Share|>95 % interval|>Samples|Address|Function"
                                   : ">Share|>95 % interval|>Samples|Line|Function");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *name = swo_json_get_text(row, "name"),
                   *inlined = swo_json_get_text(row, "inlined");
        const char *function = swo_json_get_text(row, "function");
        bool unnamed = strcmp(swo_json_get_text(row, "kind"), "function") != 0;
        add_share(table, row);
        swo_table_cell(table, "%s", unnamed || strcmp(name, function) != 0 ? name : "(no line)");
        swo_table_cell(table, "%s%s%s", inlined, inlined[0] ? ", inlined in " : "",
                       unnamed ? "" : function);
    }
    return table;
}

void swo_print_profile(FILE *out, const json_t *summary)
{
    if (json_object_get(summary, "callers")) {
        swo_print_callers(out, summary);
        return;
    }
    const json_t *functions = json_object_get(summary, "functions");
    const json_t *addresses = json_object_get(summary, "addresses");
    const json_t *rows = functions   ? functions
                         : addresses ? addresses
                                     : json_object_get(summary, "lines");
    double seconds = swo_json_get_number(summary, "seconds");
    swo_print_heading(out, "Profile of %s samples%s%s, %s asleep",
                      swo_show_count(swo_json_get_number(summary, "samples")).text,
                      isfinite(seconds) ? " over " : "",
                      isfinite(seconds) ? swo_show_seconds(seconds).text : "",
                      swo_show_count(swo_json_get_number(summary, "asleep")).text);
    if (swo_json_get_text(summary, "profile_line")[0]) {
        fputs("  ", out);
        swo_print_wrapped(out, 2, 2, swo_json_get_text(summary, "profile_line"));
    }
    const json_t *stalls = json_object_get(summary, "stalls");
    swo_print_stalls(out, stalls);
    if (!json_array_size(rows) || json_array_size(stalls))
        return;
    fputc('\n', out);
    swo_table_print(functions ? function_table(rows) : place_table(rows, addresses), out);
    swo_print_rows_left_out(out, summary, rows);
}
