/* Zephyr's user tracing has no functions for kernel objects. This header goes ahead of Zephyr's
 * own of this name, and fills in the tracing points that that one leaves empty. */
#ifndef SWOSCOPE_TRACING_USER_H
#define SWOSCOPE_TRACING_USER_H

#include_next <tracing_user.h>

#if !defined(SWOSCOPE_WAITS) || SWOSCOPE_WAITS

#include "swoscope_zephyr_objects.h"

#undef sys_port_trace_k_thread_sched_abort
#define sys_port_trace_k_thread_sched_abort(thread) swoscope_zephyr_end(thread)

#undef sys_port_trace_k_mutex_lock_blocking
#undef sys_port_trace_k_mutex_lock_exit
#undef sys_port_trace_k_mutex_unlock_enter
#undef sys_port_trace_k_mutex_unlock_exit
#define sys_port_trace_k_mutex_lock_blocking(mutex, timeout) \
    swoscope_zephyr_may_wait(SWOSCOPE_MUTEX, mutex, false)
#define sys_port_trace_k_mutex_lock_exit(mutex, timeout, result) \
    swoscope_zephyr_take(SWOSCOPE_MUTEX, mutex, (result) == 0 && (mutex)->lock_count == 1, 0)
#define sys_port_trace_k_mutex_unlock_enter(mutex) swoscope_zephyr_unlock(mutex)
#define sys_port_trace_k_mutex_unlock_exit(mutex, result) swoscope_zephyr_call_ends()

#undef sys_port_trace_k_sem_give_enter
#undef sys_port_trace_k_sem_take_blocking
#undef sys_port_trace_k_sem_take_exit
#define sys_port_trace_k_sem_give_enter(sem)            \
    swoscope_zephyr_give(SWOSCOPE_SEMAPHORE, sem, true, \
                         (sem)->count + ((sem)->count < (sem)->limit))
#define sys_port_trace_k_sem_take_blocking(sem, timeout) \
    swoscope_zephyr_may_wait(SWOSCOPE_SEMAPHORE, sem, false)
#define sys_port_trace_k_sem_take_exit(sem, timeout, result) \
    swoscope_zephyr_take(SWOSCOPE_SEMAPHORE, sem, (result) == 0, (sem)->count)

/* A message that goes straight to a waiting thread is never counted in the queue. */
#undef sys_port_trace_k_msgq_put_blocking
#undef sys_port_trace_k_msgq_put_exit
#undef sys_port_trace_k_msgq_get_blocking
#undef sys_port_trace_k_msgq_get_exit
#define sys_port_trace_k_msgq_put_blocking(queue, timeout) \
    swoscope_zephyr_may_wait(SWOSCOPE_QUEUE, queue, true)
#define sys_port_trace_k_msgq_put_exit(queue, timeout, result) \
    swoscope_zephyr_give(SWOSCOPE_QUEUE, queue, (result) == 0, \
                         (queue)->used_msgs + !(queue)->used_msgs)
#define sys_port_trace_k_msgq_get_blocking(queue, timeout) \
    swoscope_zephyr_may_wait(SWOSCOPE_QUEUE, queue, false)
#define sys_port_trace_k_msgq_get_exit(queue, timeout, result) \
    swoscope_zephyr_take(SWOSCOPE_QUEUE, queue, (result) == 0, (queue)->used_msgs)

/* FIFOs and LIFOs are made of these, which keep no count. */
#undef sys_port_trace_k_queue_queue_insert_exit
#undef sys_port_trace_k_queue_get_blocking
#undef sys_port_trace_k_queue_get_exit
#define sys_port_trace_k_queue_queue_insert_exit(queue, alloc, result) \
    swoscope_zephyr_give(SWOSCOPE_QUEUE, queue, (result) == 0, SWOSCOPE_UNCOUNTED)
#define sys_port_trace_k_queue_get_blocking(queue, timeout) \
    swoscope_zephyr_may_wait(SWOSCOPE_QUEUE, queue, false)
#define sys_port_trace_k_queue_get_exit(queue, timeout, item) \
    swoscope_zephyr_take(SWOSCOPE_QUEUE, queue, (item) != NULL, SWOSCOPE_UNCOUNTED)

#undef sys_port_trace_k_event_post_enter
#undef sys_port_trace_k_event_wait_blocking
#undef sys_port_trace_k_event_wait_exit
#define sys_port_trace_k_event_post_enter(event, ...) \
    swoscope_zephyr_give(SWOSCOPE_EVENT_GROUP, event, true, 1)
#define sys_port_trace_k_event_wait_blocking(event, ...) \
    swoscope_zephyr_may_wait(SWOSCOPE_EVENT_GROUP, event, false)
#define sys_port_trace_k_event_wait_exit(event, events, matched) \
    swoscope_zephyr_take(SWOSCOPE_EVENT_GROUP, event, (matched) != 0, 0)

#endif

#endif
