#include <math.h>

#include "base/alloc.h"
#include "base/units.h"
#include "report/text.h"
#include "wire/counter.h"

#define BAR_WIDTH 40

static void print_counter_table(FILE *out, const json_t *rows, bool multiplexed)
{
    struct swo_table *table =
        swo_table_create(multiplexed ? "Counter|>Wraps|>Count|>A second|>Time on|Range of the count"
                                     : "Counter|>Wraps|>Count|>A second|Range of the count");
    for (size_t i = 0; i < SWO_COUNTER_COUNT; i++) {
        const json_t *row = json_object_get(rows, swo_counter_descriptors[i].name);
        struct swo_figure count = swo_json_get_figure(row, "count");
        struct swo_figure rate = swo_json_get_figure(row, "per_second");
        double coverage = swo_json_get_number(row, "coverage");
        bool seen = coverage > 0 || swo_json_get_number(row, "wraps") > 0;
        swo_table_cell(table, "%s", swo_counter_descriptors[i].title);
        swo_table_count(table, seen ? row : NULL, "wraps");
        swo_table_cell(table, "%s", swo_show_figure(count, SWO_UNIT_COUNT).text);
        swo_table_cell(table, "%s",
                       swo_available(rate) ? swo_show_figure(rate, SWO_UNIT_COUNT).text : "-");
        if (multiplexed)
            swo_table_cell(table, "%s", swo_show_number(coverage, SWO_UNIT_SHARE).text);
        swo_table_cell(table, "%s",
                       swo_available(count) ? swo_show_range(count, SWO_UNIT_COUNT).text
                                            : count.reason);
    }
    swo_table_print(table, out);
}

static void add_share(struct swo_table *table, const char *label, struct swo_figure share)
{
    if (!swo_available(share))
        return;
    struct swo_buffer bar = {0};
    for (long cell = lround(share.value * BAR_WIDTH); cell > 0; cell--)
        swo_buffer_printf(&bar, "█");
    swo_table_cell(table, "%s", label);
    swo_table_cell(table, "%s", swo_show_figure(share, SWO_UNIT_SHARE).text);
    swo_table_cell(table, "%s", swo_show_range(share, SWO_UNIT_SHARE).text);
    swo_table_cell(table, "%s", swo_buffer_text(&bar));
    swo_buffer_free(&bar);
}

static void print_breakdown(FILE *out, const json_t *breakdown)
{
    bool any = false;
    for (size_t i = 0; i < SWO_COUNTER_COUNT; i++)
        any |= swo_available(swo_json_get_figure(breakdown, swo_counter_descriptors[i].name));
    if (!any)
        return;
    struct swo_table *table = swo_table_create("Where the cycles went|>Share|Range|");
    add_share(table, "Executing", swo_json_get_figure(breakdown, "executing"));
    for (size_t i = 0; i < SWO_COUNTER_COUNT; i++)
        add_share(table, swo_counter_descriptors[i].title,
                  swo_json_get_figure(breakdown, swo_counter_descriptors[i].name));
    fputc('\n', out);
    swo_table_print(table, out);
}

static void print_clean(FILE *out, const json_t *clean)
{
    static const char *const keys[] = {"cpu_load", "cycles", "instructions", "ipc", "ipc_awake"};
    double stretches = swo_json_get_number(clean, "stretches");
    fputc('\n', out);
    swo_print_heading(out, "Over %s clean stretch%s, %s of the time",
                      swo_show_count(stretches).text, stretches == 1 ? "" : "es",
                      swo_show_share(swo_json_get_number(clean, "coverage")).text);
    for (size_t i = 0; i < SWO_COUNT(keys); i++)
        if (swo_available(swo_json_get_figure(clean, keys[i])))
            swo_print_metric(out, clean, keys[i]);
    for (size_t i = 0; i < SWO_COUNTER_COUNT; i++) {
        const json_t *row =
            json_object_get(json_object_get(clean, "counters"), swo_counter_descriptors[i].name);
        struct swo_figure count = swo_json_get_figure(row, "count");
        if (swo_available(count))
            swo_print_figure(out, swo_counter_descriptors[i].title, count, SWO_UNIT_COUNT);
    }
}

void swo_print_counters(FILE *out, const json_t *summary)
{
    double seconds = swo_json_get_number(summary, "seconds");
    struct swo_figure load = swo_json_get_figure(summary, "cpu_load");
    struct swo_figure sampled = swo_json_get_figure(summary, "cpu_load_sampled");
    struct swo_figure instructions = swo_json_get_figure(summary, "instructions");
    swo_print_heading(out, "Event counters%s%s%s", isfinite(seconds) ? " over " : "",
                      isfinite(seconds) ? swo_show_seconds(seconds).text : "",
                      swo_json_get_bool(summary, "reliable") ? "" : " (not reliable)");
    if (swo_available(load) || !swo_available(sampled))
        swo_print_metric(out, summary, "cpu_load");
    if (swo_available(sampled))
        swo_print_metric(out, summary, "cpu_load_sampled");
    swo_print_metric(out, summary, "cycles");
    swo_print_metric(out, summary, "instructions");
    if (swo_available(instructions)) {
        swo_print_metric(out, summary, "ipc");
        swo_print_metric(out, summary, "ipc_awake");
    } else {
        swo_print_field(out, "IPC", "unavailable, for the same reason");
    }
    fputc('\n', out);
    print_counter_table(out, json_object_get(summary, "counters"),
                        swo_json_get_bool(summary, "multiplexed"));
    print_breakdown(out, json_object_get(summary, "breakdown"));
    if (json_is_object(json_object_get(summary, "clean")))
        print_clean(out, json_object_get(summary, "clean"));
}
