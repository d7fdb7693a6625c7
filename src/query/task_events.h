/* The recorder's events, for the views that show or use them. */
#ifndef SWO_QUERY_TASK_EVENTS_H
#define SWO_QUERY_TASK_EVENTS_H

#include "analysis/tasks.h"
#include "query/query.h"

#define SWO_NO_RECORDER_HINT \
    "record with --tasks, or link the recorder in: see docs/firmware/tasks.md"

extern const struct swo_list swo_task_events_list;

/* Of the whole recording. Take names from these, with swo_task_name. */
const struct swo_task_totals *swo_recording_tasks(const struct swo_recording *recording);

/* Whether it ever ran, or was said to be ready or blocked. */
bool swo_task_is_seen(const struct swo_recording *recording, unsigned task);

/* Visits, in the order of their ends, the slices and gaps that overlap the window, uncut, and the
 * other events that end in it. `visit` returns false to stop. Events completed by packets before
 * `from_sequence` may be skipped. */
typedef bool swo_task_visit_fn(void *context, const struct swo_task_event *event);
enum swo_status swo_tasks_replay(struct swo_recording *recording, struct swo_window window,
                                 uint64_t from_sequence, swo_task_visit_fn *visit, void *context,
                                 struct swo_error *err);

/* The part of a slice or a gap that lies in the window. Other events stay whole. */
struct swo_task_event swo_task_event_cut(struct swo_task_event event, struct swo_window window);

/* The id of the task with this name. An unknown name fails, naming the nearest. */
enum swo_status swo_task_find(const struct swo_recording *recording, const char *name,
                              unsigned *task, struct swo_error *err);

#endif
