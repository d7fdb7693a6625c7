/* Halting debug and the breakpoint unit (Armv7-M ARM, C1.6 and C1.11). */
#include "machine.h"

enum {
    DHCSR = 0xDF0,
    DCRSR = 0xDF4,
    DCRDR = 0xDF8,
    DEMCR = 0xDFC
};
#define DHCSR_KEY 0xA05F
#define DHCSR_C_STEP BIT(2)
#define DHCSR_S_REGRDY BIT(16)
#define DHCSR_S_HALT BIT(17)
#define DHCSR_S_SLEEP BIT(18)
#define DHCSR_S_LOCKUP BIT(19)
#define DHCSR_S_RETIRE_ST BIT(24)
#define DHCSR_S_RESET_ST BIT(25)
#define DCRSR_WRITE BIT(16)
#define REGISTER_TRANSFER_TICKS 256
#define DEMCR_WRITABLE 0x010F07F1

enum selector {
    SELECT_SP = 13,
    SELECT_LR,
    SELECT_PC,
    SELECT_XPSR,
    SELECT_MSP,
    SELECT_PSP,
    SELECT_MASKS = 20, /* CONTROL, FAULTMASK, BASEPRI and PRIMASK, a byte each */
    SELECT_FPSCR = 33,
    SELECT_S0 = 64,
};

enum {
    FP_CTRL = 0,
    FP_COMP0 = 8
};
#define FP_ENABLE BIT(0)
#define FP_KEY BIT(1)

void debug_halt(struct board *board, uint32_t reasons)
{
    board->debug.dfsr |= reasons;
    board->debug.halt_reasons = 0;
    board->debug.dhcsr |= DHCSR_C_HALT;
    if (board->state == BOARD_HALTED)
        return;
    truth_log(board, "halt", reasons, board->cpu.pc);
    run_set_state(board, BOARD_HALTED);
}

void debug_halt_soon(struct board *board, uint32_t reasons)
{
    if (board->debug.dhcsr & DHCSR_C_DEBUGEN) {
        board->debug.halt_reasons |= reasons;
        board->cpu.attention = true;
    }
}

/* Unicorn's name for a register that needs no more than a read or a write. */
static int plain_register(unsigned selector)
{
    if (selector < SELECT_SP)
        return UC_ARM_REG_R0 + (int)selector;
    if (selector >= SELECT_S0 && selector < SELECT_S0 + 32)
        return UC_ARM_REG_S0 + (int)selector - SELECT_S0;
    return selector == SELECT_SP      ? UC_ARM_REG_SP
           : selector == SELECT_LR    ? UC_ARM_REG_LR
           : selector == SELECT_FPSCR ? UC_ARM_REG_FPSCR
                                      : UC_ARM_REG_INVALID;
}

static const int mask_registers[] = {UC_ARM_REG_PRIMASK, UC_ARM_REG_BASEPRI, UC_ARM_REG_FAULTMASK};

static uint32_t read_core_register(struct board *board, unsigned selector)
{
    uint32_t value = 0;
    switch (selector) {
    case SELECT_PC:
        return board->cpu.pc;
    case SELECT_XPSR:
        return cpu_get_xpsr(board);
    case SELECT_MSP:
        return cpu_get_special(board, UC_ARM_REG_MSP);
    case SELECT_PSP:
        return cpu_get_special(board, UC_ARM_REG_PSP);
    case SELECT_MASKS:
        for (unsigned i = 0; i < (board->core->mainline ? 3U : 1U); i++)
            value |= cpu_get_special(board, mask_registers[i]) << 8 * i;
        return value | (cpu_get(board, UC_ARM_REG_CONTROL) & 7) << 24;
    default:
        return plain_register(selector) ? cpu_get(board, plain_register(selector)) : 0;
    }
}

static void write_core_register(struct board *board, unsigned selector, uint32_t value)
{
    if (selector == SELECT_PC) {
        board->cpu.pc = value & ~1U;
    } else if (selector == SELECT_XPSR) {
        cpu_set_xpsr(board, value);
    } else if (selector == SELECT_MSP || selector == SELECT_PSP) {
        cpu_set_special(board, selector == SELECT_MSP ? UC_ARM_REG_MSP : UC_ARM_REG_PSP, value);
    } else if (selector == SELECT_MASKS) {
        for (unsigned i = 0; i < (board->core->mainline ? 3U : 1U); i++)
            cpu_set_special(board, mask_registers[i], value >> 8 * i & 0xFF);
        cpu_set_mode(board, value >> 24);
    } else if (plain_register(selector)) {
        cpu_set(board, plain_register(selector), value);
    }
}

static void finish_transfer(struct board *board)
{
    struct debug *debug = &board->debug;
    if (debug->transfer & DCRSR_WRITE)
        write_core_register(board, debug->transfer & 0x7F, debug->dcrdr);
    else
        debug->dcrdr = read_core_register(board, debug->transfer & 0x7F);
    debug->transfer_ready = 0;
}

static void finish_transfer_if_due(struct board *board)
{
    if (board->debug.transfer_ready && board->debug.transfer_ready <= board_now(board))
        finish_transfer(board);
}

/* A transfer that is still under way is lost; the architecture leaves that unpredictable. */
static void start_transfer(struct board *board, uint32_t dcrsr)
{
    board->debug.transfer = dcrsr;
    board->debug.transfer_ready = board_now(board) + REGISTER_TRANSFER_TICKS;
    if (!has_quirk(board, QUIRK_SLOW_REGISTERS))
        finish_transfer(board);
}

static uint32_t read_dhcsr(struct board *board)
{
    static const uint32_t state_bits[] = {[BOARD_SLEEPING] = DHCSR_S_SLEEP,
                                          [BOARD_HALTED] = DHCSR_S_HALT,
                                          [BOARD_LOCKED_UP] = DHCSR_S_LOCKUP};
    struct debug *debug = &board->debug;
    uint32_t value = debug->dhcsr | (debug->transfer_ready ? 0 : DHCSR_S_REGRDY) |
                     state_bits[board->state] | (debug->reset_reads ? DHCSR_S_RESET_ST : 0);
    if (debug->instructions_seen != board->total.instructions)
        value |= DHCSR_S_RETIRE_ST;
    debug->reset_reads -= debug->reset_reads > 0;
    debug->instructions_seen = board->total.instructions;
    return value;
}

static void write_dhcsr(struct board *board, uint32_t value)
{
    struct debug *debug = &board->debug;
    if (has_quirk(board, QUIRK_MASK_NEEDS_HALT) && !(debug->dhcsr & value & DHCSR_C_HALT))
        value = (value & ~DHCSR_C_MASKINTS) | (debug->dhcsr & DHCSR_C_MASKINTS);
    if (!(debug->dhcsr & DHCSR_C_MASKINTS))
        debug->pended_before_mask = has_quirk(board, QUIRK_STEP_ERRATUM) &&
                                    board_is_early_m7(board) && nvic_preempting(board, true);
    debug->dhcsr = value & DHCSR_C_DEBUGEN ? value & 15 : 0;
    board->cpu.attention = true;
    if (debug->dhcsr & DHCSR_C_HALT) {
        debug_halt(board, board->state == BOARD_HALTED ? 0 : HALT_REQUEST);
    } else if (board->state == BOARD_HALTED) {
        debug->transfer_ready = 0;
        run_set_state(board, BOARD_RUNNING);
        clock_spend(board, COUNT_CPI, board->halt_cycles);
        if (debug->dhcsr & DHCSR_C_STEP)
            run_step(board);
    }
}

uint32_t debug_read(struct board *board, uint32_t offset)
{
    finish_transfer_if_due(board);
    return offset == DHCSR   ? read_dhcsr(board)
           : offset == DCRDR ? board->debug.dcrdr
           : offset == DEMCR ? board->debug.demcr
                             : 0;
}

void debug_write(struct board *board, uint32_t offset, uint32_t value, enum master master)
{
    struct debug *debug = &board->debug;
    finish_transfer_if_due(board);
    if (offset == DHCSR && value >> 16 == DHCSR_KEY && master != BY_FIRMWARE) {
        write_dhcsr(board, value);
    } else if (offset == DCRSR && board->state == BOARD_HALTED) {
        start_transfer(board, value);
    } else if (offset == DCRDR) {
        debug->dcrdr = value;
    } else if (offset == DEMCR) {
        debug->demcr = value & DEMCR_WRITABLE;
        dwt_update(board);
        itm_update(board);
    }
}

static bool comparator_breaks_at(const struct core *core, uint32_t comparator, uint32_t address)
{
    if (core->wide_breakpoints)
        return comparator == (address | FP_ENABLE);
    /* The first revision reaches only the code region, and picks halfwords with two top bits. */
    return (comparator & FP_ENABLE) && (comparator & 0x1FFFFFFC) == (address & ~3U) &&
           (comparator & (address & 2 ? BIT(31) : BIT(30)));
}

bool debug_breaks_at(const struct board *board, uint32_t address)
{
    for (unsigned i = 0; board->debug.fpb_enabled && i < board->core->breakpoints; i++)
        if (comparator_breaks_at(board->core, board->debug.fp_comp[i], address))
            return true;
    return false;
}

uint32_t fpb_read(const struct board *board, uint32_t offset)
{
    uint32_t index = (offset - FP_COMP0) / 4;
    if (offset == FP_CTRL)
        return (uint32_t)board->core->wide_breakpoints << 28 | board->core->breakpoints << 4 |
               board->debug.fpb_enabled;
    return index < board->core->breakpoints ? board->debug.fp_comp[index] : 0;
}

void fpb_write(struct board *board, uint32_t offset, uint32_t value)
{
    uint32_t index = (offset - FP_COMP0) / 4;
    if (offset == FP_CTRL && (value & FP_KEY))
        board->debug.fpb_enabled = value & FP_ENABLE;
    else if (index < board->core->breakpoints)
        board->debug.fp_comp[index] = value;
    cpu_forget_marks(&board->cpu);
}
