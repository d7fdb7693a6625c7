/* Everything that has a time, sorted into tracks, for the formats that draw a timeline. */
#ifndef SWO_EXPORT_EVENTS_H
#define SWO_EXPORT_EVENTS_H

#include "export/export.h"

#define SWO_TRACK_ID_COUNT 1024

enum swo_track_kind {
    SWO_TRACK_GAPS,      /* in the pin's packets */
    SWO_TRACK_TASK_GAPS, /* in the recorder's records */
    SWO_TRACK_TASK,
    SWO_TRACK_EXCEPTION,
    SWO_TRACK_REGION,
    SWO_TRACK_SPAN,
    SWO_TRACK_WATCH,
    SWO_TRACK_VALUE,      /* from the recorder */
    SWO_TRACK_PORT_VALUE, /* from a port that --port-format describes */
    SWO_TRACK_POLLED,
    SWO_TRACK_CONSOLE,
    SWO_TRACK_MESSAGES,
    SWO_TRACK_SAMPLES,
    SWO_TRACK_TASK_STATE, /* ready or blocked */
    SWO_TRACK_FINDINGS,   /* inversions, deadlocks and gaps in the waits */
    SWO_TRACK_KIND_COUNT,
};

struct swo_track {
    enum swo_track_kind kind;
    unsigned id;
    char *name; /* any bytes */
    void *data; /* the caller's to use; freed with the track */
};

enum swo_event_shape {
    SWO_EVENT_SLICE,
    SWO_EVENT_POINT,
    SWO_EVENT_VALUE,
    SWO_EVENT_WAKE, /* `cause` woke a task at `begin`, and it ran at `end` */
    SWO_EVENT_EDGE, /* one exception packet. Runs come again as slices, and the rest as points */
};

struct swo_event {
    struct swo_track *track;
    struct swo_track *cause;
    enum swo_event_shape shape;
    uint64_t begin, end; /* cycles; equal but for a slice */
    bool approximate;
    const char *text; /* what to call it; NULL for the track's name */
    size_t size;
    double value; /* NAN where the firmware sent no finite one */
    bool real;    /* the value is not of an integer type */
    enum swo_action action;
    struct swo_event_fact {
        const char *name; /* NULL if unused */
        double value;
    } facts[2];
};

/* Returns false to stop the walk. */
typedef bool swo_event_fn(void *context, const struct swo_event *event);

struct swo_events {
    const struct swo_export *export;
    unsigned kinds;
    swo_event_fn *take;
    void *context;
    bool stopped;
    struct swo_track *tracks[SWO_TRACK_KIND_COUNT][SWO_TRACK_ID_COUNT];
};

/* Bit n of `kinds` asks for the tracks of kind n. */
struct swo_events *swo_events_create(const struct swo_export *export, unsigned kinds,
                                     swo_event_fn *take, void *context);
/* Gives what `query` counts in the window: a task's slice or a gap is cut at its edges, and other
 * slices belong where they end. Events come source by source, each in the order of their ends. */
enum swo_status swo_events_walk(struct swo_events *events, struct swo_error *err);
void swo_events_destroy(struct swo_events *events);

/* For the walks. The pin's gives gaps, exceptions and samples. */
enum swo_status swo_events_walk_pin(struct swo_events *events, struct swo_error *err);
/* It comes after the tasks and exceptions that its wake-ups name. */
enum swo_status swo_events_walk_waits(struct swo_events *events, struct swo_error *err);
struct swo_track *swo_events_track(struct swo_events *events, enum swo_track_kind kind, unsigned id,
                                   const char *name);
void swo_events_emit(struct swo_events *events, const struct swo_event *event);

#endif
