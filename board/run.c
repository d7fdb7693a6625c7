/* The main loop: what happens between instructions, asleep and halted. */
#include "machine.h"

void run_set_state(struct board *board, enum board_state state)
{
    board->state = state;
    board->cpu.attention = true;
    if (state == BOARD_HALTED || state == BOARD_LOCKED_UP)
        itm_flush(board);
    dwt_update(board);
}

void run_sleep(struct board *board, bool until_event)
{
    if (until_event && board->cpu.event) {
        board->cpu.event = false;
        return;
    }
    board->cpu.waits_for_event = until_event;
    run_set_state(board, BOARD_SLEEPING);
}

/* PRIMASK keeps an interrupt from being taken, but not from ending a WFI. */
static bool wakes(struct board *board)
{
    struct cpu *cpu = &board->cpu;
    if (cpu->waits_for_event && cpu->event) {
        cpu->event = false;
        return true;
    }
    return nvic_preempting(board, cpu->waits_for_event) != 0;
}

static void take_exception(struct board *board)
{
    bool halts_in_handler = has_quirk(board, QUIRK_HALT_ERRATUM) &&
                            board->core == core_of_kind(CORE_M7) && !board->debug.stepping &&
                            debug_breaks_at(board, board->cpu.pc);
    exception_enter(board);
    if (halts_in_handler)
        debug_halt_soon(board, HALT_BREAKPOINT | HALT_REQUEST);
}

/* Acts on whatever asked for attention. Returns true if that changed what runs next. */
static bool attend(struct board *board)
{
    board->cpu.attention = false;
    watch_update_hook(board);
    if (board->debug.reset_requested) {
        board_system_reset(board);
    } else if (board->debug.halt_reasons) {
        debug_halt(board, board->debug.halt_reasons);
    } else if (board->state == BOARD_SLEEPING) {
        if (!wakes(board))
            return false;
        if (stm32_in_stop(board))
            rcc_leave_stop(board);
        run_set_state(board, BOARD_RUNNING);
    } else {
        if (!nvic_preempting(board, true))
            return false;
        take_exception(board);
    }
    return true;
}

void run_step(struct board *board)
{
    struct debug *debug = &board->debug;
    uint32_t mask = debug->dhcsr & DHCSR_C_MASKINTS;
    if (debug->pended_before_mask)
        debug->dhcsr &= ~mask;
    debug->pended_before_mask = false;
    debug->stepping = true;
    dwt_update(board);
    bool attended = attend(board);
    debug->dhcsr |= mask;
    if (!attended)
        cpu_execute(board);
    debug->stepping = false;
    debug_halt(board, HALT_REQUEST | debug->halt_reasons);
}

static bool is_stopped(const struct board *board)
{
    return board->state == BOARD_HALTED || board->state == BOARD_LOCKED_UP;
}

static void sleep_until_attention(struct board *board)
{
    while (!board->cpu.attention) {
        /* A wrap packet brings the next event forward, so the step ends there too. */
        uint64_t step =
            earlier(board->next_event - board->total.cycles, board->dwt.room[COUNT_SLEEP]);
        clock_spend(board, COUNT_SLEEP, step);
    }
}

static void wait_stopped(struct board *board, uint64_t ticks)
{
    while (ticks > 0) {
        uint64_t step = itm_idle(board) ? ticks : earlier(ticks, 1 + board->pin.bit_ticks * 10);
        board->stopped_ticks += step;
        ticks -= step;
        itm_flush(board);
    }
}

uint64_t board_run(struct board *board, uint64_t cycles)
{
    uint64_t start = board_now(board);
    if (is_stopped(board)) {
        wait_stopped(board, cycles);
        dwt_wait_halted(board, cycles);
        timers_wait_stopped(board, cycles);
        if (board->debug.reset_requested)
            board_system_reset(board);
        return cycles;
    }
    uint64_t end = board->total.cycles + earlier(cycles, UINT64_MAX / 4);
    board->slice_end = end;
    clock_schedule(board);
    while (board->total.cycles < end && !is_stopped(board)) {
        if (board->cpu.attention && attend(board))
            continue;
        if (board->state == BOARD_SLEEPING)
            sleep_until_attention(board);
        else
            cpu_execute(board);
    }
    board->slice_end = NEVER;
    clock_schedule(board);
    pin_drain(board);
    return board_now(board) - start;
}

bool board_can_wake(struct board *board)
{
    return board->timers.deadline != NEVER || nvic_preempting(board, false);
}

void board_finish_sending(struct board *board)
{
    itm_flush(board);
    while (!itm_idle(board))
        wait_stopped(board, 1 + board->pin.bit_ticks * 10);
}
