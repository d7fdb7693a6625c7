/* Priorities, nesting, tail-chaining and masking. The result depends on the handlers' order. */
#include "rig.h"

static volatile uint32_t history, shared;

static void note(uint32_t step)
{
    history = mix(history, step);
}

static void pend(uint32_t irqs)
{
    NVIC_ISPR = irqs;
    barrier();
}

void on_exception(void)
{
    uint32_t number = exception_number();
    note(number);
    if (number == 17)
        pend(1 << 2 | 1 << 0); /* 2 pre-empts this handler; 0 waits for it */
    note(number << 8 | (ICSR & 0x1FF));
}

#ifdef __thumb2__
static void mask_by_priority(void)
{
    __asm volatile("msr basepri, %0" ::"r"(0x80) : "memory");
    pend(7);
    note(3);
    __asm volatile("msr basepri, %0\n isb\n cpsid f" ::"r"(0) : "memory");
    pend(4);
    note(4);
    __asm volatile("cpsie f\n isb" ::: "memory");
}

static void interrupt_an_exclusive_pair(void)
{
    uint32_t value, failed;
    __asm volatile("ldrex %0, [%2]\n svc 0\n strex %1, %0, [%2]"
                   : "=&r"(value), "=&r"(failed)
                   : "r"(&shared)
                   : "memory");
    note(failed);
}

/* The block goes on, by its own conditions, after the handler returns into the middle of it. */
static void call_inside_an_it_block(uint32_t value)
{
    __asm volatile("cmp %0, #1\n ittet eq\n addeq %0, #5\n svceq 0\n addne %0, #64\n addeq %0, #9"
                   : "+l"(value)::"cc", "memory");
    note(value);
}
#endif

uint32_t program(void)
{
    REGISTER(0xE000E400) = 0x004080C0; /* IRQ 0 is the least urgent */
    NVIC_ISER = 7;
    pend(1 << 1);
    __asm volatile("cpsid i" ::: "memory");
    pend(15); /* IRQ 3 is not enabled */
    note(1);
    __asm volatile("cpsie i\n isb\n svc 0\n sev\n wfe\n yield" ::: "memory");
    note(NVIC_ISPR);
#ifdef __thumb2__
    mask_by_priority();
    interrupt_an_exclusive_pair();
    call_inside_an_it_block(0);
    call_inside_an_it_block(1);
    REGISTER(0xE000ED0C) = 0x05FA0700; /* one priority group: nothing pre-empts */
    pend(1 << 1);
#endif
    return history;
}
