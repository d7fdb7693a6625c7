/* A mix of work, interrupts, text and sleep, shaped by words that the test writes into RAM. */
#include "rig.h"

struct shape {
    uint32_t cycles, seed, systick_period, timer_period, sleep_mask, print_mask;
};

#define SHAPE ((const struct shape *)0x20000000)
#define DWT_CYCCNT REGISTER(0xE0001004)
#define ITM_PORT1 REGISTER(0xE0000004)

static volatile uint32_t table[16];
volatile uint32_t watched;

static APART uint32_t work(uint32_t state)
{
    for (uint32_t turns = state >> 28; turns > 0; turns--) {
        state = mix(state, turns);
        __asm("cmp %0, #0\n it mi\n addmi %0, #1" : "+l"(state)::"cc"); /* this IT folds */
        if (state & 0x100)
            table[state & 15] += table[state >> 4 & 15];
        else
            table[0] = state / (state >> 24 | 1);
    }
    return mix(state, 1);
}

void on_exception(void)
{
    static uint32_t state[2];
    uint32_t *own = &state[exception_number() == 15];
    *own = work(*own + SHAPE->seed);
}

static void wait_for_room(void)
{
    while (!(ITM_PORT1 & 1)) {
    }
}

uint32_t program(void)
{
    SHPR3 = 0x80U << 24;
    REGISTER(0xE000E014) = SHAPE->systick_period;
    REGISTER(0xE000E010) = 7;
    REGISTER(0x4000002C) = SHAPE->timer_period;
    REGISTER(0x4000000C) = REGISTER(0x40000000) = 1;
    NVIC_ISER = 1 << 28;
    for (uint32_t state = SHAPE->seed; DWT_CYCCNT < SHAPE->cycles;) {
        state = work(state);
        if (!(state >> 8 & SHAPE->print_mask)) {
            watched = state;
            wait_for_room();
            ITM_PORT1 = state;
        }
        if (SHAPE->sleep_mask && !(state >> 16 & SHAPE->sleep_mask))
            __asm volatile("wfi");
    }
    /* A last packet, so that the stream's time ends where the run does. */
    __asm volatile("cpsid i");
    wait_for_room();
    __asm volatile("str %0, [%0, #8]\n bkpt" ::"r"(0xE0000000));
    return 0;
}
