/* A benchmark program: twenty small functions, each called once, and then ENDING. */
#include <stdio.h>
#include <stdlib.h>

#include "chip.h"

#ifndef SLOWER
#define SLOWER 0 /* more divides in f3 */
#endif
#ifndef ENDING
#define ENDING __asm volatile("bkpt")
#endif

/* clang-format off */
#define EACH(X) \
    X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) \
    X(10) X(11) X(12) X(13) X(14) X(15) X(16) X(17) X(18) X(19)
/* clang-format on */

volatile uint32_t cell = 0x12345678, divisor = 7;

#define DEFINE(n)                                      \
    __attribute__((noipa, aligned(4))) void f##n(void) \
    {                                                  \
        for (unsigned i = 0; i < 10 * (n) + 5; i++)    \
            cell = cell * 33 + i;                      \
        for (int i = 0; (n) == 3 && i < SLOWER; i++)   \
            cell = (cell | 1U << 31) / divisor;        \
    }
EACH(DEFINE)

__attribute__((noipa)) void never_called(void)
{
    cell = 0;
}

__attribute__((noipa)) void asserts(void)
{
    __asm volatile("bkpt");
}

void initialise_monitor_handles(void);

int main(void)
{
#ifdef PRINTS
    initialise_monitor_handles();
    puts("starting");
#endif
#define CALL(n) f##n();
    EACH(CALL)
    ENDING;
    return 0;
}
