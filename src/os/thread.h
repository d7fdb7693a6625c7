/* Threads and locks. To wait for a change as well, see os/wait.h. */
#ifndef SWO_OS_THREAD_H
#define SWO_OS_THREAD_H

#include <pthread.h>
#include <stdbool.h>

struct swo_thread {
    pthread_t id;
};

/* The new thread gets no signals: Ctrl-C is for the main one. On failure, errno tells why. */
bool swo_thread_start(struct swo_thread *thread, void *(*run)(void *context), void *context);
void swo_thread_join(struct swo_thread *thread);

struct swo_mutex {
    pthread_mutex_t mutex;
};

/* For a static lock, in place of swo_lock_init. */
#define SWO_LOCK_INITIALISER      \
    {                             \
        PTHREAD_MUTEX_INITIALIZER \
    }

void swo_lock_init(struct swo_mutex *lock);
void swo_lock_destroy(struct swo_mutex *lock);
void swo_lock(struct swo_mutex *lock);
void swo_unlock(struct swo_mutex *lock);

#endif
