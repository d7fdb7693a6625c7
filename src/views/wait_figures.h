/* The figures of waits, which the tasks view and the waits view share. */
#ifndef SWO_VIEWS_WAIT_FIGURES_H
#define SWO_VIEWS_WAIT_FIGURES_H

#include "query/wait_events.h"

/* Adds a task's priority, its time ready and blocked, its latency and its response time. */
void swo_waits_describe_task(const struct swo_wait_reading *reading, unsigned id, json_t *row);

struct swo_figure swo_wait_length(const struct swo_wait_reading *reading,
                                  const struct swo_wait_event *event);
/* `none` is the reason to give if there were none. */
struct swo_figure swo_wait_longest(const struct swo_wait_reading *reading,
                                   const struct swo_wait_times *times, const char *none);
/* Something that was counted, of which a loss may hide more. */
struct swo_figure swo_wait_count(const struct swo_wait_reading *reading, double count);
/* Adds "cycle" and "seconds". */
void swo_wait_describe_moment(const struct swo_wait_reading *reading, uint64_t cycle, json_t *row);

#endif
