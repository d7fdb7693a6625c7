#include "scheduler.h"

#include "chip.h"
#include "recorder/swoscope_port.h"

#define TASK_LIMIT 5
#define STACK_WORDS 512
#define PENDSVSET (1U << 28)

/* What PendSV_Handler pushes, under what the core pushes. */
struct frame {
    uint32_t r4_to_r11[8];
    uint32_t r0_to_r3[4], r12, lr, pc, xpsr;
};

struct task {
    struct frame *saved;
    void (*run)(void);
    uint32_t period; /* 0 for the idle task */
    uint32_t due;
    bool asleep;
    struct channel *awaited;
    int own_priority, priority;
    unsigned id;
};

static _Alignas(8) uint32_t task_stacks[TASK_LIMIT][STACK_WORDS];
static struct task tasks[TASK_LIMIT], *running;
static unsigned task_count;
static volatile uint32_t ticks;

struct frame *switch_task(struct frame *saved);

static struct task *most_urgent(void)
{
    struct task *best = &tasks[task_count - 1]; /* the idle task */
    for (struct task *task = tasks; task->period; task++) {
        if (!task->asleep && !task->awaited && task->priority > best->priority)
            best = task;
    }
    return best;
}

static void reschedule(void)
{
    if (most_urgent() != running)
        SCB_ICSR = PENDSVSET;
    __asm volatile("dsb\n\tisb" ::: "memory");
}

/* Leaves a critical section. A switch that is due happens here. */
static void leave(uint32_t primask)
{
    reschedule();
    swoscope_restore_interrupts(primask);
    __asm volatile("isb" ::: "memory");
}

static void sleep_until_due(struct task *task)
{
    uint32_t primask = swoscope_mask_interrupts();
    task->due += task->period;
    task->asleep = (int32_t)(ticks - task->due) < 0;
    if (task->asleep)
        swoscope_task_block(task->id, SWOSCOPE_SLEEPS);
    leave(primask);
}

static void task_loop(struct task *task)
{
    for (;;) {
        task->run();
        if (task->period)
            sleep_until_due(task);
    }
}

static void add(unsigned id, void (*run)(void), uint32_t period)
{
    struct task *task = &tasks[task_count];
    struct frame *frame = (struct frame *)&task_stacks[task_count++][STACK_WORDS] - 1;
    frame->r0_to_r3[0] = (uintptr_t)task;
    frame->pc = (uintptr_t)task_loop & ~1U;
    frame->xpsr = 1U << 24;
    *task = (struct task){.saved = frame, .run = run, .period = period, .id = id};
    task->priority = task->own_priority = period ? TASK_LIMIT - (int)task_count : 0;
    swoscope_task_priority(id, task->priority);
    swoscope_task_ready(id);
}

void scheduler_add(const char *name, void (*run)(void), uint32_t period)
{
    if (task_count + 1 < TASK_LIMIT)
        add(swoscope_task_create(name), run, period);
}

void channel_create(struct channel *channel, enum swoscope_object kind, const char *name,
                    uint32_t items)
{
    *channel = (struct channel){items, kind, 0, swoscope_object_create(kind, channel)};
    swoscope_object_name(channel->id, name);
}

static void set_priority(struct task *task, int priority)
{
    task->priority = priority;
    swoscope_task_inherit(task->id, priority);
}

void channel_take(struct channel *channel)
{
    uint32_t primask = swoscope_mask_interrupts();
    while (!channel->items) {
        running->awaited = channel;
        swoscope_object_wait(channel->id);
        if (channel->kind == SWOSCOPE_MUTEX && channel->holder->priority < running->priority)
            set_priority(channel->holder, running->priority);
        leave(primask);
        swoscope_mask_interrupts();
    }
    channel->holder = running;
    swoscope_object_take(channel->id, --channel->items);
    swoscope_restore_interrupts(primask);
}

void channel_give(struct channel *channel)
{
    uint32_t primask = swoscope_mask_interrupts();
    swoscope_object_give(channel->id, ++channel->items);
    /* The holder keeps what the waiters of its other mutexes lend it. */
    int priority = running->own_priority;
    for (struct task *task = tasks; task->period; task++) {
        if (task->awaited == channel) {
            task->awaited = 0;
            swoscope_task_ready(task->id);
        } else if (task->awaited && task->awaited->kind == SWOSCOPE_MUTEX &&
                   task->awaited->holder == running && task->priority > priority) {
            priority = task->priority;
        }
    }
    set_priority(running, priority);
    leave(primask);
}

__attribute__((used)) struct frame *switch_task(struct frame *saved)
{
    if (running)
        running->saved = saved;
    running = most_urgent();
    swoscope_task_switch(running->id);
    return running->saved;
}

/* In instructions that a Cortex-M0+ has too. */
__attribute__((naked)) void PendSV_Handler(void)
{
    __asm volatile(".syntax unified\n\t"
                   "mrs r0, psp\n\t"
                   "subs r0, #32\n\t"
                   "mov r1, r0\n\t"
                   "stmia r1!, {r4-r7}\n\t"
                   "mov r4, r8\n\tmov r5, r9\n\tmov r6, r10\n\tmov r7, r11\n\t"
                   "stmia r1!, {r4-r7}\n\t"
                   "bl switch_task\n\t"
                   "mov r1, r0\n\t"
                   "adds r1, #16\n\t"
                   "ldmia r1!, {r4-r7}\n\t"
                   "mov r8, r4\n\tmov r9, r5\n\tmov r10, r6\n\tmov r11, r7\n\t"
                   "ldmia r0!, {r4-r7}\n\t"
                   "msr psp, r1\n\t"
                   "movs r0, #2\n\t"
                   "mvns r0, r0\n\t" /* to thread mode, on the process stack */
                   "bx r0");
}

void SysTick_Handler(void)
{
    ticks++;
    swoscope_poll();
    for (struct task *task = tasks; task->period; task++) {
        if (task->asleep && (int32_t)(ticks - task->due) >= 0) {
            task->asleep = false;
            swoscope_task_ready(task->id);
        }
    }
    reschedule();
}

void scheduler_start(void (*idle)(void))
{
    static struct frame discarded; /* takes the registers of main() */
    add(SWOSCOPE_IDLE, idle, 0);
    __asm volatile("msr psp, %0" : : "r"(discarded.r0_to_r3));
    SCB_SHPR3 = 0xFFFFU << 16;
    SYST_RVR = SystemCoreClock / TICK_HZ - 1;
    SYST_CVR = 0;
    SYST_CSR = SYST_RUN_WITH_INTERRUPT;
    for (;;)
        reschedule();
}
