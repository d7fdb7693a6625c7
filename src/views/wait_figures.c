#include "views/wait_figures.h"

#include <math.h>

static const char coarse[] = "the recorder's clock is coarser than a cycle";
static const char lost[] = "records were lost, and may hide more";

static const char unsent[] = "the pin was crowded, and the recorder's last records may be unsent";

static struct swo_figure if_placed(const struct swo_wait_reading *reading, struct swo_figure figure)
{
    return swo_available(figure) && reading->unplaced > reading->events / 10
               ? swo_bounded(figure.value, 0, INFINITY,
                             "the records are only guessed to lie in this window")
               : figure;
}

/* Whether so much of the end may be unsent that counts and means are in doubt. */
static bool is_incomplete(const struct swo_wait_reading *reading)
{
    return reading->totals.losses || reading->unsent > reading->length.value / 20;
}

struct swo_figure swo_wait_length(const struct swo_wait_reading *reading,
                                  const struct swo_wait_event *event)
{
    double cycles = (double)event->cycles, rounding = (double)reading->rounding;
    double assumed = event->end > reading->ending->cycle ? (double)reading->silence : 0;
    double low = fmax(cycles - rounding - assumed, 0);
    if (event->unfinished || event->began_earlier)
        return swo_ranged(SWO_LOWER_BOUND, cycles, low, INFINITY,
                          event->unfinished
                              ? "it was not seen to end"
                              : "it began before the first record; --from can leave it out");
    return swo_bounded(cycles, low, cycles + rounding, coarse);
}

struct swo_figure swo_wait_longest(const struct swo_wait_reading *reading,
                                   const struct swo_wait_times *times, const char *none)
{
    if (!swo_wait_times_any(times))
        return swo_unavailable(none);
    struct swo_figure longest = swo_wait_length(reading, &times->longest);
    for (size_t i = 0; times->count && i < SWO_HISTOGRAM_BUCKETS; i++)
        longest.low = fmax(longest.low, (double)times->buckets[i].max - (double)reading->rounding);
    if (reading->totals.losses)
        longest = swo_ranged(SWO_LOWER_BOUND, longest.value, longest.low, INFINITY,
                             "a longer one may lie in a gap");
    else if (reading->unsent > 0 && isfinite(longest.high))
        longest = swo_bounded(longest.value, longest.low, longest.high + reading->unsent, unsent);
    return if_placed(reading, longest);
}

struct swo_figure swo_wait_count(const struct swo_wait_reading *reading, double count)
{
    return if_placed(reading, is_incomplete(reading)
                                  ? swo_ranged(SWO_LOWER_BOUND, count, count, INFINITY, lost)
                                  : swo_exact(count));
}

void swo_wait_describe_moment(const struct swo_wait_reading *reading, uint64_t cycle, json_t *row)
{
    swo_json_set_count(row, "cycle", cycle);
    swo_json_set_number(row, "seconds", swo_recording_seconds(reading->recording, cycle));
}

static struct swo_figure mean_of(const struct swo_wait_reading *reading,
                                 const struct swo_wait_times *times)
{
    if (!times->count)
        return swo_unavailable("none was seen from start to end");
    double mean = (double)times->sum / (double)times->count, rounding = (double)reading->rounding;
    if (is_incomplete(reading))
        return swo_ranged(SWO_ESTIMATE, mean, 0, INFINITY,
                          "over those that were seen; records go missing when the core is busiest");
    if (times->longest.unfinished) {
        double sum = (double)times->sum, count = (double)times->count + 1;
        struct swo_figure open = swo_wait_length(reading, &times->longest);
        return swo_ranged(SWO_LOWER_BOUND, (sum + open.value) / count,
                          fmax((sum + open.low) / count - rounding, 0), INFINITY,
                          "one had not ended, and had already outlasted the others");
    }
    return swo_bounded(mean, fmax(mean - rounding, 0), mean + rounding, coarse);
}

static struct swo_figure time_in(const struct swo_wait_reading *reading,
                                 const struct swo_task_wait_total *task, enum swo_task_state state)
{
    double cycles = (double)task->cycles[state], unknown = reading->length.high;
    for (unsigned each = 0; each < SWO_STATE_COUNT; each++)
        unknown -= (double)task->cycles[each];
    double rounding =
        (double)reading->rounding * (double)(task->changes + 1) + (double)reading->unplaced_cycles;
    double low = fmax(cycles - rounding, 0), high = cycles + rounding + fmax(unknown, 0);
    /* A gap's own length may be unknown. */
    if (reading->totals.losses)
        return swo_ranged(
            SWO_LOWER_BOUND, cycles, low,
            swo_recording_tasks(reading->recording)->unmeasured_gaps ? INFINITY : high, lost);
    if (reading->length.quality == SWO_ESTIMATE)
        return swo_ranged(SWO_ESTIMATE, cycles, low, high, "the window's own length is uncertain");
    return swo_bounded(
        cycles, low, high,
        unknown > 0 ? "its state is unknown before its first record and after the last" : coarse);
}

void swo_waits_describe_task(const struct swo_wait_reading *reading, unsigned id, json_t *row)
{
    static const char never[] = "it was not seen to be woken";
    static const struct swo_task_wait_total nothing;
    const struct swo_task_waits *now = &reading->ending->tasks[id];
    const struct swo_task_wait_total *task = reading->totals.tasks[id];
    const char *untold = task                  ? NULL
                         : id == SWO_TASK_IDLE ? "the idle task never waits"
                                               : SWO_NO_WAITS_HINT;
    task = task ? task : &nothing;
    const struct {
        const char *key;
        struct swo_figure figure;
    } figures[] = {
        {"ready_cycles", time_in(reading, task, SWO_STATE_READY)},
        {"blocked_cycles", time_in(reading, task, SWO_STATE_BLOCKED)},
        {"mean_ready_cycles", mean_of(reading, &task->latency)},
        {"max_ready_cycles", swo_wait_longest(reading, &task->latency, never)},
        {"mean_response_cycles", mean_of(reading, &task->response)},
        {"max_response_cycles", swo_wait_longest(reading, &task->response, never)},
    };
    swo_json_set_number(row, "priority", now->has_priority ? (double)now->own : NAN);
    swo_json_set_number(row, "responses", untold ? NAN : (double)task->response.count);
    for (size_t i = 0; i < SWO_COUNT(figures); i++)
        swo_json_set_figure(row, figures[i].key,
                            untold ? swo_unavailable(untold)
                                   : if_placed(reading, figures[i].figure));
}
