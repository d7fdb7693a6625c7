#include "analysis/waits.h"

#include <string.h>

struct swo_waits {
    uint64_t sequence; /* of the packet at hand */
    uint64_t stop;
    bool stopped;
    swo_wait_event_fn *listen;
    void *context;
    struct swo_wait_state state;
    struct swo_wait_totals totals;
    struct swo_wait_state *merged; /* the ending of merged totals; or NULL */
};

static void emit(void *context, const struct swo_wait_event *event)
{
    struct swo_waits *waits = context;
    swo_wait_totals_add(&waits->totals, event);
    if (!waits->listen)
        return;
    struct swo_wait_event numbered = *event;
    numbered.sequence = waits->sequence;
    waits->listen(waits->context, &numbered);
}

static struct swo_since now_of(const struct swo_wait_state *state, bool began_earlier)
{
    return (struct swo_since){true, began_earlier, state->approximate, state->time, state->cycle};
}

/* The idle task never waits, and id 0 stands for any number of tasks. */
static bool is_followed(unsigned task)
{
    return task > SWO_TASK_IDLE && task < SWO_TASK_COUNT;
}

static void set_state(struct swo_waits *waits, unsigned id, enum swo_task_state next)
{
    struct swo_task_waits *task = &waits->state.tasks[id];
    if (task->state && waits->state.running_1 && task->in_state.time != waits->state.time) {
        struct swo_wait_event event = swo_wait_state_of(&waits->state, id);
        emit(waits, &event);
    }
    task->in_state = now_of(&waits->state, !task->state || task->state == next);
    task->state = next;
}

static void end_latency(struct swo_waits *waits, unsigned id, bool ran)
{
    struct swo_task_waits *task = &waits->state.tasks[id];
    if (!task->latency.open)
        return;
    struct swo_wait_event event =
        swo_wait_event_since(&waits->state, SWO_WAIT_LATENCY, id, task->latency);
    event.other = task->waker_1 ? task->waker_1 - 1 : SWO_NO_TASK;
    event.exception = task->woken_in;
    event.object = task->object;
    task->latency.open = false;
    if (ran)
        emit(waits, &event);
}

/* It ends where the task blocked. */
static void end_response(struct swo_waits *waits, unsigned id)
{
    struct swo_task_waits *task = &waits->state.tasks[id];
    if (!task->response.open)
        return;
    struct swo_wait_event event =
        swo_wait_event_since(&waits->state, SWO_WAIT_RESPONSE, id, task->response);
    event.cycles = task->blocked.time - task->response.time;
    event.end = SWO_MAX(task->blocked.cycle, event.begin);
    task->response.open = false;
    emit(waits, &event);
}

static bool holds_up_response(const struct swo_wait_state *state, const struct swo_task_waits *task)
{
    return task->reason == SWO_BLOCK_TO_GIVE ||
           (task->reason == SWO_BLOCK_TO_TAKE && swo_is_lock(&state->objects[task->object]));
}

static void end_wait(struct swo_waits *waits, unsigned id)
{
    struct swo_wait_state *state = &waits->state;
    struct swo_task_waits *task = &state->tasks[id];
    struct swo_wait_event deadlock;
    if (!task->blocked.open)
        return;
    if (state->lock_waiters >> id & 1 && swo_wait_find_deadlock(state, id, &deadlock) &&
        !deadlock.circle.doubtful)
        emit(waits, &deadlock);
    swo_wait_tell_wait(state, id, false, emit, waits);
    if (!holds_up_response(state, task)) {
        /* Until an object has shown whether it is a lock, neither side of the wait is sure to be
         * whole. */
        bool unsure = state->lock_waiters >> id & 1 && !state->objects[task->object].signalled;
        task->response.began_earlier |= unsure;
        end_response(waits, id);
        if (unsure)
            task->response = now_of(state, true);
    }
    task->blocked.open = false;
    state->lock_waiters &= ~(UINT64_C(1) << id);
}

/* Whether a semaphore is a lock may only show when it is next given. */
static bool may_be_lock(const struct swo_object_waits *object, unsigned waiter)
{
    return swo_is_lock(object) || (object->kind <= SWO_OBJECT_SEMAPHORE && !object->signalled &&
                                   object->holder_1 != waiter + 1);
}

static void take_blocked(struct swo_waits *waits, unsigned id, const struct swo_trace_event *event)
{
    struct swo_wait_state *state = &waits->state;
    struct swo_task_waits *task = &state->tasks[id];
    bool runs = state->running_1 == id + 1;
    if (event->restated && task->state)
        return;
    /* A task that calls to block while it is said to be blocked was restated just before. */
    if (task->blocked.began_earlier && runs)
        task->blocked.open = false;
    end_wait(waits, id);
    end_latency(waits, id, false);
    set_state(waits, id, runs ? SWO_STATE_RUNNING : SWO_STATE_BLOCKED);
    task->blocked = now_of(state, event->restated);
    task->reason = event->count < SWO_BLOCK_REASON_COUNT ? event->count : SWO_BLOCK_UNKNOWN;
    task->object = task->reason >= SWO_BLOCK_TO_TAKE ? event->object % SWO_OBJECT_COUNT : 0;
    task->instead = (struct swo_ran_instead){0};

    const struct swo_object_waits *object = &state->objects[task->object];
    bool on_lock = task->reason == SWO_BLOCK_TO_TAKE && task->object &&
                   task->object < SWO_FIRST_NOTIFICATION && may_be_lock(object, id);
    task->holder_1 = on_lock ? object->holder_1 : 0;
    state->lock_waiters |= (uint64_t)on_lock << id;
    if (!on_lock && task->reason != SWO_BLOCK_TO_GIVE)
        end_response(waits, id);
    else if (!task->response.open)
        task->response = now_of(state, true);
}

static void take_ready(struct swo_waits *waits, unsigned id, const struct swo_trace_event *event)
{
    struct swo_wait_state *state = &waits->state;
    struct swo_task_waits *task = &state->tasks[id];
    bool runs = state->running_1 == id + 1;
    if (task->state && (event->restated || !task->blocked.open))
        return;
    /* Woken from a wait that was not seen, it may be going on with work from before that. */
    bool unseen = event->restated || !task->blocked.open;
    if (!task->blocked.open)
        task->object = SWO_OBJECT_OTHER;
    if (state->lock_waiters >> id & 1 && !event->count)
        state->objects[task->object].unreported = !state->objects[task->object].known;
    set_state(waits, id, runs ? SWO_STATE_RUNNING : SWO_STATE_READY);
    end_wait(waits, id);
    if (!task->response.open)
        task->response = now_of(state, unseen);
    if (event->restated)
        return;
    task->latency = now_of(state, false);
    task->woken_in = event->count % SWO_EXCEPTION_COUNT;
    task->waker_1 = task->woken_in ? 0 : state->running_1;
    if (runs)
        end_latency(waits, id, true);
}

static void start_running(struct swo_waits *waits, unsigned id)
{
    struct swo_task_waits *task = &waits->state.tasks[id];
    bool unannounced = !task->state || task->blocked.open;
    set_state(waits, id, SWO_STATE_RUNNING);
    end_wait(waits, id);
    end_latency(waits, id, true);
    if (unannounced && !task->response.open)
        task->response = now_of(&waits->state, true);
}

static void take_switch(struct swo_waits *waits, unsigned id)
{
    struct swo_wait_state *state = &waits->state;
    unsigned before = state->running_1 - 1;
    /* While none was known to run, any of them may have been running. */
    for (unsigned each = 0; !state->running_1 && each < SWO_TASK_COUNT; each++)
        if (state->tasks[each].state)
            state->tasks[each].in_state = now_of(state, true);
    state->running_1 = id < SWO_TASK_COUNT ? id + 1 : 0;
    if (!state->following || before == id)
        return;
    if (is_followed(before) && state->tasks[before].state)
        set_state(waits, before,
                  state->tasks[before].blocked.open ? SWO_STATE_BLOCKED : SWO_STATE_READY);
    if (is_followed(id))
        start_running(waits, id);
}

static void take_give(struct swo_waits *waits, unsigned id, unsigned giver_1)
{
    struct swo_object_waits *object = &waits->state.objects[id];
    if (!object->holder_1 && giver_1)
        return;
    object->given_back |= giver_1 && giver_1 == object->holder_1;
    object->signalled |=
        (!giver_1 || giver_1 != object->holder_1) && object->kind == SWO_OBJECT_SEMAPHORE;
    if (!object->holder_1 || !swo_is_lock(object))
        return;
    struct swo_wait_event hold =
        swo_wait_event_since(&waits->state, SWO_WAIT_HOLD, object->holder_1 - 1, object->held);
    hold.object = id;
    emit(waits, &hold);
}

static void name_holder(struct swo_wait_state *state, unsigned id)
{
    for (uint64_t left = state->lock_waiters; left; left &= left - 1) {
        struct swo_task_waits *waiter = &state->tasks[__builtin_ctzll(left)];
        if (waiter->object == id && !waiter->instead.total)
            waiter->holder_1 = state->objects[id].holder_1;
    }
}

static void take_use(struct swo_waits *waits, const struct swo_trace_event *given)
{
    struct swo_wait_state *state = &waits->state;
    unsigned id = given->object % SWO_OBJECT_COUNT;
    struct swo_object_waits *object = &state->objects[id];
    unsigned user_1 = given->count                 ? 0
                      : given->id < SWO_TASK_COUNT ? given->id + 1
                                                   : state->running_1;
    bool gives = given->kind == SWO_TRACE_GIVE;
    bool counted = id && id < SWO_FIRST_NOTIFICATION && object->kind != SWO_OBJECT_EVENT_GROUP;
    if (given->restated && object->known)
        return;
    struct swo_wait_event event =
        swo_wait_event_since(state, gives ? SWO_WAIT_GIVE : SWO_WAIT_TAKE,
                             user_1 ? user_1 - 1 : SWO_NO_TASK, now_of(state, given->restated));
    event.object = id;
    event.items =
        counted && given->value >= 0 && given->value <= INT32_MAX ? (int64_t)given->value : -1;
    emit(waits, &event);
    if (!counted)
        return;
    if (gives && !given->restated && (user_1 || given->count))
        take_give(waits, id, user_1);
    /* A semaphore that counts has no one holder. */
    object->signalled |= event.items > gives && object->kind == SWO_OBJECT_SEMAPHORE;
    object->known = true;
    object->unreported = false;
    object->holder_1 = gives ? 0 : user_1;
    object->held = now_of(state, given->restated);
    if (object->holder_1)
        name_holder(state, id);
}

static void take_object(struct swo_waits *waits, const struct swo_trace_event *event)
{
    unsigned id = event->object % SWO_FIRST_NOTIFICATION;
    struct swo_object_total *total = swo_wait_totals_object(&waits->totals, id);
    size_t size = SWO_MIN(event->size, SWO_LABEL_NAME_LIMIT);
    total->declared = true;
    total->kind = event->count < SWO_OBJECT_KIND_COUNT ? event->count : SWO_OBJECT_UNKNOWN;
    total->address = event->value >= 0 && event->value <= UINT32_MAX ? (uint32_t)event->value : 0;
    if (size && event->data[0]) {
        memcpy(total->name, event->data, size);
        total->name[size] = '\0';
    }
    waits->state.objects[id].kind = total->kind;
    for (uint64_t left = waits->state.lock_waiters; left; left &= left - 1) {
        unsigned waiter = (unsigned)__builtin_ctzll(left);
        if (waits->state.tasks[waiter].object == id && total->kind > SWO_OBJECT_SEMAPHORE) {
            waits->state.lock_waiters &= ~(UINT64_C(1) << waiter);
            end_response(waits, waiter);
        }
    }
}

static void take_priority(struct swo_wait_state *state, const struct swo_trace_event *event)
{
    struct swo_task_waits *task = &state->tasks[event->id];
    int priority = event->value > INT32_MIN && event->value <= INT32_MAX ? (int)event->value : 0;
    task->in_force = priority;
    if (event->count & SWO_PRIORITY_INHERITED)
        return;
    task->own = priority;
    task->has_priority = true;
    state->low_is_urgent = event->count & SWO_PRIORITY_LOW_IS_URGENT;
}

static bool outranks(const struct swo_wait_state *state, unsigned one, unsigned other)
{
    int first = state->tasks[one].in_force, second = state->tasks[other].in_force;
    return state->low_is_urgent ? first < second : first > second;
}

/* Whether the running task keeps `waiter` waiting although it is less urgent: by taking the core
 * from the lock's holder, or from whichever task that one waits for in turn. */
static bool runs_instead(const struct swo_wait_state *state, unsigned runner, unsigned waiter)
{
    unsigned holder = swo_wait_holder_of(state, waiter);
    for (unsigned length = 1; holder != SWO_NO_TASK && state->lock_waiters >> holder & 1; length++)
        holder = length < SWO_DEADLOCK_LIMIT ? swo_wait_holder_of(state, holder) : SWO_NO_TASK;
    return holder != SWO_NO_TASK && state->tasks[holder].state == SWO_STATE_READY &&
           state->tasks[waiter].has_priority && state->tasks[holder].has_priority &&
           outranks(state, waiter, runner) && !outranks(state, holder, runner);
}

static void charge_inversions(struct swo_wait_state *state, uint64_t cycles)
{
    unsigned runner = state->running_1 - 1;
    if (!is_followed(runner) || !state->tasks[runner].has_priority)
        return;
    for (uint64_t left = state->lock_waiters; left; left &= left - 1) {
        unsigned id = (unsigned)__builtin_ctzll(left), slot = 0;
        struct swo_ran_instead *instead = &state->tasks[id].instead;
        if (!runs_instead(state, runner, id))
            continue;
        instead->total += cycles;
        while (slot < SWO_INSTEAD_LIMIT && instead->cycles[slot] && instead->tasks[slot] != runner)
            slot++;
        if (slot < SWO_INSTEAD_LIMIT) {
            instead->tasks[slot] = (uint8_t)runner;
            instead->cycles[slot] += cycles;
        }
    }
}

/* Priorities and the kinds of objects are kept, since they seldom change. */
static void lose(struct swo_waits *waits)
{
    struct swo_wait_state *state = &waits->state;
    if (!state->following)
        return;
    swo_wait_tell_open(state, emit, waits);
    state->loss = now_of(state, false);
    for (struct swo_task_waits *task = state->tasks; task < state->tasks + SWO_TASK_COUNT; task++)
        *task = (struct swo_task_waits){
            .has_priority = task->has_priority, .own = task->own, .in_force = task->own};
    for (unsigned id = 0; id < SWO_FIRST_NOTIFICATION; id++) {
        state->objects[id].known = false;
        state->objects[id].holder_1 = 0;
    }
    state->lock_waiters = 0;
    state->following = false;
}

/* Even the task that runs is in no known state yet: its call to block may have been missed. */
static void follow(struct swo_waits *waits)
{
    struct swo_wait_state *state = &waits->state;
    state->following = true;
    if (!state->loss.open)
        return;
    struct swo_wait_event loss =
        swo_wait_event_since(state, SWO_WAIT_LOSS, SWO_NO_TASK, state->loss);
    state->loss.open = false;
    emit(waits, &loss);
}

/* So that the timeline shows a state that never ends. */
static void cut_states(struct swo_waits *waits)
{
    for (unsigned id = 0; waits->state.following && id < SWO_TASK_COUNT; id++)
        if (waits->state.tasks[id].state)
            set_state(waits, id, waits->state.tasks[id].state);
}

static void take_wait(struct swo_waits *waits, const struct swo_trace_event *event)
{
    struct swo_wait_state *state = &waits->state;
    unsigned task = event->id == SWO_NO_TASK ? state->running_1 - 1 : event->id;
    state->any = waits->totals.any = true;
    if (!state->following && event->kind >= SWO_TRACE_READY)
        follow(waits);
    if (event->kind == SWO_TRACE_PRIORITY && event->id < SWO_TASK_COUNT)
        take_priority(state, event);
    else if (event->kind == SWO_TRACE_OBJECT)
        take_object(waits, event);
    else if (event->kind == SWO_TRACE_READY && is_followed(task))
        take_ready(waits, task, event);
    else if (event->kind == SWO_TRACE_BLOCKED && is_followed(task))
        take_blocked(waits, task, event);
    else if (event->kind == SWO_TRACE_TAKE || event->kind == SWO_TRACE_GIVE)
        take_use(waits, event);
}

static void take_event(struct swo_waits *waits, const struct swo_trace_event *event)
{
    struct swo_wait_state *state = &waits->state;
    if (event->kind == SWO_TRACE_GAP) {
        lose(waits);
        state->running_1 = 0;
    }
    if (state->lock_waiters && event->elapsed)
        charge_inversions(state, event->elapsed);
    state->time += event->elapsed;
    state->cycle = event->cycle;
    state->approximate = event->slack;
    state->unplaced = event->slack == SWO_UNPLACED;
    if (event->kind == SWO_TRACE_SWITCH || event->kind == SWO_TRACE_RUNNING)
        take_switch(waits, event->id);
    if (event->kind == SWO_TRACE_RUNNING)
        cut_states(waits);
    else if (event->kind == SWO_TRACE_WAITS_LOST)
        lose(waits);
    else if (event->kind >= SWO_TRACE_PRIORITY && event->kind <= SWO_TRACE_GIVE)
        take_wait(waits, event);
}

static void feed(void *self, const struct swo_stretch *stretch)
{
    struct swo_waits *waits = self;
    struct swo_wait_state *state = &waits->state;
    for (size_t i = 0; i < stretch->events->count && !waits->stopped; i++) {
        const struct swo_trace_event *event = &stretch->events->all[i];
        if (event->kind == SWO_TRACE_LOG ||
            (state->stream_1 && state->stream_1 != event->stream + 1))
            continue;
        state->stream_1 = event->stream + 1;
        if (event->kind < SWO_TRACE_TIME)
            continue;
        waits->sequence = stretch->batch.sequence + event->at;
        waits->stopped = event->cycle >= waits->stop;
        if (!waits->stopped)
            take_event(waits, event);
        else if (event->kind != SWO_TRACE_GAP) /* nothing changed up to the stop */
            take_event(waits, &(struct swo_trace_event){
                                  .kind = SWO_TRACE_TIME,
                                  .cycle = waits->stop,
                                  .slack = event->slack,
                                  .elapsed = event->elapsed -
                                             SWO_MIN(event->elapsed, event->cycle - waits->stop)});
        waits->totals.any |= state->any;
    }
}

static void *create(const struct swo_settings *settings)
{
    struct swo_waits *waits = swo_alloc(1, sizeof *waits);
    (void)settings;
    waits->stop = UINT64_MAX;
    return waits;
}

static void clear_totals(void *self)
{
    struct swo_waits *waits = self;
    swo_wait_totals_clear(&waits->totals);
    free(waits->merged);
    waits->merged = NULL;
}

static void destroy(void *self)
{
    clear_totals(self);
    free(self);
}

static void save_totals(const void *self, struct swo_buffer *out)
{
    const struct swo_waits *waits = self;
    swo_put_number(out, waits->totals.any);
    if (!waits->totals.any)
        return;
    swo_wait_totals_save(&waits->totals, out);
    swo_wait_state_save(swo_waits_ending(waits), out);
}

static void merge_totals(void *self, struct swo_fields *in)
{
    struct swo_waits *waits = self;
    if (!swo_get_at_most(in, 1))
        return;
    swo_wait_totals_merge(&waits->totals, in);
    if (!waits->merged)
        waits->merged = swo_alloc(1, sizeof *waits->merged);
    swo_wait_state_load(waits->merged, in);
}

static void save_state(const void *self, struct swo_buffer *out)
{
    swo_wait_state_save(&((const struct swo_waits *)self)->state, out);
}

static void load_state(void *self, struct swo_fields *in)
{
    swo_wait_state_load(&((struct swo_waits *)self)->state, in);
}

const struct swo_analysis swo_waits_analysis = {
    create, destroy, feed, clear_totals, save_totals, merge_totals, save_state, load_state,
};

const struct swo_wait_totals *swo_waits_totals(const struct swo_waits *waits)
{
    return &waits->totals;
}

const struct swo_wait_state *swo_waits_ending(const struct swo_waits *waits)
{
    return waits->merged && waits->merged->time >= waits->state.time ? waits->merged
                                                                     : &waits->state;
}

void swo_waits_listen(struct swo_waits *waits, swo_wait_event_fn *listen, void *context)
{
    waits->listen = listen;
    waits->context = context;
}

bool swo_waits_stop_at(struct swo_waits *waits, uint64_t cycle)
{
    waits->stop = cycle;
    return waits->stopped;
}
