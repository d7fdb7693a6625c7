/* "The 20 kHz control loop is sometimes late", at 72 MHz. Its handler takes 1,200 cycles. Once, a
 * 9,000-cycle handler pre-empts it; later, a flood on another ITM port overflows the trace. */
#include "chip.h"

#define PERIOD 3600
#define NVIC_IPR(irq) (*(volatile uint8_t *)(0xE000E400 + (irq)))
#define ITM_PORT1 REGISTER(0xE0000004)

__attribute__((naked)) void TIM2_IRQHandler(void)
{
    __asm volatile("mov r0, #0x40000000\n movs r1, #0\n str r1, [r0, #0x10]\n" /* TIM2_SR */
                   "movw r0, #398\n 1: subs r0, #1\n bne 1b\n nop\n nop\n bx lr");
}

/* Stands for a flash write. */
__attribute__((naked)) void SysTick_Handler(void)
{
    __asm volatile("movw r0, #0xE010\n movt r0, #0xE000\n movs r1, #0\n str r1, [r0]\n" /* once */
                   "movw r0, #2998\n 1: subs r0, #1\n bne 1b\n nop\n bx lr");
}

static void wait_periods(unsigned count)
{
    while (count--)
        wait_for_interrupt();
}

static void save_settings(void)
{
    console_printf("saving the settings\n");
    wait_periods(2);
    SYST_RVR = PERIOD - TIM2_CNT + 600; /* half-way through the loop's next run */
    SYST_CVR = 0;
    SYST_CSR = SYST_RUN_WITH_INTERRUPT;
    wait_periods(4);
    console_printf("settings saved\n");
}

int main(void)
{
    NVIC_IPR(TIM2_IRQ) = 0x80;
    TIM2_ARR = PERIOD - 1;
    TIM2_DIER = 1;
    TIM2_CR1 = 1;
    NVIC_ISER0 = 1U << TIM2_IRQ;
    for (unsigned step = 0;; step++) {
        console_printf("step %u\n", step);
        wait_periods(50);
        if (step == 12)
            save_settings();
        for (unsigned i = 0; step == 24 && i < 20000; i++)
            ITM_PORT1 = 0x20202020;
    }
}
