/* Nearly all time is in spin(). By its arguments, the callers have 6, 3 and 1 tenths of it. */
#include "chip.h"

#define NOINLINE __attribute__((noipa))

volatile uint32_t sink;

NOINLINE static void spin(uint32_t rounds)
{
    while (rounds--)
        sink++;
}

static inline __attribute__((always_inline)) void only_inlined(uint32_t rounds)
{
    spin(rounds);
    sink ^= rounds;
}

NOINLINE static void heavy(uint32_t unit)
{
    only_inlined(6 * unit);
}

NOINLINE static void by_tail_call(uint32_t unit)
{
    spin(3 * unit);
}

NOINLINE static void by_pointer(uint32_t unit)
{
    volatile uint8_t room[unit % 64 + 600]; /* needs a frame pointer, and a longer read */
    room[0] = 0;
    spin(unit + room[0]);
    sink++;
}

void (*volatile pointer)(uint32_t) = by_pointer;

int main(void)
{
    for (uint32_t random = SystemCoreClock;; random = random * 1664525 + 1013904223) {
        uint32_t unit = 100 + (random >> 25);
        heavy(unit);
        by_tail_call(unit);
        pointer(unit);
    }
}
