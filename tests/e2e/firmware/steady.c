/* Steady firmware for a 168 MHz core: a SysTick every TICK_CYCLES wakes a little work. */
#include <stdint.h>

#ifndef TICK_CYCLES
#define TICK_CYCLES 168000
#endif

#define SYST_CSR (*(volatile uint32_t *)0xE000E010)
#define SYST_RVR (*(volatile uint32_t *)0xE000E014)

void reset(void);
void work(void);

uint32_t ticks;

static void SysTick_Handler(void)
{
    ticks++;
}

__attribute__((noinline)) void work(void)
{
    for (volatile int i = 0; i < TICK_CYCLES / 400; i++)
        continue;
}

void reset(void)
{
    SYST_RVR = TICK_CYCLES - 1;
    SYST_CSR = 7;
    for (;;) {
        work();
        __asm__ volatile("wfi");
    }
}

__attribute__((section(".vectors"), used)) static void (*const vectors[16])(void) = {
    (void (*)(void))0x20004000, reset, [15] = SysTick_Handler};
