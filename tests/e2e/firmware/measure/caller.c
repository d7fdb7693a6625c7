/* Calls the kernels as the test's -D flags say. */
#include "chip.h"

#ifndef CALLS
#define CALLS work(1)
#endif
#ifndef ROUNDS
#define ROUNDS 1 /* or 0, for ever */
#endif

void descend(uint32_t depth);
void nap(void);
void in_ram(void);
void finished(void);

/* The NOPs make the call cost the same wherever it stands, and whatever is around it. */
static inline __attribute__((always_inline)) void call_work(uint32_t laps)
{
    register uint32_t r0 __asm("r0") = laps;
    __asm volatile("nop\n bl work\n nop" : "+r"(r0) : : "r1", "r2", "lr", "cc", "memory");
}
#define work(laps) call_work(laps)

__attribute__((noinline)) void finished(void)
{
    __asm volatile("");
}

int main(void)
{
#ifdef TICK_CYCLES
    SYST_RVR = TICK_CYCLES - 1;
    SYST_CVR = 0;
    SYST_CSR = SYST_RUN_WITH_INTERRUPT;
#endif
#ifdef CYCCNT_FROM
    REGISTER(0xE000EDFC) |= 1U << 24;
    REGISTER(0xE0001004) = CYCCNT_FROM;
#endif
    uint32_t round = 0;
    do {
        CALLS;
    } while (++round != ROUNDS);
    finished();
    for (;;)
        wait_for_interrupt();
}
