/* The System Control Block (Armv7-M ARM, B3.2). */
#include "machine.h"

enum {
    ICTR = 0x004,
    CPUID = 0xD00,
    ICSR = 0xD04,
    VTOR = 0xD08,
    AIRCR = 0xD0C,
    SCR = 0xD10,
    CCR = 0xD14,
    SHCSR = 0xD24,
    CFSR = 0xD28,
    HFSR = 0xD2C,
    DFSR = 0xD30,
    BFAR = 0xD38,
    CPACR = 0xD88,
    STIR = 0xF00,
    FPCCR = 0xF34,
    MVFR0 = 0xF40,
    MVFR1 = 0xF44,
    DAUTHSTATUS = 0xFB8,
};

#define CPUID_M3_R1P1 0x411FC231
#define CPUID_M7_R0P1 0x410FC271
#define AIRCR_KEY 0x05FA
#define AIRCR_RESETS (BIT(0) | BIT(2)) /* VECTRESET, SYSRESETREQ */
#define ICSR_NMIPENDSET BIT(31)
#define ICSR_PENDSVSET BIT(28)
#define ICSR_PENDSVCLR BIT(27)
#define ICSR_PENDSTSET BIT(26)
#define ICSR_PENDSTCLR BIT(25)
#define ICSR_RETTOBASE BIT(11)
#define SHCSR_ENABLE_SHIFT 12 /* plus the fault's exception number */

static uint32_t read_icsr(const struct board *board)
{
    const struct nvic *nvic = &board->nvic;
    return nvic_current(nvic) | nvic_best_pending(board) << 12 |
           (nvic->depth <= 1 ? ICSR_RETTOBASE : 0) |
           (set_has(&nvic->pending, EXCEPTION_SYSTICK) ? ICSR_PENDSTSET : 0) |
           (set_has(&nvic->pending, EXCEPTION_PENDSV) ? ICSR_PENDSVSET : 0) |
           (set_has(&nvic->pending, EXCEPTION_NMI) ? ICSR_NMIPENDSET : 0);
}

static void write_icsr(struct board *board, uint32_t value)
{
    if (value & ICSR_NMIPENDSET)
        nvic_pend(board, EXCEPTION_NMI);
    if (value & ICSR_PENDSVSET)
        nvic_pend(board, EXCEPTION_PENDSV);
    if (value & ICSR_PENDSTSET)
        nvic_pend(board, EXCEPTION_SYSTICK);
    if (value & ICSR_PENDSVCLR)
        set_put(&board->nvic.pending, EXCEPTION_PENDSV, false);
    if (value & ICSR_PENDSTCLR)
        set_put(&board->nvic.pending, EXCEPTION_SYSTICK, false);
}

static uint32_t read_shcsr(const struct nvic *nvic)
{
    uint32_t value = 0;
    for (unsigned fault = EXCEPTION_MEM_MANAGE; fault <= EXCEPTION_USAGE_FAULT; fault++)
        value |= (uint32_t)set_has(&nvic->enabled, fault) << (SHCSR_ENABLE_SHIFT + fault);
    return value;
}

uint32_t scb_read(struct board *board, uint32_t offset)
{
    const struct nvic *nvic = &board->nvic;
    switch (offset) {
    case ICTR:
        return board->core->mainline ? EXCEPTIONS / 32 - 1 : 0;
    case CPUID:
        if (board_is_early_m7(board))
            return CPUID_M7_R0P1;
        return board->family->flags & FAMILY_EARLY_M3 ? CPUID_M3_R1P1 : board->core->cpuid;
    case ICSR:
        return read_icsr(board);
    case VTOR:
        return nvic->vtor;
    case AIRCR:
        return 0xFA050000 | nvic->prigroup << 8;
    case SCR:
        return nvic->scr;
    case CCR:
        return nvic->ccr;
    case SHCSR:
        return read_shcsr(nvic);
    case CFSR:
        return nvic->cfsr;
    case HFSR:
        return nvic->hfsr;
    case DFSR:
        return board->debug.dfsr;
    case BFAR:
        return nvic->bfar;
    case CPACR:
        return board->core->mvfr0 ? nvic->cpacr : 0;
    case FPCCR:
        return board->core->mvfr0 ? nvic->fpccr : 0;
    case MVFR0:
        return board->core->mvfr0;
    case MVFR1:
        return board->core->mvfr1;
    case DAUTHSTATUS:
        return board->core->v8 ? 0x0F : 0; /* no Secure state; all other debug allowed */
    default:
        return 0;
    }
}

void scb_write(struct board *board, uint32_t offset, uint32_t value)
{
    struct nvic *nvic = &board->nvic;
    board->cpu.attention = true;
    switch (offset) {
    case ICSR:
        write_icsr(board, value);
        break;
    case VTOR:
        nvic->vtor = value & ~0x7FU;
        break;
    case AIRCR:
        if (value >> 16 != AIRCR_KEY)
            break;
        nvic->prigroup = board->core->mainline ? value >> 8 & 7 : 0;
        board->debug.reset_requested = value & AIRCR_RESETS;
        break;
    case SCR:
        nvic->scr = value & 0x16;
        break;
    case CCR:
        nvic->ccr = value;
        cache_configure(board);
        break;
    case SHCSR:
        for (unsigned fault = EXCEPTION_MEM_MANAGE; fault <= EXCEPTION_USAGE_FAULT; fault++)
            set_put(&nvic->enabled, fault,
                    board->core->mainline && (value & BIT(SHCSR_ENABLE_SHIFT + fault)));
        break;
    case CFSR:
        nvic->cfsr &= ~value;
        break;
    case HFSR:
        nvic->hfsr &= ~value;
        break;
    case DFSR:
        board->debug.dfsr &= ~value;
        break;
    case CPACR:
        nvic->cpacr = value & 0xF00000;
        break;
    case FPCCR:
        nvic->fpccr = value & 0xC0000000;
        break;
    case STIR:
        if ((value & 0x1FF) < EXCEPTIONS - EXCEPTION_IRQ0)
            nvic_pend(board, EXCEPTION_IRQ0 + (value & 0x1FF));
        break;
    default:
        cache_maintain(board, offset, value);
        break;
    }
}
