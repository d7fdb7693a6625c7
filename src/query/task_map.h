/* Which task ran at any cycle of a window. */
#ifndef SWO_QUERY_TASK_MAP_H
#define SWO_QUERY_TASK_MAP_H

#include "query/task_events.h"

struct swo_task_run {
    uint64_t begin, end;
    uint32_t slack;
    uint8_t task;
};

/* Runs in order of time. Those whose place is a guess are left out. */
struct swo_task_map {
    struct swo_task_run *runs;
    size_t count, capacity;
    struct swo_task_name name; /* the last one asked for */
};

/* Empty, at no cost, for a recording without a recorder. Free it even after a failure. */
enum swo_status swo_task_map_load(struct swo_recording *recording, struct swo_window window,
                                  struct swo_task_map *map, struct swo_error *err);
void swo_task_map_free(struct swo_task_map *map);

/* The task that ran throughout `cycle` - `slack` to `cycle`, or SWO_NO_TASK. */
unsigned swo_task_map_at(const struct swo_task_map *map, uint64_t cycle, uint32_t slack);

/* Its name, or NULL if no task is known to have run then. */
const char *swo_task_map_name_at(struct swo_task_map *map, const struct swo_recording *recording,
                                 uint64_t cycle);

#endif
