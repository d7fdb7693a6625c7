/* A small pre-emptive scheduler, which tells the recorder what it does. It saves no
 * floating-point registers, so its tasks must use none. */
#ifndef DEMO_SCHEDULER_H
#define DEMO_SCHEDULER_H

#include <stdint.h>

#define TICK_HZ 100

/* Add the most urgent task first. `run` is called once every `period` ticks. */
void scheduler_add(const char *name, void (*run)(void), uint32_t period);
/* `idle` is called again and again while no task is due. */
_Noreturn void scheduler_start(void (*idle)(void));

#endif
