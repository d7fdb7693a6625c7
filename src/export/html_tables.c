/* The report's tables, each from a view's own JSON. */
#include "base/alloc.h"
#include "export/html.h"

#define FUNCTION_ROWS 30
#define LINE_ROWS 10

#define COLUMNS(...) ((const struct swo_html_column[]){__VA_ARGS__, {0}})
/* clang-format off */
#define COLUMN(title, path, cell) {title, path, SWO_HTML_##cell}
/* clang-format on */

/* False, with nothing written, if there are no rows. */
static bool open_table(FILE *out, const char *title, const struct swo_html_column *columns,
                       const json_t *rows)
{
    if (json_array_size(rows)) {
        swo_html_open_section(out, title);
        swo_html_table(out, columns, rows);
    }
    return json_array_size(rows);
}

static void close_section(FILE *out, const json_t *view)
{
    swo_html_notes(out, view, "warning");
    swo_html_notes(out, view, "info");
    fputs("</section>\n", out);
}

static void add_counter_row(json_t *rows, const json_t *view, const char *name, const char *title)
{
    json_t *share = json_object_get(json_object_get(view, "breakdown"), name);
    json_t *counter = json_object_get(json_object_get(view, "counters"), name);
    if (!swo_available(swo_json_to_figure(share)) &&
        !swo_available(swo_json_get_figure(counter, "count")))
        return;
    json_t *row = swo_json_append_object(rows);
    swo_json_set_text(row, "name", title);
    json_object_set(row, "share", share);
    json_object_update(row, counter);
}

static void put_counters(FILE *out, const json_t *view)
{
    json_t *rows = json_array();
    add_counter_row(rows, view, "executing", "Executing");
    for (enum swo_counter counter = 0; counter < SWO_CYC; counter++)
        add_counter_row(rows, view, swo_counter_name(counter),
                        swo_counter_descriptors[counter].title);
    if (open_table(out, "Where the cycles went",
                   COLUMNS(COLUMN("Counter", "name", TEXT), COLUMN("Share", "share", BAR),
                           COLUMN("Count", "count", COUNT),
                           COLUMN("A second", "per_second", COUNT)),
                   rows))
        close_section(out, view);
    json_decref(rows);
}

/* The first rows, and one for the rest, so that the samples still add up. */
static json_t *top_rows(const json_t *rows, size_t limit)
{
    json_t *top = json_array();
    double rest = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        if (i < limit)
            json_array_append(top, json_array_get(rows, i));
        else
            rest += swo_json_get_number(json_array_get(rows, i), "samples");
    }
    if (rest > 0) {
        json_t *row = swo_json_append_object(top);
        swo_json_set(row, "name", swo_json_printf("(%zu more)", json_array_size(rows) - limit));
        swo_json_set_number(row, "samples", rest);
    }
    return top;
}

static void put_lines(FILE *out, const json_t *lines)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(lines) && json_array_size(rows) < LINE_ROWS; i++)
        if (swo_json_get_number(json_array_get(lines, i), "line") > 0)
            json_array_append(rows, json_array_get(lines, i));
    if (open_table(out, "Hottest lines",
                   COLUMNS(COLUMN("Line", "name", TEXT), COLUMN("Function", "function", TEXT),
                           COLUMN("Inlined", "inlined", TEXT), COLUMN("Share", "share", BAR),
                           COLUMN("Samples", "samples", COUNT)),
                   rows))
        fputs("</section>\n", out);
    json_decref(rows);
}

static void put_profile(FILE *out, const json_t *view)
{
    json_t *rows = top_rows(json_object_get(view, "functions"), FUNCTION_ROWS);
    if (json_array_size(rows)) {
        const char *line = swo_json_get_text(view, "profile_line");
        swo_html_open_section(out, "Profile");
        fprintf(out, "<p class=\"info\">%s PC samples%s",
                swo_show_number(swo_json_get_number(view, "samples"), SWO_UNIT_COUNT).text,
                line[0] ? ": " : "");
        swo_html_wrap(out, "", line, ".</p>\n");
        swo_html_table(out,
                       COLUMNS(COLUMN("Function", "name", TEXT), COLUMN("Share", "share", BAR),
                               COLUMN("Samples", "samples", COUNT)),
                       rows);
        close_section(out, view);
    }
    json_decref(rows);
}

static void put_stalls(FILE *out, const json_t *stalls)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(stalls); i++)
        if (swo_available(swo_json_get_figure(json_array_get(stalls, i), "ipc")))
            json_array_append(rows, json_array_get(stalls, i));
    if (open_table(out, "Stalls",
                   COLUMNS(COLUMN("Name", "name", TEXT), COLUMN("Kind", "kind", TEXT),
                           COLUMN("Time", "share", SHARE), COLUMN("IPC", "ipc", RATIO),
                           COLUMN("CPI stalls", "cpi_share", SHARE),
                           COLUMN("Load and store", "lsu_share", SHARE)),
                   rows))
        fprintf(out,
                "<p class=\"info\">Stalls are shares of all stalls of that kind. Time and IPC "
                "leave sleep out.%s</p></section>\n",
                json_array_size(rows) < json_array_size(stalls)
                    ? " What has too few samples to tell is left out."
                    : "");
    json_decref(rows);
}

static void put_exceptions(FILE *out, const json_t *view)
{
    const json_t *all = json_object_get(view, "exceptions");
    json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(all); i++)
        if (swo_json_get_number(json_array_get(all, i), "number") > 0) /* 0 is thread mode */
            json_array_append(rows, json_array_get(all, i));
    if (open_table(out, "Exceptions",
                   COLUMNS(COLUMN("Exception", "name", TEXT), COLUMN("Handler", "handler", TEXT),
                           COLUMN("CPU", "share", SHARE), COLUMN("Entries", "enters", COUNT),
                           COLUMN("Own cycles", "self_cycles", COUNT),
                           COLUMN("Min", "min_cycles", COUNT), COLUMN("Mean", "mean_cycles", COUNT),
                           COLUMN("Max", "max_cycles", COUNT),
                           COLUMN("Period", "period_cycles", COUNT)),
                   rows)) {
        fputs("<p class=\"info\">Times are in cycles. Min, mean and max include pre-emption.</p>\n",
              out);
        close_section(out, view);
    }
    json_decref(rows);
}

static void put_tasks(FILE *out, const json_t *view)
{
    if (!swo_json_get_bool(view, "available"))
        return;
    json_t *rows = json_copy(json_object_get(view, "tasks"));
    if (swo_json_get_bool(view, "interrupts_excluded")) {
        json_t *handlers = swo_json_append_object(rows);
        swo_json_set_text(handlers, "name", "(handlers)");
        json_object_update(handlers, json_object_get(view, "interrupts"));
    }
    swo_html_open_section(out, "Tasks");
    swo_html_wrap(out, "<p>", swo_json_get_text(view, "explanation"), "</p>\n");
    swo_html_table(out,
                   COLUMNS(COLUMN("Task", "name", TEXT), COLUMN("Share", "share", BAR),
                           COLUMN("Cycles", "cycles", COUNT), COLUMN("Switches", "switches", COUNT),
                           COLUMN("Longest run", "longest_cycles", COUNT)),
                   rows);
    json_decref(rows);
    swo_html_table(out,
                   COLUMNS(COLUMN("Span", "name", TEXT), COLUMN("Runs", "runs", COUNT),
                           COLUMN("Cycles", "total_cycles", COUNT),
                           COLUMN("Shortest", "min_cycles", COUNT),
                           COLUMN("Longest", "max_cycles", COUNT)),
                   json_object_get(view, "spans"));
    swo_html_table(out,
                   COLUMNS(COLUMN("Value", "name", TEXT), COLUMN("Count", "count", COUNT),
                           COLUMN("Min", "min", NUMBER), COLUMN("Mean", "mean", NUMBER),
                           COLUMN("Max", "max", NUMBER), COLUMN("Last", "last", NUMBER)),
                   json_object_get(view, "values"));
    close_section(out, view);
}

static void put_waits(FILE *out, const json_t *view)
{
    if (!swo_json_get_bool(view, "available"))
        return;
    swo_html_open_section(out, "Waits");
    swo_html_table(out, COLUMNS(COLUMN("Deadlock", "text", TEXT), COLUMN("At", "seconds", SECONDS)),
                   json_object_get(view, "deadlocks"));
    swo_html_table(
        out, COLUMNS(COLUMN("Priority inversion", "text", TEXT), COLUMN("At", "seconds", SECONDS)),
        json_object_get(view, "inversions"));
    swo_html_table(out,
                   COLUMNS(COLUMN("Task", "name", TEXT), COLUMN("Priority", "priority", NUMBER),
                           COLUMN("Mean response", "mean_response_cycles", COUNT),
                           COLUMN("Longest response", "max_response_cycles", COUNT),
                           COLUMN("Longest latency", "max_ready_cycles", COUNT)),
                   json_object_get(view, "tasks"));
    swo_html_table(out,
                   COLUMNS(COLUMN("Object", "name", TEXT), COLUMN("Kind", "kind", TEXT),
                           COLUMN("Waits", "waits", COUNT),
                           COLUMN("Longest wait", "max_wait_cycles", COUNT),
                           COLUMN("Longest hold", "max_hold_cycles", COUNT),
                           COLUMN("Most items", "max_depth", COUNT)),
                   json_object_get(view, "objects"));
    close_section(out, view);
}

void swo_html_view_sections(FILE *out, const struct swo_html_views *views)
{
    put_counters(out, views->counters);
    put_tasks(out, views->tasks);
    put_waits(out, views->waits);
    put_exceptions(out, views->exceptions);
    if (open_table(out, "Regions",
                   COLUMNS(COLUMN("Region", "name", TEXT), COLUMN("Runs", "runs", COUNT),
                           COLUMN("Cycles", "cycles", COUNT),
                           COLUMN("Min", "per_run.cycles.min", COUNT),
                           COLUMN("Mean", "per_run.cycles.mean", COUNT),
                           COLUMN("Max", "per_run.cycles.max", COUNT),
                           COLUMN("Instructions a run", "per_run.instructions.mean", COUNT),
                           COLUMN("IPC", "ipc", RATIO)),
                   json_object_get(views->regions, "regions")))
        close_section(out, views->regions);
    put_profile(out, views->profile);
    put_stalls(out, json_object_get(views->stalls, "stalls"));
    put_lines(out, json_object_get(views->lines, "lines"));
    if (open_table(out, "Watches",
                   COLUMNS(COLUMN("Watch", "name", TEXT), COLUMN("Type", "type", TEXT),
                           COLUMN("Reads", "reads", COUNT), COLUMN("Writes", "writes", COUNT)),
                   json_object_get(views->data, "watches")))
        close_section(out, views->data);
}
