/* The DWT's counters, sampling timer and exception trace (Armv7-M ARM, C1.8). */
#include "machine.h"

enum {
    CTRL = 0,
    CYCCNT = 4,
    CPICNT = 8,
    PCSR = 0x1C,
    COMP0 = 0x20
};
#define CYCCNTENA BIT(0)
#define POSTINIT_MASK (15U << 5)
#define CYCTAP BIT(9)
#define PCSAMPLENA BIT(12)
#define EXCTRCENA BIT(16)
#define EVTENA(counter) BIT(17 + (counter))
#define CYCEVTENA BIT(22)
#define CTRL_CYCLE_BITS 0x00401FFFU
#define CTRL_COUNTER_BITS 0x003E0000U
#define WRAP_BIT_CYC 5
#define VAST (UINT64_MAX / 2)

enum {
    ID_EXCEPTION = 1,
    ID_PC_SAMPLE = 2
};

static bool enabled(const struct board *board, uint32_t bits)
{
    return (board->debug.demcr & DEMCR_TRCENA) && (board->dwt.ctrl & bits);
}

static bool counts(const struct board *board, uint32_t enable)
{
    uint32_t dead = (has_quirk(board, QUIRK_DEAD_LSU_COUNTER) ? EVTENA(COUNT_LSU) : 0) |
                    (has_quirk(board, QUIRK_DEAD_SLEEP_COUNTER) ? EVTENA(COUNT_SLEEP) : 0);
    return enabled(board, enable & ~dead) &&
           !(board->debug.stepping && has_quirk(board, QUIRK_NO_COUNT_IN_STEP));
}

static bool is_counting(const struct dwt *dwt, enum counter counter)
{
    return dwt->room[counter] <= 256;
}

static uint8_t counter_value(const struct dwt *dwt, enum counter counter)
{
    return is_counting(dwt, counter) ? 256 - dwt->room[counter] : dwt->held[counter];
}

static void set_counter(struct board *board, enum counter counter, uint8_t value)
{
    board->dwt.held[counter] = value;
    board->dwt.room[counter] = counts(board, EVTENA(counter)) ? 256U - value : VAST;
}

void dwt_count(struct board *board, enum counter counter, uint64_t amount)
{
    struct dwt *dwt = &board->dwt;
    dwt->room[counter] -= amount;
    if (dwt->room[counter] == 0) {
        dwt->room[counter] = 256;
        dwt->wraps[counter]++;
        if (dwt->wraps[counter] % 2 || !has_quirk(board, QUIRK_LOST_WRAPS))
            itm_wrap(board, counter);
    }
}

static void expire_postcnt(struct board *board)
{
    if (!(board->dwt.ctrl & PCSAMPLENA))
        itm_wrap(board, WRAP_BIT_CYC);
    else if (board->state == BOARD_SLEEPING)
        itm_hardware(board, PACKET_PC_SAMPLE, ID_PC_SAMPLE, 1, 0);
    else
        itm_hardware(board, PACKET_PC_SAMPLE, ID_PC_SAMPLE, 4, board->cpu.pc);
}

/* Each of these periods divides 2^32, or is 0 while its tap is unused. */
static uint64_t post_period(const struct dwt *dwt)
{
    return !(dwt->ctrl & (PCSAMPLENA | CYCEVTENA)) ? 0 : dwt->ctrl & CYCTAP ? 1024 : 64;
}

static uint64_t sync_period(const struct dwt *dwt)
{
    unsigned tap = dwt->ctrl >> 10 & 3;
    return tap ? 1ULL << (22 + 2 * tap) : 0;
}

static uint64_t taps_within(const struct dwt *dwt, uint64_t period, uint64_t cycles)
{
    return period ? ((dwt->cyccnt & (period - 1)) + cycles) / period : 0;
}

static uint64_t cycle_of_tap(const struct dwt *dwt, uint64_t period, uint64_t taps)
{
    return period && dwt->cycling ? dwt->at + taps * period - (dwt->cyccnt & (period - 1)) : NEVER;
}

/* The deadline ensures that POSTCNT expires at most once between calls, and on this cycle. */
static void catch_up(struct board *board)
{
    struct dwt *dwt = &board->dwt;
    uint64_t cycles = dwt->cycling ? board->total.cycles - dwt->at : 0;
    uint64_t taps = taps_within(dwt, post_period(dwt), cycles);
    if (taps_within(dwt, sync_period(dwt), cycles))
        itm_request_sync(board);
    if (cycles >= watch_cycles_to_match(board, dwt->cyccnt))
        watch_match_cycles(board);
    if (taps > dwt->postcnt) {
        dwt->postcnt = dwt->ctrl >> 1 & 15;
        expire_postcnt(board);
    } else {
        dwt->postcnt -= taps;
    }
    dwt->cyccnt += cycles;
    dwt->at = board->total.cycles;
}

void dwt_update(struct board *board)
{
    struct dwt *dwt = &board->dwt;
    catch_up(board);
    dwt->cycling = counts(board, CYCCNTENA) &&
                   !(board->state == BOARD_SLEEPING && vendor_stops_cyccnt_in_sleep(board));
    for (enum counter counter = 0; counter < COUNTERS; counter++)
        set_counter(board, counter, counter_value(dwt, counter));
    dwt->deadline = earlier(cycle_of_tap(dwt, post_period(dwt), dwt->postcnt + 1),
                            cycle_of_tap(dwt, sync_period(dwt), 1));
    uint64_t to_match = watch_cycles_to_match(board, dwt->cyccnt);
    if (dwt->cycling && to_match != NEVER)
        dwt->deadline = earlier(dwt->deadline, dwt->at + to_match);
    clock_schedule(board);
}

void dwt_reset(struct board *board)
{
    struct dwt *dwt = &board->dwt;
    dwt->ctrl = dwt->cyccnt = dwt->postcnt = 0;
    dwt->cycling = false;
    dwt->comparators_changed = true;
    dwt->locked = board->core->locks;
    memset(dwt->comparators, 0, sizeof dwt->comparators);
    for (enum counter counter = 0; counter < COUNTERS; counter++)
        set_counter(board, counter, 0);
    cpu_forget_marks(&board->cpu);
    dwt_update(board);
}

void dwt_wait_halted(struct board *board, uint64_t ticks)
{
    struct dwt *dwt = &board->dwt;
    if (board->state != BOARD_HALTED || !has_quirk(board, QUIRK_COUNTS_IN_HALT))
        return;
    if (dwt->cycling)
        dwt->cyccnt += ticks;
    if (is_counting(dwt, COUNT_CPI))
        set_counter(board, COUNT_CPI, counter_value(dwt, COUNT_CPI) + ticks);
    dwt_update(board);
}

void dwt_trace_exception(struct board *board, enum exception_event event, unsigned number)
{
    if (event == EXCEPTION_RETURN && has_quirk(board, QUIRK_NO_RETURN_PACKETS))
        return;
    if (enabled(board, EXCTRCENA))
        itm_hardware(board, PACKET_EXCEPTION, ID_EXCEPTION, 2, event << 12 | number);
}

static uint32_t writable_bits(const struct board *board)
{
    uint32_t features = board->dwt.features;
    uint32_t bits = EXCTRCENA | (features & DWT_NOCYCCNT ? 0 : CTRL_CYCLE_BITS) |
                    (features & DWT_NOPRFCNT ? 0 : CTRL_COUNTER_BITS);
    if (features & DWT_NOTRCPKT)
        bits &= ~(EXCTRCENA | PCSAMPLENA | CYCEVTENA);
    return board->core->mainline ? bits : 0;
}

static void write_ctrl(struct board *board, uint32_t value)
{
    struct dwt *dwt = &board->dwt;
    value &= writable_bits(board);
    if (post_period(dwt))
        value = (value & ~POSTINIT_MASK) | (dwt->ctrl & POSTINIT_MASK);
    else
        dwt->postcnt = value >> 5 & 15;
    uint32_t rising = value & ~dwt->ctrl;
    dwt->ctrl = value;
    for (enum counter counter = 0; counter < COUNTERS; counter++)
        if (rising & EVTENA(counter))
            set_counter(board, counter, 0);
}

uint32_t dwt_read(struct board *board, uint32_t offset)
{
    struct dwt *dwt = &board->dwt;
    if (offset == CTRL && board->core == core_of_kind(CORE_M3)) { /* shows the live POSTCNT */
        catch_up(board);
        return dwt->features | (dwt->ctrl & ~POSTINIT_MASK) | dwt->postcnt << 5;
    }
    if (offset == CTRL)
        return dwt->features | dwt->ctrl;
    if (offset == CYCCNT)
        return dwt->cyccnt + (dwt->cycling ? board->total.cycles - dwt->at : 0);
    if (offset < PCSR)
        return counter_value(dwt, (offset - CPICNT) / 4);
    if (offset == PCSR)
        return board->state == BOARD_HALTED || !(board->debug.demcr & DEMCR_TRCENA) ? UINT32_MAX
                                                                                    : board->cpu.pc;
    if (offset == CORESIGHT_LSR)
        return board->core->locks ? 1U | dwt->locked << 1 : 0;
    return watch_read(board, offset - COMP0);
}

void dwt_write(struct board *board, uint32_t offset, uint32_t value, enum master master)
{
    struct dwt *dwt = &board->dwt;
    if (offset == CORESIGHT_LAR)
        dwt->locked = board->core->locks && value != CORESIGHT_KEY;
    if (!(board->debug.demcr & DEMCR_TRCENA) || (dwt->locked && master == BY_FIRMWARE))
        return;
    catch_up(board);
    if (offset == CTRL)
        write_ctrl(board, value);
    else if (offset == CYCCNT)
        dwt->cyccnt = writable_bits(board) & CYCCNTENA ? value : 0;
    else if (offset < PCSR && !has_quirk(board, QUIRK_READ_ONLY_COUNTERS))
        set_counter(board, (offset - CPICNT) / 4,
                    writable_bits(board) & CTRL_COUNTER_BITS ? value : 0);
    else if (offset >= COMP0)
        watch_write(board, offset - COMP0, value);
    dwt_update(board);
}
