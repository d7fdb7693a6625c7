/* Measures work() with swoscope_counters.h, in C or C++. */
#include "swoscope_counters.h"

#ifndef LAPS
#define LAPS 1
#endif
#ifndef RUNS
#define RUNS 1
#endif

#define TEXT(number) #number
#define NUMBER(number) TEXT(number)

/* Three instructions and the call, whatever the compiler does. */
#define WORK(laps)                                                                         \
    __asm volatile(                                                                        \
        "movw r0, #:lower16:" NUMBER(laps) "\n"                                            \
                                           "movt r0, #:upper16:" NUMBER(laps) "\n bl work" \
        :                                                                                  \
        :                                                                                  \
        : "r0", "r1", "r2", "lr", "cc", "memory")

/* Moves the counters on unevenly, so that wraps fall at every distance from a marker. */
static void dawdle(uint32_t run)
{
    for (volatile uint32_t left = run * 2654435761U >> 26; left; left = left - 1) {
    }
}

static void report(uint32_t word)
{
    volatile uint32_t *port = (volatile uint32_t *)0xE0000004;
    while (!(*port & 1)) {
    }
    *port = word;
}

/* Sends the counts to ITM port 1. */
static void count_alone(void)
{
    struct swoscope_counters counters;
    report(swoscope_counters_enable());
    swoscope_counters_reset(&counters);
    for (uint32_t run = 0; run < RUNS; run++) {
        dawdle(run);
        swoscope_counters_start(&counters);
        WORK(LAPS);
        swoscope_counters_stop(&counters);
    }
    struct swoscope_counts counts = swoscope_counters_read(&counters);
    report(counts.cycles);
    report(counts.instructions);
    report(counts.ipc_thousandths);
    report(counts.cpi);
    report(counts.lsu);
    report(counts.fold);
    report(*(volatile uint32_t *)0xE0001000);
    swoscope_counters_disable();
    report(*(volatile uint32_t *)0xE0001000);
}

static void mark(void)
{
    for (uint32_t run = 0; run < RUNS; run++) {
        struct swoscope_run inner;
        dawdle(run);
#ifdef COUNTED_FROM
        if (run == COUNTED_FROM)
            swoscope_counters_enable();
        if (run == RUNS - 1)
            swoscope_counters_disable();
#endif
#ifdef NESTED
        struct swoscope_run outer;
        swoscope_begin(&outer, "outer <b>\x1b[31m");
#endif
        swoscope_begin(&inner, "work");
#ifdef NAP /* until SysTick wakes it */
        *(volatile uint32_t *)0xE000E014 = NAP;
        *(volatile uint32_t *)0xE000E010 = 7;
        __asm volatile("wfi");
        *(volatile uint32_t *)0xE000E010 = 0;
#endif
        WORK(LAPS);
        swoscope_end(&inner);
#ifdef NESTED
        swoscope_end(&outer);
#endif
    }
}

int main(void)
{
#ifdef ALONE
    const bool alone = true;
#else
    const bool alone = false;
#endif
    (alone ? count_alone : mark)();
    __asm volatile("bkpt");
    return 0;
}
