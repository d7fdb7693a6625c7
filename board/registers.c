/* The core's registers. Unicorn's register calls behave as MRS and MSR would in the current mode,
 * so the board borrows handler mode to get past them. The PC and ITSTATE are the board's own. */
#include "machine.h"

#define XPSR_FLAGS 0xF80F0000
#define CONTROL_SFPA BIT(3)
#define ANY_HANDLER 1

uint32_t cpu_get(const struct board *board, int id)
{
    uint32_t value = 0;
    uc_reg_read(board->cpu.engine, id, &value);
    return value;
}

void cpu_set(struct board *board, int id, uint32_t value)
{
    uc_reg_write(board->cpu.engine, id, &value);
}

bool cpu_privileged(const struct board *board)
{
    return board->nvic.depth > 0 || !(cpu_get(board, UC_ARM_REG_CONTROL) & CONTROL_NPRIV);
}

uint32_t cpu_get_special(struct board *board, int id)
{
    if (cpu_privileged(board))
        return cpu_get(board, id);
    cpu_set(board, UC_ARM_REG_IPSR, ANY_HANDLER);
    uint32_t value = cpu_get(board, id);
    cpu_set(board, UC_ARM_REG_IPSR, 0);
    return value;
}

void cpu_set_special(struct board *board, int id, uint32_t value)
{
    cpu_set(board, UC_ARM_REG_IPSR, ANY_HANDLER);
    cpu_set(board, id, value);
    cpu_set(board, UC_ARM_REG_IPSR, nvic_current(&board->nvic));
}

uint32_t xpsr_from_itstate(uint8_t itstate)
{
    return (itstate & 3U) << 25 | (itstate & 0xFCU) << 8;
}

uint32_t cpu_get_xpsr(const struct board *board)
{
    return (cpu_get(board, UC_ARM_REG_XPSR) & XPSR_FLAGS) | nvic_current(&board->nvic) |
           xpsr_from_itstate(board->cpu.itstate) | (board->cpu.thumb ? XPSR_THUMB : 0);
}

void cpu_set_xpsr(struct board *board, uint32_t xpsr)
{
    uint8_t itstate = (xpsr >> 25 & 3) | (xpsr >> 8 & 0xFC);
    cpu_set(board, UC_ARM_REG_APSR_NZCVQG, xpsr);
    board->cpu.itstate = itstate & 15 ? itstate : 0;
    board->cpu.thumb = xpsr & XPSR_THUMB;
}

void cpu_set_mode(struct board *board, uint32_t control)
{
    /* Without SFPA, Unicorn's Secure Cortex-M33 would start a new floating-point context. */
    control &= ~CONTROL_SFPA;
    if (board->core->v8 && (control & CONTROL_FPCA))
        control |= CONTROL_SFPA;

    /* Only privileged thread mode may change SPSEL. */
    cpu_set(board, UC_ARM_REG_IPSR, ANY_HANDLER);
    cpu_set(board, UC_ARM_REG_CONTROL, 0);
    cpu_set(board, UC_ARM_REG_IPSR, 0);
    cpu_set(board, UC_ARM_REG_CONTROL, control);
    cpu_set(board, UC_ARM_REG_IPSR, nvic_current(&board->nvic));
    /* This write is the one that refreshes Unicorn's cached mode. */
    cpu_set(board, UC_ARM_REG_APSR_NZCV, cpu_get(board, UC_ARM_REG_APSR_NZCV));
}
