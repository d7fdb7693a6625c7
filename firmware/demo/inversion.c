/* A motor drive whose 5 ms control loop is sometimes late. It shares a bus with the logger, behind
 * a semaphore. When the display wakes while the logger holds that, control waits for the display
 * too. With BUS_IS_MUTEX the logger inherits control's priority, and with DEADLOCKS two locks are
 * taken in both orders. */
#include "chip.h"
#include "recorder/swoscope_recorder.h"
#include "scheduler.h"

#define STAGE __attribute__((noipa)) /* keeps its own line in a profile */
#define CYCLES_A_STEP 5

#ifdef DEADLOCKS
#define DISPLAY_TICKS 23 /* so that it can wake between two turns of control */
#else
#define DISPLAY_TICKS 25
#endif

static struct channel bus, card, samples;

/* About that long on the virtual board. */
static inline __attribute__((always_inline)) void work(uint32_t microseconds)
{
    for (uint32_t steps = microseconds * (DEMO_CLOCK_HZ / 1000000) / CYCLES_A_STEP; steps; steps--)
        __asm volatile("nop");
}

STAGE static void read_encoder(void)
{
    work(150);
}

STAGE static void update_drive(void)
{
    work(300);
}

STAGE static void draw_screen(void)
{
    work(6000);
}

STAGE static void write_block(void)
{
    work(1700);
}

static void control_task(void)
{
    static unsigned turns;
    channel_take(&bus);
    read_encoder();
    channel_give(&bus);
    update_drive();
    if (++turns % 2 == 0)
        channel_give(&samples);
}

static void display_task(void)
{
#ifdef DEADLOCKS
    channel_take(&card);
    channel_take(&bus);
    channel_give(&bus);
    channel_give(&card);
#endif
    draw_screen();
}

static void logger_task(void)
{
    channel_take(&bus);
    write_block();
    channel_take(&card);
    channel_give(&card);
    channel_give(&bus);
    while (samples.items)
        channel_take(&samples);
}

STAGE static void idle_task(void)
{
    swoscope_flush();
    wait_for_interrupt();
}

int main(void)
{
    swoscope_rtt_start();
#if defined(BUS_IS_MUTEX) || defined(DEADLOCKS)
    channel_create(&bus, SWOSCOPE_MUTEX, "bus", 1);
#else
    channel_create(&bus, SWOSCOPE_SEMAPHORE, "bus", 1);
#endif
    channel_create(&card, SWOSCOPE_MUTEX, "card", 1);
    channel_create(&samples, SWOSCOPE_QUEUE, "samples", 0);
    scheduler_add("control", control_task, 5);
    scheduler_add("display", display_task, DISPLAY_TICKS);
    scheduler_add("logger", logger_task, 12);
    scheduler_start(idle_task);
}
