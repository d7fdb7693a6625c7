#include "os/wait.h"

#include <math.h>
#include <time.h>

static struct timespec timespec_of(double seconds)
{
    time_t whole = (time_t)seconds;
    return (struct timespec){whole, (long)((seconds - (double)whole) * 1e9)};
}

double swo_monotonic_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void swo_sleep(double seconds)
{
    if (seconds <= 0)
        return;
    struct timespec span = timespec_of(seconds);
    nanosleep(&span, NULL);
}

void swo_waiter_init(struct swo_waiter *waiter)
{
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&waiter->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&waiter->lock, NULL);
}

void swo_waiter_destroy(struct swo_waiter *waiter)
{
    pthread_cond_destroy(&waiter->changed);
    pthread_mutex_destroy(&waiter->lock);
}

void swo_waiter_lock(struct swo_waiter *waiter)
{
    pthread_mutex_lock(&waiter->lock);
}

void swo_waiter_unlock(struct swo_waiter *waiter)
{
    pthread_mutex_unlock(&waiter->lock);
}

bool swo_waiter_wait(struct swo_waiter *waiter, double deadline)
{
    if (isinf(deadline))
        return pthread_cond_wait(&waiter->changed, &waiter->lock) == 0;
    struct timespec at = timespec_of(deadline);
    return deadline > swo_monotonic_seconds() &&
           pthread_cond_timedwait(&waiter->changed, &waiter->lock, &at) == 0;
}

void swo_waiter_wake(struct swo_waiter *waiter)
{
    pthread_cond_broadcast(&waiter->changed);
}
