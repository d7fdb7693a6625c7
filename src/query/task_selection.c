#include "query/task_selection.h"

#include <math.h>

#include "analysis/profile.h"
#include "base/alloc.h"
#include "base/units.h"
#include "query/task_map.h"

struct sieve {
    struct swo_window window;
    struct swo_task_map map;
    unsigned task;
    struct swo_summary *summary;
    struct swo_selection_part part;
    struct swo_packet kept[SWO_BATCH_LIMIT];
};

static bool belongs(struct sieve *sieve, const struct swo_packet *packet)
{
    if (packet->cycle < sieve->window.from || packet->cycle >= sieve->window.to)
        return false;
    /* Nothing says exactly when the packets went missing. */
    if (swo_is_loss(packet))
        return true;
    if (packet->kind != SWO_PC_SAMPLE && packet->kind != SWO_EVENT_COUNTER)
        return false;
    bool timed = !(packet->flags & (SWO_UNBOUNDED | SWO_UNTIMED));
    bool near_edge = swo_task_map_at(&sieve->map, packet->cycle, packet->slack) == SWO_NO_TASK;
    bool inside = timed && swo_task_map_at(&sieve->map, packet->cycle, 0) == sieve->task;
    bool in_doubt = !timed || (near_edge && packet->slack);
    for (unsigned counter = 0; in_doubt && counter < SWO_COUNTER_COUNT; counter++)
        sieve->part.strays[counter] +=
            packet->kind == SWO_EVENT_COUNTER && (packet->value >> counter & 1);
    return inside;
}

static bool sift(void *context, const struct swo_batch *batch)
{
    struct sieve *sieve = context;
    struct swo_batch kept = {.packets = sieve->kept, .time_base = batch->time_base};
    for (size_t i = 0; i < batch->count; i++)
        if (belongs(sieve, &batch->packets[i]))
            sieve->kept[kept.count++] = batch->packets[i];
    if (kept.count) {
        kept.since = kept.packets[0].cycle;
        swo_summary_feed(sieve->summary, &kept);
    }
    return true;
}

/* Returns the cycles that the task's runs cover. */
static uint64_t measure_runs(struct sieve *sieve)
{
    uint64_t cycles = 0;
    double doubt = 0;
    for (size_t i = 0; i < sieve->map.count; i++) {
        const struct swo_task_run *run = swo_task_map_run(&sieve->map, i);
        if (run->task != sieve->task)
            continue;
        cycles += SWO_MIN(run->end, sieve->window.to) - SWO_MAX(run->begin, sieve->window.from);
        doubt += 2.0 * run->slack;
        sieve->part.pieces++;
    }
    sieve->part.cycles = swo_bounded(cycles, fmax(cycles - doubt, 0), cycles + doubt,
                                     "some switches have late timestamps");
    return cycles;
}

static enum swo_status narrow(struct swo_selection *selection, struct sieve *sieve,
                              struct swo_error *err)
{
    const struct swo_profile *profile = swo_summary_part(selection->whole, SWO_ANALYSIS_PROFILE);
    const struct swo_traffic *traffic = swo_summary_part(selection->whole, SWO_ANALYSIS_TRAFFIC);
    if (profile->polled || !traffic->packets[SWO_LOCAL_TIMESTAMP])
        return swo_fail_hint(err, SWO_BAD_INPUT, "no_time",
                             "record with --trace-source swo, --data-path swo and timestamps on",
                             "--task needs the time of each sample and wrap, and %s",
                             profile->polled ? "polled samples have none"
                                             : "this recording has no timestamps");
    SWO_TRY(swo_task_map_load(selection->recording, sieve->window, &sieve->map, err));
    struct swo_replay replay = {.window = sieve->window, .visit = sift, .context = sieve};
    SWO_TRY(swo_recording_replay(selection->recording, &replay, err));
    selection->summary = sieve->summary;
    selection->part = &sieve->part;
    selection->to = selection->from + measure_runs(sieve);
    return SWO_OK;
}

enum swo_status swo_describe_by_task(struct swo_recording *recording, const struct swo_query *query,
                                     swo_describe_fn *describe, json_t *result,
                                     struct swo_error *err)
{
    struct swo_selection selection;
    SWO_TRY(swo_selection_open(&selection, recording, query->window, err));
    if (!query->task) {
        describe(&selection, query, result);
        return SWO_OK;
    }
    unsigned task;
    SWO_TRY(swo_task_find(recording, query->task, &task, err));
    struct sieve *sieve = swo_alloc(1, sizeof *sieve);
    sieve->window = query->window;
    sieve->task = task;
    sieve->summary = swo_summary_create(selection.settings);
    enum swo_status status = narrow(&selection, sieve, err);
    if (status == SWO_OK) {
        struct swo_task_name name = swo_task_name(swo_recording_tasks(recording), task);
        swo_json_set_text(result, "task", name.text);
        describe(&selection, query, result);
        swo_json_note(result, "info", "one_task",
                      "This covers only %s runs of the task %s, with the handlers that interrupted "
                      "them.",
                      swo_show_count(sieve->part.pieces).text, name.text);
    }
    swo_task_map_free(&sieve->map);
    swo_summary_destroy(sieve->summary);
    free(sieve);
    return status;
}
