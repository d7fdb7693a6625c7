#include "os/thread.h"

#include <errno.h>
#include <signal.h>

bool swo_thread_start(struct swo_thread *thread, void *(*run)(void *context), void *context)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int failure = pthread_create(&thread->id, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = failure;
    return !failure;
}

void swo_thread_join(struct swo_thread *thread)
{
    pthread_join(thread->id, NULL);
}

void swo_lock_init(struct swo_mutex *lock)
{
    pthread_mutex_init(&lock->mutex, NULL);
}

void swo_lock_destroy(struct swo_mutex *lock)
{
    pthread_mutex_destroy(&lock->mutex);
}

void swo_lock(struct swo_mutex *lock)
{
    pthread_mutex_lock(&lock->mutex);
}

void swo_unlock(struct swo_mutex *lock)
{
    pthread_mutex_unlock(&lock->mutex);
}
