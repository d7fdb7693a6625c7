#include <math.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "report/text.h"

static bool is_handler(const json_t *row)
{
    return swo_json_get_number(row, "number") != 0;
}

static void print_durations(FILE *out, const json_t *rows)
{
    static const char *const figures[] = {"total_cycles", "self_cycles", "mean_self_cycles",
                                          "min_cycles",   "mean_cycles", "p99_cycles",
                                          "max_cycles"};
    struct swo_table *table = swo_table_create(
        ">No.|Name|>Entries|>Exits|>CPU|>Total|>Self|>Self a run|>Min|>Mean|>99 %|>Max");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (!is_handler(row))
            continue;
        swo_table_count(table, row, "number");
        swo_table_cell(table, "%s", swo_json_get_text(row, "name"));
        swo_table_count(table, row, "enters");
        swo_table_count(table, row, "exits");
        swo_table_figure(table, row, "share", SWO_UNIT_SHARE);
        for (size_t k = 0; k < SWO_COUNT(figures); k++)
            swo_table_figure(table, row, figures[k], SWO_UNIT_COUNT);
    }
    swo_table_print(table, out);
}

static void print_rhythm(FILE *out, const json_t *rows)
{
    struct swo_table *table =
        swo_table_create("Name|>Period|>Jitter|>Depth|>Pre-empted|>Tail-chained|Handler");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (!is_handler(row))
            continue;
        swo_table_cell(table, "%s", swo_json_get_text(row, "name"));
        swo_table_figure(table, row, "period_cycles", SWO_UNIT_COUNT);
        swo_table_figure(table, row, "jitter_cycles", SWO_UNIT_COUNT);
        swo_table_count(table, row, "max_depth");
        swo_table_count(table, row, "preempted");
        swo_table_count(table, row, "tail_chained");
        swo_table_cell(table, "%s", swo_json_get_text(row, "handler"));
    }
    swo_table_print(table, out);
}

static void print_worst(FILE *out, const json_t *row)
{
    const json_t *worst = json_object_get(row, "worst");
    const char *name = swo_json_get_text(row, "name");
    if (!json_is_object(worst)) {
        swo_print_field(out, name, "not timed: %s", swo_json_get_figure(row, "max_cycles").reason);
        return;
    }
    struct swo_figure cycles = swo_json_get_figure(worst, "cycles");
    double seconds = swo_json_get_number(worst, "seconds");
    struct swo_buffer text = {0};
    swo_buffer_printf(&text, "%s cycles (%s), %s its own, at ", swo_show_count(cycles.value).text,
                      swo_show_range(cycles, SWO_UNIT_COUNT).text,
                      swo_show_count(swo_json_get_figure(worst, "self_cycles").value).text);
    if (isfinite(seconds))
        swo_buffer_printf(&text, "%.6f s", seconds);
    else
        swo_buffer_printf(&text, "cycle %s",
                          swo_show_count(swo_json_get_number(worst, "cycle")).text);
    if (!swo_json_get_bool(worst, "finished"))
        swo_buffer_printf(&text, ", %s", swo_json_get_bool(row, "hung") ? "hung" : "not ended");
    if (swo_json_get_text(worst, "task")[0])
        swo_buffer_printf(&text, ", in task %s", swo_json_get_text(worst, "task"));
    const json_t *culprits = json_object_get(worst, "preempted_by");
    for (size_t i = 0; i < json_array_size(culprits); i++) {
        const json_t *culprit = json_array_get(culprits, i);
        double count = swo_json_get_number(culprit, "count");
        swo_buffer_printf(&text, "%s %s for %s cycles", i ? "," : "; pre-empted by",
                          swo_json_get_text(culprit, "name"),
                          swo_show_count(swo_json_get_number(culprit, "cycles")).text);
        if (count > 1)
            swo_buffer_printf(&text, " in %s runs", swo_show_count(count).text);
    }
    swo_print_field(out, name, "%s", swo_buffer_text(&text));
    swo_buffer_free(&text);
}

/* For the run that stands out most from its handler's others. */
static void print_way_to_log(FILE *out, const json_t *rows)
{
    const json_t *oddest = NULL;
    double most = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        double excess = swo_json_get_figure(row, "max_cycles").value -
                        swo_json_get_figure(row, "mean_cycles").value;
        if (excess > most) {
            most = excess;
            oddest = row;
        }
    }
    if (!oddest)
        return;
    fputs("\n  The log around the worst run of ", out);
    swo_text_print(out, swo_json_get_text(oddest, "name"));
    fprintf(out, ":\n    swoscope query console --around %.0fcycles --recording FILE\n",
            swo_json_get_number(json_object_get(oddest, "worst"), "cycle"));
}

void swo_print_exceptions(FILE *out, const json_t *summary)
{
    const json_t *rows = json_object_get(summary, "exceptions");
    struct swo_phrase span = swo_show_span(swo_json_get_number(summary, "seconds"),
                                           swo_json_get_number(summary, "cycles"));
    swo_print_heading(out, "Exceptions%s%s", span.text[0] ? " over " : "", span.text);
    if (!json_array_size(rows) || !is_handler(json_array_get(rows, 0)))
        return;
    fputs("  Times are in cycles. ~ marks one that is not exact; --json has its range.\n\n", out);
    print_durations(out, rows);
    fputc('\n', out);
    print_rhythm(out, rows);
    fputc('\n', out);
    swo_print_heading(out, "Worst runs");
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (is_handler(json_array_get(rows, i)))
            print_worst(out, json_array_get(rows, i));
    print_way_to_log(out, rows);
}
