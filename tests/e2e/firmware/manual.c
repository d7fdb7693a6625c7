/* The "app.elf" of the manual's examples: an audio node at 168 MHz that mostly sleeps. */
#include <string.h>

#include "chip.h"

#define NOINLINE __attribute__((noipa))
#define TAPS 32

static volatile uint32_t ticks;
volatile uint32_t frame_length, checksum;
volatile float level = 1.0F;
static float taps[TAPS], history[TAPS + 1], block[64];
static uint8_t message[64], outbox[256];
volatile struct {
    int32_t setpoint, speed, integral;
} speed_loop;
volatile int32_t drive;

NOINLINE static float fir_filter(float input)
{
    float sum = 0;
    history[TAPS] = input;
    for (unsigned i = 0; i < TAPS; i++)
        sum += taps[i] * (history[i] = history[i + 1]);
    return sum;
}

NOINLINE static void mix_channels(void)
{
    for (unsigned i = 0; i < 64; i++)
        block[i] = block[i] / level + 1.0F;
}

NOINLINE static uint32_t crc32(const uint8_t *bytes, size_t size)
{
    uint32_t crc = ~0U;
    for (size_t bit = 0; bit < 8 * size; bit++) {
        crc ^= bit % 8 ? 0 : bytes[bit / 8];
        crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320 : 0);
    }
    return ~crc;
}

NOINLINE static void send_block(size_t size)
{
    memcpy(outbox + 1, block, size);
    checksum = crc32(message, 16);
}

NOINLINE static void regulate_speed(void)
{
    speed_loop.setpoint = ticks / 250 % 2 ? 3000 : 1500;
    int32_t error = speed_loop.setpoint - speed_loop.speed;
    int32_t output = error + (speed_loop.integral += error) / 8;
    drive = output > 4000 ? 4000 : output;
    speed_loop.speed += (drive - speed_loop.speed) / 32;
}

void SysTick_Handler(void)
{
    ticks++;
}

void TIM2_IRQHandler(void)
{
    TIM2_SR = 0;
    block[ticks % 64] = fir_filter((float)ticks);
}

int main(void)
{
    SystemCoreClock = 168000000;
    SYST_RVR = SystemCoreClock / 1000 - 1;
    SYST_CSR = SYST_RUN_WITH_INTERRUPT;
    TIM2_ARR = SystemCoreClock / 2000 - 1;
    TIM2_CNT = 20000;
    TIM2_DIER = 1;
    TIM2_CR1 = 1;
    NVIC_ISER0 = 1U << TIM2_IRQ;
    for (uint32_t done = 0;; wait_for_interrupt()) {
        if (done == ticks)
            continue;
        done = ticks;
        regulate_speed();
        mix_channels();
        send_block(200 + done % 50);
        if (done % 50 == 0)
            console_printf("ready: frame of %u bytes\n", (unsigned)(frame_length = done % 16));
    }
}
