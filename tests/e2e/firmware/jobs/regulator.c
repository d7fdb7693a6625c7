/* "Gate the merge", at 4 MHz: two handlers whose work varies from run to run, as real ones' does.
 * -DWORK=115 makes the faster one 15 % slower. */
#include "chip.h"

#ifndef WORK
#define WORK 100
#endif

/* Four cycles a turn, whatever the compiler. */
static void spin(uint32_t turns)
{
    __asm volatile("1: subs %0, #1\n bne 1b" : "+l"(turns)::"cc");
}

static uint32_t up_to(uint32_t limit)
{
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return (state >> 16) * limit >> 16;
}

void TIM2_IRQHandler(void)
{
    TIM2_SR = 0;
    spin((180 + up_to(40)) * WORK / 100);
}

void SysTick_Handler(void)
{
    spin(480 + up_to(40));
}

int main(void)
{
    SCB_SHPR3 = 0x80U << 24; /* SysTick gives way to TIM2 */
    SYST_RVR = SystemCoreClock / 330 - 1;
    SYST_CSR = SYST_RUN_WITH_INTERRUPT;
    TIM2_ARR = SystemCoreClock / 1000 - 1;
    TIM2_DIER = 1;
    TIM2_CR1 = 1;
    NVIC_ISER0 = 1U << TIM2_IRQ;
    for (;;)
        wait_for_interrupt();
}
