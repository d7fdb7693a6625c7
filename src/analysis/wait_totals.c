#include "analysis/wait_totals.h"

#include <string.h>

static struct swo_task_wait_total *task_of(struct swo_wait_totals *totals, unsigned id)
{
    if (!totals->tasks[id])
        totals->tasks[id] = swo_alloc(1, sizeof *totals->tasks[id]);
    return totals->tasks[id];
}

struct swo_object_total *swo_wait_totals_object(struct swo_wait_totals *totals, unsigned id)
{
    if (!totals->objects[id])
        totals->objects[id] = swo_alloc(1, sizeof *totals->objects[id]);
    return totals->objects[id];
}

static struct swo_bucket *buckets_of(struct swo_wait_times *times)
{
    if (!times->buckets)
        times->buckets = swo_alloc(SWO_HISTOGRAM_BUCKETS, sizeof *times->buckets);
    return times->buckets;
}

/* Of two that tie, one that was seen whole says more. */
static void keep_longest(struct swo_wait_times *times, const struct swo_wait_event *event)
{
    const struct swo_wait_event *kept = &times->longest;
    if (!swo_wait_times_any(times) || event->cycles > kept->cycles ||
        (event->cycles == kept->cycles && kept->began_earlier))
        times->longest = *event;
}

static void add_time(struct swo_wait_times *times, const struct swo_wait_event *event)
{
    keep_longest(times, event);
    if (event->began_earlier || event->unfinished) {
        times->partial++;
        return;
    }
    times->count++;
    times->sum += event->cycles;
    swo_buckets_add(buckets_of(times), event->cycles);
}

/* One that keeps coming must not crowd out a rare one. */
static void keep_inversion(struct swo_wait_totals *totals, const struct swo_wait_event *event)
{
    struct swo_wait_event *kept = totals->inversions, *least = NULL, *least_alike = NULL;
    size_t alike = 0;
    for (struct swo_wait_event *at = kept; at < kept + totals->inversions_kept; at++) {
        least = least && least->cycles < at->cycles ? least : at;
        if (at->task != event->task || at->object != event->object)
            continue;
        least_alike = alike++ && least_alike->cycles < at->cycles ? least_alike : at;
    }
    struct swo_wait_event *full = alike >= SWO_INVERSIONS_KEPT_ALIKE               ? least_alike
                                  : totals->inversions_kept == SWO_INVERSIONS_KEPT ? least
                                                                                   : NULL;
    if (!full)
        kept[totals->inversions_kept++] = *event;
    else if (event->cycles > full->cycles)
        *full = *event;
}

/* A deadlock that outlasts a loss is seen again after it. It keeps its first moment. */
static void keep_deadlock(struct swo_wait_totals *totals, const struct swo_wait_event *event)
{
    const struct swo_wait_circle *circle = &event->circle;
    for (size_t i = 0; i < totals->deadlocks_kept; i++) {
        struct swo_wait_event *kept = &totals->deadlocks[i];
        if (kept->circle.count != circle->count ||
            memcmp(kept->circle.tasks, circle->tasks, circle->count) != 0 ||
            memcmp(kept->circle.objects, circle->objects, circle->count) != 0)
            continue;
        if (kept->unfinished && event->began_earlier)
            kept->cycles = SWO_MAX(kept->cycles, event->cycles);
        else if (event->cycles > kept->cycles)
            *kept = *event;
        return;
    }
    if (totals->deadlocks_kept < SWO_DEADLOCKS_KEPT)
        totals->deadlocks[totals->deadlocks_kept++] = *event;
}

static void add_use(struct swo_object_total *object, const struct swo_wait_event *event)
{
    object->gives += event->kind == SWO_WAIT_GIVE && !event->began_earlier;
    object->takes += event->kind == SWO_WAIT_TAKE && !event->began_earlier;
    /* Before a take there was one more. */
    int64_t most = event->items + (event->kind == SWO_WAIT_TAKE && !event->began_earlier);
    if (event->items >= 0)
        object->most_items_1 = SWO_MAX(object->most_items_1, (uint64_t)most + 1);
}

void swo_wait_totals_add(void *context, const struct swo_wait_event *event)
{
    struct swo_wait_totals *totals = context;
    totals->any = true;
    switch (event->kind) {
    case SWO_WAIT_STATE:
        task_of(totals, event->task)->cycles[event->state] += event->cycles;
        totals->tasks[event->task]->changes += !event->began_earlier;
        break;
    case SWO_WAIT_LATENCY:
        add_time(&task_of(totals, event->task)->latency, event);
        break;
    case SWO_WAIT_RESPONSE:
        add_time(&task_of(totals, event->task)->response, event);
        break;
    case SWO_WAIT_WAIT:
        add_time(&swo_wait_totals_object(totals, event->object)->wait, event);
        totals->unexplained += event->holder_unknown;
        if (event->other != SWO_NO_TASK || event->holder_unknown)
            add_time(&task_of(totals, event->task)->lock_wait, event);
        break;
    case SWO_WAIT_HOLD:
        add_time(&swo_wait_totals_object(totals, event->object)->hold, event);
        break;
    case SWO_WAIT_INVERSION:
        totals->inversion_count++;
        swo_wait_totals_object(totals, event->object)->inversions++;
        keep_inversion(totals, event);
        break;
    case SWO_WAIT_DEADLOCK:
        keep_deadlock(totals, event);
        break;
    case SWO_WAIT_TAKE:
    case SWO_WAIT_GIVE:
        add_use(swo_wait_totals_object(totals, event->object), event);
        break;
    default:
        totals->losses++;
    }
}

void swo_wait_totals_clear(struct swo_wait_totals *totals)
{
    if (!totals->any)
        return;
    for (unsigned id = 0; id < SWO_TASK_COUNT; id++) {
        struct swo_task_wait_total *task = totals->tasks[id];
        if (!task)
            continue;
        free(task->latency.buckets);
        free(task->response.buckets);
        free(task->lock_wait.buckets);
        free(task);
    }
    for (unsigned id = 0; id < SWO_OBJECT_COUNT; id++) {
        struct swo_object_total *object = totals->objects[id];
        if (!object)
            continue;
        free(object->wait.buckets);
        free(object->hold.buckets);
        free(object);
    }
    memset(totals, 0, sizeof *totals);
}

static void save_event(const struct swo_wait_event *event, struct swo_buffer *out)
{
    unsigned flags = event->approximate | event->began_earlier << 1 | event->unfinished << 2 |
                     event->circle.doubtful << 3;
    const uint64_t numbers[] = {
        event->kind,  event->task, event->other,  event->object, event->exception,
        event->begin, event->end,  event->cycles, flags,         event->circle.count};
    for (size_t i = 0; i < SWO_COUNT(numbers); i++)
        swo_put_number(out, numbers[i]);
    for (size_t i = 0; i < event->circle.count; i++) {
        swo_put_number(out, event->circle.tasks[i]);
        swo_put_number(out, event->circle.objects[i]);
    }
    swo_ran_instead_save(&event->instead, out);
}

static struct swo_wait_event load_event(struct swo_fields *in)
{
    struct swo_wait_event event = {.kind = swo_get_at_most(in, SWO_WAIT_KIND_COUNT - 1)};
    event.task = swo_get_at_most(in, SWO_TASK_COUNT - 1);
    event.other = swo_get_at_most(in, SWO_NO_TASK);
    event.object = swo_get_at_most(in, SWO_OBJECT_COUNT - 1);
    event.exception = swo_get_at_most(in, SWO_EXCEPTION_COUNT - 1);
    event.begin = swo_get_number(in);
    event.end = swo_get_number(in);
    event.cycles = swo_get_number(in);
    uint64_t flags = swo_get_at_most(in, 15);
    event.approximate = flags & 1;
    event.began_earlier = flags & 2;
    event.unfinished = flags & 4;
    event.circle.doubtful = flags & 8;
    event.circle.count = (uint8_t)swo_get_at_most(in, SWO_DEADLOCK_LIMIT);
    for (size_t i = 0; i < event.circle.count; i++) {
        event.circle.tasks[i] = (uint8_t)swo_get_at_most(in, SWO_TASK_COUNT - 1);
        event.circle.objects[i] = (uint8_t)swo_get_at_most(in, SWO_OBJECT_COUNT - 1);
    }
    event.instead = swo_ran_instead_load(in);
    return event;
}

static void save_times(const struct swo_wait_times *times, struct swo_buffer *out)
{
    swo_put_number(out, times->count);
    swo_put_number(out, times->partial);
    if (!swo_wait_times_any(times))
        return;
    swo_put_number(out, times->sum);
    save_event(&times->longest, out);
    if (times->count)
        swo_buckets_save(times->buckets, out);
}

static void merge_times(struct swo_wait_times *times, struct swo_fields *in)
{
    uint64_t count = swo_get_number(in), partial = swo_get_number(in);
    if (!count && !partial)
        return;
    times->sum += swo_get_number(in);
    struct swo_wait_event longest = load_event(in);
    keep_longest(times, &longest);
    times->count += count;
    times->partial += partial;
    if (count)
        swo_buckets_merge(buckets_of(times), in);
}

static void save_object(const struct swo_object_total *object, struct swo_buffer *out)
{
    swo_put_number(out, object->declared);
    if (object->declared) {
        swo_put_number(out, object->kind);
        swo_put_number(out, object->address);
        swo_put_bytes(out, object->name, strlen(object->name));
    }
    swo_put_number(out, object->gives);
    swo_put_number(out, object->takes);
    swo_put_number(out, object->inversions);
    swo_put_number(out, object->most_items_1);
    save_times(&object->wait, out);
    save_times(&object->hold, out);
}

static void merge_object(struct swo_object_total *object, struct swo_fields *in)
{
    if (swo_get_at_most(in, 1)) {
        object->declared = true;
        object->kind = swo_get_at_most(in, SWO_OBJECT_KIND_COUNT - 1);
        object->address = swo_get_at_most(in, UINT32_MAX);
        struct swo_fields name = swo_get_bytes(in, SWO_LABEL_NAME_LIMIT);
        if (name.left) {
            memcpy(object->name, name.at, name.left);
            object->name[name.left] = '\0';
        }
    }
    object->gives += swo_get_number(in);
    object->takes += swo_get_number(in);
    object->inversions += swo_get_number(in);
    uint64_t most_items_1 = swo_get_number(in);
    object->most_items_1 = SWO_MAX(object->most_items_1, most_items_1);
    merge_times(&object->wait, in);
    merge_times(&object->hold, in);
}

static void save_events(const struct swo_wait_event *events, size_t count, struct swo_buffer *out)
{
    swo_put_number(out, count);
    for (size_t i = 0; i < count; i++)
        save_event(&events[i], out);
}

void swo_wait_totals_save(const struct swo_wait_totals *totals, struct swo_buffer *out)
{
    swo_put_number(out, totals->any);
    if (!totals->any)
        return;
    swo_put_number(out, totals->losses);
    swo_put_number(out, totals->unexplained);
    swo_put_number(out, totals->inversion_count);
    for (unsigned id = 0; id < SWO_TASK_COUNT; id++) {
        const struct swo_task_wait_total *task = totals->tasks[id];
        if (!task)
            continue;
        swo_put_number(out, id + 1);
        swo_put_numbers(out, task->cycles, SWO_STATE_COUNT);
        swo_put_number(out, task->changes);
        save_times(&task->latency, out);
        save_times(&task->response, out);
        save_times(&task->lock_wait, out);
    }
    swo_put_number(out, 0);
    for (unsigned id = 0; id < SWO_OBJECT_COUNT; id++) {
        if (totals->objects[id]) {
            swo_put_number(out, id + 1);
            save_object(totals->objects[id], out);
        }
    }
    swo_put_number(out, 0);
    save_events(totals->inversions, totals->inversions_kept, out);
    save_events(totals->deadlocks, totals->deadlocks_kept, out);
}

void swo_wait_totals_merge(struct swo_wait_totals *totals, struct swo_fields *in)
{
    if (!swo_get_at_most(in, 1))
        return;
    totals->any = true;
    totals->losses += swo_get_number(in);
    totals->unexplained += swo_get_number(in);
    totals->inversion_count += swo_get_number(in);
    for (unsigned id_1; (id_1 = swo_get_at_most(in, SWO_TASK_COUNT));) {
        struct swo_task_wait_total *task = task_of(totals, id_1 - 1);
        swo_add_numbers(in, task->cycles, SWO_STATE_COUNT);
        task->changes += swo_get_number(in);
        merge_times(&task->latency, in);
        merge_times(&task->response, in);
        merge_times(&task->lock_wait, in);
    }
    for (unsigned id_1; (id_1 = swo_get_at_most(in, SWO_OBJECT_COUNT));)
        merge_object(swo_wait_totals_object(totals, id_1 - 1), in);
    for (uint64_t left = swo_get_at_most(in, SWO_INVERSIONS_KEPT); left; left--) {
        struct swo_wait_event event = load_event(in);
        keep_inversion(totals, &event);
    }
    for (uint64_t left = swo_get_at_most(in, SWO_DEADLOCKS_KEPT); left; left--) {
        struct swo_wait_event event = load_event(in);
        keep_deadlock(totals, &event);
    }
}
