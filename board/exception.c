/* Exception entry, return and faults (Armv7-M ARM, B1.5.6 to B1.5.15). */
#include "machine.h"

#define RETURN_BASE 0xFFFFFFE1
#define RETURN_TO_PSP BIT(2)
#define RETURN_TO_THREAD BIT(3)
#define RETURN_BASIC_FRAME BIT(4)
#define XPSR_PADDED BIT(9)
#define HFSR_FORCED BIT(30)
#define FPCCR_LSPEN BIT(30)
#define FP_STACKING_CYCLES 17

enum frame_word {
    FRAME_PC = 6,
    FRAME_XPSR,
    FRAME_S0,
    FRAME_FPSCR = FRAME_S0 + 16,
    FRAME_BASIC_WORDS = FRAME_S0,
    FRAME_FP_WORDS = FRAME_FPSCR + 2,
};

static const int stacked_registers[FRAME_PC] = {UC_ARM_REG_R0, UC_ARM_REG_R1,  UC_ARM_REG_R2,
                                                UC_ARM_REG_R3, UC_ARM_REG_R12, UC_ARM_REG_LR};

static const struct {
    unsigned exception;
    uint32_t cfsr;
    const char *description;
} faults[] = {
    [FAULT_EXECUTE_NEVER] = {EXCEPTION_MEM_MANAGE, BIT(0), "a jump to where no code may run"},
    [FAULT_FETCH] = {EXCEPTION_BUS_FAULT, BIT(8), "a jump to where there is no memory"},
    [FAULT_DATA] = {EXCEPTION_BUS_FAULT, BIT(9) | BIT(15), "an access where there is no memory"},
    [FAULT_UNPRIVILEGED] = {EXCEPTION_BUS_FAULT, BIT(10),
                            "an unprivileged access to a system register"},
    [FAULT_STACK] = {EXCEPTION_BUS_FAULT, BIT(12), "a stack or vector table outside memory"},
    [FAULT_UNDEFINED] = {EXCEPTION_USAGE_FAULT, BIT(16), "an instruction that this core lacks"},
    [FAULT_ARM_STATE] = {EXCEPTION_USAGE_FAULT, BIT(17), "a jump or vector without the Thumb bit"},
    [FAULT_BAD_RETURN] = {EXCEPTION_USAGE_FAULT, BIT(18), "a bad exception return value"},
    [FAULT_NO_COPROCESSOR] = {EXCEPTION_USAGE_FAULT, BIT(19),
                              "a floating-point instruction that this core lacks"},
    [FAULT_UNALIGNED] = {EXCEPTION_USAGE_FAULT, BIT(24), "an unaligned access"},
    [FAULT_DIVIDE_BY_ZERO] = {EXCEPTION_USAGE_FAULT, BIT(25), "a division by zero"},
    [FAULT_MASKED_SVC] = {EXCEPTION_HARD_FAULT, 0, "an SVC while SVCall was masked"},
};

static void note_fault(struct board *board, enum fault fault)
{
    board->nvic.cfsr |= faults[fault].cfsr;
    if (!board->first_fault[0])
        snprintf(board->first_fault, sizeof board->first_fault, "%s, at PC 0x%08x in cycle %llu",
                 faults[fault].description, board->cpu.pc, (unsigned long long)board->total.cycles);
}

static void lock_up(struct board *board, enum fault fault)
{
    note_fault(board, fault);
    run_set_state(board, BOARD_LOCKED_UP);
}

static bool can_take(struct board *board, unsigned number)
{
    return set_has(&board->nvic.enabled, number) &&
           nvic_group_priority(&board->nvic, number) < nvic_execution_priority(board, true);
}

void exception_fault(struct board *board, enum fault fault)
{
    note_fault(board, fault);
    if (can_take(board, faults[fault].exception)) {
        nvic_pend(board, faults[fault].exception);
    } else if (can_take(board, EXCEPTION_HARD_FAULT)) {
        board->nvic.hfsr |= HFSR_FORCED;
        nvic_pend(board, EXCEPTION_HARD_FAULT);
    } else {
        lock_up(board, fault);
    }
}

void exception_call_supervisor(struct board *board)
{
    if (can_take(board, EXCEPTION_SVCALL))
        nvic_pend(board, EXCEPTION_SVCALL);
    else
        exception_fault(board, FAULT_MASKED_SVC);
}

/* Frames are always stacked whole; lazy stacking only decides whether that costs cycles. */
static unsigned fp_stacking_cycles(const struct board *board, uint32_t exc_return)
{
    bool free = (exc_return & RETURN_BASIC_FRAME) || (board->nvic.fpccr & FPCCR_LSPEN);
    return free ? 0 : FP_STACKING_CYCLES;
}

static uint32_t frame_bytes(uint32_t exc_return)
{
    return 4 * (exc_return & RETURN_BASIC_FRAME ? FRAME_BASIC_WORDS : FRAME_FP_WORDS);
}

/* Spends the overhead, then starts whichever exception is best by then: a late arrival wins. */
static void start_handler(struct board *board, uint32_t exc_return, unsigned overhead)
{
    struct nvic *nvic = &board->nvic;
    clock_spend(board, COUNT_EXC, overhead);
    unsigned number = nvic_best_pending(board);
    uint32_t entry = nvic->vtor + 4 * number;
    if (!memory_holds(&board->memory, entry, 4)) {
        lock_up(board, FAULT_STACK);
        return;
    }
    set_put(&nvic->pending, number, false);
    set_put(&nvic->active, number, true);
    nvic->stack[nvic->depth++] = (struct activation){number, board->total.cycles, 0};

    uint32_t vector = memory_word(&board->memory, entry);
    cpu_set_mode(board, cpu_get(board, UC_ARM_REG_CONTROL) & CONTROL_NPRIV);
    cpu_set(board, UC_ARM_REG_LR, exc_return);
    board->cpu.pc = vector & ~1U;
    board->cpu.thumb = vector & 1;
    board->cpu.itstate = 0;
    board->cpu.flushed = true;
    board->cpu.event = true;
    board->exceptions[number].enters++;
    dwt_trace_exception(board, EXCEPTION_ENTER, number);
    truth_log(board, "enter", number, board->cpu.pc);
}

static bool push_frame(struct board *board, uint32_t exc_return)
{
    uint32_t top = cpu_get(board, UC_ARM_REG_SP), size = frame_bytes(exc_return);
    uint32_t sp = (top - size) & ~7U;
    cpu_set(board, UC_ARM_REG_SP, sp);
    if (!memory_holds(&board->memory, sp, size))
        return false;
    uint32_t frame[FRAME_FP_WORDS] = {0};
    for (int i = 0; i < FRAME_PC; i++)
        frame[i] = cpu_get(board, stacked_registers[i]);
    frame[FRAME_PC] = board->cpu.pc;
    frame[FRAME_XPSR] = cpu_get_xpsr(board) | (top & 4 ? XPSR_PADDED : 0);
    if (!(exc_return & RETURN_BASIC_FRAME)) {
        for (int i = 0; i < 16; i++)
            frame[FRAME_S0 + i] = cpu_get(board, UC_ARM_REG_S0 + i);
        frame[FRAME_FPSCR] = cpu_get(board, UC_ARM_REG_FPSCR);
    }
    memcpy(board->memory.bytes + sp, frame, size);
    return true;
}

static void pop_frame(struct board *board, uint32_t exc_return)
{
    uint32_t sp = cpu_get(board, UC_ARM_REG_SP), size = frame_bytes(exc_return);
    if (!memory_holds(&board->memory, sp, size)) {
        lock_up(board, FAULT_STACK);
        return;
    }
    uint32_t frame[FRAME_FP_WORDS] = {0};
    memcpy(frame, board->memory.bytes + sp, size);
    for (int i = 0; i < FRAME_PC; i++)
        cpu_set(board, stacked_registers[i], frame[i]);
    board->cpu.pc = frame[FRAME_PC] & ~1U;
    cpu_set_xpsr(board, frame[FRAME_XPSR]);
    if (!(exc_return & RETURN_BASIC_FRAME)) {
        for (int i = 0; i < 16; i++)
            cpu_set(board, UC_ARM_REG_S0 + i, frame[FRAME_S0 + i]);
        cpu_set(board, UC_ARM_REG_FPSCR, frame[FRAME_FPSCR]);
    }
    cpu_set(board, UC_ARM_REG_SP, (sp + size) | (frame[FRAME_XPSR] & XPSR_PADDED ? 4 : 0));
}

void exception_enter(struct board *board)
{
    uint32_t control = cpu_get(board, UC_ARM_REG_CONTROL);
    uint32_t exc_return = RETURN_BASE | (control & CONTROL_FPCA ? 0 : RETURN_BASIC_FRAME);
    if (board->nvic.depth == 0)
        exc_return |= RETURN_TO_THREAD | (control & CONTROL_SPSEL ? RETURN_TO_PSP : 0);
    cpu_clear_exclusive(board);
    /* A frame that cannot be written is a fault of its own, whose handler starts without one
     * (Armv7-M ARM, B1.5.11). */
    if (!push_frame(board, exc_return))
        exception_fault(board, FAULT_STACK);
    if (board->state != BOARD_LOCKED_UP)
        start_handler(board, exc_return,
                      board->core->entry + fp_stacking_cycles(board, exc_return));
}

static void end_handler(struct board *board)
{
    struct nvic *nvic = &board->nvic;
    struct activation run = nvic->stack[--nvic->depth];
    struct exception_totals *totals = &board->exceptions[run.number];
    uint64_t cycles = board->total.cycles - run.entered;
    set_put(&nvic->active, run.number, false);
    if (nvic->depth > 0)
        nvic->stack[nvic->depth - 1].nested_cycles += cycles;
    totals->total_cycles += cycles;
    totals->self_cycles += cycles - run.nested_cycles;
    totals->min_cycles = totals->exits++ ? earlier(totals->min_cycles, cycles) : cycles;
    if (cycles > totals->max_cycles)
        totals->max_cycles = cycles;
    dwt_trace_exception(board, EXCEPTION_EXIT, run.number);
    truth_log(board, "exit", run.number, 0);
}

void exception_return(struct board *board, uint32_t exc_return)
{
    struct nvic *nvic = &board->nvic;
    bool to_thread = exc_return & RETURN_TO_THREAD;
    if (to_thread != (nvic->depth == 1) || (!to_thread && (exc_return & RETURN_TO_PSP))) {
        exception_fault(board, FAULT_BAD_RETURN);
        return;
    }
    if (board->core->mainline && nvic_current(nvic) != EXCEPTION_NMI)
        cpu_set(board, UC_ARM_REG_FAULTMASK, 0);
    cpu_clear_exclusive(board);
    end_handler(board);
    cpu_set_mode(board, (cpu_get(board, UC_ARM_REG_CONTROL) & CONTROL_NPRIV) |
                            (exc_return & RETURN_TO_PSP ? CONTROL_SPSEL : 0) |
                            (exc_return & RETURN_BASIC_FRAME ? 0 : CONTROL_FPCA));
    if (nvic_preempting(board, true)) {
        start_handler(board, exc_return, board->core->tail_chain);
        return;
    }
    pop_frame(board, exc_return);
    clock_spend(board, COUNT_EXC, board->core->leave + fp_stacking_cycles(board, exc_return));
    board->cpu.flushed = true;
    board->cpu.event = true;
    dwt_trace_exception(board, EXCEPTION_RETURN, nvic_current(nvic));
    truth_log(board, "return", nvic_current(nvic), cpu_get(board, UC_ARM_REG_SP));
    if (to_thread && (nvic->scr & SCR_SLEEPONEXIT) && board->state == BOARD_RUNNING)
        run_sleep(board, false);
}
