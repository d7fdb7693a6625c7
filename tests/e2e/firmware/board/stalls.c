/* Functions that stall in different ways and run for long or briefly, shaped by words that the
 * test writes into RAM. With no `jitter` and no `background`, every period is the same. */
#include "rig.h"

struct shape {
    uint32_t seed, systick_period, timer_period, turns, jitter, background, sleeps;
};

#define SHAPE ((const struct shape *)0x20000000)
#define KEPT __attribute__((noipa))

static volatile uint32_t table[16];
static uint32_t states[3];

static inline __attribute__((always_inline)) uint32_t vary(unsigned context, uint32_t turns)
{
    states[context] = states[context] * 1664525 + 1013904223;
    return turns + (states[context] >> 16 & SHAPE->jitter);
}

static KEPT void divide(uint32_t turns)
{
    for (uint32_t quotient; turns > 0; turns--)
        __asm volatile("udiv %0, %1, %2" : "=r"(quotient) : "r"(0x7fffffff), "r"(3));
}

static KEPT void copy(uint32_t turns)
{
    for (; turns > 0; turns--)
        __asm volatile("ldm %0, {r2-r5}\n stm %0, {r2-r5}" ::"r"(table) : "r2", "r3", "r4", "r5");
}

static KEPT uint32_t compute(uint32_t turns)
{
    uint32_t sum = turns;
    for (; turns > 0; turns--)
        __asm volatile(".rept 5\n eors %0, %1\n cmp %0, #0\n it mi\n addmi %0, #1\n .endr"
                       : "+l"(sum)
                       : "l"(turns)
                       : "cc");
    return sum;
}

static KEPT void tiny(uint32_t at)
{
    table[at & 15] += table[0];
}

static KEPT void call_tiny(uint32_t turns)
{
    for (; turns > 0; turns--)
        tiny(turns);
}

/* Its halves differ, so it cannot be judged by one of them. */
static KEPT void two_halves(uint32_t turns)
{
    for (uint32_t left = turns, quotient; left > 0; left--)
        __asm volatile("udiv %0, %1, %2" : "=r"(quotient) : "r"(0xffff), "r"(3));
    for (uint32_t left = turns; left > 0; left--)
        table[left & 15] = table[1] + table[2];
}

static KEPT void filter(uint32_t turns)
{
    for (; turns > 0; turns--)
        table[3] = mix(table[turns & 15], table[4]);
}

void on_exception(void)
{
    if (exception_number() == 15) {
        two_halves(vary(1, SHAPE->turns));
        divide(vary(1, SHAPE->turns / 2));
    } else {
        filter(vary(2, SHAPE->turns));
    }
}

uint32_t program(void)
{
    states[0] = states[1] = states[2] = SHAPE->seed;
    SHPR3 = 0x80U << 24;
    REGISTER(0xE000E014) = SHAPE->systick_period - 1;
    REGISTER(0xE000E010) = 7;
    if (SHAPE->timer_period) {
        REGISTER(0x4000002C) = SHAPE->timer_period - 1;
        REGISTER(0x4000000C) = REGISTER(0x40000000) = 1;
        NVIC_ISER = 1 << 28;
    }
    for (;;) {
        if (SHAPE->background) {
            copy(vary(0, SHAPE->background));
            divide(vary(0, SHAPE->background / 2));
            compute(vary(0, SHAPE->background));
            call_tiny(vary(0, SHAPE->background / 4));
        }
        if (SHAPE->sleeps)
            __asm volatile("wfi");
    }
}
