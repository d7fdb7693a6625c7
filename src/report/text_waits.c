#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "report/text.h"

#define BAR_WIDTH 30
#define HISTOGRAM_ROWS 10

/* As time where the clock is known. */
static struct swo_phrase show_length(struct swo_figure cycles, double clock_hz)
{
    if (!swo_available(cycles))
        return (struct swo_phrase){"-"};
    return clock_hz > 0
               ? swo_show_marked(swo_scale(cycles, 1 / clock_hz), SWO_UNIT_SECONDS, ">=", "<=", "")
               : swo_show_marked(cycles, SWO_UNIT_COUNT, ">=", "<=", "");
}

static void add_length(struct swo_table *table, const json_t *row, const char *key, double clock_hz)
{
    struct swo_figure cycles = swo_json_get_figure(row, key);
    swo_table_cell(table, "%s%s", cycles.quality == SWO_ESTIMATE ? "~" : "",
                   show_length(cycles, clock_hz).text);
}

static struct swo_phrase show_moment(const json_t *row)
{
    struct swo_phrase moment;
    double seconds = swo_json_get_number(row, "seconds");
    snprintf(moment.text, sizeof moment.text, "%s%s", isfinite(seconds) ? "" : "cycle ",
             (isfinite(seconds) ? swo_show_seconds(seconds)
                                : swo_show_count(swo_json_get_number(row, "cycle")))
                 .text);
    return moment;
}

static void print_finding(FILE *out, const json_t *row)
{
    const char *advice = swo_json_get_text(row, "advice");
    char *text = swo_format("At %s, %s.%s%s", show_moment(row).text, swo_json_get_text(row, "text"),
                            advice[0] ? " " : "", advice);
    fputs("  ", out);
    swo_print_wrapped(out, 2, 4, text);
    free(text);
}

static bool is_alike(const json_t *one, const json_t *other)
{
    return json_equal(json_object_get(one, "task"), json_object_get(other, "task")) &&
           json_equal(json_object_get(one, "object"), json_object_get(other, "object"));
}

static void print_findings(FILE *out, const json_t *summary)
{
    const json_t *deadlocks = json_object_get(summary, "deadlocks");
    const json_t *inversions = json_object_get(summary, "inversions");
    if (json_array_size(deadlocks))
        swo_print_heading(out, "Deadlocks");
    for (size_t i = 0; i < json_array_size(deadlocks); i++)
        print_finding(out, json_array_get(deadlocks, i));
    if (json_array_size(inversions))
        swo_print_heading(
            out, "Priority inversions: %s. The longest for each task and lock:",
            swo_show_figure(swo_json_get_figure(summary, "inversion_count"), SWO_UNIT_COUNT).text);
    for (size_t i = 0, first; i < json_array_size(inversions); i++) {
        for (first = 0;
             !is_alike(json_array_get(inversions, first), json_array_get(inversions, i));)
            first++;
        if (first == i)
            print_finding(out, json_array_get(inversions, i));
    }
    if (!json_array_size(deadlocks) && !json_array_size(inversions))
        swo_print_heading(out, "No priority inversion or deadlock was seen");
}

static void print_tasks(FILE *out, const json_t *rows, double clock_hz)
{
    static const char *const keys[] = {"mean_response_cycles", "max_response_cycles",
                                       "max_ready_cycles", "ready_cycles", "blocked_cycles"};
    struct swo_table *table = swo_table_create(
        "Task|>Priority|>Responses|>Mean|>Longest|>Longest latency|>Ready|>Blocked|At the end");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *cause = swo_json_get_text(row, "last_cause");
        swo_table_cell(table, "%s", swo_json_get_text(row, "name"));
        swo_table_count(table, row, "priority");
        swo_table_count(table, row, "responses");
        for (size_t k = 0; k < SWO_COUNT(keys); k++)
            add_length(table, row, keys[k], clock_hz);
        swo_table_cell(table, "%s", cause[0] ? cause : swo_json_get_text(row, "last_state"));
    }
    fputc('\n', out);
    swo_table_print(table, out);
}

static void print_objects(FILE *out, const json_t *rows, double clock_hz)
{
    struct swo_table *table = swo_table_create(
        "Object|Kind|>Gives|>Takes|>Waits|>Longest wait|>Longest hold|>Most items");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        swo_table_cell(table, "%s", swo_json_get_text(row, "name"));
        swo_table_cell(table, "%s", swo_json_get_text(row, "kind"));
        swo_table_count(table, row, "gives");
        swo_table_count(table, row, "takes");
        swo_table_count(table, row, "waits");
        add_length(table, row, "max_wait_cycles", clock_hz);
        add_length(table, row, "max_hold_cycles", clock_hz);
        swo_table_figure(table, row, "max_depth", SWO_UNIT_COUNT);
    }
    fputc('\n', out);
    swo_table_print(table, out);
}

static void add_bar(struct swo_table *table, double share)
{
    static const char bar[BAR_WIDTH + 1] = "##############################";
    swo_table_cell(table, "%.*s", (int)ceil(fmin(fmax(share, 0), 1) * BAR_WIDTH), bar);
}

static void print_spent(FILE *out, const json_t *worst, double clock_hz)
{
    const json_t *parts = json_object_get(worst, "spent"),
                 *blocked = json_object_get(worst, "blocked_on");
    for (size_t i = 0; i < json_array_size(blocked); i++) {
        const json_t *wait = json_array_get(blocked, i);
        const char *holder = swo_json_get_text(wait, "holder");
        swo_print_field(out, "Blocked", "%s on the %s %s%s%s",
                        show_length(swo_json_get_figure(wait, "cycles"), clock_hz).text,
                        swo_json_get_text(wait, "kind"), swo_json_get_text(wait, "name"),
                        holder[0] ? ", held by " : "", holder);
    }
    struct swo_table *table = swo_table_create("The core ran|Kind|>Time|");
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const json_t *part = json_array_get(parts, i);
        swo_table_cell(table, "%s", swo_json_get_text(part, "name"));
        swo_table_cell(table, "%s", swo_json_get_text(part, "kind"));
        add_length(table, part, "cycles", clock_hz);
        add_bar(table, swo_json_get_figure(part, "cycles").value /
                           swo_json_get_figure(worst, "cycles").value);
    }
    swo_table_print(table, out);
}

/* The buckets, gathered into rows of equal width. */
static void print_histogram(FILE *out, const json_t *worst, double clock_hz)
{
    const json_t *buckets = json_object_get(worst, "histogram");
    size_t count = json_array_size(buckets);
    if (count < 2)
        return;
    double least = swo_json_get_number(json_array_get(buckets, 0), "min");
    double width = (swo_json_get_number(json_array_get(buckets, count - 1), "max") - least + 1) /
                   HISTOGRAM_ROWS;
    struct swo_table *table = swo_table_create(">From|>To|>Count|");
    for (size_t i = 0; i < count;) {
        double from = swo_json_get_number(json_array_get(buckets, i), "min"), to = from, sum = 0;
        for (; i < count && swo_json_get_number(json_array_get(buckets, i), "min") < from + width;
             i++) {
            to = swo_json_get_number(json_array_get(buckets, i), "max");
            sum += swo_json_get_number(json_array_get(buckets, i), "count");
        }
        swo_table_cell(table, "%s", show_length(swo_exact(from), clock_hz).text);
        swo_table_cell(table, "%s", show_length(swo_exact(to), clock_hz).text);
        swo_table_cell(table, "%s", swo_show_count(sum).text);
        add_bar(table, sum / swo_json_get_number(worst, "count"));
    }
    fputc('\n', out);
    swo_table_print(table, out);
}

static void print_worst(FILE *out, const json_t *worst, double clock_hz)
{
    const char *waker = swo_json_get_text(worst, "woken_by");
    const char *kind = swo_json_get_text(worst, "kind");
    const char *object = strcmp(kind, "latency") ? swo_json_get_text(worst, "object") : "";
    swo_print_heading(out, "Longest %s of %s%s%s: %s, at %s", kind,
                      swo_json_get_text(worst, "task"), object[0] ? " on " : "", object,
                      show_length(swo_json_get_figure(worst, "cycles"), clock_hz).text,
                      show_moment(worst).text);
    if (waker[0])
        swo_print_field(out, "Woken by", "%s", waker);
    print_spent(out, worst, clock_hz);
    print_histogram(out, worst, clock_hz);
}

void swo_print_waits(FILE *out, const json_t *summary)
{
    const json_t *worst = json_object_get(summary, "worst");
    const json_t *objects = json_object_get(summary, "objects");
    double clock_hz = swo_json_get_number(summary, "clock_hz");
    for (size_t i = 0; i < json_array_size(worst); i++) {
        fputs(i ? "\n" : "", out);
        print_worst(out, json_array_get(worst, i), clock_hz);
    }
    if (json_array_size(worst) || !swo_json_get_bool(summary, "available"))
        return;
    print_findings(out, summary);
    print_tasks(out, json_object_get(summary, "tasks"), clock_hz);
    if (json_array_size(objects))
        print_objects(out, objects, clock_hz);
    fputs("\n  --task NAME or --object NAME says where the time of its worst case went.\n", out);
}
