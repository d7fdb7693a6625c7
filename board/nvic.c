/* Which exception comes next, and the NVIC's registers (Armv7-M ARM, B1.5.4 and B3.4). */
#include "machine.h"

enum {
    NVIC_ISER = 0x100,
    NVIC_ICER = 0x180,
    NVIC_ISPR = 0x200,
    NVIC_ICPR = 0x280,
    NVIC_IABR = 0x300,
    NVIC_IPR = 0x400,
    SCB_SHPR1 = 0xD18,
};

#define IRQS (EXCEPTIONS - EXCEPTION_IRQ0)

void nvic_reset(struct board *board)
{
    struct nvic *nvic = &board->nvic;
    memset(nvic, 0, sizeof *nvic);
    nvic->vtor = board->image.vector_table;
    nvic->ccr = BIT(9);       /* STKALIGN */
    nvic->fpccr = 0xC0000000; /* ASPEN, LSPEN */
    for (unsigned number = EXCEPTION_NMI; number < EXCEPTION_IRQ0; number++)
        set_put(&nvic->enabled, number,
                number < EXCEPTION_MEM_MANAGE || number > EXCEPTION_USAGE_FAULT);
}

void nvic_pend(struct board *board, unsigned number)
{
    if (!set_has(&board->nvic.pending, number) && (board->nvic.scr & SCR_SEVONPEND))
        board->cpu.event = true;
    set_put(&board->nvic.pending, number, true);
    board->cpu.attention = true;
}

static int priority_of(const struct nvic *nvic, unsigned number)
{
    return number <= EXCEPTION_HARD_FAULT ? (int)number - 4 : nvic->priority[number];
}

static int group_of(const struct nvic *nvic, int priority)
{
    return priority < 0 ? priority : priority & ~((2 << nvic->prigroup) - 1);
}

int nvic_group_priority(const struct nvic *nvic, unsigned number)
{
    return group_of(nvic, priority_of(nvic, number));
}

static int more_urgent(int a, int b)
{
    return a < b ? a : b;
}

int nvic_execution_priority(struct board *board, bool heed_primask)
{
    const struct nvic *nvic = &board->nvic;
    int priority = PRIORITY_THREAD;
    for (unsigned i = 0; i < nvic->depth; i++)
        priority = more_urgent(priority, nvic_group_priority(nvic, nvic->stack[i].number));
    if (heed_primask && cpu_get_special(board, UC_ARM_REG_PRIMASK))
        priority = more_urgent(priority, 0);
    if (!board->core->mainline)
        return priority;
    int basepri = (int)cpu_get_special(board, UC_ARM_REG_BASEPRI);
    if (basepri)
        priority = more_urgent(priority, group_of(nvic, basepri));
    return cpu_get_special(board, UC_ARM_REG_FAULTMASK) ? more_urgent(priority, -1) : priority;
}

unsigned nvic_best_pending(const struct board *board)
{
    const struct nvic *nvic = &board->nvic;
    unsigned limit = board->debug.dhcsr & DHCSR_C_MASKINTS ? EXCEPTION_PENDSV : EXCEPTIONS;
    unsigned best = 0;
    for (unsigned word = 0; word < EXCEPTIONS / 64; word++) {
        uint64_t ready = nvic->pending.words[word] & nvic->enabled.words[word];
        for (; ready; ready &= ready - 1) {
            unsigned number = word * 64 + __builtin_ctzll(ready);
            if (number < limit && (!best || priority_of(nvic, number) < priority_of(nvic, best)))
                best = number;
        }
    }
    return best;
}

unsigned nvic_preempting(struct board *board, bool heed_primask)
{
    unsigned number = nvic_best_pending(board);
    bool urgent = number && nvic_group_priority(&board->nvic, number) <
                                nvic_execution_priority(board, heed_primask);
    return urgent ? number : 0;
}

/* The exception whose priority is the low byte of the register at `offset`, or 0. */
static unsigned first_of_priority_word(uint32_t offset)
{
    if (offset >= SCB_SHPR1)
        return EXCEPTION_MEM_MANAGE + offset - SCB_SHPR1;
    return offset - NVIC_IPR < IRQS ? EXCEPTION_IRQ0 + offset - NVIC_IPR : 0;
}

static uint8_t implemented_priority_bits(const struct board *board)
{
    if (!board->core->mainline)
        return 0xC0;
    if (board->family->flags & FAMILY_NORDIC)
        return 0xE0;
    return board->family->designer ? 0xF0 : 0xFF;
}

uint32_t nvic_read(struct board *board, uint32_t offset)
{
    const struct nvic *nvic = &board->nvic;
    uint32_t value = 0;
    if (offset >= NVIC_IPR) {
        if (first_of_priority_word(offset))
            memcpy(&value, &nvic->priority[first_of_priority_word(offset)], sizeof value);
        return value;
    }
    const struct exception_set *set = offset < NVIC_ISPR   ? &nvic->enabled
                                      : offset < NVIC_IABR ? &nvic->pending
                                                           : &nvic->active;
    for (unsigned bit = 0, irq = offset % 0x80 * 8; bit < 32 && irq < IRQS; bit++, irq++)
        value |= (uint32_t)set_has(set, EXCEPTION_IRQ0 + irq) << bit;
    return value;
}

void nvic_write(struct board *board, uint32_t offset, uint32_t value)
{
    struct nvic *nvic = &board->nvic;
    board->cpu.attention = true;
    if (offset >= NVIC_IPR) {
        unsigned first = first_of_priority_word(offset);
        for (unsigned i = 0; first && i < 4; i++)
            nvic->priority[first + i] = value >> 8 * i & implemented_priority_bits(board);
        return;
    }
    uint32_t bank = offset & ~0x7FU;
    for (unsigned bit = 0, irq = offset % 0x80 * 8; bit < 32 && irq < IRQS; bit++, irq++) {
        if (!(value & BIT(bit)))
            continue;
        if (bank == NVIC_ISER || bank == NVIC_ICER)
            set_put(&nvic->enabled, EXCEPTION_IRQ0 + irq, bank == NVIC_ISER);
        else if (bank == NVIC_ISPR)
            nvic_pend(board, EXCEPTION_IRQ0 + irq);
        else if (bank == NVIC_ICPR)
            set_put(&nvic->pending, EXCEPTION_IRQ0 + irq, false);
    }
}
