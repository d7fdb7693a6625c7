#include "target/drain.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "os/thread.h"
#include "os/wait.h"

#define BLOCK_SIZE SWO_RECEIVER_CAPACITY
#define QUEUE_LIMIT ((size_t)32 << 20)
#define BACKLOG (4 * BLOCK_SIZE) /* worth waking the taker for */
/* A server sends a little every millisecond, and waking for each lot costs more than decoding it.
 * A socket holds many times what the fastest pin sends in this long. */
#define GATHER_SECONDS 0.005
#define READ_SECONDS 0.01 /* how long stopping may take */
#define STALL_SECONDS 1.0

struct queued_block {
    struct queued_block *next;
    uint64_t lost;
    bool overrun;
    size_t size;
    uint8_t bytes[BLOCK_SIZE];
};

struct swo_drain {
    struct swo_receiver *receiver;
    size_t limit;
    double patience;
    struct swo_thread thread;
    struct swo_waiter waiter; /* guards all below */
    struct queued_block *first, *last, *taken;
    struct swo_drain_state state;
    uint64_t lost; /* this and `overrun`: since the last block */
    bool overrun;
    bool stopping;
};

static struct queued_block *append_block(struct swo_drain *drain)
{
    struct queued_block *block = swo_resize(NULL, 1, sizeof *block);
    block->next = NULL;
    block->size = 0;
    block->lost = drain->lost;
    block->overrun = drain->overrun;
    drain->lost = 0;
    drain->overrun = false;
    *(drain->last ? &drain->last->next : &drain->first) = block;
    return drain->last = block;
}

static bool wait_for_room(struct swo_drain *drain)
{
    double deadline = swo_monotonic_seconds() + (drain->lost ? 0 : drain->patience);
    while (drain->state.queued >= drain->limit)
        if (drain->stopping || !swo_waiter_wait(&drain->waiter, deadline))
            return false;
    return true;
}

static void enqueue(struct swo_drain *drain, const uint8_t *bytes, size_t size)
{
    if (!wait_for_room(drain)) {
        drain->lost += size;
        return;
    }
    struct queued_block *block = drain->last;
    if (!block || block->size + size > BLOCK_SIZE || drain->lost || drain->overrun)
        block = append_block(drain);
    memcpy(block->bytes + block->size, bytes, size);
    block->size += size;
    drain->state.queued += size;
}

/* Returns whether to go on. */
static bool take_in(struct swo_drain *drain, struct swo_received got, const uint8_t *bytes)
{
    swo_waiter_lock(&drain->waiter);
    if (got.size)
        enqueue(drain, bytes, got.size);
    drain->overrun = drain->overrun || got.overrun;
    drain->state.total += got.size;
    drain->state.overruns += got.overrun;
    drain->state.empty_reads += !got.size;
    drain->state.ended = got.ended;
    drain->state.error = got.error;
    if (got.ended || drain->state.queued >= BACKLOG)
        swo_waiter_wake(&drain->waiter);
    bool more = !got.ended && !drain->stopping;
    swo_waiter_unlock(&drain->waiter);
    return more;
}

static void *run(void *context)
{
    struct swo_drain *drain = context;
    struct swo_receiver *receiver = drain->receiver;
    uint8_t bytes[SWO_RECEIVER_CAPACITY];
    for (;;) {
        struct swo_received got =
            receiver->read(receiver, bytes, swo_monotonic_seconds() + READ_SECONDS);
        if (!take_in(drain, got, bytes))
            return NULL;
        if (receiver->has_backlog && got.size && got.size < sizeof bytes / 4 && !got.overrun)
            swo_sleep(GATHER_SECONDS);
    }
}

struct swo_drain *swo_drain_start_within(struct swo_receiver *receiver, size_t limit,
                                         double patience)
{
    struct swo_drain *drain = swo_alloc(1, sizeof *drain);
    *drain = (struct swo_drain){.receiver = receiver, .limit = limit, .patience = patience};
    swo_waiter_init(&drain->waiter);
    if (!swo_thread_start(&drain->thread, run, drain))
        abort(); /* as when memory runs out */
    return drain;
}

struct swo_drain *swo_drain_start(struct swo_receiver *receiver)
{
    return swo_drain_start_within(receiver, QUEUE_LIMIT,
                                  receiver->can_wait ? INFINITY : STALL_SECONDS);
}

void swo_drain_stop(struct swo_drain *drain)
{
    if (!drain)
        return;
    swo_waiter_lock(&drain->waiter);
    drain->stopping = true;
    swo_waiter_wake(&drain->waiter);
    swo_waiter_unlock(&drain->waiter);
    swo_thread_join(&drain->thread);
    for (struct swo_drained piece; swo_drain_take(drain, &piece);)
        continue;
    swo_waiter_destroy(&drain->waiter);
    free(drain);
}

bool swo_drain_take(struct swo_drain *drain, struct swo_drained *piece)
{
    swo_waiter_lock(&drain->waiter);
    free(drain->taken);
    if (!drain->first && (drain->lost || drain->overrun))
        append_block(drain);
    struct queued_block *block = drain->taken = drain->first;
    if (block) {
        drain->first = block->next;
        drain->last = block->next ? drain->last : NULL;
        drain->state.queued -= block->size;
        *piece = (struct swo_drained){block->bytes, block->size, block->lost, block->overrun};
        swo_waiter_wake(&drain->waiter);
    }
    swo_waiter_unlock(&drain->waiter);
    return block != NULL;
}

void swo_drain_wait(struct swo_drain *drain, double seconds)
{
    double deadline = swo_monotonic_seconds() + seconds;
    swo_waiter_lock(&drain->waiter);
    while (!drain->state.ended && drain->state.queued < BACKLOG &&
           swo_waiter_wait(&drain->waiter, deadline))
        continue;
    swo_waiter_unlock(&drain->waiter);
}

struct swo_drain_state swo_drain_state(struct swo_drain *drain)
{
    swo_waiter_lock(&drain->waiter);
    struct swo_drain_state state = drain->state;
    swo_waiter_unlock(&drain->waiter);
    return state;
}
