/* What an STM32 has around its core: clocks, low-power modes, a watchdog and UARTs. */
#ifndef BOARD_STM32_H
#define BOARD_STM32_H

#include <stdbool.h>
#include <stdint.h>

struct board;

enum stm32_clock_tree {
    CLOCK_TREE_NONE,
    CLOCK_TREE_F4,
    CLOCK_TREE_G4
};

struct stm32_series {
    const char *name;
    uint32_t rcc;                  /* 0 where it is not modelled */
    uint32_t dma_enable, dma_bits; /* an offset in RCC; 0 where the bus never sleeps */
    uint32_t freeze, freeze_iwdg;  /* an offset from DBGMCU_IDCODE, and a mask */
    enum stm32_clock_tree clock_tree;
};

#define STM32_RCC_SIZE 0x100
#define STM32_PWR_SIZE 0x100
#define STM32_UARTS 7

struct stm32 {
    const struct stm32_series *series; /* NULL on other chips */
    uint32_t freeze;
    uint32_t hse_hz, reset_clock_hz; /* the latter is 0 until RCC has changed the clock */
    uint32_t rcc[STM32_RCC_SIZE / 4], pwr[STM32_PWR_SIZE / 4];
    struct watchdog {
        bool running, unlocked, expired;
        uint32_t prescaler, reload;
        uint64_t expiry; /* as board_now() */
    } watchdog;
    struct uart {
        uint32_t registers[8];
        uint64_t busy_until; /* as board_now() */
    } uarts[STM32_UARTS];
};

/* stm32.c. All of these do nothing on other chips; the register functions return whether the
 * address was theirs. */
void stm32_create(struct board *board, uint32_t hse_hz);
void stm32_reset(struct board *board);
bool stm32_read(struct board *board, uint32_t address, uint32_t *value);
bool stm32_write(struct board *board, uint32_t address, uint32_t value);
bool stm32_bus_sleeps(const struct board *board);
bool stm32_in_stop(const struct board *board);
bool stm32_debug_is_off(const struct board *board);
bool stm32_watchdog_frozen(const struct board *board);

/* stm32_clock.c */
void rcc_reset(struct board *board);
void rcc_leave_stop(struct board *board);
bool rcc_read(struct board *board, uint32_t address, uint32_t *value);
bool rcc_write(struct board *board, uint32_t address, uint32_t value);
unsigned rcc_bus_divider(const struct board *board, unsigned apb); /* of APB1 or APB2 */

/* stm32_uart.c */
bool uart_read(struct board *board, uint32_t address, uint32_t *value);
bool uart_write(struct board *board, uint32_t address, uint32_t value);

/* stm32_watchdog.c */
uint64_t watchdog_update(struct board *board); /* returns the cycle at which it expires */
void watchdog_wait_stopped(struct board *board, uint64_t ticks);
void watchdog_rescale(struct board *board, uint32_t new_clock_hz);
bool watchdog_read(struct board *board, uint32_t address, uint32_t *value);
bool watchdog_write(struct board *board, uint32_t address, uint32_t value);

#endif
