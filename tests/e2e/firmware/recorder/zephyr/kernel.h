/* Stands in for the little of Zephyr's kernel that the hooks use. */
#ifndef STAND_IN_ZEPHYR_KERNEL_H
#define STAND_IN_ZEPHYR_KERNEL_H

#include <stddef.h>

#define CONFIG_TRACING_USER 1
#define CONFIG_THREAD_NAME 1
#define K_IDLE_PRIO 15
#define _THREAD_PENDING (1 << 1)
#define _THREAD_DEAD (1 << 3)
#define _THREAD_QUEUED (1 << 7)

struct k_thread {
    struct {
        signed char prio;
        unsigned char thread_state;
    } base;
    const char *name;
};

struct k_mutex {
    struct k_thread *owner;
    unsigned lock_count;
};

extern struct z_kernel {
    struct {
        struct k_thread *current;
    } cpus[1];
} _kernel;

#define k_thread_name_get(thread) ((thread)->name)
#define irq_lock() 0U
#define irq_unlock(key) (void)(key)

void sys_trace_thread_switched_in_user(void);
void sys_trace_thread_name_set_user(struct k_thread *thread);
void sys_trace_thread_create_user(struct k_thread *thread);
void sys_trace_isr_exit_user(void);
void sys_trace_idle_user(void);

#endif
