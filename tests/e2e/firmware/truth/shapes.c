/* One program in many shapes, for the truth tests. They write `struct shape` before it starts. */
#include "demo/chip.h"
#include "recorder/swoscope_recorder.h"
#include "swoscope_counters.h"

#define DWT_CTRL REGISTER(0xE0001000)
#define DWT_CYCCNT REGISTER(0xE0001004)
#define SCB_AIRCR REGISTER(0xE000ED0C)
/* A port that is off. The board logs each write, which tells the test when a call began and ended.
 */
#define LOG_PORT REGISTER(0xE0000000 + 4 * 31)
#define APART __attribute__((noinline, noipa))

enum trouble {
    NONE,
    HANG_TICK,
    HANG_TIMER,
    HANG_MAIN,
    FAULT,
    RESET,
    STOP_CYCCNT,
    OVERWRITE_CTRL
};
enum logged {
    SWITCH_A = 1,
    SWITCH_B,
    SWITCH_IDLE,
    SPAN_BEGIN,
    SPAN_END,
    REGION_BEGIN,
    REGION_END,
    READY_A,
    READY_B,
    BLOCK_A,
    BLOCK_B,
    TAKE,
    GIVE
};
#define RETURNED 0x100

struct shape {
    uint32_t seed;
    uint32_t tick_period, tick_work;   /* cycles, or 0 for none; turns of its loop */
    uint32_t timer_period, timer_work; /* the timer pre-empts the tick */
    uint32_t jitter;                   /* a mask of random turns to add to any work */
    uint32_t burst_every, burst_work;  /* on average one tick in so many does this much more */
    uint32_t background;               /* turns in each round of main() */
    uint32_t delay;                    /* cycles of a delay that keeps zeroing CYCCNT */
    uint32_t sleeps, prints, records, marks; /* `records` is 2 for waits too */
    uint32_t trouble, trouble_tick;
};

#define SHAPE ((volatile struct shape *)0x20008000)

static volatile uint32_t ticks, noise, sink, table[16];

static APART uint32_t draw(void)
{
    noise = noise * 1664525 + 1013904223;
    return noise >> 16;
}

static APART void divide(uint32_t turns)
{
    for (uint32_t value = 0x7fffffff; turns; turns--)
        sink = value / (turns | 3);
}

static APART void copy(uint32_t turns)
{
    for (; turns; turns--)
        table[turns & 15] = table[(turns + 5) & 15];
}

static APART void compute(uint32_t turns)
{
    uint32_t value = turns;
    for (; turns; turns--)
        value = value * 33 + (value >> 7);
    sink = value;
}

static APART void burst(uint32_t turns)
{
    for (; turns; turns--)
        sink += turns;
}

/* As many tutorials write it: each short wait begins by zeroing the counter. */
static APART void delay(uint32_t cycles)
{
    DWT_CTRL |= 1;
    for (uint32_t waits = cycles / 500; waits; waits--)
        for (DWT_CYCCNT = 0; DWT_CYCCNT < 500;) {
        }
}

static APART void spin(void)
{
    for (;;)
        sink++;
}

static bool due(enum trouble trouble)
{
    return SHAPE->trouble == trouble && ticks >= SHAPE->trouble_tick;
}

void SysTick_Handler(void)
{
    ticks++;
    divide(SHAPE->tick_work + (draw() & SHAPE->jitter));
    if (SHAPE->burst_every && draw() % SHAPE->burst_every == 0)
        burst(SHAPE->burst_work);
    if (due(HANG_TICK))
        spin();
}

void TIM2_IRQHandler(void)
{
    TIM2_SR = 0;
    copy(SHAPE->timer_work + (draw() & SHAPE->jitter));
    if (due(HANG_TIMER))
        spin();
}

#define LOGGED(what, call)            \
    do {                              \
        LOG_PORT = (what);            \
        call;                         \
        LOG_PORT = (what) | RETURNED; \
    } while (0)

static APART void make_trouble(void)
{
    if (due(HANG_MAIN))
        spin();
    if (due(FAULT))
        __asm volatile("udf");
    if (due(RESET)) {
        SHAPE->trouble = NONE;
        SCB_AIRCR = 0x05FA0004;
        spin();
    }
    if (due(STOP_CYCCNT) || due(OVERWRITE_CTRL)) {
        DWT_CTRL = due(STOP_CYCCNT) ? DWT_CTRL & ~1U : 0x400003FF;
        SHAPE->trouble = NONE;
    }
}

static APART void work(void)
{
    struct swoscope_run run;
    uint32_t turns = SHAPE->background + (draw() & SHAPE->jitter);
    if (SHAPE->marks)
        LOGGED(REGION_BEGIN, swoscope_begin(&run, "step"));
    compute(turns);
    make_trouble();
    if (SHAPE->marks)
        LOGGED(REGION_END, swoscope_end(&run));
}

static void start_timers(void)
{
    SCB_SHPR3 = 0x80U << 24;
    SYST_RVR = SHAPE->tick_period - 1;
    SYST_CVR = 0;
    SYST_CSR = SHAPE->tick_period ? SYST_RUN_WITH_INTERRUPT : 0;
    TIM2_ARR = SHAPE->timer_period - 1;
    TIM2_DIER = 1;
    NVIC_ISER0 = 1U << TIM2_IRQ;
    TIM2_CR1 = SHAPE->timer_period != 0;
}

int main(void)
{
    const bool records = SHAPE->records;
    unsigned a = 0, b = 0, job = 0;
    noise = SHAPE->seed;
    if (records) {
        swoscope_start();
        a = swoscope_task_create("a");
        b = swoscope_task_create("b");
        job = swoscope_label("job");
    }
    const bool waits = SHAPE->records == 2;
    unsigned lock = 0, queue = 0;
    if (waits) {
        lock = swoscope_object_create(SWOSCOPE_MUTEX, &lock);
        queue = swoscope_object_create(SWOSCOPE_QUEUE, &queue);
        swoscope_task_priority(a, 2);
        swoscope_task_priority(b, 1);
    }
    start_timers();
    for (uint32_t round = 1;; round++) {
        if (records) {
            swoscope_poll();
            if (waits) {
                swoscope_object_give(queue, 1);
                LOGGED(READY_A, swoscope_task_ready(a));
                LOGGED(READY_B, swoscope_task_ready(b));
            }
            LOGGED(SWITCH_A, swoscope_task_switch(a));
            LOGGED(SPAN_BEGIN, swoscope_span_begin(job));
        }
        if (waits) {
            swoscope_object_take(queue, 0);
            LOGGED(TAKE, swoscope_object_take(lock, 0));
        }
        work();
        if (waits) {
            LOGGED(GIVE, swoscope_object_give(lock, 1));
            LOGGED(BLOCK_A, swoscope_object_wait(queue));
        }
        if (records) {
            LOGGED(SPAN_END, swoscope_span_end(job));
            LOGGED(SWITCH_B, swoscope_task_switch(b));
        }
        if (SHAPE->delay)
            delay(SHAPE->delay);
        if (SHAPE->prints && round % SHAPE->prints == 0)
            console_printf("round\n");
        if (waits)
            LOGGED(BLOCK_B, swoscope_task_block(b, SWOSCOPE_SLEEPS));
        if (records) {
            LOGGED(SWITCH_IDLE, swoscope_idle());
            swoscope_flush();
        }
        if (SHAPE->sleeps)
            wait_for_interrupt();
    }
}
