/* What our tracing_user.h calls from inside the kernel. */
#ifndef SWOSCOPE_ZEPHYR_OBJECTS_H
#define SWOSCOPE_ZEPHYR_OBJECTS_H

#include "../../swoscope_recorder.h"

struct k_mutex;
struct k_thread;

/* If the running thread is next switched out pending, it is on this object. */
void swoscope_zephyr_may_wait(enum swoscope_object kind, const void *object, bool for_room);
void swoscope_zephyr_call_ends(void);
/* These two end a call too, and record it if it is `done`. */
void swoscope_zephyr_take(enum swoscope_object kind, const void *object, bool done, unsigned items);
void swoscope_zephyr_give(enum swoscope_object kind, const void *object, bool done, unsigned items);
void swoscope_zephyr_unlock(const struct k_mutex *mutex);
void swoscope_zephyr_end(const struct k_thread *thread);

#endif
