/* A small pre-emptive scheduler, which tells the recorder what it does. It saves no
 * floating-point registers, so its tasks must use none. */
#ifndef DEMO_SCHEDULER_H
#define DEMO_SCHEDULER_H

#include <stdint.h>

#include "recorder/swoscope_recorder.h"

#ifndef TICK_HZ
#define TICK_HZ 100
#endif

/* Add the most urgent task first. `run` is called once every `period` ticks. */
void scheduler_add(const char *name, void (*run)(void), uint32_t period);
/* `idle` is called again and again while no task is due. */
_Noreturn void scheduler_start(void (*idle)(void));

/* A mutex, a semaphore or a queue of no limit. Only a mutex lends its waiter's priority. */
struct channel {
    volatile uint32_t items;
    enum swoscope_object kind;
    struct task *holder;
    unsigned id;
};

void channel_create(struct channel *channel, enum swoscope_object kind, const char *name,
                    uint32_t items);
/* Blocks until there is an item. */
void channel_take(struct channel *channel);
void channel_give(struct channel *channel);

#endif
