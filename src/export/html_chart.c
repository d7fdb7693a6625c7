/* The report's timeline: one strip of SVG for the load, and one for each track. */
#include <math.h>

#include "base/alloc.h"
#include "base/units.h"
#include "export/events.h"
#include "export/html.h"
#include "export/trend.h"

#define BINS 400
#define STRIP_LIMIT 12 /* of each kind */
#define AXIS_STEPS 4

static const char *const kind_names[] = {
    [SWO_TRACK_GAPS] = "gap",        [SWO_TRACK_TASK_GAPS] = "gap",
    [SWO_TRACK_TASK] = "task",       [SWO_TRACK_EXCEPTION] = "exception",
    [SWO_TRACK_REGION] = "region",   [SWO_TRACK_SPAN] = "span",
    [SWO_TRACK_WATCH] = "watch",     [SWO_TRACK_VALUE] = "value",
    [SWO_TRACK_PORT_VALUE] = "port", [SWO_TRACK_POLLED] = "polled",
};

struct strip {
    double lowest, highest; /* of its values */
    struct bin {
        double covered; /* by slices, as a share of the bin */
        double lowest, highest;
        bool touched;
    } bins[BINS];
};

struct chart {
    FILE *out;
    uint64_t from, to;
};

static double place_of(const struct chart *chart, uint64_t cycle)
{
    double place = BINS * ((double)cycle - (double)chart->from) / (double)(chart->to - chart->from);
    return fmin(fmax(place, 0), BINS - 1e-9);
}

static bool take_event(void *context, const struct swo_event *event)
{
    bool valued = event->shape == SWO_EVENT_VALUE && isfinite(event->value);
    if (!valued && event->shape != SWO_EVENT_SLICE)
        return true;
    struct strip *strip = event->track->data;
    if (!strip) {
        strip = event->track->data = swo_alloc(1, sizeof *strip);
        strip->lowest = strip->highest = NAN;
    }
    double begin = place_of(context, event->begin), end = place_of(context, event->end);
    for (int i = (int)begin; i <= (int)end; i++) {
        struct bin *bin = &strip->bins[i];
        bin->covered += fmin(end, i + 1) - fmax(begin, i);
        bin->lowest = fmin(bin->touched ? bin->lowest : NAN, event->value);
        bin->highest = fmax(bin->touched ? bin->highest : NAN, event->value);
        bin->touched = true;
    }
    strip->lowest = valued ? fmin(strip->lowest, event->value) : NAN;
    strip->highest = valued ? fmax(strip->highest, event->value) : NAN;
    return true;
}

static void open_strip(FILE *out, const char *name, const char *detail, const char *class)
{
    swo_html_wrap(out, "<div><span>", name, "</span>");
    swo_html_wrap(out, "<small>", detail, "</small></div>");
    fprintf(out, "<svg class=\"%s\" viewBox=\"0 0 %d 100\" preserveAspectRatio=\"none\">", class,
            BINS);
}

/* `low` and `high` run from 0 at the bottom to 1 at the top. */
static void put_box(FILE *out, double left, double right, double low, double high)
{
    fprintf(out, "M%.4g %.0fH%.4gV%.0fH%.4gz", left, 100 - 100 * low, right, 100 - 100 * high,
            left);
}

static void put_load(const struct chart *chart, const struct swo_trend *trend)
{
    FILE *out = chart->out;
    open_strip(out, trend->sampled ? "CPU load, sampled" : "CPU load", "0 to 100 %", "load");
    for (int doubt = 0; doubt < 2; doubt++) {
        fputs(doubt ? "<path class=\"doubt\" d=\"" : "<path d=\"", out);
        for (const struct swo_trend_part *part = trend->parts; part < trend->parts + trend->count;
             part++)
            if (swo_available(part->load))
                put_box(out, place_of(chart, part->window.from), place_of(chart, part->window.to),
                        doubt ? fmax(part->load.low, 0) : 0,
                        doubt ? fmin(part->load.high, 1) : fmax(part->load.low, 0));
        fputs("\"/>", out);
    }
    fputs("</svg>\n", out);
}

static void put_strip(FILE *out, const struct swo_track *track)
{
    const struct strip *strip = track->data;
    bool valued = !isnan(strip->lowest), gaps = track->kind <= SWO_TRACK_TASK_GAPS;
    char range[48];
    snprintf(range, sizeof range, "%.6g to %.6g", strip->lowest, strip->highest);
    open_strip(out, track->name, valued ? range : kind_names[track->kind],
               valued ? "value" : kind_names[track->kind]);
    fputs("<path d=\"", out);
    double span = strip->highest - strip->lowest, scale = span > 0 ? 0.94 / span : 0;
    for (int i = 0; i < BINS; i++) {
        const struct bin *bin = &strip->bins[i];
        if (bin->touched && valued)
            put_box(out, i, i + 1, (bin->lowest - strip->lowest) * scale,
                    (bin->highest - strip->lowest) * scale + 0.06);
        else if (bin->touched)
            put_box(out, i, i + 1, 0, gaps ? 1 : fmin(fmax(bin->covered, 0.06), 1));
    }
    fputs("\"/></svg>\n", out);
}

static void put_axis(const struct chart *chart, const struct swo_recording *recording)
{
    fputs("<div></div><p class=\"axis\">", chart->out);
    for (int step = 0; step <= AXIS_STEPS; step++) {
        uint64_t cycle = chart->from + (chart->to - chart->from) / AXIS_STEPS * step;
        double seconds = swo_recording_seconds(recording, cycle);
        fprintf(chart->out, "<span>%s%s</span>",
                (isnan(seconds) ? swo_show_count((double)cycle) : swo_show_seconds(seconds)).text,
                isnan(seconds) ? " cycles" : "");
    }
    fputs("</p>\n", chart->out);
}

/* Writes, if `out` is not NULL, the strips that there is room for. Returns how many there are. */
static size_t put_strips(FILE *out, const struct swo_events *events, size_t *left_out)
{
    size_t all = 0;
    *left_out = 0;
    for (size_t kind = 0; kind < SWO_COUNT(kind_names); kind++) {
        for (size_t id = 0, count = 0; id < SWO_TRACK_ID_COUNT; id++) {
            const struct swo_track *track = events->tracks[kind][id];
            if (!track || !track->data)
                continue;
            all++;
            if (count++ >= STRIP_LIMIT)
                ++*left_out;
            else if (out)
                put_strip(out, track);
        }
    }
    return all;
}

static void put_chart(const struct chart *chart, const struct swo_trend *trend,
                      const struct swo_events *events)
{
    size_t left_out;
    if (!put_strips(NULL, events, &left_out) && !trend->count)
        return;
    swo_html_open_section(chart->out, "Timeline");
    fputs("<div class=\"strips\">\n", chart->out);
    if (trend->count)
        put_load(chart, trend);
    put_strips(chart->out, events, &left_out);
    put_axis(chart, events->export->recording);
    fputs(
        "</div><p class=\"info\">A bar's height is its share of that moment. The load lies within "
        "the amber band, and red marks where something was lost.",
        chart->out);
    if (left_out)
        fprintf(chart->out, " Tracks that are not drawn: %zu.", left_out);
    fputs("</p></section>\n", chart->out);
}

enum swo_status swo_html_timeline(const struct swo_export *export, struct swo_error *err)
{
    struct swo_selection selection;
    struct swo_trend trend;
    SWO_TRY(swo_selection_open(&selection, export->recording, export->window, err));
    if (!(swo_selection_cycles(&selection) > 0))
        return SWO_OK;
    SWO_TRY(swo_trend_measure(export, &trend, err));
    struct chart chart = {export->out, selection.from, selection.to};
    struct swo_events *events =
        swo_events_create(export, (1u << SWO_COUNT(kind_names)) - 1, take_event, &chart);
    enum swo_status status = swo_events_walk(events, err);
    if (status == SWO_OK)
        put_chart(&chart, &trend, events);
    swo_events_destroy(events);
    return status;
}
