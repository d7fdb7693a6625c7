#include "query/scope.h"

#include <math.h>

#include "analysis/counters.h"
#include "analysis/profile.h"
#include "base/alloc.h"
#include "base/units.h"

/* How late bytes may reach the host: a probe's buffer, USB, a server's poll and ours. */
#define HOST_LATENCY_SECONDS 0.1

static const struct swo_traffic *whole_traffic(const struct swo_scope *scope)
{
    return swo_summary_part(scope->whole, SWO_ANALYSIS_TRAFFIC);
}

enum swo_status swo_scope_open(struct swo_scope *scope, struct swo_recording *recording,
                               struct swo_window window, struct swo_error *err)
{
    const struct swo_summary *summary = NULL;
    struct swo_edges edges;
    SWO_TRY(swo_recording_summarise(recording, window, &summary, &edges, err));
    uint64_t end = swo_recording_status(recording)->cycle;
    const char *cpuid = swo_recording_fact(recording, "cpuid");
    *scope = (struct swo_scope){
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

struct swo_scope swo_scope_of(const struct swo_summary *summary,
                              const struct swo_settings *settings, struct swo_symbols *symbols,
                              uint64_t from)
{
    const struct swo_traffic *traffic = swo_summary_part(summary, SWO_ANALYSIS_TRAFFIC);
    return (struct swo_scope){.summary = summary,
                              .whole = summary,
                              .settings = settings,
                              .symbols = symbols,
                              .from = from,
                              .to = SWO_MAX(traffic->end, from)};
}

struct swo_symbols *swo_scope_symbols(const struct swo_scope *scope)
{
    return scope->recording ? swo_recording_symbols(scope->recording) : scope->symbols;
}

bool swo_scope_is_timed(const struct swo_scope *scope)
{
    return whole_traffic(scope)->time_base != SWO_TIME_NONE;
}

bool swo_scope_lost_packets(const struct swo_scope *scope)
{
    return swo_traffic_losses(swo_scope_traffic(scope)) || scope->edges.to.in_gap;
}

bool swo_scope_is_lossy(const struct swo_scope *scope)
{
    return swo_scope_lost_packets(scope) || swo_scope_traffic(scope)->packets[SWO_BREAK];
}

double swo_scope_cycles(const struct swo_scope *scope)
{
    return swo_scope_is_timed(scope) ? (double)(scope->to - scope->from) : NAN;
}

double swo_scope_seconds_at(const struct swo_scope *scope, uint64_t cycle)
{
    if (scope->recording)
        return swo_recording_seconds(scope->recording, cycle);
    return scope->settings->clock_hz > 0 ? (double)cycle / scope->settings->clock_hz : NAN;
}

static bool has_clock(const struct swo_scope *scope)
{
    return swo_scope_is_timed(scope) && scope->settings->clock_hz > 0;
}

double swo_scope_seconds(const struct swo_scope *scope)
{
    if (has_clock(scope))
        return swo_scope_seconds_at(scope, scope->to) - swo_scope_seconds_at(scope, scope->from);
    /* A stream that tells its own time may have been replayed at any speed. */
    uint64_t host_ns = whole_traffic(scope)->host_ns;
    return host_ns && !scope->from && !swo_scope_is_timed(scope) ? (double)host_ns * 1e-9 : NAN;
}

/* The steady beat of cycle events or PC samples in the window, where its interval is known. */
struct beat {
    double interval, count;
};

static struct beat beat_of(const struct swo_scope *scope, const struct swo_summary *summary)
{
    const struct swo_profile *profile = swo_summary_part(summary, SWO_ANALYSIS_PROFILE);
    struct beat cycle_events = {
        scope->settings->cycle_interval,
        (double)swo_counters_wraps(swo_summary_part(summary, SWO_ANALYSIS_COUNTERS), SWO_CYC)};
    struct beat samples = {swo_profile_interval(scope->settings),
                           (double)(profile->samples - profile->polled)};
    if (cycle_events.interval && cycle_events.count)
        return cycle_events;
    return samples.count ? samples : (struct beat){0, 0};
}

static struct swo_figure elapsed_by_timestamps(const struct swo_scope *scope, double span)
{
    const struct swo_traffic *traffic = swo_scope_traffic(scope);
    struct beat beat = beat_of(scope, scope->summary);
    double step = scope->settings->timestamps, low = span - (step - 1), high = span + (step - 1);
    const char *reason = "timestamps count in steps of the prescaler";
    if (scope->reaches_end &&
        (traffic->time_base != SWO_TIME_CYCCNT || scope->settings->vary_interval)) {
        /* The stream may have run on in silence after its last timestamp. */
        double silence = ((double)traffic->longest_silence + 1) * step;
        high += beat.interval ? fmin(beat.interval, silence) : fmin(silence, floor(span / 100));
        reason = "the stream ends some time after its last timestamp";
    }
    if (swo_scope_is_lossy(scope))
        reason = "packets were lost; the timestamps are taken to be complete";
    double trimmed = (double)(scope->to - scope->from) - span;
    if (beat.interval * (beat.count - 1) > high + trimmed)
        return swo_ranged(SWO_LOWER_BOUND, span, low,
                          swo_scope_is_lossy(scope) ? INFINITY : beat.interval * (beat.count + 1),
                          "the timestamps add up to less time than the periodic packets span");
    if (low == high && swo_scope_is_lossy(scope))
        return swo_ranged(SWO_BOUNDED, span, low, high, reason);
    return swo_bounded(span, fmax(low, 0), high, reason);
}

static struct swo_figure elapsed_by_beat(const struct swo_scope *scope, double span,
                                         double interval)
{
    bool anchored = whole_traffic(scope)->time_base == SWO_TIME_CYCCNT && scope->reaches_end;
    if (swo_scope_is_lossy(scope) && !(anchored && !scope->from))
        return swo_ranged(SWO_LOWER_BOUND, span, fmax(span - interval, 0), INFINITY,
                          "time is counted in periodic packets, and some were lost; turn "
                          "timestamps on");
    return swo_bounded(span, fmax(span - interval, 0), span + interval,
                       "time is counted in whole periodic packets");
}

static struct swo_figure elapsed_by_marks(const struct swo_scope *scope, double span)
{
    const struct swo_traffic *whole = whole_traffic(scope);
    bool finished = scope->recording && swo_recording_finished(scope->recording);
    if (whole->time_base == SWO_TIME_CYCCNT && !scope->from && scope->reaches_end && finished)
        return swo_bounded(span, fmax(span - (double)(whole->armed_doubt + whole->mark_lead), 0),
                           span, "CYCCNT was read a moment before the start and after the end");
    double spacing = (double)whole->end / fmax((double)whole->packets[SWO_TIME_MARK], 1);
    double doubt = spacing + HOST_LATENCY_SECONDS * scope->settings->clock_hz;
    return swo_ranged(SWO_ESTIMATE, span, fmax(span - doubt, 0), span + doubt,
                      "packets are timed by when they reached the host; turn timestamps on");
}

struct swo_window swo_scope_sources_on(const struct swo_scope *scope)
{
    /* Through a probe the sources come on some way into the recording. They were on by the first
     * wrap, and by the end of arming. */
    const struct swo_traffic *whole = whole_traffic(scope);
    const struct swo_counters *counters = swo_summary_part(scope->whole, SWO_ANALYSIS_COUNTERS);
    uint64_t armed = whole->armed_doubt;
    if (whole->packets[SWO_EVENT_COUNTER])
        armed = SWO_MIN(armed, counters->totals.first_wrap);
    /* The counters also go off first, while the console and watches still move time on. */
    uint64_t to = scope->to;
    bool paused = scope->settings->vary_interval; /* so CYCCNT fell behind the time */
    if (scope->settings->counters && whole->overrun && !paused)
        to = SWO_MIN(to, SWO_MAX(whole->end - SWO_MIN(whole->overrun, whole->end),
                                 counters->totals.last_wrap));
    return (struct swo_window){SWO_MIN(SWO_MAX(scope->from, armed), to), to};
}

struct swo_figure swo_scope_elapsed(const struct swo_scope *scope)
{
    if (scope->part)
        return scope->part->cycles;
    if (!swo_scope_is_timed(scope))
        return swo_unavailable("nothing in the stream tells the time; turn timestamps on, or give "
                               "--pc-interval or --cycle-interval");
    const struct swo_traffic *whole = whole_traffic(scope);
    bool stamped = whole->packets[SWO_LOCAL_TIMESTAMP] && scope->settings->timestamps;
    struct beat beat = beat_of(scope, scope->whole);
    if (!stamped && !beat.interval)
        return elapsed_by_marks(scope, (double)(scope->to - scope->from));

    struct swo_window on = swo_scope_sources_on(scope);
    double span = (double)(on.to - on.from);
    bool paused = scope->settings->vary_interval;
    struct swo_figure elapsed =
        stamped ? elapsed_by_timestamps(scope, span) : elapsed_by_beat(scope, span, beat.interval);
    if (scope->reaches_end && whole->mark_lead && swo_scope_is_lossy(scope) && !paused) {
        elapsed.high += (double)whole->mark_lead;
        elapsed.reason = "packets were lost; CYCCNT, read through the probe, limits the time";
    }
    return elapsed;
}

struct swo_figure swo_scope_elapsed_seconds(const struct swo_scope *scope)
{
    double seconds = swo_scope_seconds(scope), cycles = swo_scope_cycles(scope);
    if (has_clock(scope))
        return swo_scale(swo_scope_elapsed(scope),
                         cycles > 0 ? seconds / cycles : 1 / scope->settings->clock_hz);
    if (isnan(seconds))
        return swo_scope_is_timed(scope)
                   ? swo_unavailable("the core clock is unknown; give it with --clock")
                   : swo_scope_elapsed(scope);
    return swo_ranged(SWO_ESTIMATE, seconds, fmax(seconds - HOST_LATENCY_SECONDS, 0),
                      seconds + HOST_LATENCY_SECONDS, "timed by the host's clock");
}

char *swo_scope_describe_loss(const struct swo_scope *scope)
{
    const struct swo_traffic *traffic = swo_scope_traffic(scope);
    const struct {
        uint64_t count;
        const char *one, *many;
    } kinds[] = {
        {traffic->packets[SWO_OVERFLOW], "overflow", "overflows"},
        {traffic->undecoded_bytes, "undecoded byte", "undecoded bytes"},
        {traffic->packets[SWO_HOST_LOSS], "gap in the received bytes",
         "gaps in the received bytes"},
        {traffic->packets[SWO_BREAK], "break in the timeline", "breaks in the timeline"},
        {scope->edges.to.in_gap, "loss that spans the window's end", NULL},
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

void swo_scope_describe(const struct swo_scope *scope, json_t *result)
{
    swo_json_set_number(result, "cycles", swo_scope_cycles(scope));
    swo_json_set_number(result, "seconds", swo_scope_seconds(scope));
    swo_json_set_number(result, "clock_hz",
                        scope->settings->clock_hz > 0 ? scope->settings->clock_hz : NAN);
    swo_json_set_bool(result, "lossless", !swo_scope_lost_packets(scope));
}
