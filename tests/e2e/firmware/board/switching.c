/* Two threads on the process stack, switched by PendSV, each with floating-point state.
 * They run unprivileged, so they yield by SVC. */
#include "rig.h"

#define SAVED_WORDS 9 /* r4 to r11, and EXC_RETURN */
#define FRAME_WORDS 8

static uint64_t stacks[2][128];
static uint32_t *waiting;
static volatile uint32_t history;

void on_svc(void)
{
    ICSR = 1 << 28;
}

__attribute__((used)) static uint32_t *swap(uint32_t *leaving)
{
    uint32_t *coming = waiting;
    waiting = leaving;
    return coming;
}

#ifdef __ARM_FP
#define IF_FP_FRAME(instruction) "tst lr, #16\n it eq\n" instruction " r0!, {s16-s31}\n"
#else
#define IF_FP_FRAME(instruction)
#endif

__attribute__((naked)) void on_pendsv(void)
{
    /* clang-format off */
    __asm("mrs r0, psp\n" IF_FP_FRAME("vstmdbeq") "stmdb r0!, {r4-r11, lr}\n"
          "bl swap\n"
          "ldmia r0!, {r4-r11, lr}\n" IF_FP_FRAME("vldmiaeq") "msr psp, r0\n bx lr");
    /* clang-format on */
}

static APART void work(uint32_t seed, int rounds)
{
    float level = (float)seed;
    for (int i = 0; i < rounds; i++) {
        level = level * 1.25F + (float)i;
        __asm volatile("svc 0" ::: "memory");
        history = mix(history, (uint32_t)level);
    }
}

__attribute__((used)) static uint32_t first_thread(void)
{
    uint32_t control;
    work(3, 20);
    __asm volatile("mrs %0, control" : "=r"(control));
    return mix(history, control & 7);
}

__attribute__((naked)) static uint32_t run_first_thread(__attribute__((unused)) void *stack)
{
    __asm("push {r4, lr}\n mov r4, sp\n msr psp, r0\n movs r0, #3\n msr control, r0\n isb\n"
          "bl first_thread\n mov sp, r4\n pop {r4, pc}");
}

uint32_t program(void)
{
    uint32_t *frame = (uint32_t *)&stacks[1][128] - FRAME_WORDS;
    frame[0] = 77;
    frame[1] = 1000;
    frame[6] = (uint32_t)work & ~1U;
    frame[7] = 1 << 24;
    frame[-1] = 0xFFFFFFFD;
    waiting = frame - SAVED_WORDS;
    SHPR3 = 0xC0 << 16;
    return run_first_thread(&stacks[0][127] - 1);
}
