/* Variables of every shape for --poll, each a known function of `ticks`, on a core that sleeps. */
#include <stdint.h>

#ifndef TICK_CYCLES
#define TICK_CYCLES 168000
#endif

#define REGISTER(address) (*(volatile uint32_t *)(address))

enum mode {
    FAULTED = -1,
    IDLE,
    RUNNING
};

struct {
    uint32_t ticks;
    float gains[8];
    struct {
        unsigned ready : 1;
        int trim : 5;
        enum mode mode : 3;
        unsigned : 7;
        unsigned code : 12;
    } flags;
    struct __attribute__((packed)) {
        uint8_t tag;
        int32_t odd;
        unsigned across : 30;
        unsigned on : 4;
    } packed;
    int16_t grid[2][2];
    int64_t debt;
    uint64_t stamp;
    double level;
    enum mode mode;
    const void *self;
} volatile loop = {
    .flags = {1, -7, FAULTED, 0xabc},
    .packed = {9, -123456, 0x2aaaaaaa, 13},
    .grid = {{1, -2}, {3, -4}},
    .debt = -5000000000,
    .stamp = UINT64_MAX - 1,
    .level = 0.1,
    .mode = RUNNING,
    .self = (const void *)0x20001234,
};

#ifdef CACHED /* the first 64 KiB of RAM are not */
__attribute__((section(".cached")))
#endif
volatile int32_t triangle; /* from -50 to 50 and back, in 200 ticks */
volatile float spike;      /* 1000 for a few cycles of each tick */

void SysTick_Handler(void)
{
    spike = 1000;
    spike = 1;
    uint32_t ticks = ++loop.ticks, phase = ticks % 200;
#ifdef SHUTS_CLOCKS
    if (ticks == 300)
        REGISTER(0x40023830) = 0; /* RCC_AHB1ENR */
#endif
    triangle = (int32_t)(phase < 100 ? phase : 200 - phase) - 50;
    for (int i = 0; i < 8; i++)
        loop.gains[i] = (float)(i + 1) / 4;
}

int main(void)
{
#ifdef CACHED
    REGISTER(0xE000ED14) |= 1 << 16;
#endif
    REGISTER(0x4000002C) = 0x12345; /* TIM2_ARR */
    REGISTER(0xE000E014) = TICK_CYCLES - 1;
    REGISTER(0xE000E010) = 7;
    for (;;)
        __asm volatile("wfi");
}
