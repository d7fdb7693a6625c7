#include "views/wait_findings.h"

#include <math.h>
#include <string.h>

#include "base/units.h"
#include "views/incidents.h"
#include "views/wait_figures.h"

static struct swo_task_name task_name(const struct swo_wait_reading *reading, unsigned task)
{
    return swo_task_name(swo_recording_tasks(reading->recording), task);
}

static void say_length(struct swo_buffer *text, const struct swo_wait_reading *reading,
                       const struct swo_wait_event *event, struct swo_figure cycles)
{
    double clock_hz = swo_recording_clock_at(reading->recording, event->begin);
    if (cycles.quality == SWO_LOWER_BOUND)
        swo_buffer_printf(text, "at least ");
    double length = cycles.quality == SWO_LOWER_BOUND ? cycles.low : cycles.value;
    if (clock_hz > 0)
        swo_buffer_printf(text, "%s", swo_show_seconds(length / clock_hz).text);
    else
        swo_buffer_printf(text, "%s cycles", swo_show_count(length).text);
}

static struct swo_figure instead_length(const struct swo_wait_reading *reading,
                                        const struct swo_wait_event *event, uint64_t cycles)
{
    struct swo_wait_event part = *event;
    part.cycles = cycles;
    part.end = part.begin; /* none of it is assumed */
    return swo_wait_length(reading, &part);
}

/* Adds the tasks that ran instead to the row and to the sentence, the longest first. */
static void add_runners(const struct swo_wait_reading *reading, const struct swo_wait_event *event,
                        json_t *row, struct swo_buffer *text)
{
    struct swo_ran_instead instead = event->instead;
    json_t *runners = swo_json_add_array(row, "runners");
    size_t count = 0;
    while (count < SWO_INSTEAD_LIMIT && instead.cycles[count])
        count++;
    for (size_t told = 0; told < count; told++) {
        size_t most = 0;
        for (size_t i = 1; i < count; i++)
            most = instead.cycles[i] > instead.cycles[most] ? i : most;
        struct swo_task_name name = task_name(reading, instead.tasks[most]);
        json_t *runner = swo_json_append_object(runners);
        swo_json_set_text(runner, "name", name.text);
        swo_json_set_figure(runner, "cycles", instead_length(reading, event, instead.cycles[most]));
        swo_buffer_printf(text, "%s%s", !told ? "" : told + 1 < count ? ", " : " and ", name.text);
        if (!told)
            swo_json_set_text(row, "ran_instead", name.text);
        instead.cycles[most] = 0;
    }
}

static json_t *describe_inversion(const struct swo_wait_reading *reading,
                                  const struct swo_wait_event *event)
{
    json_t *row = json_object();
    struct swo_task_name task = task_name(reading, event->task),
                         holder = task_name(reading, event->other);
    struct swo_task_name object = swo_object_name(reading->recording, event->object);
    enum swo_object_kind kind = swo_object_kind_of(reading->recording, event->object);
    struct swo_figure cycles = swo_wait_length(reading, event);
    struct swo_figure instead = instead_length(reading, event, event->instead.total);
    swo_wait_describe_moment(reading, event->begin, row);
    swo_json_set_text(row, "task", task.text);
    swo_json_set_text(row, "object", object.text);
    swo_json_set_text(row, "holder", holder.text);
    swo_json_set_figure(row, "cycles", cycles);
    swo_json_set_figure(row, "instead_cycles", instead);

    struct swo_buffer text = {0};
    swo_buffer_printf(&text, "%s waited ", task.text);
    say_length(&text, reading, event, cycles);
    swo_buffer_printf(&text, " for the %s %s, which %s held, while the less urgent ",
                      swo_object_kind_name(kind), object.text, holder.text);
    add_runners(reading, event, row, &text);
    swo_buffer_printf(&text, " ran instead for ");
    say_length(&text, reading, event, instead);
    swo_json_set_text(row, "text", swo_buffer_text(&text));
    swo_json_set_text(
        row, "advice",
        kind == SWO_OBJECT_SEMAPHORE
            ? "Make it a mutex: a semaphore does not lend the waiter's priority to its holder."
            : "The holder did not get the waiter's priority. It may be waiting for another "
              "lock, or this mutex may not inherit.");
    swo_buffer_free(&text);
    return row;
}

static json_t *describe_deadlock(const struct swo_wait_reading *reading,
                                 const struct swo_wait_event *event)
{
    const struct swo_wait_circle *circle = &event->circle;
    json_t *row = json_object();
    struct swo_figure cycles = swo_wait_length(reading, event);
    struct swo_buffer text = {0};
    swo_wait_describe_moment(reading, event->begin, row);
    swo_json_set_figure(row, "cycles", cycles);
    swo_json_set_bool(row, "ended", !event->unfinished);
    swo_json_set_bool(row, "certain", !circle->doubtful);
    json_t *waits = swo_json_add_array(row, "waits");
    for (size_t i = 0; i < circle->count; i++) {
        struct swo_task_name task = task_name(reading, circle->tasks[i]);
        struct swo_task_name holder = task_name(reading, circle->tasks[(i + 1) % circle->count]);
        struct swo_task_name object = swo_object_name(reading->recording, circle->objects[i]);
        json_t *wait = swo_json_append_object(waits);
        swo_json_set_text(wait, "task", task.text);
        swo_json_set_text(wait, "object", object.text);
        swo_json_set_text(wait, "holder", holder.text);
        swo_buffer_printf(&text, "%s%s waited for %s, which %s held", i ? ", and " : "", task.text,
                          object.text, circle->count > 1 ? holder.text : "it already");
    }
    swo_buffer_printf(&text, event->unfinished ? "; this lasted " : "; a wait was given up after ");
    say_length(&text, reading, event, cycles);
    swo_buffer_printf(&text, "%s%s", event->began_earlier ? ", and had begun earlier" : "",
                      circle->doubtful ? ", if these semaphores are locks" : "");
    swo_json_set_text(row, "text", swo_buffer_text(&text));
    swo_buffer_free(&text);
    return row;
}

static int longest_first(const void *a, const void *b)
{
    const struct swo_wait_event *one = a, *other = b;
    if (one->cycles != other->cycles)
        return one->cycles > other->cycles ? -1 : 1;
    return (one->begin > other->begin) - (one->begin < other->begin);
}

static void sort_inversions(const struct swo_wait_totals *totals,
                            struct swo_wait_event sorted[SWO_INVERSIONS_KEPT])
{
    memcpy(sorted, totals->inversions, totals->inversions_kept * sizeof *sorted);
    qsort(sorted, totals->inversions_kept, sizeof *sorted, longest_first);
}

static struct swo_figure count_of(const struct swo_wait_reading *reading, uint64_t count)
{
    if (!reading->ending->following && !reading->totals.losses)
        return swo_unavailable(SWO_NO_WAITS_HINT);
    if (reading->totals.unexplained)
        return swo_ranged(SWO_LOWER_BOUND, (double)count, (double)count, INFINITY,
                          "some waits were for a lock whose holder was not recorded");
    return swo_wait_count(reading, (double)count);
}

void swo_waits_describe_findings(const struct swo_wait_reading *reading, uint64_t limit,
                                 json_t *result)
{
    const struct swo_wait_totals *totals = &reading->totals;
    struct swo_wait_event sorted[SWO_INVERSIONS_KEPT];
    sort_inversions(totals, sorted);
    swo_json_set_figure(result, "inversion_count", count_of(reading, totals->inversion_count));
    json_t *inversions = swo_json_add_array(result, "inversions");
    for (size_t i = 0; i < totals->inversions_kept && i < limit; i++)
        json_array_append_new(inversions, describe_inversion(reading, &sorted[i]));
    swo_json_set_figure(result, "deadlock_count", count_of(reading, totals->deadlocks_kept));
    json_t *deadlocks = swo_json_add_array(result, "deadlocks");
    for (size_t i = 0; i < totals->deadlocks_kept && i < limit; i++)
        json_array_append_new(deadlocks, describe_deadlock(reading, &totals->deadlocks[i]));
}

/* Of incidents with one name only the first stays, so each task and lock is told once. */
static void add_incident(const struct swo_incident_list *list, enum swo_incident_kind kind,
                         const char *what, const struct swo_wait_reading *reading,
                         const struct swo_wait_event *event, json_t *row)
{
    char *name = swo_format("%s of %s on %s", what, task_name(reading, event->task).text,
                            swo_object_name(reading->recording, event->object).text);
    swo_incident_add(
        list,
        (struct swo_incident){
            .kind = kind, .name = name, .cycle = event->begin, .doubtful = event->circle.doubtful},
        "%s", swo_json_get_text(row, "text"));
    free(name);
    json_decref(row);
}

/* NULL if the recording has nothing of the kind, so that a window need not be decoded. */
static struct swo_wait_reading *read_selection(const struct swo_selection *selection,
                                               enum swo_wait_event_kind kind)
{
    if (!selection->recording)
        return NULL;
    const struct swo_waits *waits = swo_recording_waits(selection->recording);
    const struct swo_wait_totals *whole = swo_waits_totals(waits);
    if (!(kind == SWO_WAIT_DEADLOCK ? whole->deadlocks_kept : whole->inversion_count) &&
        !swo_wait_has_open(swo_waits_ending(waits), kind))
        return NULL;
    struct swo_window window = {selection->from,
                                selection->reaches_end ? UINT64_MAX : selection->to};
    struct swo_wait_reading *reading;
    struct swo_error ignored; /* the view notes damage by itself */
    swo_wait_reading_make(selection->recording, window, &reading, &ignored);
    return reading;
}

void swo_incidents_add_deadlocks(const struct swo_incident_list *list)
{
    struct swo_wait_reading *reading = read_selection(list->selection, SWO_WAIT_DEADLOCK);
    for (size_t i = 0; reading && i < reading->totals.deadlocks_kept; i++) {
        const struct swo_wait_event *event = &reading->totals.deadlocks[i];
        add_incident(list, SWO_INCIDENT_DEADLOCK, "Deadlock", reading, event,
                     describe_deadlock(reading, event));
    }
    swo_wait_reading_free(reading);
}

json_t *swo_inversions_of(const struct swo_selection *selection)
{
    struct swo_incident_list list = {selection, json_array()};
    struct swo_wait_reading *reading = read_selection(selection, SWO_WAIT_INVERSION);
    struct swo_wait_event sorted[SWO_INVERSIONS_KEPT];
    if (reading)
        sort_inversions(&reading->totals, sorted);
    for (size_t i = 0; reading && i < reading->totals.inversions_kept; i++)
        add_incident(&list, SWO_INCIDENT_INVERSION, "Priority inversion", reading, &sorted[i],
                     describe_inversion(reading, &sorted[i]));
    swo_wait_reading_free(reading);
    return list.rows;
}
