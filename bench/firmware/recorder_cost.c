/* Makes CALLS calls of the recorder, far enough apart for the pin to keep up, and stops. */
#include "recorder/swoscope_port.h"
#include "recorder/swoscope_recorder.h"

#ifndef CALL
#define CALL swoscope_task_switch(id)
#define CALLS 1000
#define SOURCE SWOSCOPE_SOURCE_SWO
#endif

static struct {
    struct swoscope_rtt_header header;
    struct swoscope_rtt_buffer text, recorder;
} rtt = {.header.up_count = 2};

static void pause(void)
{
    for (volatile unsigned i = 0; i < 200; i++) {
    }
    rtt.recorder.read_offset = rtt.recorder.write_offset;
}

int main(void)
{
    swoscope_start();
    swoscope_rtt_join(&rtt);
    swoscope_select(SOURCE);
    unsigned first = swoscope_task_create("first");
    swoscope_task_create("second");
    for (unsigned i = 0; i < 10; i++) {
        swoscope_poll();
        pause();
    }
    for (unsigned i = 0; i < CALLS; i++) {
        unsigned id = first + i % 2;
        __asm volatile("" : "+r"(id)); /* computed with or without a call */
        CALL;
        pause();
    }
    __asm volatile("bkpt");
    return 0;
}
