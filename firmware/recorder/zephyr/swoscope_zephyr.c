/* Zephyr's user tracing functions, for the recorder. See docs/zephyr.md. */
#ifdef __ZEPHYR__

#include <zephyr/kernel.h>

#include "swoscope_port.h"
#include "swoscope_recorder.h"

#if !defined(CONFIG_TRACING_USER) || !defined(CONFIG_THREAD_NAME)
#error "set CONFIG_TRACING, CONFIG_TRACING_USER and CONFIG_THREAD_NAME"
#endif
#ifdef CONFIG_SMP
#error "the swoscope recorder follows one core: unset CONFIG_SMP"
#endif

/* A thread has no spare field, so its id is kept here. Free entries have no thread. */
static struct entry {
    struct k_thread *thread;
    unsigned id;
} entries[SWOSCOPE_NAMES];

static struct entry *find(const struct k_thread *thread)
{
    for (unsigned i = 0; i < SWOSCOPE_NAMES; i++) {
        if (entries[i].thread == thread)
            return &entries[i];
    }
    return NULL;
}

/* A thread gets its id when it first runs: it has no name yet when it is created. */
static unsigned id_of(struct k_thread *thread)
{
    if (thread->base.prio == K_IDLE_PRIO)
        return SWOSCOPE_IDLE;
    struct entry *entry = find(thread);
    if (!entry && (entry = find(NULL))) {
        swoscope_start();
        *entry = (struct entry){thread, swoscope_task_create(k_thread_name_get(thread))};
    }
    return entry ? entry->id : SWOSCOPE_OTHER;
}

void sys_trace_thread_switched_in_user(void)
{
    unsigned key = irq_lock();
    /* k_current_get() may read thread-local storage, which is not switched yet. */
    swoscope_task_switch(id_of(k_sched_current_thread_query()));
    irq_unlock(key);
}

void sys_trace_thread_name_set_user(struct k_thread *thread)
{
    const struct entry *entry = find(thread);
    if (entry)
        swoscope_task_rename(entry->id, k_thread_name_get(thread));
}

void sys_trace_thread_abort_user(struct k_thread *thread)
{
    unsigned key = irq_lock();
    struct entry *entry = find(thread);
    if (entry) {
        swoscope_task_delete(entry->id);
        entry->thread = NULL;
    }
    irq_unlock(key);
}

void sys_trace_isr_exit_user(void)
{
    swoscope_start();
    swoscope_poll();
}

/* Interrupts are locked here, so this must not wait for the pin. */
void sys_trace_idle_user(void)
{
    swoscope_poll();
}

#endif
