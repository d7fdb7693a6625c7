#include "views/exceptions.h"

#include <math.h>

#include "analysis/exceptions.h"
#include "query/task_map.h"

/* The shortest and longest of n runs miss the median 2 / 2^n of the time: under 5 % from six. */
#define RUNS_FOR_A_RANGE 6

static const char late[] = "some timestamps were late or coarse";
static const char missing[] = "some runs were lost or could not be timed";
static const char survivors[] = "over the runs that could be timed; the others may differ";

struct exception_row {
    const struct swo_selection *selection;
    const struct swo_exception_totals *totals;
    bool incomplete; /* some of its runs may be missing */
};

static struct swo_figure as_figure(struct swo_duration duration, double count)
{
    return swo_bounded((double)duration.value / count, (double)duration.low / count,
                       (double)duration.high / count, late);
}

static struct swo_figure at_least(struct swo_figure figure)
{
    return swo_ranged(SWO_LOWER_BOUND, figure.value, figure.low, INFINITY, missing);
}

static struct swo_figure sum_of(const struct exception_row *subject,
                                const struct swo_durations *all)
{
    struct swo_figure sum = as_figure(all->sum, 1);
    if (!subject->incomplete)
        return sum;
    sum = at_least(sum);
    sum.high = fmax(swo_selection_elapsed(subject->selection).high, (double)all->sum.high);
    return sum;
}

static struct swo_figure max_of(const struct exception_row *subject,
                                const struct swo_durations *all)
{
    return subject->incomplete ? at_least(as_figure(all->max, 1)) : as_figure(all->max, 1);
}

static struct swo_figure min_of(const struct exception_row *subject,
                                const struct swo_durations *all)
{
    struct swo_figure min = as_figure(all->min, 1);
    return subject->incomplete ? swo_ranged(SWO_UPPER_BOUND, min.value, 0, min.high, missing) : min;
}

/* A mean or a quantile, which the missing runs could move either way. */
static struct swo_figure typical(const struct exception_row *subject,
                                 const struct swo_durations *all, struct swo_figure figure)
{
    if (!subject->incomplete)
        return figure;
    if (all->count < RUNS_FOR_A_RANGE)
        return swo_ranged(SWO_ESTIMATE, figure.value, 0, INFINITY,
                          "too few runs could be timed to say how the others differ");
    return swo_ranged(SWO_ESTIMATE, figure.value, (double)all->min.low, (double)all->max.high,
                      survivors);
}

static struct swo_figure mean_of(const struct exception_row *subject,
                                 const struct swo_durations *all)
{
    return typical(subject, all, as_figure(all->sum, (double)all->count));
}

static struct swo_figure why_untimed(const struct exception_row *subject, unsigned number)
{
    const struct swo_traffic *whole =
        swo_summary_part(subject->selection->whole, SWO_ANALYSIS_TRAFFIC);
    if (!number)
        return swo_unavailable("thread mode has no runs");
    if (!whole->packets[SWO_LOCAL_TIMESTAMP])
        return swo_unavailable("the stream has no timestamps; turn them on");
    return swo_unavailable(swo_selection_is_lossy(subject->selection)
                               ? "every run lost its entry, its exit or a timestamp"
                               : "no run was seen from its entry to its exit");
}

static void add_durations(const struct exception_row *subject, unsigned number, json_t *row)
{
    const struct swo_exception_totals *totals = subject->totals;
    const struct swo_durations *total = &totals->total, *self = &totals->self;
    struct swo_figure p99 = as_figure(swo_histogram_quantile(&totals->histogram, total, 0.99), 1);
    if (p99.quality == SWO_BOUNDED)
        p99.reason = "durations are kept to 3 %, and timestamps may be late";
    const struct {
        const char *key;
        struct swo_figure figure;
    } figures[] = {
        {"total_cycles", sum_of(subject, total)},
        {"self_cycles", sum_of(subject, self)},
        {"min_cycles", min_of(subject, total)},
        {"mean_cycles", mean_of(subject, total)},
        {"p99_cycles", typical(subject, total, p99)},
        {"max_cycles", max_of(subject, total)},
        {"mean_self_cycles", mean_of(subject, self)},
        {"max_self_cycles", max_of(subject, self)},
        {"share",
         swo_clamp(swo_divide(sum_of(subject, self), swo_selection_elapsed(subject->selection)), 0,
                   1)},
    };
    for (size_t i = 0; i < SWO_COUNT(figures); i++)
        swo_json_set_figure(row, figures[i].key,
                            total->count ? figures[i].figure : why_untimed(subject, number));
}

static void add_period(const struct exception_row *subject, json_t *row)
{
    const struct swo_durations *period = &subject->totals->period;
    struct swo_figure mean = swo_unavailable("no two entries in a row were timed"), jitter = mean;
    if (period->count) {
        mean = mean_of(subject, period);
        jitter =
            swo_clamp(swo_subtract(max_of(subject, period), min_of(subject, period)), 0, INFINITY);
    }
    swo_json_set_figure(row, "period_cycles", mean);
    swo_json_set_figure(row, "jitter_cycles", jitter);
}

static void add_task(const struct swo_selection *selection, uint64_t cycle, json_t *worst)
{
    struct swo_task_map map = {0};
    struct swo_error ignored; /* the view notes damage by itself */
    bool known = selection->recording &&
                 swo_task_map_load(selection->recording, (struct swo_window){cycle, cycle + 1},
                                   &map, &ignored) == SWO_OK;
    swo_json_set_text(worst, "task",
                      known ? swo_task_map_name_at(&map, selection->recording, cycle) : NULL);
    swo_task_map_free(&map);
}

static json_t *describe_worst(const struct swo_selection *selection, const struct swo_run *run)
{
    json_t *worst = json_object();
    swo_json_set_count(worst, "cycle", run->start);
    swo_json_set_number(worst, "seconds", swo_selection_seconds_at(selection, run->start));
    swo_json_set_figure(worst, "cycles", as_figure(run->total, 1));
    swo_json_set_figure(worst, "self_cycles", as_figure(run->self, 1));
    add_task(selection, run->start, worst);
    json_t *culprits = swo_json_add_array(worst, "preempted_by");
    for (size_t i = 0; i < run->preemptor_count; i++) {
        const struct swo_preemptor *preemptor = &run->preemptors[i];
        json_t *culprit = json_object();
        swo_json_set_count(culprit, "number", preemptor->number);
        swo_json_set_text(
            culprit, "name",
            swo_symbols_exception(swo_selection_symbols(selection), preemptor->number).name);
        swo_json_set_count(culprit, "count", preemptor->count);
        swo_json_set_count(culprit, "cycles", preemptor->cycles);
        size_t place = 0;
        while (swo_json_get_number(json_array_get(culprits, place), "cycles") >=
               (double)preemptor->cycles)
            place++;
        json_array_insert_new(culprits, place, culprit);
    }
    return worst;
}

static void add_histogram(const struct swo_histogram *histogram, json_t *row)
{
    json_t *buckets = swo_json_add_array(row, "histogram");
    for (size_t i = 0; i < SWO_HISTOGRAM_BUCKETS; i++) {
        if (!histogram->buckets[i].count)
            continue;
        json_t *bucket = swo_json_append_object(buckets);
        swo_json_set_count(bucket, "min", histogram->buckets[i].min);
        swo_json_set_count(bucket, "max", histogram->buckets[i].max);
        swo_json_set_count(bucket, "count", histogram->buckets[i].count);
    }
}

static void describe(const struct swo_selection *selection, unsigned number,
                     const struct swo_exception_totals *totals, json_t *row)
{
    /* A run whose timestamp the end of the stream cut off is no loss. */
    const struct swo_traffic *whole = swo_summary_part(selection->whole, SWO_ANALYSIS_TRAFFIC);
    bool untimed = totals->untimed && totals->first_untimed < whole->last_timestamp;
    struct exception_row subject = {selection, totals,
                                    untimed || swo_selection_is_lossy(selection)};
    struct swo_exception_name name =
        swo_symbols_exception(swo_selection_symbols(selection), number);
    swo_json_set_count(row, "number", number);
    swo_json_set_text(row, "name", name.name);
    swo_json_set_text(row, "handler", name.handler);
    swo_json_set_count(row, "enters", totals->actions[SWO_ENTER]);
    swo_json_set_count(row, "exits", totals->actions[SWO_EXIT]);
    swo_json_set_count(row, "returns", totals->actions[SWO_RETURN]);
    swo_json_set_count(row, "timed_runs", totals->total.count);
    swo_json_set_count(row, "max_depth", totals->max_depth);
    swo_json_set_count(row, "tail_chained", totals->tail_chained);
    swo_json_set_count(row, "preempted", totals->preempted);
    add_durations(&subject, number, row);
    add_period(&subject, row);
    swo_json_set(row, "worst",
                 totals->total.count ? describe_worst(selection, &totals->worst) : json_null());
    add_histogram(&totals->histogram, row);
}

void swo_exceptions_describe(const struct swo_selection *selection, uint64_t limit, json_t *result)
{
    const struct swo_exceptions *exceptions =
        swo_summary_part(selection->summary, SWO_ANALYSIS_EXCEPTIONS);
    swo_selection_describe(selection, result);
    swo_json_set_count(result, "overflows",
                       swo_selection_traffic(selection)->packets[SWO_OVERFLOW]);
    json_t *rows = swo_json_add_array(result, "exceptions");
    uint64_t depth = 0;
    /* Thread mode, which is number 0, comes last. */
    for (unsigned place = 1; place <= SWO_EXCEPTION_COUNT; place++) {
        unsigned number = place % SWO_EXCEPTION_COUNT;
        const struct swo_exception_totals *totals = exceptions->totals[number];
        if (totals && json_array_size(rows) < limit)
            describe(selection, number, totals, swo_json_append_object(rows));
        depth = SWO_MAX(depth, totals ? totals->max_depth : 0);
    }
    swo_json_set_count(result, "max_depth", depth);

    if (!swo_selection_traffic(selection)->packets[SWO_EXCEPTION]) {
        swo_json_note(result, "info", "empty",
                      "There is no exception trace. Record with --exceptions.");
    } else if (swo_selection_is_lossy(selection)) {
        char *loss = swo_selection_describe_loss(selection);
        swo_json_note(
            result, "warning", "overflow",
            "After %s, events may be missing. A run with a loss inside it is not timed, so "
            "counts, totals and the maximum are lower bounds.",
            loss);
        free(loss);
    }
}

static enum swo_status summarise(struct swo_recording *recording, const struct swo_query *query,
                                 json_t *result, struct swo_error *err)
{
    struct swo_selection selection;
    SWO_TRY(swo_selection_open(&selection, recording, query->window, err));
    swo_exceptions_describe(&selection, query->events ? UINT64_MAX : query->limit, result);
    return SWO_OK;
}

const struct swo_view swo_view_exceptions = {
    .name = "exceptions",
    .help = "Interrupts: counts, times, jitter and the worst run. --events lists each one.",
    .summarise = summarise,
    .list = &swo_exception_events,
    .list_on_request = true,
};
