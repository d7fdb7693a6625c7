/* Times CALL with CYCCNT, with the pin emptied between calls. BEFORE may put it in a burst. Stops
 * with the sum of the times in r0, and the longest in r1. */
#include "recorder/swoscope_port.h"
#include "recorder/swoscope_recorder.h"

#ifndef CALL
#define CALL swoscope_object_take(object, 0)
#define BEFORE
#define CALLS 1000
#define SOURCE SWOSCOPE_SOURCE_SWO
#endif

static void pause(void)
{
    swoscope_flush();
    swoscope_poll();
    for (volatile unsigned i = 0; i < 200; i++) {
    }
}

int main(void)
{
    swoscope_start();
    swoscope_select(SOURCE);
    unsigned first = swoscope_task_create("first");
    swoscope_task_create("second");
    unsigned object = swoscope_object_create(SWOSCOPE_QUEUE, &first);
    for (unsigned i = 0; i < 10; i++)
        pause();
    uint32_t sum = 0, longest = 0;
    for (unsigned i = 0; i < CALLS; i++) {
        unsigned id = first + i % 2;
        BEFORE;
        __asm volatile("" : "+r"(id), "+r"(object) : : "memory");
        uint32_t began = SWOSCOPE_DWT_CYCCNT;
        CALL;
        uint32_t cycles = SWOSCOPE_DWT_CYCCNT - began;
        sum += cycles;
        longest = cycles > longest ? cycles : longest;
        pause();
    }
    __asm volatile("mov r0, %0\n\tmov r1, %1\n\tbkpt" : : "r"(sum), "r"(longest) : "r0", "r1");
    return 0;
}
