#include "analysis/wait_state.h"

#include <string.h>

#include "base/alloc.h"

struct swo_wait_event swo_wait_event_since(const struct swo_wait_state *state,
                                           enum swo_wait_event_kind kind, unsigned task,
                                           struct swo_since since)
{
    /* Copying it is faster than the string instruction that compilers clear it with. */
    static const struct swo_wait_event blank = {.other = SWO_NO_TASK, .items = -1};
    struct swo_wait_event event = blank;
    event.kind = kind;
    event.task = task;
    event.begin = SWO_MIN(since.cycle, state->cycle);
    event.end = state->cycle;
    event.cycles = state->time - since.time;
    event.approximate = since.approximate || state->approximate;
    event.unplaced = state->unplaced;
    event.began_earlier = since.began_earlier;
    return event;
}

struct swo_wait_event swo_wait_state_of(const struct swo_wait_state *state, unsigned task)
{
    const struct swo_task_waits *waits = &state->tasks[task];
    struct swo_wait_event event =
        swo_wait_event_since(state, SWO_WAIT_STATE, task, waits->in_state);
    event.state = waits->state;
    if (waits->state == SWO_STATE_BLOCKED) {
        event.reason = waits->reason;
        event.object = waits->object;
        event.other = waits->holder_1 && swo_is_lock(&state->objects[waits->object])
                          ? waits->holder_1 - 1
                          : SWO_NO_TASK;
    }
    return event;
}

unsigned swo_wait_holder_of(const struct swo_wait_state *state, unsigned task)
{
    const struct swo_object_waits *lock = &state->objects[state->tasks[task].object];
    return state->lock_waiters >> task & 1 && lock->holder_1 && !lock->signalled
               ? lock->holder_1 - 1
               : SWO_NO_TASK;
}

void swo_wait_tell_wait(const struct swo_wait_state *state, unsigned task, bool unfinished,
                        swo_wait_event_fn *tell, void *context)
{
    const struct swo_task_waits *waits = &state->tasks[task];
    if (waits->reason < SWO_BLOCK_TO_TAKE)
        return;
    struct swo_wait_event event = swo_wait_event_since(state, SWO_WAIT_WAIT, task, waits->blocked);
    bool lock = waits->reason == SWO_BLOCK_TO_TAKE && swo_is_lock(&state->objects[waits->object]);
    event.object = waits->object;
    event.reason = waits->reason;
    event.unfinished = unfinished;
    event.other = lock && waits->holder_1 ? waits->holder_1 - 1 : SWO_NO_TASK;
    event.holder_unknown = lock && (event.other == SWO_NO_TASK || event.other == SWO_TASK_OTHER ||
                                    !waits->has_priority);
    event.holder_unknown |= state->objects[waits->object].unreported;
    tell(context, &event);
    if (!lock || !waits->instead.total)
        return;
    event.kind = SWO_WAIT_INVERSION;
    event.instead = waits->instead;
    tell(context, &event);
}

bool swo_wait_find_deadlock(const struct swo_wait_state *state, unsigned task,
                            struct swo_wait_event *deadlock)
{
    struct swo_wait_circle circle = {0};
    unsigned lowest = task, last = task;
    for (unsigned at = task, length = 0; !length || at != task; length++) {
        lowest = SWO_MIN(lowest, at);
        last = state->tasks[at].blocked.time > state->tasks[last].blocked.time ? at : last;
        at = swo_wait_holder_of(state, at);
        if (at == SWO_NO_TASK || length == SWO_DEADLOCK_LIMIT)
            return false;
    }
    /* From the lowest id, so that one deadlock always reads the same. */
    for (unsigned at = lowest; !circle.count || at != lowest; at = swo_wait_holder_of(state, at)) {
        circle.tasks[circle.count] = (uint8_t)at;
        circle.objects[circle.count++] = (uint8_t)state->tasks[at].object;
        circle.doubtful |= !swo_is_lock(&state->objects[state->tasks[at].object]);
    }
    /* A task that waits on the semaphore it took last mostly just waits for the next signal. */
    if (circle.count == 1 && circle.doubtful)
        return false;
    *deadlock = swo_wait_event_since(state, SWO_WAIT_DEADLOCK, lowest, state->tasks[last].blocked);
    deadlock->object = circle.objects[0];
    deadlock->other = swo_wait_holder_of(state, lowest);
    deadlock->circle = circle;
    return true;
}

static void tell_unfinished(struct swo_wait_event event, swo_wait_event_fn *tell, void *context)
{
    event.unfinished = true;
    tell(context, &event);
}

static void tell_open_task(const struct swo_wait_state *state, unsigned task,
                           swo_wait_event_fn *tell, void *context)
{
    const struct swo_task_waits *waits = &state->tasks[task];
    struct swo_wait_event event;
    if (waits->state && state->running_1)
        tell_unfinished(swo_wait_state_of(state, task), tell, context);
    if (waits->latency.open)
        tell_unfinished(swo_wait_event_since(state, SWO_WAIT_LATENCY, task, waits->latency), tell,
                        context);
    if (waits->response.open) {
        event = swo_wait_event_since(state, SWO_WAIT_RESPONSE, task, waits->response);
        /* On a semaphore that may prove to be no lock, it may have ended where it blocked. */
        if (state->lock_waiters >> task & 1 && !swo_is_lock(&state->objects[waits->object])) {
            event.cycles = waits->blocked.time - waits->response.time;
            event.end = SWO_MAX(waits->blocked.cycle, event.begin);
        }
        tell_unfinished(event, tell, context);
    }
    if (waits->blocked.open)
        swo_wait_tell_wait(state, task, true, tell, context);
    if (swo_wait_find_deadlock(state, task, &event) && event.task == task)
        tell_unfinished(event, tell, context);
}

void swo_wait_tell_open(const struct swo_wait_state *state, swo_wait_event_fn *tell, void *context)
{
    if (state->loss.open)
        tell_unfinished(swo_wait_event_since(state, SWO_WAIT_LOSS, SWO_NO_TASK, state->loss), tell,
                        context);
    if (!state->following)
        return;
    for (unsigned task = 0; task < SWO_TASK_COUNT; task++)
        tell_open_task(state, task, tell, context);
    for (unsigned id = 0; id < SWO_FIRST_NOTIFICATION; id++) {
        const struct swo_object_waits *object = &state->objects[id];
        if (!object->holder_1 || !swo_is_lock(object))
            continue;
        struct swo_wait_event hold =
            swo_wait_event_since(state, SWO_WAIT_HOLD, object->holder_1 - 1, object->held);
        hold.object = id;
        tell_unfinished(hold, tell, context);
    }
}

static void note_kind(void *kinds, const struct swo_wait_event *event)
{
    *(unsigned *)kinds |= 1u << event->kind;
}

bool swo_wait_has_open(const struct swo_wait_state *state, enum swo_wait_event_kind kind)
{
    unsigned kinds = 0;
    swo_wait_tell_open(state, note_kind, &kinds);
    return kinds >> kind & 1;
}

static void save_since(struct swo_since since, struct swo_buffer *out)
{
    swo_put_number(out, since.open ? 1u | since.began_earlier << 1 | since.approximate << 2 : 0);
    if (!since.open)
        return;
    swo_put_number(out, since.time);
    swo_put_number(out, since.cycle);
}

static struct swo_since load_since(struct swo_fields *in)
{
    uint64_t flags = swo_get_at_most(in, 7);
    struct swo_since since = {flags & 1, flags & 2, flags & 4, 0, 0};
    if (since.open) {
        since.time = swo_get_number(in);
        since.cycle = swo_get_number(in);
    }
    return since;
}

void swo_ran_instead_save(const struct swo_ran_instead *instead, struct swo_buffer *out)
{
    swo_put_number(out, instead->total);
    for (size_t i = 0; instead->total && i < SWO_INSTEAD_LIMIT; i++) {
        swo_put_number(out, instead->tasks[i]);
        swo_put_number(out, instead->cycles[i]);
    }
}

struct swo_ran_instead swo_ran_instead_load(struct swo_fields *in)
{
    struct swo_ran_instead instead = {.total = swo_get_number(in)};
    for (size_t i = 0; instead.total && i < SWO_INSTEAD_LIMIT; i++) {
        instead.tasks[i] = (uint8_t)swo_get_at_most(in, SWO_TASK_COUNT - 1);
        instead.cycles[i] = swo_get_number(in);
    }
    return instead;
}

static void save_task(const struct swo_task_waits *task, struct swo_buffer *out)
{
    const uint64_t numbers[] = {task->state,        task->reason,        task->object,
                                task->holder_1,     task->waker_1,       task->woken_in,
                                task->has_priority, (uint32_t)task->own, (uint32_t)task->in_force};
    for (size_t i = 0; i < SWO_COUNT(numbers); i++)
        swo_put_number(out, numbers[i]);
    save_since(task->in_state, out);
    save_since(task->latency, out);
    save_since(task->response, out);
    save_since(task->blocked, out);
    swo_ran_instead_save(&task->instead, out);
}

static void load_task(struct swo_task_waits *task, struct swo_fields *in)
{
    task->state = swo_get_at_most(in, SWO_STATE_COUNT - 1);
    task->reason = swo_get_at_most(in, SWO_BLOCK_REASON_COUNT - 1);
    task->object = swo_get_at_most(in, SWO_OBJECT_COUNT - 1);
    task->holder_1 = swo_get_at_most(in, SWO_TASK_COUNT);
    task->waker_1 = swo_get_at_most(in, SWO_TASK_COUNT);
    task->woken_in = swo_get_at_most(in, SWO_EXCEPTION_COUNT - 1);
    task->has_priority = swo_get_at_most(in, 1);
    task->own = (int32_t)swo_get_at_most(in, UINT32_MAX);
    task->in_force = (int32_t)swo_get_at_most(in, UINT32_MAX);
    task->in_state = load_since(in);
    task->latency = load_since(in);
    task->response = load_since(in);
    task->blocked = load_since(in);
    task->instead = swo_ran_instead_load(in);
}

void swo_wait_state_save(const struct swo_wait_state *state, struct swo_buffer *out)
{
    swo_put_number(out, state->stream_1);
    if (!state->stream_1)
        return;
    const uint64_t numbers[] = {state->any,         state->following,   state->low_is_urgent,
                                state->approximate, state->time,        state->cycle,
                                state->running_1,   state->lock_waiters};
    for (size_t i = 0; i < SWO_COUNT(numbers); i++)
        swo_put_number(out, numbers[i]);
    swo_put_number(out, state->unplaced);
    save_since(state->loss, out);
    for (unsigned id = 0; id < SWO_TASK_COUNT; id++) {
        if (state->tasks[id].state || state->tasks[id].has_priority) {
            swo_put_number(out, id + 1);
            save_task(&state->tasks[id], out);
        }
    }
    swo_put_number(out, 0);
    for (unsigned id = 0; id < SWO_FIRST_NOTIFICATION; id++) {
        const struct swo_object_waits *object = &state->objects[id];
        if (!object->kind && !object->known)
            continue;
        swo_put_number(out, id + 1);
        swo_put_number(out, object->kind);
        swo_put_number(out, object->known | object->given_back << 1 | object->signalled << 2 |
                                object->unreported << 3);
        swo_put_number(out, object->holder_1);
        save_since(object->held, out);
    }
    swo_put_number(out, 0);
}

void swo_wait_state_load(struct swo_wait_state *state, struct swo_fields *in)
{
    memset(state, 0, sizeof *state);
    state->stream_1 = swo_get_at_most(in, UINT16_MAX);
    if (!state->stream_1)
        return;
    state->any = swo_get_at_most(in, 1);
    state->following = swo_get_at_most(in, 1);
    state->low_is_urgent = swo_get_at_most(in, 1);
    state->approximate = swo_get_at_most(in, 1);
    state->time = swo_get_number(in);
    state->cycle = swo_get_number(in);
    state->running_1 = swo_get_at_most(in, SWO_TASK_COUNT);
    state->lock_waiters = swo_get_number(in);
    state->unplaced = swo_get_at_most(in, 1);
    state->loss = load_since(in);
    for (unsigned id_1; (id_1 = swo_get_at_most(in, SWO_TASK_COUNT));)
        load_task(&state->tasks[id_1 - 1], in);
    for (unsigned id_1; (id_1 = swo_get_at_most(in, SWO_FIRST_NOTIFICATION));) {
        struct swo_object_waits *object = &state->objects[id_1 - 1];
        object->kind = swo_get_at_most(in, SWO_OBJECT_KIND_COUNT - 1);
        uint64_t flags = swo_get_at_most(in, 15);
        object->known = flags & 1;
        object->given_back = flags & 2;
        object->signalled = flags & 4;
        object->unreported = flags & 8;
        object->holder_1 = swo_get_at_most(in, SWO_TASK_COUNT);
        object->held = load_since(in);
    }
}
