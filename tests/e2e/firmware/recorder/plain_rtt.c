/* Firmware with RTT text of its own and no recorder: numbered lines through a small, odd-sized
 * buffer that blocks when full. With SLEEPS, it sleeps after each line. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#ifndef PLACE
#define PLACE used
#endif

static struct {
    char before[1012]; /* puts the id across a 1 KiB boundary, or near one */
    struct {
        char id[16];
        uint32_t up_count, down_count;
        struct {
            const char *name;
            volatile char *data;
            uint32_t size;
            volatile uint32_t write, read;
            uint32_t flags;
        } buffers[4];
    } block;
} memory __attribute__((aligned(1024), PLACE));

static volatile char text[101], other[8] = "ready\n";

static void put(char character)
{
    uint32_t next = (memory.block.buffers[0].write + 1) % sizeof text;
    while (next == memory.block.buffers[0].read) {
    }
    text[memory.block.buffers[0].write] = character;
    memory.block.buffers[0].write = next;
}

#ifdef SLEEPS
void SysTick_Handler(void)
{
}
#endif

int main(void)
{
#ifdef SLEEPS
    *(volatile uint32_t *)0xE000E014 = 160000; /* SYST_RVR */
    *(volatile uint32_t *)0xE000E010 = 7;      /* SYST_CSR */
#endif
    memory.block.up_count = 3;
    memory.block.down_count = 1;
    memory.block.buffers[0].name = "Terminal";
    memory.block.buffers[0].data = text;
    memory.block.buffers[0].size = sizeof text;
    memory.block.buffers[0].flags = 2;
    memory.block.buffers[2].data = other;
    memory.block.buffers[2].size = sizeof other;
    memory.block.buffers[2].write = 6;
    memcpy(memory.block.id, "SEGGER RTT", 11);
    for (unsigned number = 0;; number++) {
        char line[24];
        snprintf(line, sizeof line, "line %u\n", number);
        for (const char *next = line; *next; next++)
            put(*next);
#ifdef SLEEPS
        __asm__ volatile("wfi");
#endif
    }
}
