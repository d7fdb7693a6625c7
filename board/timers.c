/* SysTick, and an up-counting timer with the registers of an STM32's TIM2. By default both stop
 * while the core is halted, so that a halt changes nothing that firmware can see. */
#include "machine.h"

enum {
    SYST_CSR = 0x10,
    SYST_RVR = 0x14,
    SYST_CVR = 0x18
};
#define SYST_ENABLE BIT(0)
#define SYST_TICKINT BIT(1)
#define SYST_CLKSOURCE BIT(2)
#define SYST_COUNTFLAG BIT(16)
#define SYST_REFERENCE_DIVIDER 8

enum {
    TIM_CR1,
    TIM_DIER = 0x0C,
    TIM_SR = 0x10,
    TIM_EGR = 0x14,
    TIM_CNT = 0x24,
    TIM_PSC = 0x28
};
#define TIM_ARR 0x2C
#define TIM_UPDATE BIT(0) /* also CR1's enable */
#define TIM2_EXCEPTION (EXCEPTION_IRQ0 + 28)

/* Each update function catches up with the clock and returns the cycle of its next interrupt. */
static uint64_t update_systick(struct board *board)
{
    __auto_type timer = &board->timers.systick;
    uint64_t now = board->total.cycles;
    if (!(timer->control & SYST_ENABLE) || (timer->value == 0 && timer->reload == 0)) {
        timer->at = now;
        return NEVER;
    }
    uint64_t divider = timer->control & SYST_CLKSOURCE ? 1 : SYST_REFERENCE_DIVIDER;
    uint64_t ticks = (now - timer->at) / divider, period = timer->reload + 1ULL;
    uint64_t until_zero = timer->value ? timer->value : period;
    timer->at += ticks * divider;
    if (ticks >= until_zero) {
        timer->control |= SYST_COUNTFLAG;
        if (timer->control & SYST_TICKINT)
            nvic_pend(board, EXCEPTION_SYSTICK);
        timer->value = (period - (ticks - until_zero) % period) % period;
    } else if (ticks > 0) {
        timer->value = until_zero - ticks;
    }
    if (!(timer->control & SYST_TICKINT))
        return NEVER;
    return timer->at + (timer->value ? timer->value : period) * divider;
}

static void raise_tim2_update(struct board *board)
{
    board->timers.tim2.status |= TIM_UPDATE;
    if (board->timers.tim2.interrupts & TIM_UPDATE)
        nvic_pend(board, TIM2_EXCEPTION);
}

static uint64_t update_tim2(struct board *board)
{
    __auto_type timer = &board->timers.tim2;
    uint64_t now = board->total.cycles;
    if (!(timer->control & TIM_UPDATE) || timer->reload == 0) {
        timer->at = now;
        return NEVER;
    }
    unsigned apb_divider = rcc_bus_divider(board, 1); /* timers get twice a divided bus clock */
    uint64_t divider = (timer->prescaler + 1ULL) * ((apb_divider + 1) / 2),
             period = timer->reload + 1ULL;
    uint64_t ticks = (now - timer->at) / divider;
    timer->at += ticks * divider;
    if (timer->count + ticks >= period)
        raise_tim2_update(board);
    timer->count = (timer->count + ticks) % period;
    return timer->interrupts & TIM_UPDATE ? timer->at + (period - timer->count) * divider : NEVER;
}

void timers_update(struct board *board)
{
    uint64_t systick = update_systick(board);
    board->timers.deadline = earlier(earlier(systick, update_tim2(board)), watchdog_update(board));
    clock_schedule(board);
}

void timers_wait_stopped(struct board *board, uint64_t ticks)
{
    if (has_quirk(board, QUIRK_TIMER_RUNS_IN_HALT))
        board->timers.tim2.at -= ticks;
    watchdog_wait_stopped(board, ticks);
    timers_update(board);
}

void timers_reset(struct board *board)
{
    board->timers = (struct timers){.tim2.reload = UINT32_MAX};
    timers_update(board);
}

uint32_t systick_read(struct board *board, uint32_t offset)
{
    __auto_type timer = &board->timers.systick;
    timers_update(board);
    uint32_t control = timer->control;
    if (offset == SYST_CSR) {
        timer->control &= ~SYST_COUNTFLAG;
        return control;
    }
    return offset == SYST_RVR ? timer->reload : offset == SYST_CVR ? timer->value : 0;
}

void systick_write(struct board *board, uint32_t offset, uint32_t value)
{
    __auto_type timer = &board->timers.systick;
    timers_update(board);
    if (offset == SYST_CSR) {
        timer->control = (timer->control & SYST_COUNTFLAG) | (value & 7);
    } else if (offset == SYST_RVR) {
        timer->reload = value & 0xFFFFFF;
    } else if (offset == SYST_CVR) {
        timer->value = 0;
        timer->control &= ~SYST_COUNTFLAG;
    }
    timer->at = board->total.cycles;
    timers_update(board);
}

static uint32_t *tim2_register(struct board *board, uint32_t offset)
{
    __auto_type timer = &board->timers.tim2;
    switch (offset) {
    case TIM_CR1:
        return &timer->control;
    case TIM_DIER:
        return &timer->interrupts;
    case TIM_SR:
        return &timer->status;
    case TIM_CNT:
        return &timer->count;
    case TIM_PSC:
        return &timer->prescaler;
    case TIM_ARR:
        return &timer->reload;
    default:
        return NULL;
    }
}

uint32_t tim2_read(struct board *board, uint32_t offset)
{
    timers_update(board);
    const uint32_t *value = tim2_register(board, offset);
    return value ? *value : 0;
}

void tim2_write(struct board *board, uint32_t offset, uint32_t value)
{
    timers_update(board);
    uint32_t *target = tim2_register(board, offset);
    if (offset == TIM_EGR && (value & TIM_UPDATE)) {
        board->timers.tim2.count = 0;
        raise_tim2_update(board);
    } else if (target) {
        *target = offset == TIM_SR ? *target & value : offset == TIM_PSC ? value & 0xFFFF : value;
    }
    if (offset == TIM_PSC)
        board->timers.tim2.at = board->total.cycles;
    timers_update(board);
}
