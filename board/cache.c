/* A Cortex-M7's data cache, as a debugger sees it. The core's memory stands for the cache, and a
 * copy for the RAM behind it, which only cleaning brings up to date: no line is ever evicted. */
#include <stdlib.h>

#include "machine.h"

#define CCR_DC BIT(16)
#define LINE_SIZE 32
#define REGION_SIZE 0x80000U
#define REGIONS 3

/* Armv7-M ARM, B2.2.7. */
enum {
    DCCMVAC = 0xF68,
    DCCSW = 0xF6C,
    DCCIMVAC = 0xF70,
    DCCISW = 0xF74
};

/* The tightly coupled RAM at 0x20000000 is never cached. An STM32H7 has 128 KiB of it. */
static uint32_t region_start(const struct board *board, size_t region)
{
    const uint32_t starts[REGIONS] = {
        board->family->flags & FAMILY_SWO_UNIT ? 0x20020000 : 0x20010000, 0x24000000, 0x30000000};
    return starts[region];
}

static void clean_all(struct board *board)
{
    for (size_t i = 0; board->behind_cache && i < REGIONS; i++)
        memcpy(board->behind_cache + i * REGION_SIZE, board->memory.bytes + region_start(board, i),
               REGION_SIZE);
}

void cache_configure(struct board *board)
{
    if (!(board->nvic.ccr & CCR_DC)) {
        free(board->behind_cache);
        board->behind_cache = NULL;
    } else if (!board->behind_cache && board->core == core_of_kind(CORE_M7) &&
               has_quirk(board, QUIRK_DATA_CACHE)) {
        board->behind_cache = calloc(REGIONS, REGION_SIZE);
        clean_all(board);
    }
}

uint8_t *cache_ram_behind(const struct board *board, uint32_t address, unsigned size)
{
    for (size_t i = 0; board->behind_cache && i < REGIONS; i++)
        if (address - region_start(board, i) <= REGION_SIZE - size)
            return board->behind_cache + i * REGION_SIZE + (address - region_start(board, i));
    return NULL;
}

void cache_maintain(struct board *board, uint32_t offset, uint32_t value)
{
    uint32_t line = value - value % LINE_SIZE;
    uint8_t *behind = cache_ram_behind(board, line, LINE_SIZE);
    if ((offset == DCCMVAC || offset == DCCIMVAC) && behind)
        memcpy(behind, board->memory.bytes + line, LINE_SIZE);
    else if (offset == DCCSW || offset == DCCISW) /* CCSIDR reads as one set of one way */
        clean_all(board);
}
