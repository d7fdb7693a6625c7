#include "query/task_map.h"

#include "base/alloc.h"

static bool add_run(void *context, const struct swo_task_event *event)
{
    struct swo_task_map *map = context;
    if (event->kind != SWO_TASK_SLICE || event->slack == SWO_UNPLACED)
        return true;
    struct swo_task_run *last = map->count ? &map->runs[map->count - 1] : NULL;
    if (last && event->continued && last->end == event->begin) {
        last->end = event->end;
        last->slack = SWO_MAX(last->slack, event->slack);
        return true;
    }
    map->runs = swo_grow(map->runs, &map->capacity, map->count + 1, sizeof *map->runs);
    map->runs[map->count++] =
        (struct swo_task_run){event->begin, event->end, event->slack, event->id};
    return true;
}

enum swo_status swo_task_map_load(struct swo_recording *recording, struct swo_window window,
                                  struct swo_task_map *map, struct swo_error *err)
{
    *map = (struct swo_task_map){0};
    return swo_tasks_replay(recording, window, 0, add_run, map, err);
}

void swo_task_map_free(struct swo_task_map *map)
{
    free(map->runs);
    *map = (struct swo_task_map){0};
}

unsigned swo_task_map_at(const struct swo_task_map *map, uint64_t cycle, uint32_t slack)
{
    size_t low = 0, high = map->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (map->runs[middle].end <= cycle)
            low = middle + 1;
        else
            high = middle;
    }
    return low < map->count && map->runs[low].begin + slack <= cycle ? map->runs[low].task
                                                                     : SWO_NO_TASK;
}

const char *swo_task_map_name_at(struct swo_task_map *map, const struct swo_recording *recording,
                                 uint64_t cycle)
{
    unsigned task = swo_task_map_at(map, cycle, 0);
    map->name = swo_task_name(swo_recording_tasks(recording), task);
    return task == SWO_NO_TASK ? NULL : map->name.text;
}
