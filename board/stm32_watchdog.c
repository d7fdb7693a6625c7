/* An STM32's independent watchdog (RM0090, chapter 21), without its window. */
#include "machine.h"

#define IWDG 0x40003000U
#define IWDG_H7 0x58004800U
#define LSI_HZ 32000
#define KEY_UNLOCK 0x5555
#define KEY_RELOAD 0xAAAA
#define KEY_START 0xCCCC

enum {
    KR = 0,
    PR = 4,
    RLR = 8
};

static uint32_t offset_of(const struct board *board, uint32_t address)
{
    return address - (strcmp(board->stm32.series->name, "STM32H7") == 0 ? IWDG_H7 : IWDG);
}

uint64_t watchdog_update(struct board *board)
{
    struct watchdog *watchdog = &board->stm32.watchdog;
    if (!watchdog->running)
        return NEVER;
    if (watchdog->expiry > board_now(board))
        return watchdog->expiry - board->stopped_ticks;
    watchdog->expired = board->debug.reset_requested = board->cpu.attention = true;
    return NEVER;
}

void watchdog_wait_stopped(struct board *board, uint64_t ticks)
{
    if (board->stm32.watchdog.running && stm32_watchdog_frozen(board))
        board->stm32.watchdog.expiry += ticks;
}

void watchdog_rescale(struct board *board, uint32_t new_clock_hz)
{
    struct watchdog *watchdog = &board->stm32.watchdog;
    uint64_t now = board_now(board);
    if (!watchdog->running || watchdog->expiry <= now)
        return;
    watchdog->expiry =
        now + (uint64_t)((double)(watchdog->expiry - now) * new_clock_hz / board->clock_hz);
    timers_update(board);
}

bool watchdog_read(struct board *board, uint32_t address, uint32_t *value)
{
    uint32_t offset = offset_of(board, address);
    if (offset != PR && offset != RLR)
        return false;
    *value = offset == PR ? board->stm32.watchdog.prescaler : board->stm32.watchdog.reload;
    return true;
}

static void write_key(struct board *board, uint16_t key)
{
    struct watchdog *watchdog = &board->stm32.watchdog;
    watchdog->unlocked = key == KEY_UNLOCK;
    if (key != KEY_RELOAD && (key != KEY_START || watchdog->running))
        return;
    watchdog->running |= key == KEY_START;
    uint64_t lsi_ticks = (watchdog->reload + 1ULL) * 4 << earlier(watchdog->prescaler, 6);
    watchdog->expiry = board_now(board) + lsi_ticks * board->clock_hz / LSI_HZ;
    timers_update(board);
}

bool watchdog_write(struct board *board, uint32_t address, uint32_t value)
{
    struct watchdog *watchdog = &board->stm32.watchdog;
    uint32_t offset = offset_of(board, address);
    if (offset == KR)
        write_key(board, value);
    else if (offset == PR && watchdog->unlocked)
        watchdog->prescaler = value & 7;
    else if (offset == RLR && watchdog->unlocked)
        watchdog->reload = value & 0xFFF;
    return offset <= RLR;
}
