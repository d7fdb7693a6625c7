/* Chrome's Trace Event JSON, which Perfetto reads. A group of tracks is a process, and a track is
 * a thread. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "export/events.h"
#include "export/trend.h"

#define LANE_LIMIT 8
#define FIRST_THREAD 100      /* a thread whose id is a process's would be taken for its main one */
#define MANY_EVENTS 5000000.0 /* about 600 MB */

enum group {
    GAPS = 1,
    CORE,
    TASKS,
    EXCEPTIONS,
    REGIONS,
    VALUES,
    CONSOLE,
    GROUP_END
};

static const char *const group_names[] = {
    [GAPS] = "Gaps",
    [CORE] = "Core",
    [TASKS] = "Tasks",
    [EXCEPTIONS] = "Exceptions",
    [REGIONS] = "Regions and spans",
    [VALUES] = "Watches and values",
    [CONSOLE] = "Console",
};

static const struct {
    enum group group;
    const char *category;
} sorts[SWO_TRACK_KIND_COUNT] = {
    [SWO_TRACK_GAPS] = {GAPS, "gap"},           [SWO_TRACK_TASK_GAPS] = {GAPS, "task_gap"},
    [SWO_TRACK_TASK] = {TASKS, "task"},         [SWO_TRACK_EXCEPTION] = {EXCEPTIONS, "exception"},
    [SWO_TRACK_TASK_STATE] = {TASKS, "state"},  [SWO_TRACK_FINDINGS] = {TASKS, "finding"},
    [SWO_TRACK_REGION] = {REGIONS, "region"},   [SWO_TRACK_SPAN] = {REGIONS, "span"},
    [SWO_TRACK_WATCH] = {VALUES, "watch"},      [SWO_TRACK_VALUE] = {VALUES, "value"},
    [SWO_TRACK_PORT_VALUE] = {VALUES, "port"},  [SWO_TRACK_POLLED] = {VALUES, "polled"},
    [SWO_TRACK_CONSOLE] = {CONSOLE, "console"}, [SWO_TRACK_MESSAGES] = {CONSOLE, "message"},
    [SWO_TRACK_SAMPLES] = {CORE, "sample"},
};

/* Slices on one thread must nest, so those of a track that overlap go to further threads. */
struct lane {
    unsigned thread; /* 0 until it is named */
    uint64_t end;    /* nanoseconds */
};

struct perfetto_writer {
    const struct swo_export *export;
    FILE *out;
    uint64_t count;
    unsigned threads;
    bool named[GROUP_END];
};

static void open_event(struct perfetto_writer *writer, char phase, enum group group,
                       const char *name, size_t size)
{
    fprintf(writer->out, "%s\n{\"ph\":\"%c\",\"pid\":%d,\"name\":", writer->count++ ? "," : "",
            phase, group);
    swo_put_json_text(writer->out, name, size);
}

static void put_name(struct perfetto_writer *writer, const char *what, enum group group,
                     unsigned thread, const char *name)
{
    open_event(writer, 'M', group, what, strlen(what));
    fprintf(writer->out, ",\"tid\":%u,\"args\":{\"name\":", thread);
    swo_put_json_text(writer->out, name, strlen(name));
    fputs("}}", writer->out);
}

static void name_group(struct perfetto_writer *writer, enum group group)
{
    if (!writer->named[group])
        put_name(writer, "process_name", group, group, group_names[group]);
    writer->named[group] = true;
}

static void put_time(FILE *out, const char *key, uint64_t nanoseconds)
{
    fprintf(out, ",\"%s\":%" PRIu64 ".%03u", key, nanoseconds / 1000,
            (unsigned)(nanoseconds % 1000));
}

static void open_counter(struct perfetto_writer *writer, enum group group, const char *name,
                         uint64_t cycle)
{
    name_group(writer, group);
    open_event(writer, 'C', group, name, strlen(name));
    put_time(writer->out, "ts", swo_export_ticks(writer->export, cycle, 1e9));
    fprintf(writer->out, ",\"tid\":%d,\"args\":", group);
}

static struct lane *lane_for(struct perfetto_writer *writer, struct swo_track *track,
                             uint64_t begin)
{
    struct lane *lanes = track->data =
        track->data ? track->data : swo_alloc(LANE_LIMIT, sizeof *lanes);
    struct lane *lane = lanes;
    while (lane->end > begin && lane + 1 < lanes + LANE_LIMIT)
        lane++;
    if (!lane->thread) {
        lane->thread = FIRST_THREAD + writer->threads++;
        name_group(writer, sorts[track->kind].group);
        put_name(writer, "thread_name", sorts[track->kind].group, lane->thread, track->name);
    }
    return lane;
}

static void put_facts(FILE *out, const struct swo_event *event)
{
    fprintf(out, ",\"args\":{\"cycle\":%" PRIu64, event->begin);
    for (size_t i = 0; i < SWO_COUNT(event->facts); i++) {
        struct swo_event_fact fact = event->facts[i];
        if (!fact.name || !isfinite(fact.value))
            continue;
        if (strcmp(fact.name, "pc") == 0)
            fprintf(out, ",\"pc\":\"0x%08" PRIx32 "\"", (uint32_t)fact.value);
        else
            fprintf(out, ",\"%s\":%" PRId64, fact.name, (int64_t)fact.value);
    }
    fputs(event->approximate ? ",\"approximate\":true}}" : "}}", out);
}

static void put_slice_or_point(struct perfetto_writer *writer, const struct swo_event *event)
{
    FILE *out = writer->out;
    struct swo_track *track = event->track;
    bool slice = event->shape == SWO_EVENT_SLICE;
    /* Both ends are rounded before they are subtracted, so that neighbours still meet. */
    uint64_t begin = swo_export_ticks(writer->export, event->begin, 1e9);
    uint64_t end = swo_export_ticks(writer->export, event->end, 1e9);
    struct lane *lane = lane_for(writer, track, slice ? begin : UINT64_MAX);
    open_event(writer, slice ? 'X' : 'i', sorts[track->kind].group,
               event->text ? event->text : track->name,
               event->text ? event->size : strlen(track->name));
    fprintf(out, ",\"cat\":\"%s\",\"tid\":%u", sorts[track->kind].category, lane->thread);
    if (slice) {
        begin = SWO_MAX(begin, lane->end);
        lane->end = SWO_MAX(end, begin);
        put_time(out, "dur", lane->end - begin);
    } else {
        fputs(",\"s\":\"t\"", out);
    }
    put_time(out, "ts", begin);
    put_facts(out, event);
}

/* A flow binds each of its ends to the slice that encloses it. */
static void put_wake(struct perfetto_writer *writer, const struct swo_event *event)
{
    const struct swo_track *tracks[] = {event->cause, event->track};
    uint64_t flow = writer->count;
    for (size_t end = 0; end < 2 && event->cause->data && event->track->data; end++) {
        open_event(writer, end ? 'f' : 's', sorts[tracks[end]->kind].group, "wakes",
                   strlen("wakes"));
        put_time(writer->out, "ts",
                 swo_export_ticks(writer->export, end ? event->end : event->begin, 1e9));
        fprintf(writer->out, ",\"cat\":\"wake\",\"bp\":\"e\",\"id\":%" PRIu64 ",\"tid\":%u}", flow,
                ((const struct lane *)tracks[end]->data)->thread);
    }
}

static bool take_event(void *context, const struct swo_event *event)
{
    struct perfetto_writer *writer = context;
    if (event->shape == SWO_EVENT_VALUE && isfinite(event->value)) {
        open_counter(writer, VALUES, event->track->name, event->begin);
        fprintf(writer->out, "{\"value\":%.15g}}", event->value);
    } else if (event->shape == SWO_EVENT_VALUE) {
        /* JSON has no NaN. */
        struct swo_event point = *event;
        point.text = "not finite";
        point.size = strlen(point.text);
        put_slice_or_point(writer, &point);
    } else if (event->shape == SWO_EVENT_WAKE) {
        put_wake(writer, event);
    } else if (event->shape != SWO_EVENT_EDGE) {
        put_slice_or_point(writer, event);
    }
    return !ferror(writer->out);
}

/* A counter holds its value through a gap, so a patchy one shows its two limits instead. */
static void put_figure(struct perfetto_writer *writer, struct swo_figure figure, double most,
                       double scale, bool patchy)
{
    bool known = swo_available(figure);
    if (patchy)
        fprintf(writer->out, "{\"at least\":%.6g,\"at most\":%.6g}}",
                scale * (known ? fmax(figure.low, 0) : 0),
                scale * (known ? fmin(figure.high, most) : most));
    else
        fprintf(writer->out, "{\"value\":%.6g}}", scale * figure.value);
}

static void put_trend(struct perfetto_writer *writer, const struct swo_trend *trend)
{
    for (size_t i = 0; i < trend->count; i++) {
        const struct swo_trend_part *part = &trend->parts[i];
        open_counter(writer, CORE, trend->sampled ? "CPU load, sampled (%)" : "CPU load (%)",
                     part->window.from);
        put_figure(writer, part->load, 1, 100, trend->patchy);
        if (trend->has_ipc) {
            open_counter(writer, CORE, "IPC", part->window.from);
            put_figure(writer, part->ipc, SWO_TREND_MOST_IPC, 1, trend->patchy);
        }
    }
}

static enum swo_status write_perfetto(const struct swo_export *export, struct swo_error *err)
{
    struct swo_selection selection;
    struct swo_trend trend;
    SWO_TRY(swo_export_timed_selection(export, &selection, err));
    SWO_TRY(swo_trend_measure(export, &trend, err));

    struct perfetto_writer writer = {.export = export, .out = export->out};
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", export->out);
    put_trend(&writer, &trend);
    struct swo_events *events = swo_events_create(export, ~0u, take_event, &writer);
    enum swo_status status = swo_events_walk(events, err);
    swo_events_destroy(events);
    fputs("\n]}\n", export->out);
    if ((double)writer.count > MANY_EVENTS)
        swo_json_note(
            export->result, "warning", "large",
            "%s events may be more than a browser can load. Narrow the window with --from "
            "and --to, or use Perfetto's trace_processor.",
            swo_show_count((double)writer.count).text);
    return status;
}

const struct swo_export_format swo_export_perfetto = {
    "perfetto", "Open it at https://ui.perfetto.dev.", false, write_perfetto};
