/* What is known of each task and kernel object at one moment, and the events that come of it. */
#ifndef SWO_ANALYSIS_WAIT_STATE_H
#define SWO_ANALYSIS_WAIT_STATE_H

#include "decoders/trace_event.h"

#define SWO_INSTEAD_LIMIT 4  /* tasks that an inversion names */
#define SWO_DEADLOCK_LIMIT 8 /* tasks in a deadlock */

enum swo_task_state {
    SWO_STATE_UNKNOWN,
    SWO_STATE_RUNNING,
    SWO_STATE_READY,
    SWO_STATE_BLOCKED,
    SWO_STATE_COUNT,
};

enum swo_wait_event_kind {
    SWO_WAIT_STATE,     /* `task` was in `state`. A long one comes in pieces. */
    SWO_WAIT_LATENCY,   /* from being woken, by `other` or `exception`, to running */
    SWO_WAIT_RESPONSE,  /* from being woken to blocking again, other than on a lock or for room */
    SWO_WAIT_WAIT,      /* for `object`, which `other` may have held */
    SWO_WAIT_HOLD,      /* of a lock */
    SWO_WAIT_INVERSION, /* a wait for a lock, during which less urgent tasks ran */
    SWO_WAIT_DEADLOCK,
    SWO_WAIT_TAKE,
    SWO_WAIT_GIVE,
    SWO_WAIT_LOSS, /* waits were not told of */
    SWO_WAIT_KIND_COUNT,
};

/* The tasks that kept a lock's holder from running. `total` includes any beyond the limit. */
struct swo_ran_instead {
    uint64_t total, cycles[SWO_INSTEAD_LIMIT];
    uint8_t tasks[SWO_INSTEAD_LIMIT];
};

/* Each of `tasks` waits for that one of `objects`, which the next task holds. */
struct swo_wait_circle {
    uint8_t count, tasks[SWO_DEADLOCK_LIMIT], objects[SWO_DEADLOCK_LIMIT];
    bool doubtful; /* one is a semaphore that was never seen to be used as a lock */
};

struct swo_wait_event {
    uint64_t begin, end; /* on the recording's axis */
    uint64_t cycles;     /* by the stream's own clock */
    int64_t items;       /* after a give or a take; -1 if unknown */
    uint64_t sequence;   /* of the packet that completed it */
    struct swo_ran_instead instead;
    enum swo_wait_event_kind kind;
    enum swo_task_state state;
    enum swo_block_reason reason;
    unsigned task, other; /* each may be SWO_NO_TASK */
    unsigned object, exception;
    bool approximate;   /* its place on the axis */
    bool unplaced;      /* that place is only a guess */
    bool began_earlier; /* than was seen */
    bool unfinished;
    bool holder_unknown; /* of a wait for a lock */
    struct swo_wait_circle circle;
};

/* Where something that still goes on began. */
struct swo_since {
    bool open;
    bool began_earlier, approximate;
    uint64_t time, cycle; /* by the stream's clock, and on the axis */
};

struct swo_task_waits {
    enum swo_task_state state;
    struct swo_since in_state, latency, response;
    /* From its call to block, which comes before the switch, until it is woken. */
    struct swo_since blocked;
    enum swo_block_reason reason;
    unsigned object;
    unsigned holder_1; /* of that object during the wait, plus 1; or 0 */
    struct swo_ran_instead instead;
    unsigned waker_1, woken_in; /* a task plus 1, or else an exception */

    bool has_priority;
    int own, in_force;
};

struct swo_object_waits {
    enum swo_object_kind kind;
    bool known;        /* whether and by whom it is held */
    unsigned holder_1; /* the task that took it last, plus 1; 0 once it is given */
    struct swo_since held;
    /* A semaphore is a lock if the tasks that take it give it back, and nothing else gives it. */
    bool given_back, signalled;
    bool unreported; /* a task has woken its waiter, and yet no give of it was told of */
};

/* Zero-initialise. */
struct swo_wait_state {
    unsigned stream_1; /* whose events these are, plus 1; or 0 before the first */
    bool any;          /* it has told of priorities or waits */
    bool following;    /* it has told of waits since the last loss */
    struct swo_since loss;
    bool low_is_urgent, approximate, unplaced;
    uint64_t time, cycle;
    unsigned running_1;
    uint64_t lock_waiters; /* bit n: task n is blocked on what may be a lock */
    struct swo_task_waits tasks[SWO_TASK_COUNT];
    struct swo_object_waits objects[SWO_OBJECT_COUNT];
};

typedef void swo_wait_event_fn(void *context, const struct swo_wait_event *event);

static inline bool swo_is_lock(const struct swo_object_waits *object)
{
    return object->kind == SWO_OBJECT_MUTEX ||
           (object->kind == SWO_OBJECT_SEMAPHORE && object->given_back && !object->signalled);
}

/* An event of `task` from `since` up to the state's moment. */
struct swo_wait_event swo_wait_event_since(const struct swo_wait_state *state,
                                           enum swo_wait_event_kind kind, unsigned task,
                                           struct swo_since since);
/* The same for the time that it has spent in its state. */
struct swo_wait_event swo_wait_state_of(const struct swo_wait_state *state, unsigned task);

/* The task that holds the lock that `task` waits for, or SWO_NO_TASK. */
unsigned swo_wait_holder_of(const struct swo_wait_state *state, unsigned task);

/* Tells of the wait that a blocked task is in, and of its inversion if it is one. */
void swo_wait_tell_wait(const struct swo_wait_state *state, unsigned task, bool unfinished,
                        swo_wait_event_fn *tell, void *context);
/* False if the task is in none. */
bool swo_wait_find_deadlock(const struct swo_wait_state *state, unsigned task,
                            struct swo_wait_event *deadlock);
/* Tells of all that has not ended, as unfinished. */
void swo_wait_tell_open(const struct swo_wait_state *state, swo_wait_event_fn *tell, void *context);
bool swo_wait_has_open(const struct swo_wait_state *state, enum swo_wait_event_kind kind);

void swo_wait_state_save(const struct swo_wait_state *state, struct swo_buffer *out);
/* Replaces all of it. The fields may be damaged. */
void swo_wait_state_load(struct swo_wait_state *state, struct swo_fields *in);
void swo_ran_instead_save(const struct swo_ran_instead *instead, struct swo_buffer *out);
struct swo_ran_instead swo_ran_instead_load(struct swo_fields *in);

#endif
