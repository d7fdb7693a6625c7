/* Faults, first escalated and then with handlers of their own. Each handler goes on at LR. */
#include "rig.h"

#define CFSR REGISTER(0xE000ED28)
#define HFSR REGISTER(0xE000ED2C)

static volatile uint32_t history;

__attribute__((used)) static void note_fault(uint32_t *frame)
{
    uint32_t status = CFSR, forced = HFSR;
    history = mix(mix(mix(mix(history, exception_number()), status), forced), frame[6]);
    if (status & 0x8000)
        history = mix(history, REGISTER(0xE000ED38));
    CFSR = status;
    HFSR = forced;
    frame[6] = frame[5] & ~1U;
    frame[7] = 1 << 24;
}

__attribute__((naked)) void on_exception(void)
{
    __asm("mov r0, sp\n b note_fault");
}

__attribute__((naked)) static void undefined(void)
{
    __asm("udf 0");
}

__attribute__((naked)) static void load(__attribute__((unused)) uint32_t address)
{
    __asm("cmp r0, r0\n ite eq\n ldreq r0, [r0]\n movne r0, #0\n bx lr");
}

__attribute__((naked)) static void jump(__attribute__((unused)) uint32_t address)
{
    __asm("bx r0");
}

__attribute__((naked)) static void divide_by(__attribute__((unused)) uint32_t divisor)
{
    __asm("udiv r0, r1, r0\n bx lr");
}

uint32_t program(void)
{
    for (int pass = 0; pass < 2; pass++) {
        undefined();
        load(0x70000000);
        jump((uint32_t)undefined & ~1U);
        jump(0x70000001);
        jump(0xE0000001);
        divide_by(0);
        divide_by(1);
        REGISTER(0xE000ED14) |= 1 << 4; /* DIV_0_TRP */
        REGISTER(0xE000ED24) = 7 << 16;
    }
    return history;
}
