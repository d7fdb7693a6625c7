/* The registers that the demo firmware uses. None of them sets up trace: the host does that. */
#ifndef DEMO_CHIP_H
#define DEMO_CHIP_H

#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))

#define SYST_CSR REGISTER(0xE000E010)
#define SYST_RVR REGISTER(0xE000E014)
#define SYST_CVR REGISTER(0xE000E018)
#define SYST_RUN_WITH_INTERRUPT 7U
#define NVIC_ISER0 REGISTER(0xE000E100)
#define SCB_ICSR REGISTER(0xE000ED04)
#define SCB_SHPR3 REGISTER(0xE000ED20) /* priorities: SysTick in byte 3, PendSV in byte 2 */
#define SCB_CPACR REGISTER(0xE000ED88)

#define TIM2_CR1 REGISTER(0x40000000)
#define TIM2_DIER REGISTER(0x4000000C)
#define TIM2_SR REGISTER(0x40000010)
#define TIM2_CNT REGISTER(0x40000024)
#define TIM2_ARR REGISTER(0x4000002C)
#define TIM2_IRQ 28

#define ITM_PORT0 REGISTER(0xE0000000)
#define ITM_TER REGISTER(0xE0000E00)
#define ITM_TCR REGISTER(0xE0000E80)

/* Slow enough for a 2 Mbaud pin to carry all five counters, with timestamps. */
#ifndef DEMO_CLOCK_HZ
#define DEMO_CLOCK_HZ 4000000U
#endif

/* CMSIS's name for the core clock; the virtual board takes its default from it. */
extern uint32_t SystemCoreClock;

/* printf() to ITM port 0, for up to 79 characters. It does nothing while that port is off. */
void console_printf(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A demo defines the handlers that it needs. */
void SVC_Handler(void);
void PendSV_Handler(void);
void SysTick_Handler(void);
void TIM2_IRQHandler(void);

static inline void wait_for_interrupt(void)
{
    __asm volatile("wfi" ::: "memory");
}

#endif
