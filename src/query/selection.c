#include "query/selection.h"

#include <math.h>

#include "analysis/counters.h"
#include "analysis/profile.h"
#include "analysis/vector_tables.h"
#include "base/alloc.h"
#include "base/units.h"

/* How late bytes may reach the host: a probe's buffer, USB, a server's poll and ours. */
#define HOST_LATENCY_SECONDS 0.1

static const struct swo_traffic *whole_traffic(const struct swo_selection *selection)
{
    return swo_summary_part(selection->whole, SWO_ANALYSIS_TRAFFIC);
}

enum swo_status swo_selection_open(struct swo_selection *selection, struct swo_recording *recording,
                                   struct swo_window window, struct swo_error *err)
{
    const struct swo_summary *summary = NULL;
    struct swo_edges edges;
    SWO_TRY(swo_recording_summarise(recording, window, &summary, &edges, err));
    uint64_t end = swo_recording_status(recording)->cycle;
    const char *cpuid = swo_recording_fact(recording, "cpuid");
    *selection = (struct swo_selection){
        .summary = summary,
        .whole = swo_recording_summary(recording),
        .settings = swo_recording_settings(recording),
        .recording = recording,
        .from = SWO_MIN(window.from, end),
        .to = SWO_MAX(SWO_MIN(window.to, end), SWO_MIN(window.from, end)),
        .reaches_end = window.to > end,
        .edges = edges,
        .cpuid = cpuid ? (uint32_t)strtoul(cpuid, NULL, 16) : 0,
    };
    return SWO_OK;
}

struct swo_selection swo_selection_of(const struct swo_summary *summary,
                                      const struct swo_settings *settings,
                                      struct swo_symbols *symbols, uint64_t from)
{
    const struct swo_traffic *traffic = swo_summary_part(summary, SWO_ANALYSIS_TRAFFIC);
    swo_summary_put_in_force(summary, symbols);
    return (struct swo_selection){.summary = summary,
                                  .whole = summary,
                                  .settings = settings,
                                  .symbols = symbols,
                                  .from = from,
                                  .to = SWO_MAX(traffic->end, from)};
}

struct swo_symbols *swo_selection_symbols(const struct swo_selection *selection)
{
    return selection->recording
               ? swo_recording_symbols_during(
                     selection->recording, selection->part ? selection->whole : selection->summary)
               : selection->symbols;
}

bool swo_selection_is_timed(const struct swo_selection *selection)
{
    return whole_traffic(selection)->time_base != SWO_TIME_NONE;
}

bool swo_selection_meets_gap(const struct swo_selection *selection, const struct swo_gap *gap)
{
    return gap->to >= selection->from && (gap->from < selection->to || selection->reaches_end);
}

static size_t gaps_met(const struct swo_selection *selection)
{
    const struct swo_traffic *whole = whole_traffic(selection);
    size_t count = 0;
    for (size_t i = 0; i < whole->gap_count; i++)
        count += swo_selection_meets_gap(selection, &whole->gaps[i]);
    return count;
}

bool swo_selection_lost_packets(const struct swo_selection *selection)
{
    return swo_traffic_losses(swo_selection_traffic(selection)) || selection->edges.to.in_gap ||
           gaps_met(selection);
}

bool swo_selection_is_lossy(const struct swo_selection *selection)
{
    return swo_selection_lost_packets(selection) ||
           swo_selection_traffic(selection)->packets[SWO_BREAK];
}

double swo_selection_cycles(const struct swo_selection *selection)
{
    return swo_selection_is_timed(selection) ? (double)(selection->to - selection->from) : NAN;
}

double swo_selection_seconds_at(const struct swo_selection *selection, uint64_t cycle)
{
    if (selection->recording)
        return swo_recording_seconds(selection->recording, cycle);
    return selection->settings->trace.clock_hz > 0
               ? (double)cycle / selection->settings->trace.clock_hz
               : NAN;
}

struct swo_clock_range swo_selection_clocks(const struct swo_selection *selection)
{
    double hz = selection->recording ? swo_recording_clock_at(selection->recording, selection->from)
                : selection->settings->trace.clock_hz > 0 ? selection->settings->trace.clock_hz
                                                          : NAN;
    struct swo_clock_range range = {hz, hz};
    const struct swo_traffic *whole = whole_traffic(selection);
    for (size_t i = 0; i < whole->break_count && !isnan(hz); i++) {
        const struct swo_break_record *change = &whole->breaks[i];
        if (change->clock_hz && change->began > selection->from && change->began < selection->to)
            range = (struct swo_clock_range){fmin(range.slowest_hz, change->clock_hz),
                                             fmax(range.fastest_hz, change->clock_hz)};
    }
    return range;
}

static bool has_clock(const struct swo_selection *selection)
{
    return swo_selection_is_timed(selection) && selection->settings->trace.clock_hz > 0;
}

double swo_selection_seconds(const struct swo_selection *selection)
{
    if (has_clock(selection))
        return swo_selection_seconds_at(selection, selection->to) -
               swo_selection_seconds_at(selection, selection->from);
    /* A stream that tells its own time may have been replayed at any speed. */
    uint64_t host_ns = whole_traffic(selection)->host_ns;
    return host_ns && !selection->from && !swo_selection_is_timed(selection)
               ? (double)host_ns * 1e-9
               : NAN;
}

/* The steady beat of cycle events or PC samples in the window, where its interval is known. */
struct beat {
    double interval, count;
};

static struct beat beat_of(const struct swo_selection *selection, const struct swo_summary *summary)
{
    const struct swo_profile *profile = swo_summary_part(summary, SWO_ANALYSIS_PROFILE);
    struct beat cycle_events = {
        selection->settings->trace.cycle_interval,
        (double)swo_counters_wraps(swo_summary_part(summary, SWO_ANALYSIS_COUNTERS), SWO_CYC)};
    struct beat samples = {swo_profile_interval(selection->settings),
                           (double)(profile->samples - profile->polled)};
    if (cycle_events.interval && cycle_events.count)
        return cycle_events;
    return samples.count ? samples : (struct beat){0, 0};
}

static struct swo_figure elapsed_by_timestamps(const struct swo_selection *selection, double span)
{
    const struct swo_traffic *traffic = swo_selection_traffic(selection);
    struct beat beat = beat_of(selection, selection->summary);
    double step = selection->settings->trace.timestamps, low = span - (step - 1),
           high = span + (step - 1);
    const char *reason = "timestamps count in steps of the prescaler";
    if (selection->reaches_end &&
        (traffic->time_base != SWO_TIME_CYCCNT || selection->settings->trace.vary_interval)) {
        /* The stream may have run on in silence after its last timestamp. */
        double silence = ((double)traffic->longest_silence + 1) * step;
        high += beat.interval ? fmin(beat.interval, silence) : fmin(silence, floor(span / 100));
        reason = "the stream ends some time after its last timestamp";
    }
    if (swo_selection_is_lossy(selection))
        reason = "packets were lost; the timestamps are taken to be complete";
    double trimmed = (double)(selection->to - selection->from) - span;
    if (beat.interval * (beat.count - 1) > high + trimmed)
        return swo_ranged(SWO_LOWER_BOUND, span, low,
                          swo_selection_is_lossy(selection) ? INFINITY
                                                            : beat.interval * (beat.count + 1),
                          "the timestamps add up to less time than the periodic packets span");
    if (low == high && swo_selection_is_lossy(selection))
        return swo_ranged(SWO_BOUNDED, span, low, high, reason);
    return swo_bounded(span, fmax(low, 0), high, reason);
}

static struct swo_figure elapsed_by_beat(const struct swo_selection *selection, double span,
                                         double interval)
{
    bool anchored =
        whole_traffic(selection)->time_base == SWO_TIME_CYCCNT && selection->reaches_end;
    if (swo_selection_is_lossy(selection) && !(anchored && !selection->from))
        return swo_ranged(SWO_LOWER_BOUND, span, fmax(span - interval, 0), INFINITY,
                          "time is counted in periodic packets, and some were lost; turn "
                          "timestamps on");
    return swo_bounded(span, fmax(span - interval, 0), span + interval,
                       "time is counted in whole periodic packets");
}

static struct swo_figure elapsed_by_marks(const struct swo_selection *selection, double span)
{
    const struct swo_traffic *whole = whole_traffic(selection);
    bool finished = selection->recording && swo_recording_finished(selection->recording);
    if (whole->time_base == SWO_TIME_CYCCNT && !selection->from && selection->reaches_end &&
        finished)
        return swo_bounded(span, fmax(span - (double)(whole->armed_doubt + whole->mark_lead), 0),
                           span, "CYCCNT was read a moment before the start and after the end");
    double spacing = (double)whole->end / fmax((double)whole->packets[SWO_TIME_MARK], 1);
    double doubt = spacing + HOST_LATENCY_SECONDS * selection->settings->trace.clock_hz;
    return swo_ranged(SWO_ESTIMATE, span, fmax(span - doubt, 0), span + doubt,
                      "packets are timed by when they reached the host; turn timestamps on");
}

struct swo_window swo_selection_sources_on(const struct swo_selection *selection)
{
    /* Through a probe the sources come on some way into the recording. They were on by the first
     * wrap, and by the end of arming. */
    const struct swo_traffic *whole = whole_traffic(selection);
    const struct swo_counters *counters = swo_summary_part(selection->whole, SWO_ANALYSIS_COUNTERS);
    uint64_t armed = whole->armed_doubt;
    if (whole->packets[SWO_EVENT_COUNTER])
        armed = SWO_MIN(armed, counters->totals.first_wrap);
    /* The counters also go off first, while the console and watches still move time on. */
    uint64_t to = selection->to;
    bool paused = selection->settings->trace.vary_interval; /* so CYCCNT fell behind the time */
    if (selection->settings->trace.counters && whole->overrun && !paused)
        to = SWO_MIN(to, SWO_MAX(whole->end - SWO_MIN(whole->overrun, whole->end),
                                 counters->totals.last_wrap));
    return (struct swo_window){SWO_MIN(SWO_MAX(selection->from, armed), to), to};
}

struct swo_figure swo_selection_elapsed(const struct swo_selection *selection)
{
    if (selection->part)
        return selection->part->cycles;
    if (!swo_selection_is_timed(selection))
        return swo_unavailable("nothing in the stream tells the time; turn timestamps on, or give "
                               "--pc-interval or --cycle-interval");
    const struct swo_traffic *whole = whole_traffic(selection);
    bool stamped = whole->packets[SWO_LOCAL_TIMESTAMP] && selection->settings->trace.timestamps;
    struct beat beat = beat_of(selection, selection->whole);
    if (!stamped && !beat.interval)
        return elapsed_by_marks(selection, (double)(selection->to - selection->from));

    struct swo_window on = swo_selection_sources_on(selection);
    double span = (double)(on.to - on.from);
    bool paused = selection->settings->trace.vary_interval;
    struct swo_figure elapsed = stamped ? elapsed_by_timestamps(selection, span)
                                        : elapsed_by_beat(selection, span, beat.interval);
    if (selection->reaches_end && whole->mark_lead && swo_selection_is_lossy(selection) &&
        !paused) {
        elapsed.high += (double)whole->mark_lead;
        elapsed.reason = "packets were lost; CYCCNT, read through the probe, limits the time";
    }
    return elapsed;
}

struct swo_figure swo_selection_elapsed_seconds(const struct swo_selection *selection)
{
    double seconds = swo_selection_seconds(selection), cycles = swo_selection_cycles(selection);
    if (has_clock(selection))
        return swo_scale(swo_selection_elapsed(selection),
                         cycles > 0 ? seconds / cycles : 1 / selection->settings->trace.clock_hz);
    if (isnan(seconds))
        return swo_selection_is_timed(selection)
                   ? swo_unavailable("the core clock is unknown; give it with --clock")
                   : swo_selection_elapsed(selection);
    return swo_ranged(SWO_ESTIMATE, seconds, fmax(seconds - HOST_LATENCY_SECONDS, 0),
                      seconds + HOST_LATENCY_SECONDS, "timed by the host's clock");
}

char *swo_selection_describe_loss(const struct swo_selection *selection)
{
    const struct swo_traffic *traffic = swo_selection_traffic(selection);
    const struct {
        uint64_t count;
        const char *one, *many;
    } kinds[] = {
        {traffic->packets[SWO_OVERFLOW], "overflow", "overflows"},
        {traffic->undecoded_bytes, "undecoded byte", "undecoded bytes"},
        {swo_selection_is_timed(selection) ? gaps_met(selection) : traffic->packets[SWO_HOST_LOSS],
         "gap in the received bytes", "gaps in the received bytes"},
        {traffic->packets[SWO_BREAK], "break in the timeline", "breaks in the timeline"},
        {selection->edges.to.in_gap, "loss that spans the window's end", NULL},
    };
    size_t left = 0;
    for (size_t i = 0; i < SWO_COUNT(kinds); i++)
        left += kinds[i].count > 0;
    struct swo_buffer text = {0};
    swo_buffer_extend(&text, 0);
    for (size_t i = 0; i < SWO_COUNT(kinds); i++) {
        if (!kinds[i].count)
            continue;
        left--;
        swo_buffer_printf(&text, "%s %s%s", swo_show_count((double)kinds[i].count).text,
                          kinds[i].count == 1 ? kinds[i].one : kinds[i].many,
                          left > 1 ? ", "
                          : left   ? " and "
                                   : "");
    }
    return (char *)text.data;
}

void swo_selection_describe(const struct swo_selection *selection, json_t *result)
{
    swo_json_set_number(result, "cycles", swo_selection_cycles(selection));
    swo_json_set_number(result, "seconds", swo_selection_seconds(selection));
    swo_json_set_number(
        result, "clock_hz",
        selection->settings->trace.clock_hz > 0 ? selection->settings->trace.clock_hz : NAN);
    swo_json_set_bool(result, "lossless", !swo_selection_lost_packets(selection));
}
