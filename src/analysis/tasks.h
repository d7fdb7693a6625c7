/* Which task ran when, and the firmware's spans, values and messages, from the trace events of one
 * stream: the first that reports any.
 *
 * A slice runs from one event to a later one with none missing between, and is timed by the
 * stream's own clock: loss makes gaps, never slices. */
#ifndef SWO_ANALYSIS_TASKS_H
#define SWO_ANALYSIS_TASKS_H

#include "analysis/analysis.h"
#include "analysis/task_totals.h"

extern const struct swo_analysis swo_tasks_analysis;

struct swo_tasks;

const struct swo_task_totals *swo_tasks_totals(const struct swo_tasks *tasks);

/* `listen` gets each event as it ends. NULL stops that. */
typedef void swo_task_event_fn(void *context, const struct swo_task_event *event);
void swo_tasks_listen(struct swo_tasks *tasks, swo_task_event_fn *listen, void *context);

/* Every slice and gap that begins before this cycle has been given to the listener. */
uint64_t swo_tasks_settled(const struct swo_tasks *tasks);

#endif
