/* Which STM32 has what, and what a debugger sees of one that sleeps. */
#include "machine.h"

#define DBGMCU_CR 4
#define DBG_STOP BIT(1)
#define SCR_SLEEPDEEP BIT(2)
#define BIT_BAND_ALIAS 0x42000000U /* Cortex-M4 TRM, 3.7 */
#define BIT_BAND_ALIAS_SIZE 0x02000000U
#define BIT_BAND_REGION 0x40000000U

/* RCC is from ST's CMSIS headers; the freeze bits are those of OpenOCD's scripts. A longer name
 * comes before one that starts it. */
/* clang-format off */
static const struct stm32_series all_series[] = {
    {"STM32F0", 0x40021000, 0x14, 3, 0x08, .freeze_iwdg = BIT(12)},
    {"STM32F1", 0x40021000, 0x14, 3, DBGMCU_CR, .freeze_iwdg = BIT(8)},
    {"STM32F2", 0x40023800, 0x30, 3 << 21, 0x08, .freeze_iwdg = BIT(12), CLOCK_TREE_F4},
    {"STM32F3", 0x40021000, 0x14, 3, 0x08, .freeze_iwdg = BIT(12)},
    {"STM32F4", 0x40023800, 0x30, 3 << 21, 0x08, .freeze_iwdg = BIT(12), CLOCK_TREE_F4},
    {"STM32F7", 0x40023800, .freeze = 0x08, .freeze_iwdg = BIT(12)},
    {"STM32C0", 0x40021000, .freeze = 0x08, .freeze_iwdg = BIT(12)},
    {"STM32U0", 0x40021000, .freeze = 0x08, .freeze_iwdg = BIT(12)},
    {"STM32G0", 0x40021000, 0x38, 3, 0x08, .freeze_iwdg = BIT(12)},
    {"STM32G4", 0x40021000, 0x48, 3, 0x08, .freeze_iwdg = BIT(12), CLOCK_TREE_G4},
    {"STM32L0", 0x40021000, 0x30, 1, 0x08, .freeze_iwdg = BIT(12)},
    {"STM32L1", 0x40023800, 0x1C, 3 << 24, 0x08, .freeze_iwdg = BIT(12)},
    {"STM32L4", 0x40021000, 0x48, 3, 0x08, .freeze_iwdg = BIT(12)},
    {"STM32H7", .freeze = 0x54, .freeze_iwdg = BIT(18)},
    {"STM32WBA", .freeze = 0x08, .freeze_iwdg = BIT(12)},
    {"STM32WB", 0x58000000, .freeze = 0x3C, .freeze_iwdg = BIT(12)},
    {"STM32WL", 0x58000000, .freeze = 0x3C, .freeze_iwdg = BIT(12)},
    {"STM32", .freeze = 0x08, .freeze_iwdg = BIT(12)},
};
/* clang-format on */

void stm32_create(struct board *board, uint32_t hse_hz)
{
    board->stm32.hse_hz = hse_hz;
    for (size_t i = 0; !board->stm32.series && i < sizeof all_series / sizeof *all_series; i++)
        if (strncmp(board->part.family, all_series[i].name, strlen(all_series[i].name)) == 0)
            board->stm32.series = &all_series[i];
}

void stm32_reset(struct board *board)
{
    if (!board->stm32.series)
        return;
    rcc_reset(board);
    board->stm32.watchdog = (struct watchdog){.reload = 0xFFF};
    memset(board->stm32.uarts, 0, sizeof board->stm32.uarts);
}

static bool is_freeze_register(const struct board *board, uint32_t address)
{
    uint32_t offset = board->stm32.series->freeze;
    return offset != DBGMCU_CR && address == board->family->id_address + offset;
}

static bool is_bit_band_alias(const struct board *board, uint32_t address)
{
    return board->stm32.series->clock_tree && address - BIT_BAND_ALIAS < BIT_BAND_ALIAS_SIZE;
}

static uint32_t aliased_word(uint32_t alias)
{
    return BIT_BAND_REGION + (alias - BIT_BAND_ALIAS) / 128 * 4;
}

static bool read_peripheral(struct board *board, uint32_t address, uint32_t *value)
{
    *value = 0;
    return rcc_read(board, address, value) || uart_read(board, address, value) ||
           watchdog_read(board, address, value);
}

bool stm32_read(struct board *board, uint32_t address, uint32_t *value)
{
    if (!board->stm32.series)
        return false;
    if (is_freeze_register(board, address)) {
        *value = board->stm32.freeze;
    } else if (is_bit_band_alias(board, address)) {
        read_peripheral(board, aliased_word(address), value);
        *value = *value >> address / 4 % 32 & 1;
    } else {
        return read_peripheral(board, address, value);
    }
    return true;
}

bool stm32_write(struct board *board, uint32_t address, uint32_t value)
{
    if (!board->stm32.series)
        return false;
    if (is_freeze_register(board, address)) {
        board->stm32.freeze = value;
        return true;
    }
    if (is_bit_band_alias(board, address)) {
        uint32_t word, bit = BIT(address / 4 % 32);
        address = aliased_word(address);
        read_peripheral(board, address, &word);
        value = value & 1 ? word | bit : word & ~bit;
    }
    return rcc_write(board, address, value) || uart_write(board, address, value) ||
           watchdog_write(board, address, value);
}

bool stm32_bus_sleeps(const struct board *board)
{
    const struct stm32_series *series = board->stm32.series;
    return has_quirk(board, QUIRK_SLEEPING_BUS) && series && series->dma_bits &&
           board->state == BOARD_SLEEPING &&
           !(board->stm32.rcc[series->dma_enable / 4] & series->dma_bits);
}

bool stm32_in_stop(const struct board *board)
{
    return board->stm32.series && board->state == BOARD_SLEEPING &&
           (board->nvic.scr & SCR_SLEEPDEEP);
}

static uint32_t dbgmcu_cr(const struct board *board)
{
    return board->vendor.gates[0];
}

bool stm32_debug_is_off(const struct board *board)
{
    return has_quirk(board, QUIRK_STOP_MODE) && stm32_in_stop(board) &&
           !(dbgmcu_cr(board) & DBG_STOP);
}

bool stm32_watchdog_frozen(const struct board *board)
{
    const struct stm32_series *series = board->stm32.series;
    uint32_t freeze = series->freeze == DBGMCU_CR ? dbgmcu_cr(board) : board->stm32.freeze;
    return board->state == BOARD_HALTED &&
           (!has_quirk(board, QUIRK_WATCHDOG) || (freeze & series->freeze_iwdg));
}
