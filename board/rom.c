/* ROM tables and the identification registers of the blocks that they list. */
#include "machine.h"

#define CORE_TABLE 0xE00FF000U
#define VENDOR_TABLE 0xE00FE000U
#define ARM 0x23B
#define PRESENT 3 /* and in the 32-bit format */

enum {
    DEVARCH = 0xFBC,
    DEVTYPE = 0xFCC,
    PIDR4 = 0xFD0,
    PIDR0 = 0xFE0,
    CIDR0 = 0xFF0
};
enum component_class {
    CLASS_TABLE = 1,
    CLASS_CORESIGHT = 9,
    CLASS_GENERIC = 14
};
enum block {
    BLOCK_SCS,
    BLOCK_DWT,
    BLOCK_FPB,
    BLOCK_ITM,
    BLOCK_TPIU,
    BLOCKS
};

static const struct {
    uint32_t address;
    uint16_t v6_part, v7_part;
    uint32_t v8_devarch;
} blocks[BLOCKS] = {
    [BLOCK_SCS] = {0xE000E000, 0x008, 0x00C, 0x47702A04},
    [BLOCK_DWT] = {0xE0001000, 0x00A, 0x002, 0x47701A02},
    [BLOCK_FPB] = {0xE0002000, 0x00B, 0x003, 0x47701A03},
    [BLOCK_ITM] = {0xE0000000, 0, 0x001, 0x47701A01},
    [BLOCK_TPIU] = {0xE0040000, 0, 0, 0},
};

struct identity {
    enum component_class class;
    uint16_t designer, part;
    uint32_t devarch, devtype;
};

/* Chips with an M7 or M33 keep Arm's table, and name themselves in another above it. */
static bool has_vendor_table(const struct board *board)
{
    return board->family->designer && (board->core->v8 || board->core->dual_issue);
}

uint32_t rom_base(const struct board *board)
{
    return has_vendor_table(board) ? VENDOR_TABLE : CORE_TABLE;
}

static bool has_block(const struct board *board, enum block block)
{
    if (block == BLOCK_TPIU && (board->family->flags & FAMILY_SWO_UNIT))
        return false;
    return block < BLOCK_ITM || board->core->mainline;
}

static struct identity identify_block(const struct core *core, enum block block)
{
    if (block == BLOCK_TPIU)
        return (struct identity){CLASS_CORESIGHT, ARM, core->tpiu_part, 0, 0x11};
    if (core->v8)
        return (struct identity){CLASS_CORESIGHT, ARM, core->cpuid >> 4 & 0xFFF,
                                 blocks[block].v8_devarch, block == BLOCK_ITM ? 0x43 : 0};
    uint16_t part = core->mainline ? blocks[block].v7_part : blocks[block].v6_part;
    if (block == BLOCK_SCS && core == core_of_kind(CORE_M3))
        part = 0x000;
    if (block == BLOCK_FPB && core->wide_breakpoints)
        part = 0x00E;
    return (struct identity){CLASS_GENERIC, ARM, .part = part};
}

static bool read_identity(struct identity id, uint32_t offset, uint32_t *value)
{
    uint32_t pidr = id.part | (id.designer & 0x7FU) << 12 | BIT(19);
    uint32_t cidr = 0xB105000D | (uint32_t)id.class << 12;
    if (offset >= PIDR0)
        *value = (offset >= CIDR0 ? cidr : pidr) >> offset % 16 * 2 & 0xFF;
    else if (offset == PIDR4)
        *value = id.designer >> 7;
    else if (offset == DEVARCH)
        *value = id.devarch;
    else if (offset == DEVTYPE) /* in a table, MEMTYPE */
        *value = id.class == CLASS_TABLE ? 1 : id.devtype;
    else
        return false;
    return true;
}

static uint32_t read_table(const struct board *board, uint32_t table, uint32_t offset)
{
    struct identity id = {CLASS_TABLE, ARM, .part = board->core->rom_part};
    if (table == rom_base(board) && board->family->designer) {
        id.designer = board->family->designer;
        id.part = board->family->rom_part;
    }
    uint32_t value = 0, block = offset / 4;
    if (read_identity(id, offset, &value))
        return value;
    if (table == VENDOR_TABLE)
        return offset == 0 ? (CORE_TABLE - VENDOR_TABLE) | PRESENT : 0;
    if (block >= BLOCKS || (block >= BLOCK_ITM && !board->core->mainline))
        return 0;
    return (blocks[block].address - CORE_TABLE) | (has_block(board, block) ? PRESENT : PRESENT - 1);
}

bool rom_read(const struct board *board, uint32_t address, uint32_t *value)
{
    uint32_t page = address & ~0xFFFU, offset = address & 0xFFF;
    if (page == CORE_TABLE || page == rom_base(board)) {
        *value = read_table(board, page, offset);
        return true;
    }
    for (enum block block = 0; offset >= DEVARCH && block < BLOCKS; block++)
        if (page == blocks[block].address && has_block(board, block))
            return read_identity(identify_block(board->core, block), offset, value);
    return false;
}
