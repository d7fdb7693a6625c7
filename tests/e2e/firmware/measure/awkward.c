/* Code that is hard to measure. CALLS runs for ever. */
#include "chip.h"

#ifndef CALLS
#define CALLS divides(1)
#endif

#define RESET_MARK REGISTER(0x2000F000) /* start-up leaves it alone */

volatile uint32_t cell;

/* 36 instructions a lap, of which 32 are divides of every length. */
__attribute__((naked, noipa)) void divides(__attribute__((unused)) uint32_t laps)
{
    __asm volatile("mvn r1, #0\n 1: movs r2, #3\n mov r3, r1\n"
                   ".rept 32\n udiv r3, r3, r2\n .endr\n"
                   "subs r0, #1\n bne 1b\n bx lr");
}

/* Overflows the trace, however short a stretch of it runs. */
__attribute__((noipa)) void floods(void)
{
    for (unsigned i = 0; i < 6000; i++)
        REGISTER(0xE0000000) = i;
}

void visit(uint32_t depth);

/* Nearly all the time goes to the inner calls. */
__attribute__((noipa)) void walk(uint32_t depth)
{
    for (unsigned i = 0; i < 2 && depth; i++)
        visit(depth - 1);
    cell++;
}

__attribute__((noipa)) void visit(uint32_t depth)
{
    walk(depth);
    cell++;
}

/* Resets the chip the first time, and returns the second. */
__attribute__((noipa)) void resets_once(void)
{
    if (RESET_MARK)
        return;
    RESET_MARK = 1;
    REGISTER(0xE000ED0C) = 0x05FA0004;
    for (;;) {
    }
}

/* Four instructions. SysTick is pending at the last, which is at `pended`, and after the return. */
__attribute__((naked, noipa)) void pends(__attribute__((unused)) volatile uint32_t *icsr)
{
    __asm volatile("mov r1, #1 << 26\n nop\n str r1, [r0]\n .global pended\n pended: bx lr");
}

int main(void)
{
    for (;;) {
        CALLS;
    }
}
