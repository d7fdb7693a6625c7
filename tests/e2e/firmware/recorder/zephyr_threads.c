/* Calls the Zephyr hooks as the kernel would. */
#include "zephyr/kernel.h"

struct z_kernel _kernel;

static void run(struct k_thread *thread)
{
    _kernel.cpus[0].current = thread;
    sys_trace_thread_switched_in_user();
    for (unsigned i = 0; i < 20; i++)
        sys_trace_isr_exit_user();
    sys_trace_idle_user();
}

int main(void)
{
    static struct k_thread first = {{0, 0}, "main"}, idle = {{K_IDLE_PRIO, 0}, "idle 00"};
    static struct k_thread worker = {{5, 0}, ""};
    run(&first);
    run(&worker);
    worker.name = "named late";
    sys_trace_thread_name_set_user(&worker);
    run(&idle);
    run(&worker);
    worker.base.thread_state = _THREAD_DEAD; /* the kernel calls no hook for this */
    run(&first);
    worker = (struct k_thread){{5, 0}, "same memory"};
    sys_trace_thread_create_user(&worker);
    run(&worker);
    static struct k_thread brief[40]; /* more than there are ids */
    for (unsigned i = 0; i < 40; i++) {
        brief[i].name = i % 2 ? "odd" : "even";
        sys_trace_thread_create_user(&brief[i]);
        run(&brief[i]);
        brief[i].base.thread_state = _THREAD_DEAD;
    }
    run(&idle);
    __asm volatile("bkpt");
    return 0;
}
