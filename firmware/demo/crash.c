/* A data logger with a bug: a frame that is too long overruns its buffer, and the pointer behind it
 * then leads nowhere. Until that moment it spends most of its time in memcpy, for two callers. */
#include <stddef.h>
#include <string.h>

#include "chip.h"

#define NOINLINE __attribute__((noipa))
#ifndef BAD_FRAME_TICK
#define BAD_FRAME_TICK 700
#endif

struct calibration {
    int32_t offset, gain;
};

static const struct calibration factory = {12, 3};

static struct {
    uint8_t payload[16];
    const struct calibration *calibration;
} receiver = {.calibration = &factory};

static volatile uint32_t ticks;
volatile uint32_t frame_length;
volatile int32_t reading;
static uint8_t history[1024], archive[1024], wire[32];

void SysTick_Handler(void)
{
    ticks++;
}

NOINLINE static void shift_history(size_t size)
{
    memcpy(history, archive + 1, size);
    history[size] = (uint8_t)reading;
}

NOINLINE static void save_history(size_t size)
{
    memcpy(archive, history + 1, size);
    archive[size] = 0;
}

NOINLINE static int32_t calibrate(int32_t raw)
{
    return (raw - receiver.calibration->offset) * receiver.calibration->gain;
}

NOINLINE static void handle_frame(const uint8_t *frame, size_t length)
{
    uint8_t *to = (uint8_t *)&receiver;
    while (length--) /* nothing checks that it fits */
        *to++ = *frame++;
    reading = calibrate(receiver.payload[0]);
}

NOINLINE static void poll_radio(uint32_t now)
{
    frame_length = now < BAD_FRAME_TICK ? 12 + now % 5 : 20;
    memset(wire, 0xCC, frame_length);
    console_printf("frame of %u bytes\n", (unsigned)frame_length);
    handle_frame(wire, frame_length);
    console_printf("reading %d\n", (int)reading);
}

int main(void)
{
    SYST_RVR = SystemCoreClock / 1000 - 1;
    SYST_CSR = SYST_RUN_WITH_INTERRUPT;
    for (uint32_t next = 0, round = 0;; round++) {
        shift_history(900 + round % 61);
        save_history(280 + round % 53);
        if (ticks >= next) {
            next = ticks + 101;
            poll_radio(ticks);
        }
    }
}
