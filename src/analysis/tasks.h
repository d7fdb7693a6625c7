/* Which task ran when, and the spans, values and messages of the firmware's recorder.
 *
 * A slice runs from one record to a later one with no word missing between, and is timed by the
 * recorder's clock: loss makes gaps, never slices. */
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

/* The task that the last record named, or SWO_NO_TASK. Records can trail the hardware's packets:
 * to ask about a given cycle, use query/task_map.h. */
unsigned swo_tasks_running(const struct swo_tasks *tasks);
/* Every slice and gap that begins before this cycle has been given to the listener. */
uint64_t swo_tasks_settled(const struct swo_tasks *tasks);

#endif
