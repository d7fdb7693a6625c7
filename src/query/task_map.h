/* Which task ran at any cycle of a window. */
#ifndef SWO_QUERY_TASK_MAP_H
#define SWO_QUERY_TASK_MAP_H

#include <stdio.h>

#include "query/task_events.h"

struct swo_task_run {
    uint64_t begin, end;
    uint32_t slack;
    uint8_t task;
};

/* Runs in order of time. Those whose place is a guess are left out. A task's records can come long
 * after its packets, so all are read first; beyond one page of them, they wait in a file. */
struct swo_task_map {
    size_t count;
    struct swo_task_run *page;
    size_t page_start; /* the index of its first run */
    FILE *spool;       /* NULL if all fit the page */
    bool spool_failed;
    size_t cursor;             /* the run that the last question was about */
    struct swo_task_name name; /* the last one asked for */
};

/* Empty, at no cost, for a recording without a recorder. Free it even after a failure. */
enum swo_status swo_task_map_load(struct swo_recording *recording, struct swo_window window,
                                  struct swo_task_map *map, struct swo_error *err);
void swo_task_map_free(struct swo_task_map *map);

/* Valid until the next call. */
const struct swo_task_run *swo_task_map_run(struct swo_task_map *map, size_t index);

/* Quick for cycles in rising order. The task that ran throughout `cycle` - `slack` to `cycle`, or
 * SWO_NO_TASK. */
unsigned swo_task_map_at(struct swo_task_map *map, uint64_t cycle, uint32_t slack);

/* Its name, or NULL if no task is known to have run then. */
const char *swo_task_map_name_at(struct swo_task_map *map, const struct swo_recording *recording,
                                 uint64_t cycle);

#endif
