#include "rig.h"

extern uint32_t data_in_flash[], data_start[], data_end[], stack_top[];
void reset(void);

__attribute__((weak)) void on_exception(void)
{
    __asm volatile("bkpt 1");
}

__attribute__((weak)) void on_svc(void)
{
    on_exception();
}

__attribute__((weak)) void on_pendsv(void)
{
    on_exception();
}

/* The board stops at the first bkpt, with the result in r4. QEMU prints it there, and exits. */
static APART void finish(uint32_t result)
{
    static char text[9];
    for (int i = 0; i < 8; i++)
        text[i] = "0123456789abcdef"[result >> (28 - 4 * i) & 15];
    __asm volatile("mov r4, %0\n mov r1, %1\n movs r0, #4\n bkpt 0xAB\n"
                   "mov r1, %2\n movs r0, #0x18\n bkpt 0xAB" ::"r"(result),
                   "r"(text), "r"(0x20026)
                   : "r0", "r1", "r4", "memory");
}

void reset(void)
{
#ifdef __ARM_FP
    REGISTER(0xE000ED88) = 0xF00000;
    barrier();
#endif
    const uint32_t *from = data_in_flash;
    for (volatile uint32_t *to = data_start; (uintptr_t)to < (uintptr_t)data_end;)
        *to++ = *from++;
    finish(program());
}

__attribute__((section(".vectors"), used)) void (*const vectors[48])(void) = {
    (void (*)(void))stack_top,  reset,
    [2 ... 10] = on_exception,  [11] = on_svc,
    [12 ... 13] = on_exception, [14] = on_pendsv,
    [15 ... 47] = on_exception,
};
