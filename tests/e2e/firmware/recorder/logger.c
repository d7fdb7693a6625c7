/* Sleeps between ticks of 1 ms at 168 MHz. After 100 of them it sets RTT up. Then every 20 it
 * writes a numbered line to RTT and one to the ITM, at the same moment, and a binary sample to RTT.
 */
#include <stdio.h>
#include <string.h>

#include "demo/chip.h"

struct buffer {
    const char *name;
    volatile char *data;
    uint32_t size;
    volatile uint32_t write, read;
    uint32_t flags;
};

struct {
    char id[16];
    uint32_t up_count, down_count;
    struct buffer up[2];
} _SEGGER_RTT;

static volatile char text[1024], samples[256];
static volatile uint32_t ticks;
volatile uint32_t lines; /* written so far */

void SysTick_Handler(void)
{
    ticks++;
}

static void sleep_for(uint32_t count)
{
    for (uint32_t start = ticks; ticks - start < count;)
        wait_for_interrupt();
}

/* Drops what does not fit. */
static void put(struct buffer *buffer, const void *bytes, uint32_t size)
{
    uint32_t at = buffer->write;
    if (size > (buffer->read + buffer->size - at - 1) % buffer->size)
        return;
    for (uint32_t i = 0; i < size; i++, at = (at + 1) % buffer->size)
        buffer->data[at] = ((const char *)bytes)[i];
    buffer->write = at;
}

static void print(const char *line)
{
    put(&_SEGGER_RTT.up[0], line, strlen(line));
}

int main(void)
{
    SYST_RVR = 168000 - 1;
    SYST_CSR = SYST_RUN_WITH_INTERRUPT;
    sleep_for(100);
    _SEGGER_RTT.up_count = 2;
    _SEGGER_RTT.up[0] = (struct buffer){.name = "Terminal", .data = text, .size = sizeof text};
    _SEGGER_RTT.up[1] = (struct buffer){.name = "Scope", .data = samples, .size = sizeof samples};
    __asm volatile("" ::: "memory");
    strcpy(_SEGGER_RTT.id, "SEGGER RTT");
    print("\xff"
          "1\033[1;32mboot\033[0m\033[2J\n");
    for (;; lines++) {
        char line[24];
        sleep_for(20);
        snprintf(line, sizeof line, "rtt %lu\n", lines);
        print(line);
        console_printf("pin %lu\n", lines);
        put(&_SEGGER_RTT.up[1], (const uint32_t[]){lines, 0x0a0a0a0a}, 8);
    }
}
