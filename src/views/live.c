#include "views/live.h"

#include <math.h>

#include "analysis/sources.h"
#include "base/alloc.h"
#include "views/console.h"
#include "views/counters.h"
#include "views/exceptions.h"
#include "views/incidents.h"
#include "views/profile.h"
#include "views/task_readings.h"

enum {
    LINE_COUNT = 64,
    FUNCTION_LIMIT = 200,
};

struct live_time {
    uint64_t cycle;
    double seconds; /* follows changes of the clock */
};

struct slice {
    struct swo_buffer totals;
    struct live_time start;
};

struct live_line {
    unsigned port;
    struct swo_buffer text;
};

struct swo_live {
    struct swo_settings settings;
    struct swo_symbols *symbols;
    struct swo_timeline *timeline;
    struct swo_summary *current; /* the slice that has not ended */
    struct swo_summary *whole, *recent;
    struct slice *slices; /* a ring */
    size_t slice_limit, slice_count;
    struct live_time now;
    struct swo_console *console;
    struct swo_query everything;
    struct swo_rows kept_lines;
    struct live_line lines[LINE_COUNT]; /* a ring */
    size_t line_count;
};

static bool keep_line(void *context, const struct swo_cell *cells)
{
    struct swo_live *live = context;
    struct live_line *line = &live->lines[live->line_count++ % LINE_COUNT];
    line->port = (unsigned)cells[SWO_CONSOLE_PORT].integer;
    swo_buffer_clear(&line->text);
    swo_buffer_append(&line->text, cells[SWO_CONSOLE_TEXT].text, cells[SWO_CONSOLE_TEXT].size);
    return true;
}

static void take_batch(void *context, const struct swo_batch *batch)
{
    swo_summary_feed(((struct swo_live *)context)->current, batch);
}

struct swo_live *swo_live_create(const struct swo_settings *settings, struct swo_symbols *symbols,
                                 size_t slices)
{
    struct swo_live *live = swo_alloc(1, sizeof *live);
    swo_settings_copy(&live->settings, settings);
    live->symbols = symbols;
    live->slices = swo_alloc(slices, sizeof *live->slices);
    live->slice_limit = slices;
    live->current = swo_summary_create(&live->settings);
    live->whole = swo_summary_create(&live->settings);
    live->recent = swo_summary_create(&live->settings);
    live->everything = swo_query_all();
    live->kept_lines = (struct swo_rows){.row = keep_line, .context = live};
    live->console =
        swo_console_create(&live->settings, (struct swo_lister){.query = &live->everything,
                                                                .rows = &live->kept_lines});
    swo_console_use_symbols(live->console, symbols);
    swo_summary_observe(live->current, swo_console_take, live->console);
    struct swo_timeline_options options = swo_timeline_options_for(settings, SWO_FRAMING_AUTO);
    live->timeline = swo_timeline_create(&options, take_batch, live);
    return live;
}

void swo_live_destroy(struct swo_live *live)
{
    if (!live)
        return;
    swo_timeline_destroy(live->timeline);
    swo_summary_destroy(live->current);
    swo_summary_destroy(live->whole);
    swo_summary_destroy(live->recent);
    for (size_t i = 0; i < live->slice_limit; i++)
        swo_buffer_free(&live->slices[i].totals);
    free(live->slices);
    swo_console_close(live->console);
    for (size_t i = 0; i < LINE_COUNT; i++)
        swo_buffer_free(&live->lines[i].text);
    swo_settings_free(&live->settings);
    free(live);
}

struct swo_sink swo_live_sink(struct swo_live *live)
{
    return swo_timeline_sink(live->timeline);
}

static void merge(struct swo_summary *summary, const struct slice *slice)
{
    swo_summary_merge_totals(summary,
                             &(struct swo_fields){slice->totals.data, slice->totals.size, false});
}

void swo_live_slice(struct swo_live *live, double clock_hz)
{
    struct slice *slice = &live->slices[live->slice_count++ % live->slice_limit];
    slice->start = live->now;
    swo_buffer_clear(&slice->totals);
    swo_summary_save_totals(live->current, &slice->totals);
    swo_summary_clear_totals(live->current);
    merge(live->whole, slice);

    const struct swo_traffic *traffic = swo_summary_part(live->whole, SWO_ANALYSIS_TRAFFIC);
    if (clock_hz > 0)
        live->now.seconds += (double)(traffic->end - live->now.cycle) / clock_hz;
    live->now.cycle = traffic->end;
}

void swo_live_finish(struct swo_live *live, double clock_hz)
{
    swo_timeline_finish(live->timeline);
    swo_live_slice(live, clock_hz);
}

const struct swo_traffic *swo_live_traffic(const struct swo_live *live)
{
    return swo_summary_part(live->whole, SWO_ANALYSIS_TRAFFIC);
}

size_t swo_live_core_count(const struct swo_live *live)
{
    struct swo_timeline_status status;
    swo_timeline_status(live->timeline, &status);
    return swo_traced_cores_of(&status, false, 0).count;
}

/* Returns when the window began. */
static struct live_time gather_recent(struct swo_live *live)
{
    size_t first = live->slice_count - SWO_MIN(live->slice_count, live->slice_limit);
    swo_summary_clear_totals(live->recent);
    for (size_t i = first; i < live->slice_count; i++)
        merge(live->recent, &live->slices[i % live->slice_limit]);
    return live->slices[first % live->slice_limit].start;
}

/* Own cycles first; where nothing is timed, runs. */
static bool is_busier(const json_t *row, const json_t *other)
{
    struct swo_figure mine = swo_json_get_figure(row, "self_cycles");
    struct swo_figure theirs = swo_json_get_figure(other, "self_cycles");
    if (swo_available(mine) != swo_available(theirs))
        return swo_available(mine);
    return swo_available(mine)
               ? mine.value > theirs.value
               : swo_json_get_number(row, "enters") > swo_json_get_number(other, "enters");
}

static void add_exceptions(const struct swo_selection *selection, json_t *frame)
{
    json_t *view = json_object(), *sorted = swo_json_add_array(frame, "exceptions"), *row;
    swo_exceptions_describe(selection, UINT64_MAX, view);
    size_t i;
    json_array_foreach (json_object_get(view, "exceptions"), i, row) {
        if (swo_json_get_number(row, "number") == 0)
            continue; /* thread mode */
        size_t place = json_array_size(sorted);
        while (place && is_busier(row, json_array_get(sorted, place - 1)))
            place--;
        json_array_insert(sorted, place, row);
    }
    json_decref(view);
}

static void add_line(json_t *rows, unsigned port, const char *text)
{
    if (json_array_size(rows) == LINE_COUNT)
        json_array_remove(rows, 0);
    json_t *row = swo_json_append_object(rows);
    swo_json_set_count(row, "port", port);
    swo_json_set_text(row, "text", text);
}

static bool add_waiting_line(void *rows, const struct swo_cell *cells)
{
    add_line(rows, (unsigned)cells[SWO_CONSOLE_PORT].integer, cells[SWO_CONSOLE_TEXT].text);
    return true;
}

static void add_console(const struct swo_live *live, json_t *frame)
{
    json_t *rows = swo_json_add_array(frame, "console");
    for (size_t i = live->line_count - SWO_MIN(live->line_count, LINE_COUNT); i < live->line_count;
         i++) {
        const struct live_line *line = &live->lines[i % LINE_COUNT];
        add_line(rows, line->port, swo_buffer_text(&line->text));
    }
    swo_console_peek(live->console, &(struct swo_rows){.row = add_waiting_line, .context = rows});
}

json_t *swo_live_frame(struct swo_live *live, bool whole)
{
    struct live_time start = whole ? (struct live_time){0} : gather_recent(live);
    /* The window's mean clock, so that its seconds are right across a change. */
    struct swo_settings settings = live->settings;
    if (live->now.seconds > start.seconds)
        settings.trace.clock_hz =
            round((double)(live->now.cycle - start.cycle) / (live->now.seconds - start.seconds));
    struct swo_selection selection =
        swo_selection_of(whole ? live->whole : live->recent, &settings, live->symbols, start.cycle);
    selection.whole = live->whole;

    json_t *frame = swo_json_result();
    swo_json_set_bool(frame, "whole", whole);
    swo_selection_describe(&selection, frame);
    swo_json_set_count(frame, "overflows",
                       swo_selection_traffic(&selection)->packets[SWO_OVERFLOW]);
    swo_counters_describe(&selection, swo_json_add_object(frame, "counters"));
    swo_profile_describe(&selection, SWO_BY_FUNCTION, FUNCTION_LIMIT,
                         swo_json_add_object(frame, "profile"));
    add_exceptions(&selection, frame);
    swo_json_set(frame, "tasks", swo_task_shares(&selection));
    add_console(live, frame);
    struct swo_selection run = swo_selection_of(live->whole, &live->settings, live->symbols, 0);
    swo_json_set(frame, "incidents", swo_incidents_of(&run));
    return frame;
}
