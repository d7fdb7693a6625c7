/* The vector table and what runs before main(). */
#include "chip.h"

extern uint32_t data_in_flash[], data_start[], data_end[], bss_start[], bss_end[], stack_top[];

int main(void);
void Reset_Handler(void);
void Default_Handler(void);

uint32_t SystemCoreClock = DEMO_CLOCK_HZ;

#define UNLESS_DEFINED __attribute__((weak, alias("Default_Handler")))
void HardFault_Handler(void) UNLESS_DEFINED; /* NOLINT(readability-redundant-declaration) */
void SVC_Handler(void) UNLESS_DEFINED;       /* NOLINT(readability-redundant-declaration) */
void PendSV_Handler(void) UNLESS_DEFINED;    /* NOLINT(readability-redundant-declaration) */
void SysTick_Handler(void) UNLESS_DEFINED;   /* NOLINT(readability-redundant-declaration) */
void TIM2_IRQHandler(void) UNLESS_DEFINED;   /* NOLINT(readability-redundant-declaration) */

union vector {
    void (*handler)(void);
    uint32_t *stack;
};

__attribute__((section(".isr_vector"), used)) const union vector vectors[16 + TIM2_IRQ + 1] = {
    [0] = {.stack = stack_top}, [1] = {Reset_Handler},
    [2] = {Default_Handler},    [3] = {HardFault_Handler},
    [11] = {SVC_Handler},       [14] = {PendSV_Handler},
    [15] = {SysTick_Handler},   [16 + TIM2_IRQ] = {TIM2_IRQHandler},
};

void Default_Handler(void)
{
    for (;;) {
    }
}

void Reset_Handler(void)
{
#ifdef __ARM_FP
    SCB_CPACR |= 0xFU << 20;
#endif
    const uint32_t *from = data_in_flash;
    for (uint32_t *to = data_start; (uintptr_t)to < (uintptr_t)data_end;)
        *to++ = *from++;
    for (uint32_t *to = bss_start; (uintptr_t)to < (uintptr_t)bss_end;)
        *to++ = 0;
    main();
    Default_Handler();
}
