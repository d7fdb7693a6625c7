/* Built twice: as a bootloader, which runs for a while and then starts the application, and with
 * -DAPPLICATION as that. Each has its own handlers, and both use the same RAM. */
#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define VTOR REGISTER(0xe000ed08)
#define SYSTICK_CONTROL REGISTER(0xe000e010)
#define SYSTICK_RELOAD REGISTER(0xe000e014)
#define APPLICATION_AT 0x08008000
#define BOOT_TICKS 300

#ifdef APPLICATION
#define TICK app_tick
#define WORK app_work
#define FIRST_IRQ TIM2_IRQHandler
#else
#define TICK boot_tick
#define WORK boot_work
#define FIRST_IRQ USB_IRQHandler
#endif

volatile uint32_t ticks;

void TICK(void)
{
    ticks++;
}

void FIRST_IRQ(void)
{
    ticks += 2;
}

__attribute__((noinline)) void WORK(void)
{
    for (volatile int i = 0; i < 50; i++)
        ;
}

void reset(void)
{
    ticks = 0;
    SYSTICK_RELOAD = 999;
    SYSTICK_CONTROL = 7;
    for (;;) {
        WORK();
#ifndef APPLICATION
        if (ticks >= BOOT_TICKS) {
            VTOR = APPLICATION_AT;
            ((void (*)(void))REGISTER(APPLICATION_AT + 4))();
        }
#endif
    }
}

__attribute__((section(".vectors"), used)) static void (*const vectors[17])(void) = {
    (void (*)(void))0x20002000, reset, [15] = TICK, FIRST_IRQ};
