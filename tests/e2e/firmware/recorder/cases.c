/* Uses of the recorder that the demo does not make. -DCASE=name picks one. */
#include "demo/chip.h"
#include "recorder/swoscope_recorder.h"

#define SWITCHES 3000

volatile uint32_t finished, go;

static void pause(unsigned loops)
{
    for (volatile unsigned i = 0; i < loops; i++) {
    }
}

static void settle(void)
{
    for (unsigned i = 0; i < 100; i++) {
        swoscope_poll();
        swoscope_flush();
    }
}

/* Far more than a slow pin or a small ring can carry. The task tells how many switches came before.
 */
void flood(void)
{
    static const char *const names[] = {"a", "b", "c", "d", "e"};
    unsigned ids[5];
    for (unsigned i = 0; i < 5; i++)
        ids[i] = swoscope_task_create(names[i]);
    do {
        settle();
        for (unsigned i = 0; i < SWITCHES; i++) {
            swoscope_task_switch(ids[i % 5]);
            pause(10);
        }
    } while (go);
    settle();
}

void counted_flood(void)
{
    flood();
    console_printf("%u\n", (unsigned)swoscope_dropped());
}

void endless_flood(void)
{
    go = 1;
    flood();
}

void names(void)
{
    settle();
    unsigned worker = swoscope_task_create("worker");
    swoscope_task_switch(worker);
    swoscope_task_switch(swoscope_task_create("worker"));
    swoscope_task_delete(worker);
    swoscope_task_switch(swoscope_task_create("worker"));
    swoscope_task_switch(swoscope_task_create("=\033[2J\xff<b>"));
    swoscope_task_switch(swoscope_task_create("a name that is longer than the table's"));
    swoscope_value_float(swoscope_label("gain"), 1.5F);
    swoscope_value(swoscope_label("gain"), -7);
    for (unsigned i = 0; i < 40; i++)
        swoscope_task_create("unused");
    swoscope_task_switch(swoscope_task_create("one too many"));
    settle();
    swoscope_idle();
    *(volatile uint8_t *)(0xE0000000 + 4 * 24) = 'x';
    REGISTER(0xE0000000 + 4 * 24) = 0x0a747865; /* "ext\n" */
}

/* The clock is read while the recorder is entered, so a clock that records stands in for an NMI. */
uint32_t interrupting_clock(void)
{
    if (go) {
        go = 0;
        swoscope_message("from the NMI");
    }
    return REGISTER(0xE0001004);
}

void reentry(void)
{
    REGISTER(0xE0001000) |= 1;
    settle();
    swoscope_idle();
    go = 1;
    swoscope_message("interrupted");
    settle();
    swoscope_message("afterwards");
}

void crash(void)
{
    unsigned steady = swoscope_task_create("steady"), doomed = swoscope_task_create("doomed");
    for (unsigned i = 0; i < 1000; i++) {
        swoscope_poll();
        swoscope_task_switch(steady);
        pause(300);
        swoscope_idle();
        pause(100);
    }
    swoscope_task_switch(doomed);
    swoscope_message("last words");
    finished = 1;
    __asm volatile("udf");
}

int main(void)
{
    swoscope_rtt_start();
#ifdef CASE
    CASE();
#endif
    swoscope_flush();
    __asm volatile("bkpt");
    return 0;
}
