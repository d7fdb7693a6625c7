/* What a chip maker adds around the core: ID registers, gates before the pin, flash wait states. */
#include "machine.h"

#define H7_SWO_UNIT 0x5C003000
#define H7_FUNNEL 0x5C004000
#define FLASH_ACR 0x40022000
#define FLASH_ACR_ICEN BIT(9)
#define FLASH_ACR_F4 0x40023C00
#define NORDIC_TRACE_HZ 32000000U

/* Where each STM32 says how much flash it has. OpenOCD asks when GDB attaches. */
static const struct {
    uint16_t device_id, kib;
    uint32_t address;
} flash_sizes[] = {
    {0x410, 128, 0x1FFFF7E0},  {0x411, 1024, 0x1FFF7A22}, {0x415, 1024, 0x1FFF75E0},
    {0x416, 128, 0x1FF8004C},  {0x417, 64, 0x1FF8007C},   {0x422, 256, 0x1FFFF7CC},
    {0x440, 64, 0x1FFFF7CC},   {0x449, 1024, 0x1FF0F442}, {0x450, 2048, 0x1FF1E880},
    {0x453, 32, 0x1FFF75A0},   {0x460, 128, 0x1FFF75E0},  {0x469, 512, 0x1FFF75E0},
    {0x472, 512, 0x0BFA05E0},  {0x480, 2048, 0x08FFF80C}, {0x482, 2048, 0x0BFA07A0},
    {0x483, 1024, 0x1FF1E880}, {0x484, 2048, 0x08FFF80C}, {0x492, 1024, 0x0BF907A0},
    {0x495, 1024, 0x1FFF75E0},
};

static void program(struct memory *memory, uint32_t address, uint32_t value)
{
    memory_add(memory, address, sizeof value);
    memcpy(memory->bytes + address, &value, sizeof value);
}

void vendor_program_factory_data(struct board *board)
{
    const struct family *family = board->family;
    if (family->flags & FAMILY_NORDIC) /* its ID is in flash, not in a register */
        program(&board->memory, family->id_address, family->id);
    for (size_t i = 0; i < sizeof flash_sizes / sizeof *flash_sizes; i++)
        if (flash_sizes[i].device_id == family->rom_part)
            program(&board->memory, flash_sizes[i].address, flash_sizes[i].kib);
}

void vendor_reset(struct board *board)
{
    board->vendor = (struct vendor){0};
    for (size_t i = 0; i < FAMILY_GATES; i++)
        board->vendor.gates[i] = board->family->gates[i].reset;
}

static bool gate_open(const struct board *board, size_t index)
{
    const struct gate *gate = &board->family->gates[index];
    return (board->vendor.gates[index] & gate->mask) == gate->open;
}

bool vendor_pin_open(const struct board *board)
{
    for (size_t i = 0; i < FAMILY_GATES; i++)
        if (!gate_open(board, i))
            return false;
    return !(board->family->flags & FAMILY_NO_PIN);
}

bool vendor_stops_cyccnt_in_sleep(const struct board *board)
{
    if (board->family->flags & FAMILY_NORDIC)
        return !(board->debug.dhcsr & DHCSR_C_DEBUGEN);
    return (board->family->flags & FAMILY_DBG_SLEEP) && !(board->vendor.gates[0] & BIT(0));
}

uint32_t vendor_trace_clock_hz(const struct board *board)
{
    if (board->family->flags & FAMILY_NORDIC)
        return NORDIC_TRACE_HZ >> (board->vendor.gates[0] & 3);
    return board->clock_hz;
}

/* The lock of the STM32H7 trace block at `address`, or NULL if it is in neither of them. */
static bool *h7_unlocked(struct board *board, uint32_t address)
{
    uint32_t page = address & ~0xFFFU;
    if (!(board->family->flags & FAMILY_SWO_UNIT))
        return NULL;
    return page == H7_SWO_UNIT ? &board->vendor.swo_unlocked
           : page == H7_FUNNEL ? &board->vendor.funnel_unlocked
                               : NULL;
}

static uint32_t *gate_at(struct board *board, uint32_t address)
{
    for (size_t i = 0; i < FAMILY_GATES; i++)
        if (board->family->gates[i].address == address)
            return &board->vendor.gates[i];
    return NULL;
}

uint32_t vendor_read(struct board *board, uint32_t address)
{
    const bool *unlocked = h7_unlocked(board, address);
    const uint32_t *gate = gate_at(board, address);
    if (unlocked && !gate_open(board, 0))
        return 0; /* the block has no clock */
    if (unlocked && address % 0x1000 == CORESIGHT_LSR)
        return *unlocked ? 1 : 3;
    if (unlocked == &board->vendor.swo_unlocked)
        return port_read(&board->pin.swo_unit, address - H7_SWO_UNIT);
    if (gate)
        return *gate;
    if (address == FLASH_ACR || address == FLASH_ACR_F4)
        return board->vendor.flash_acr;
    uint32_t value;
    if (flash_read(board, address, &value))
        return value;
    return address == board->family->id_address ? board->family->id : 0;
}

void vendor_write(struct board *board, uint32_t address, uint32_t value, enum master master)
{
    bool *unlocked = h7_unlocked(board, address);
    uint32_t *gate = gate_at(board, address);
    if (unlocked && !gate_open(board, 0))
        return;
    if (unlocked && address % 0x1000 == CORESIGHT_LAR)
        *unlocked = value == CORESIGHT_KEY;
    if (unlocked && !*unlocked && master != BY_DEBUG_BUS)
        return;

    if (unlocked == &board->vendor.swo_unlocked) {
        port_write(board, &board->pin.swo_unit, address - H7_SWO_UNIT, value);
    } else if (gate) {
        *gate = value;
        pin_configure(board);
        dwt_update(board);
    } else if (address == FLASH_ACR || address == FLASH_ACR_F4) {
        board->vendor.flash_acr = value;
        /* The flash's caches are not modelled, and once on they hide most of its wait states. */
        board->memory.wait_states = value & FLASH_ACR_ICEN ? 0 : value & 15;
    } else {
        flash_write(board, address, value);
    }
}
