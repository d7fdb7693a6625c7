/* Time. Each block names the next cycle at which it acts, and nothing runs in between. */
#include "machine.h"

void clock_schedule(struct board *board)
{
    board->next_event = earlier(earlier(board->timers.deadline, board->dwt.deadline),
                                earlier(board->itm.deadline, board->slice_end));
}

static void run_due_events(struct board *board)
{
    uint64_t now = board->total.cycles;
    if (board->timers.deadline <= now)
        timers_update(board);
    if (board->dwt.deadline <= now)
        dwt_update(board);
    if (board->itm.deadline <= now)
        itm_update(board);
    if (board->slice_end <= now) {
        board->slice_end = NEVER;
        board->cpu.attention = true;
    }
    clock_schedule(board);
}

void clock_spend(struct board *board, enum counter counter, uint64_t cycles)
{
    struct totals *total = &board->total;
    bool also_cpi = counter == COUNT_SLEEP && (board->family->flags & FAMILY_EARLY_M3);
    while (cycles > 0) {
        uint64_t step = earlier(cycles, board->next_event - total->cycles);
        if (counter != COUNTERS)
            step = earlier(step, board->dwt.room[counter]);
        if (also_cpi)
            step = earlier(step, board->dwt.room[COUNT_CPI]);

        cycles -= step;
        total->cycles += step;
        if (counter != COUNTERS) {
            total->count[counter] += step;
            dwt_count(board, counter, step);
        }
        if (also_cpi)
            dwt_count(board, COUNT_CPI, step);
        if (total->cycles >= board->next_event)
            run_due_events(board);
    }
}
