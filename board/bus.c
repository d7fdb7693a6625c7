/* Sends the firmware's and the debugger's register accesses to the block that they name. */
#include "machine.h"

#define PERIPHERALS 0x40000000U
#define PERIPHERALS_SIZE 0x20000000U
#define SYSTEM 0xE0000000U
#define SYSTEM_SIZE 0x10000000U
#define TIM2_SIZE 0x30
#define STIMULUS_SIZE 0x400
#define ITM 0xE0000000U
#define DWT 0xE0001000U
#define FPB 0xE0002000U
#define SCS 0xE000E000U
#define TPIU 0xE0040000U
#define STIR (SCS + 0xF00)
#define CCR_USERSETMPEND BIT(1)

/* An STM32H7 shows its debug blocks on access port 2, and again on the system bus. */
#define H7_DEBUG_PORT 2
#define H7_DEBUG_BLOCKS 0xE00E0000U
#define H7_DEBUG_ALIAS 0x5C000000U
#define H7_DEBUG_SIZE 0x20000U

static bool within(uint32_t value, uint32_t start, uint32_t size)
{
    return value - start < size;
}

static bool is_priority(uint32_t address)
{
    return within(address, SCS + 0x400, 0x200) || within(address, SCS + 0xD18, 12);
}

static bool is_systick(uint32_t address)
{
    return within(address, SCS + 0x10, 16);
}

static bool is_nvic(uint32_t address)
{
    return within(address, SCS + 0x100, 0x280) || is_priority(address);
}

static bool is_debug(uint32_t address)
{
    return within(address, SCS + 0xDF0, 16);
}

static bool is_tpiu(const struct board *board, uint32_t page)
{
    return page == TPIU && board->core->mainline && !(board->family->flags & FAMILY_SWO_UNIT);
}

static uint32_t read_word(struct board *board, uint32_t address)
{
    uint32_t page = address & ~0xFFFU, offset = address & 0xFFF, value;
    if (rom_read(board, address, &value))
        return value;
    if (page == ITM)
        return board->core->mainline ? itm_read(board, offset) : 0;
    if (page == DWT)
        return dwt_read(board, offset);
    if (page == FPB)
        return fpb_read(board, offset);
    if (page == SCS)
        return is_systick(address) ? systick_read(board, offset)
               : is_nvic(address)  ? nvic_read(board, offset)
               : is_debug(address) ? debug_read(board, offset)
                                   : scb_read(board, offset);
    if (is_tpiu(board, page))
        return port_read(&board->pin.tpiu, offset);
    if (within(address, PERIPHERALS, TIM2_SIZE))
        return tim2_read(board, offset);
    return stm32_read(board, address, &value) ? value : vendor_read(board, address);
}

/* A register of RCC may also be one of the pin's gates. */
static void write_vendor_word(struct board *board, uint32_t address, uint32_t value,
                              enum master master)
{
    stm32_write(board, address, value);
    vendor_write(board, address, value, master);
}

static void write_tpiu(struct board *board, uint32_t offset, uint32_t value)
{
    if ((board->debug.demcr & DEMCR_TRCENA) || !has_quirk(board, QUIRK_TPIU_NEEDS_TRCENA))
        port_write(board, &board->pin.tpiu, offset, value);
}

static void write_word(struct board *board, uint32_t address, uint32_t value, enum master master)
{
    uint32_t page = address & ~0xFFFU, offset = address & 0xFFF;
    if (page == ITM && board->core->mainline)
        itm_write(board, offset, value, master);
    else if (page == DWT)
        dwt_write(board, offset, value, master);
    else if (page == FPB)
        fpb_write(board, offset, value);
    else if (is_systick(address))
        systick_write(board, offset, value);
    else if (is_nvic(address))
        nvic_write(board, offset, value);
    else if (is_debug(address))
        debug_write(board, offset, value, master);
    else if (page == SCS)
        scb_write(board, offset, value);
    else if (is_tpiu(board, page))
        write_tpiu(board, offset, value);
    else if (within(address, PERIPHERALS, TIM2_SIZE))
        tim2_write(board, offset, value);
    else
        write_vendor_word(board, address, value, master);
}

static uint32_t size_mask(unsigned size)
{
    return size >= 4 ? UINT32_MAX : BIT(8 * size) - 1;
}

static uint32_t read_register(struct board *board, uint32_t address, unsigned size)
{
    return read_word(board, address & ~3U) >> address % 4 * 8 & size_mask(size);
}

static void write_register(struct board *board, uint32_t address, unsigned size, uint32_t value,
                           enum master master)
{
    value &= size_mask(size);
    if (within(address, ITM, STIMULUS_SIZE)) {
        if (master == BY_FIRMWARE || !has_quirk(board, QUIRK_NO_DEBUGGER_STIMULUS))
            itm_stimulus(board, (address - ITM) / 4, size, value,
                         master != BY_FIRMWARE || !board->itm.tpr || cpu_privileged(board));
        return;
    }
    unsigned shift = address % 4 * 8;
    value <<= shift;
    /* Most of the SCS sets or clears by writing ones, so only its priorities keep other lanes. */
    if (size < 4 && (!within(address, SCS, 0x1000) || is_priority(address)))
        value |= read_word(board, address & ~3U) & ~(size_mask(size) << shift);
    write_word(board, address & ~3U, value, master);
}

static uint64_t on_peripheral_read(uc_engine *engine, uint64_t offset, unsigned size, void *board)
{
    (void)engine;
    return read_register(board, PERIPHERALS + offset, size);
}

static void on_peripheral_write(uc_engine *engine, uint64_t offset, unsigned size, uint64_t value,
                                void *board)
{
    (void)engine;
    write_register(board, PERIPHERALS + offset, size, value, BY_FIRMWARE);
}

/* Unprivileged code may use the ITM, and STIR if allowed. Anything else is a bus fault. */
static bool firmware_may_access(struct board *board, uint32_t address)
{
    if (within(address, ITM, 0x1000) || cpu_privileged(board) ||
        (address == STIR && (board->nvic.ccr & CCR_USERSETMPEND)))
        return true;
    exception_fault(board, FAULT_UNPRIVILEGED);
    return false;
}

static uint64_t on_system_read(uc_engine *engine, uint64_t offset, unsigned size, void *board)
{
    (void)engine;
    uint32_t address = SYSTEM + offset;
    return firmware_may_access(board, address) ? read_register(board, address, size) : 0;
}

static void on_system_write(uc_engine *engine, uint64_t offset, unsigned size, uint64_t value,
                            void *board)
{
    (void)engine;
    if (firmware_may_access(board, SYSTEM + offset))
        write_register(board, SYSTEM + offset, size, value, BY_FIRMWARE);
}

bool bus_map_into_engine(struct board *board)
{
    uc_engine *engine = board->cpu.engine;
    return uc_mmio_map(engine, PERIPHERALS, PERIPHERALS_SIZE, on_peripheral_read, board,
                       on_peripheral_write, board) == UC_ERR_OK &&
           uc_mmio_map(engine, SYSTEM, SYSTEM_SIZE, on_system_read, board, on_system_write,
                       board) == UC_ERR_OK;
}

static bool is_register(uint32_t address)
{
    return within(address, PERIPHERALS, PERIPHERALS_SIZE) || within(address, SYSTEM, SYSTEM_SIZE);
}

/* Turns an address on an access port into one on the core's bus. */
static bool route(const struct board *board, unsigned ap, unsigned size, uint32_t *address)
{
    if (ap >= board->part.ap_count || (size != 1 && size != 2 && size != 4))
        return false;
    if (ap != H7_DEBUG_PORT)
        return ap == 0 || *address < SYSTEM;
    if (!within(*address, H7_DEBUG_BLOCKS, H7_DEBUG_SIZE))
        return false;
    *address += H7_DEBUG_ALIAS - H7_DEBUG_BLOCKS;
    return true;
}

bool board_read(struct board *board, unsigned ap, uint32_t address, unsigned size, uint32_t *value)
{
    *value = 0;
    if (!route(board, ap, size, &address))
        return false;
    if (is_register(address))
        *value = read_register(board, address, size);
    else if (memory_holds(&board->memory, address, size))
        *value = memory_word(&board->memory, address) & size_mask(size);
    else
        return false;
    return true;
}

static bool write_from_outside(struct board *board, uint32_t address, unsigned size, uint32_t value,
                               enum master master)
{
    if (is_register(address))
        write_register(board, address, size, value, master);
    else if (memory_holds(&board->memory, address, size))
        memory_patch(board, address, size, value);
    else
        return false;
    if (board->debug.reset_requested)
        board_system_reset(board);
    return true;
}

bool board_write(struct board *board, unsigned ap, uint32_t address, unsigned size, uint32_t value)
{
    return route(board, ap, size, &address) &&
           write_from_outside(board, address, size, value,
                              ap == H7_DEBUG_PORT ? BY_DEBUG_BUS : BY_DEBUGGER);
}

bool board_answers_probe(const struct board *board)
{
    return !stm32_debug_is_off(board);
}

static bool reads_zero_asleep(const struct board *board, uint32_t address)
{
    if (within(address, SYSTEM, SYSTEM_SIZE) || !stm32_bus_sleeps(board))
        return false;
    return !is_register(address) || has_quirk(board, QUIRK_SLEEPING_PERIPHERALS);
}

bool board_probe_access(struct board *board, unsigned ap, uint32_t address, unsigned size,
                        bool read, bool cacheable, uint32_t *value)
{
    uint8_t *behind = ap == 0 && !cacheable ? cache_ram_behind(board, address, size) : NULL;
    if (board->part.locked)
        return false;
    if (!read && !behind)
        return board_write(board, ap, address, size, *value);
    if (!read) {
        memcpy(behind, value, size);
        return true;
    }
    *value = 0;
    if (behind)
        memcpy(value, behind, size);
    return behind || reads_zero_asleep(board, address) ||
           board_read(board, ap, address, size, value);
}

bool board_firmware_write(struct board *board, uint32_t address, uint32_t value)
{
    return write_from_outside(board, address, 4, value, BY_FIRMWARE);
}
