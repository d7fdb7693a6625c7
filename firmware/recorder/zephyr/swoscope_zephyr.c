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

static const struct k_thread *running;

static struct entry *find(const struct k_thread *thread)
{
    for (unsigned i = 0; i < SWOSCOPE_NAMES; i++) {
        if (entries[i].thread == thread)
            return &entries[i];
    }
    return NULL;
}

static void forget(struct entry *entry)
{
    swoscope_task_delete(entry->id);
    entry->thread = NULL;
}

/* The kernel never calls sys_trace_thread_abort_user: tracing_user.h leaves the tracing points of
 * k_thread_abort empty. So threads that have ended are looked for when another needs an id. The one
 * that is being switched out keeps its id for now, or the switch would not show. */
static void forget_dead_threads(void)
{
    for (unsigned i = 0; i < SWOSCOPE_NAMES; i++) {
        const struct k_thread *thread = entries[i].thread;
        if (thread && thread != running && thread->base.thread_state & _THREAD_DEAD)
            forget(&entries[i]);
    }
}

/* A thread gets its id when it first runs: it has no name yet when it is created. */
static unsigned id_of(struct k_thread *thread)
{
    if (thread->base.prio == K_IDLE_PRIO)
        return SWOSCOPE_IDLE;
    struct entry *entry = find(thread);
    if (!entry)
        forget_dead_threads();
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
    struct k_thread *thread = k_sched_current_thread_query();
    swoscope_task_switch(id_of(thread));
    running = thread;
    irq_unlock(key);
}

void sys_trace_thread_name_set_user(struct k_thread *thread)
{
    const struct entry *entry = find(thread);
    if (entry)
        swoscope_task_rename(entry->id, k_thread_name_get(thread));
}

/* A new thread may use the structure of one that has ended. */
void sys_trace_thread_create_user(struct k_thread *thread)
{
    unsigned key = irq_lock();
    struct entry *entry = find(thread);
    if (entry)
        forget(entry);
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
