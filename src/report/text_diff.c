#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "report/compare.h"
#include "report/text.h"

enum swo_unit swo_unit_of(const json_t *row)
{
    return swo_unit_named(swo_json_get_text(row, "unit"));
}

struct swo_phrase swo_show_relative(double relative)
{
    struct swo_phrase phrase = {""};
    if (isfinite(relative))
        snprintf(phrase.text, sizeof phrase.text, "%s%s", relative > 0 ? "+" : "",
                 swo_show_share(relative).text);
    return phrase;
}

static void add_figure(struct swo_table *table, const json_t *row, const char *key)
{
    struct swo_figure figure = swo_json_get_figure(row, key);
    swo_table_cell(table, "%s",
                   swo_available(figure) ? swo_show_figure(figure, swo_unit_of(row)).text : "-");
    swo_table_cell(table, "%s", swo_show_range(figure, swo_unit_of(row)).text);
}

static bool has(const json_t *change, const char *side)
{
    return swo_available(swo_json_get_figure(change, side));
}

const char *swo_remark_on(const json_t *change)
{
    if (!has(change, "before") || !has(change, "after"))
        return has(change, "after") ? "only after" : "only before";
    if (!swo_json_get_bool(change, "significant"))
        return "";
    return swo_json_get_text(change, "effect")[0] ? swo_json_get_text(change, "effect") : "changed";
}

bool swo_change_is_shown(const json_t *change)
{
    return swo_json_get_bool(change, "notable") || swo_json_get_bool(change, "headline");
}

static void add_change(struct swo_table *table, const json_t *change)
{
    bool significant = swo_json_get_bool(change, "significant");
    add_figure(table, change, "before");
    add_figure(table, change, "after");
    swo_table_cell(table, "%s",
                   significant ? swo_show_relative(swo_json_get_number(change, "relative")).text
                               : "");
    swo_table_cell(table, "%s", swo_remark_on(change));
    swo_table_cell(table, "%s", swo_json_get_text(change, "name"));
}

static void print_side(FILE *out, const char *label, const json_t *side)
{
    struct swo_phrase span =
        swo_show_span(swo_json_get_number(side, "seconds"), swo_json_get_number(side, "cycles"));
    swo_print_field(out, label, "%s%s%s", swo_json_get_text(side, "path"), span.text[0] ? ": " : "",
                    span.text);
}

static void print_causes(FILE *out, const json_t *changes)
{
    bool any = false;
    for (size_t i = 0; i < json_array_size(changes); i++) {
        const json_t *change = json_array_get(changes, i);
        if (!swo_json_get_text(change, "explanation")[0] || !swo_json_get_bool(change, "notable"))
            continue;
        if (!any) {
            fputc('\n', out);
            swo_print_heading(out, "Why");
        }
        any = true;
        swo_print_field(out, swo_json_get_text(change, "name"), "%s",
                        swo_json_get_text(change, "explanation"));
    }
}

void swo_report_diff(FILE *out, const json_t *result, bool all)
{
    const json_t *changes = json_object_get(result, "changes");
    struct swo_table *table = swo_table_create(">Before|Range|>After|Range|>Change||Figure");
    size_t changed = 0, shown = 0, count = json_array_size(changes);
    for (size_t i = 0; i < count; i++) {
        const json_t *change = json_array_get(changes, i);
        changed += swo_json_get_bool(change, "significant");
        if (all || swo_change_is_shown(change)) {
            add_change(table, change);
            shown++;
        }
    }
    swo_print_incidents(out, "The later firmware failed", json_object_get(result, "after"));
    swo_print_incidents(out, "The earlier firmware failed", json_object_get(result, "before"));
    swo_print_heading(out, "%zu of %zu figures changed by more than their ranges", changed, count);
    print_side(out, "Before", json_object_get(result, "before"));
    print_side(out, "After", json_object_get(result, "after"));
    fputc('\n', out);
    swo_table_print(table, out);
    if (shown < count)
        fprintf(out,
                "  and %zu more that overlap, moved under 1 %% or repeat these; --all shows them\n",
                count - shown);
    print_causes(out, changes);
    swo_print_notes(out, result);
}

void swo_report_figure_list(FILE *out, const json_t *result)
{
    const json_t *rows = json_object_get(result, "figures");
    struct swo_table *table = swo_table_create("Name|>Value|Range");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        swo_table_cell(table, "%s", swo_json_get_text(json_array_get(rows, i), "name"));
        add_figure(table, json_array_get(rows, i), "figure");
    }
    swo_table_print(table, out);
}
