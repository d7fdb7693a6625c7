/* The transmitters of an STM32F4's and G4's UARTs (RM0090, 30.6; RM0440, 37.8), which all print on
 * stdout. A byte takes ten bit times. They raise no interrupt and receive nothing. */
#include <unistd.h>

#include "machine.h"

#define BLOCK_SIZE 0x400
#define LPUART1 0x40008000U
#define LPUART_BRR_SCALE 256
#define APB2 0x40010000U
#define BITS_PER_BYTE 10
#define STATUS_TC BIT(6)
#define STATUS_TXE BIT(7)
#define G4_STATUS_ACKNOWLEDGES (BIT(21) | BIT(22))

static const struct layout {
    uint32_t status, data, brr, always_set;
    uint32_t bases[STM32_UARTS];
} layouts[] = {
    [CLOCK_TREE_F4] = {0x00,
                       0x04,
                       0x08,
                       0,
                       {0x40011000, 0x40004400, 0x40004800, 0x40004C00, 0x40005000, 0x40011400}},
    [CLOCK_TREE_G4] = {0x1C,
                       0x28,
                       0x0C,
                       G4_STATUS_ACKNOWLEDGES,
                       {0x40013800, 0x40004400, 0x40004800, 0x40004C00, 0x40005000, LPUART1}},
};

static const struct layout *layout_of(const struct board *board)
{
    return &layouts[board->stm32.series->clock_tree];
}

static struct uart *uart_at(struct board *board, uint32_t address)
{
    for (size_t i = 0; i < STM32_UARTS; i++)
        if (layout_of(board)->bases[i] == address - address % BLOCK_SIZE)
            return &board->stm32.uarts[i];
    return NULL;
}

static uint64_t byte_ticks(const struct board *board, const struct uart *uart, uint32_t address)
{
    uint64_t ticks = (uint64_t)BITS_PER_BYTE * uart->registers[layout_of(board)->brr / 4] *
                     rcc_bus_divider(board, address >= APB2 ? 2 : 1);
    return address - LPUART1 < BLOCK_SIZE ? ticks / LPUART_BRR_SCALE : ticks;
}

/* Firmware must not be able to drive the user's terminal. */
static void print(uint8_t byte)
{
    bool plain = (byte >= ' ' && byte <= '~') || byte == '\n' || byte == '\r' || byte == '\t';
    if (plain || !isatty(STDOUT_FILENO))
        putchar(byte);
    else
        printf("\\x%02x", byte);
    fflush(stdout);
}

bool uart_read(struct board *board, uint32_t address, uint32_t *value)
{
    const struct uart *uart = uart_at(board, address);
    uint32_t offset = address % BLOCK_SIZE;
    if (!uart)
        return false;
    *value = offset < sizeof uart->registers ? uart->registers[offset / 4] : 0;
    if (offset == layout_of(board)->status) {
        uint64_t now = board_now(board);
        *value = layout_of(board)->always_set | (uart->busy_until <= now ? STATUS_TC : 0) |
                 (uart->busy_until <= now + byte_ticks(board, uart, address) ? STATUS_TXE : 0);
    }
    return true;
}

bool uart_write(struct board *board, uint32_t address, uint32_t value)
{
    struct uart *uart = uart_at(board, address);
    uint32_t offset = address % BLOCK_SIZE;
    if (!uart)
        return false;
    if (offset == layout_of(board)->data) {
        uint64_t now = board_now(board), ticks = byte_ticks(board, uart, address);
        uint64_t start = uart->busy_until > now ? earlier(uart->busy_until, now + ticks) : now;
        uart->busy_until = start + ticks;
        print(value);
    } else if (offset < sizeof uart->registers) {
        uart->registers[offset / 4] = value;
    }
    return true;
}
