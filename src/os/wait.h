/* The host's time, and waiting by it. */
#ifndef SWO_OS_WAIT_H
#define SWO_OS_WAIT_H

#include <pthread.h>
#include <stdbool.h>

/* The host's seconds, on a clock that never steps back. */
double swo_monotonic_seconds(void);

/* A signal may cut it short. */
void swo_sleep(double seconds);

/* A lock, and news of changes to what it guards. */
struct swo_waiter {
    pthread_mutex_t lock;
    pthread_cond_t changed;
};

void swo_waiter_init(struct swo_waiter *waiter);
void swo_waiter_destroy(struct swo_waiter *waiter);
void swo_waiter_lock(struct swo_waiter *waiter);
void swo_waiter_unlock(struct swo_waiter *waiter);
/* With the lock held. False once `deadline`, which may be INFINITY, has passed. */
bool swo_waiter_wait(struct swo_waiter *waiter, double deadline);
void swo_waiter_wake(struct swo_waiter *waiter);

#endif
