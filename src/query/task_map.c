#include "query/task_map.h"

#include "base/alloc.h"

#define PAGE_RUNS 4096

static void spool_page(struct swo_task_map *map)
{
    size_t count = map->count - map->page_start;
    map->spool = map->spool ? map->spool : tmpfile();
    map->spool_failed |=
        !map->spool || fwrite(map->page, sizeof *map->page, count, map->spool) != count;
}

static bool add_run(void *context, const struct swo_task_event *event)
{
    struct swo_task_map *map = context;
    if (event->kind != SWO_TASK_SLICE || event->slack == SWO_UNPLACED)
        return true;
    struct swo_task_run *last = map->count ? &map->page[map->count - 1 - map->page_start] : NULL;
    if (last && event->continued && last->end == event->begin) {
        last->end = event->end;
        last->slack = SWO_MAX(last->slack, event->slack);
        return true;
    }
    if (!map->page)
        map->page = swo_alloc(PAGE_RUNS, sizeof *map->page);
    if (map->count - map->page_start == PAGE_RUNS) {
        spool_page(map);
        map->page_start = map->count;
    }
    map->page[map->count++ - map->page_start] =
        (struct swo_task_run){event->begin, event->end, event->slack, event->id};
    return !map->spool_failed;
}

enum swo_status swo_task_map_load(struct swo_recording *recording, struct swo_window window,
                                  struct swo_task_map *map, struct swo_error *err)
{
    *map = (struct swo_task_map){0};
    enum swo_status status = swo_tasks_replay(recording, window, 0, add_run, map, err);
    if (map->spool) {
        spool_page(map);
        map->spool_failed |= fflush(map->spool) != 0;
    }
    if (status == SWO_OK && map->spool_failed)
        status = swo_fail_file(err, "write", "a temporary file");
    if (status != SWO_OK)
        swo_task_map_free(map);
    return status;
}

void swo_task_map_free(struct swo_task_map *map)
{
    if (map->spool)
        fclose(map->spool);
    free(map->page);
    *map = (struct swo_task_map){0};
}

const struct swo_task_run *swo_task_map_run(struct swo_task_map *map, size_t index)
{
    if (index - map->page_start >= PAGE_RUNS) {
        /* Questions step back a little at times. */
        map->page_start = index - SWO_MIN(index, PAGE_RUNS / 16);
        size_t read = 0;
        if (fseek(map->spool, (long)(map->page_start * sizeof *map->page), SEEK_SET) == 0)
            read = fread(map->page, sizeof *map->page, PAGE_RUNS, map->spool);
        while (read < PAGE_RUNS)
            map->page[read++] = (struct swo_task_run){UINT64_MAX, UINT64_MAX, 0, SWO_NO_TASK};
    }
    return &map->page[index - map->page_start];
}

unsigned swo_task_map_at(struct swo_task_map *map, uint64_t cycle, uint32_t slack)
{
    while (map->cursor && swo_task_map_run(map, map->cursor - 1)->end > cycle)
        map->cursor--;
    while (map->cursor < map->count && swo_task_map_run(map, map->cursor)->end <= cycle)
        map->cursor++;
    if (map->cursor == map->count)
        return SWO_NO_TASK;
    const struct swo_task_run *run = swo_task_map_run(map, map->cursor);
    return run->begin + slack <= cycle ? run->task : SWO_NO_TASK;
}

const char *swo_task_map_name_at(struct swo_task_map *map, const struct swo_recording *recording,
                                 uint64_t cycle)
{
    unsigned task = swo_task_map_at(map, cycle, 0);
    map->name = swo_task_name(swo_recording_tasks(recording), task);
    return task == SWO_NO_TASK ? NULL : map->name.text;
}
