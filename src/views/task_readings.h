/* The part of the tasks view that comes from reading the kernel: stacks, and polled shares. */
#ifndef SWO_VIEWS_TASK_READINGS_H
#define SWO_VIEWS_TASK_READINGS_H

#include "analysis/task_totals.h"
#include "query/selection.h"
#include "query/wait_events.h"

/* Else their events are read from memory, and trail the clock. */
bool swo_tasks_are_on_pin(const struct swo_selection *selection);

/* The share of polls that found another task than idle; unavailable if there were none. */
struct swo_figure swo_polled_busy(const struct swo_selection *selection);

/* Completes a tasks view that has its rows and notes. */
void swo_task_readings_describe(const struct swo_selection *selection,
                                const struct swo_wait_reading *waits, uint64_t limit,
                                json_t *result);

/* Rows of "name" and "share", the busiest first, from totals alone. Empty without tasks. */
json_t *swo_task_shares(const struct swo_selection *selection);

#endif
