/* Calls the Zephyr hooks as the kernel would. */
#include "zephyr/kernel.h"

struct k_thread *current_thread;

static void run(struct k_thread *thread)
{
    current_thread = thread;
    sys_trace_thread_switched_in_user();
    for (unsigned i = 0; i < 20; i++)
        sys_trace_isr_exit_user();
    sys_trace_idle_user();
}

int main(void)
{
    static struct k_thread first = {{0}, "main"}, idle = {{K_IDLE_PRIO}, "idle 00"};
    static struct k_thread worker = {{5}, ""};
    run(&first);
    run(&worker);
    worker.name = "named late";
    sys_trace_thread_name_set_user(&worker);
    run(&idle);
    run(&worker);
    sys_trace_thread_abort_user(&worker);
    run(&first);
    worker.name = "same memory";
    run(&worker);
    run(&idle);
    __asm volatile("bkpt");
    return 0;
}
