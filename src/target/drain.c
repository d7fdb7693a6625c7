#include "target/drain.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/units.h"
#include "os/wait.h"

#define BLOCK_SIZE 65536
#define BACKLOG (4 * BLOCK_SIZE) /* worth waking the taker for */
/* A server sends a little every millisecond, and waking for each lot costs more than decoding it.
 * A socket holds many times what the fastest pin sends in this long. */
#define GATHER_MILLISECONDS 5

struct queued_block {
    struct queued_block *next;
    uint64_t lost;
    size_t size;
    uint8_t bytes[BLOCK_SIZE];
};

struct swo_drain {
    int fd, stop_fd;
    size_t limit;
    double patience;
    pthread_t thread;
    struct swo_waiter waiter; /* guards all below */
    struct queued_block *first, *last, *taken;
    struct swo_drain_state state;
    uint64_t lost; /* since the last block */
    bool stopping;
};

static struct queued_block *append_block(struct swo_drain *drain)
{
    struct queued_block *block = swo_resize(NULL, 1, sizeof *block);
    block->next = NULL;
    block->size = 0;
    block->lost = drain->lost;
    drain->lost = 0;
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

/* The lock is held throughout, so that every byte is seen either in the kernel or in the total.
 * Returns whether it got all that there was. */
static bool read_some(struct swo_drain *drain)
{
    uint8_t waste[BLOCK_SIZE];
    struct queued_block *block = NULL;
    if (wait_for_room(drain)) {
        bool reuse = drain->last && drain->last->size < BLOCK_SIZE && !drain->lost;
        block = reuse ? drain->last : append_block(drain);
    } else if (drain->stopping) {
        return false;
    }
    ssize_t size = block ? read(drain->fd, block->bytes + block->size, BLOCK_SIZE - block->size)
                         : read(drain->fd, waste, sizeof waste);
    if (size > 0 && block) {
        block->size += (size_t)size;
        drain->state.queued += (size_t)size;
    } else if (size > 0) {
        drain->lost += (size_t)size;
    } else if (size == 0 || (errno != EAGAIN && errno != EINTR)) {
        drain->state.ended = true;
        drain->state.error = size ? errno : 0;
    }
    drain->state.total += (size_t)SWO_MAX(size, 0);
    if (drain->state.ended || drain->state.queued >= BACKLOG)
        swo_waiter_wake(&drain->waiter);
    return block && block->size < BLOCK_SIZE && size < BLOCK_SIZE / 2;
}

static void *run(void *context)
{
    struct swo_drain *drain = context;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    struct stat file;
    bool gathers = fstat(drain->fd, &file) == 0 && S_ISSOCK(file.st_mode);
    for (bool done = false; !done;) {
        struct pollfd ready[] = {{drain->fd, POLLIN, 0}, {drain->stop_fd, POLLIN, 0}};
        poll(ready, SWO_COUNT(ready), -1);
        swo_waiter_lock(&drain->waiter);
        bool caught_up = ready[0].revents && !drain->stopping && read_some(drain);
        done = drain->stopping || drain->state.ended;
        swo_waiter_unlock(&drain->waiter);
        if (gathers && caught_up && !done)
            poll(&ready[1], 1, GATHER_MILLISECONDS);
    }
    return NULL;
}

struct swo_drain *swo_drain_start(int fd, size_t limit, double patience)
{
    struct swo_drain *drain = swo_alloc(1, sizeof *drain);
    *drain = (struct swo_drain){
        .fd = fd, .stop_fd = eventfd(0, EFD_CLOEXEC), .limit = limit, .patience = patience};
    swo_waiter_init(&drain->waiter);
    if (drain->stop_fd < 0 || pthread_create(&drain->thread, NULL, run, drain) != 0)
        abort(); /* as when memory runs out */
    return drain;
}

void swo_drain_stop(struct swo_drain *drain)
{
    if (!drain)
        return;
    swo_waiter_lock(&drain->waiter);
    drain->stopping = true;
    swo_waiter_wake(&drain->waiter);
    swo_waiter_unlock(&drain->waiter);
    eventfd_write(drain->stop_fd, 1);
    pthread_join(drain->thread, NULL);
    for (struct swo_drained piece; swo_drain_take(drain, &piece);)
        continue;
    close(drain->stop_fd);
    swo_waiter_destroy(&drain->waiter);
    free(drain);
}

bool swo_drain_take(struct swo_drain *drain, struct swo_drained *piece)
{
    swo_waiter_lock(&drain->waiter);
    free(drain->taken);
    if (!drain->first && drain->lost)
        append_block(drain);
    struct queued_block *block = drain->taken = drain->first;
    if (block) {
        drain->first = block->next;
        drain->last = block->next ? drain->last : NULL;
        drain->state.queued -= block->size;
        *piece = (struct swo_drained){block->bytes, block->size, block->lost};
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
    state.unread = !state.ended && poll(&(struct pollfd){drain->fd, POLLIN, 0}, 1, 0) > 0;
    swo_waiter_unlock(&drain->waiter);
    return state;
}
