/* Firmware for the probe tests: sends numbered words on ITM port 1 once a debugger enables it,
 * and sleeps between them when told to. */
#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define ITM_PORT1 REGISTER(0xE0000004)
#define ITM_TER REGISTER(0xE0000E00)
#define SYST_CSR REGISTER(0xE000E010)
#define SYST_RVR REGISTER(0xE000E014)
#define BUSY REGISTER(0x20000000)  /* set by a test: do not sleep */
#define LOOPS REGISTER(0x20000004) /* since reset */

#ifndef FIRST_WORD
#define FIRST_WORD 0
#endif

void reset(void);
int choose(int which);

/* Returns 3 for 0, and 4 otherwise. */
__attribute__((naked)) int choose(int which)
{
#if __ARM_ARCH_ISA_THUMB == 2
    __asm__("cmp r0, #0\n"
            "itte eq\n"
            "moveq r0, #1\n"
            "addeq r0, #2\n"
            "movne r0, #4\n");
#endif
    __asm__("bx lr");
}

static void tick(void)
{
}

void reset(void)
{
    uint32_t word = FIRST_WORD;
    BUSY = 0;
    LOOPS = 0;
    SYST_RVR = 16000 - 1;
    SYST_CSR = 7;
    for (;;) {
        choose((int)(LOOPS++ & 1));
        if (ITM_TER & 2) {
            while (!(ITM_PORT1 & 1))
                continue;
            ITM_PORT1 = word++;
        }
        if (!BUSY)
            __asm__ volatile("wfi");
    }
}

__attribute__((section(".vectors"), used)) static void (*const vectors[16])(void) = {
    (void (*)(void))0x20004000, reset, [15] = tick};
