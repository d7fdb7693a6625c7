/* The ITM: it packs stimulus writes and DWT events into the FIFO, stamps them, and owns up to
 * what did not fit (Armv7-M ARM, C1.7 and appendix D4).
 *
 * A stamp or an overflow packet that does not fit is owed, never lost. Stimulus writes have a
 * packet's room of their own, so a write that follows a ready poll always fits. */
#include <math.h>

#include "machine.h"

enum {
    STIMULUS_END = 0x80,
    TER = 0xE00,
    TPR = 0xE40,
    TCR = 0xE80
};
#define TCR_ITMENA BIT(0)
#define TCR_TSENA BIT(1)
#define TCR_SYNCENA BIT(2)
#define TCR_TXENA BIT(3)
#define TCR_BUSY BIT(23)
#define TCR_WRITABLE 0x007F030FU

#define HEADER_HARDWARE 4
#define HEADER_OVERFLOW 0x70
#define HEADER_LONG_STAMP 0xC0
#define LONGEST_PACKET 5
#define LONGEST_STAMP 1999999 /* payload; sent alone on a quiet link */
#define WRAP_LATENCY 4        /* cycles in which a stimulus write overtakes a wrap packet */

enum {
    STAMP_WAS_LATE = 1,
    PACKET_WAS_LATE = 2
};

static bool enabled(const struct board *board, uint32_t bits)
{
    bits |= TCR_ITMENA;
    return (board->debug.demcr & DEMCR_TRCENA) && (board->itm.tcr & bits) == bits;
}

static void put(struct board *board, enum packet_kind kind, const uint8_t *bytes, size_t size)
{
    struct fifo *fifo = &board->fifo;
    for (size_t i = 0; i < size; i++)
        fifo->bytes[fifo->tail++ & fifo->mask] = bytes[i];
    board->sent[kind]++;
    pin_drain(board);
}

static bool fits(const struct board *board, size_t size)
{
    return fifo_used(&board->fifo) + size <= board->fifo.capacity;
}

static uint64_t prescaler(const struct itm *itm)
{
    return 1U << 2 * (itm->tcr >> 8 & 3);
}

static uint64_t lone_stamp_cycle(const struct itm *itm)
{
    return itm->stamp_origin + LONGEST_STAMP * prescaler(itm) + 1;
}

static void owe_stamp(struct board *board, uint64_t cycle)
{
    struct itm *itm = &board->itm;
    if (!enabled(board, TCR_TSENA))
        return;
    if (itm->owes_stamp && itm->stamp_cycle != cycle)
        itm->stamp_delays |= STAMP_WAS_LATE;
    itm->owes_stamp = true;
    itm->stamp_cycle = cycle;
}

static size_t encode_stamp(uint32_t payload, unsigned delays, uint8_t *bytes)
{
    if (!delays && payload >= 1 && payload <= 6) {
        bytes[0] = payload << 4;
        return 1;
    }
    size_t size = 0;
    bytes[size++] = HEADER_LONG_STAMP | delays << 4;
    do {
        bytes[size++] = (payload & 0x7F) | (payload > 0x7F ? 0x80 : 0);
        payload >>= 7;
    } while (payload);
    return size;
}

/* As on silicon, the counter loses the cycle in which it restarts: a stamp is one cycle short. */
static void pay_stamp(struct board *board)
{
    struct itm *itm = &board->itm;
    uint64_t cycle = itm->stamp_delays & STAMP_WAS_LATE ? board->total.cycles : itm->stamp_cycle;
    if (cycle <= itm->stamp_origin) {
        itm->stamp_delays |= STAMP_WAS_LATE;
        return;
    }
    uint64_t lost = !has_quirk(board, QUIRK_EXACT_TIMESTAMPS);
    uint64_t payload = earlier((cycle - itm->stamp_origin - lost) / prescaler(itm), LONGEST_STAMP);
    uint8_t bytes[LONGEST_PACKET];
    size_t size = encode_stamp(payload, itm->stamp_delays, bytes);
    if (fits(board, size)) {
        put(board, PACKET_LOCAL_TIMESTAMP, bytes, size);
    } else if (has_quirk(board, QUIRK_OVERFLOW_LOSES_TIME)) {
        board->dropped[PACKET_LOCAL_TIMESTAMP]++;
        itm->owes_overflow = true;
    } else {
        itm->stamp_delays |= STAMP_WAS_LATE;
        return;
    }
    itm->stamp_origin += payload * prescaler(itm) + lost;
    itm->owes_stamp = false;
    itm->stamp_delays = 0;
}

static void pay_overflow(struct board *board)
{
    put(board, PACKET_OVERFLOW, (const uint8_t[]){HEADER_OVERFLOW}, 1);
    board->itm.owes_overflow = false;
}

/* Queues what is owed as of `cycle`, as far as there is room. Packets of one cycle share a stamp,
 * so that cycle's own stamp waits. */
static void pay_debts(struct board *board, uint64_t cycle)
{
    static const uint8_t sync[] = {0, 0, 0, 0, 0, 0x80};
    struct itm *itm = &board->itm;
    pin_drain(board);
    if (itm->owes_stamp && itm->stamp_cycle < cycle)
        pay_stamp(board);
    if (itm->owes_sync && fits(board, sizeof sync)) {
        put(board, PACKET_SYNC, sync, sizeof sync);
        itm->owes_sync = false;
    }
    /* Waiting for room for a packet too keeps a flooded pin from sending nothing but overflows. */
    if (itm->owes_overflow && !itm->owes_stamp && fits(board, 1 + LONGEST_PACKET)) {
        pay_overflow(board);
        owe_stamp(board, board->total.cycles);
    }
}

static void schedule(struct board *board)
{
    struct itm *itm = &board->itm;
    uint64_t now = board->total.cycles, deadline = NEVER;
    bool waits_for_room = itm->owes_overflow || itm->owes_sync ||
                          (itm->owes_stamp && (itm->stamp_delays & STAMP_WAS_LATE));
    if (waits_for_room && fifo_used(&board->fifo))
        deadline = (uint64_t)ceil(board->pin.busy_until) - board->stopped_ticks;
    else if (waits_for_room)
        deadline = now;
    if (itm->owes_stamp && !(itm->stamp_delays & STAMP_WAS_LATE))
        deadline = now;
    if (!itm->owes_stamp && enabled(board, TCR_TSENA))
        deadline = earlier(deadline, lone_stamp_cycle(itm));
    if (itm->wrap_bits)
        deadline = earlier(deadline, itm->wrap_cycle + WRAP_LATENCY);
    itm->deadline = deadline > now ? deadline : now + 1;
    clock_schedule(board);
}

/* Queues a source packet whose event was at `cycle`, or drops it. */
static void send(struct board *board, enum packet_kind kind, unsigned header, unsigned size,
                 uint32_t payload, uint64_t cycle)
{
    struct itm *itm = &board->itm;
    pay_debts(board, cycle);
    bool accepted = !itm->owes_overflow && fits(board, 1 + size);
    if (kind == PACKET_STIMULUS)
        accepted = fifo_used(&board->fifo) + itm->owes_overflow + 1 + size <=
                   board->fifo.capacity + FIFO_STIMULUS_RESERVE;
    if (!accepted) {
        board->dropped[kind]++;
        itm->owes_overflow = true;
        return;
    }
    if (itm->owes_overflow)
        pay_overflow(board);
    uint8_t bytes[] = {header | (size == 4 ? 3 : size), payload, payload >> 8, payload >> 16,
                       payload >> 24};
    put(board, kind, bytes, 1 + size);
    if (kind == PACKET_STIMULUS)
        itm->stimulus_end = board->fifo.tail;
    owe_stamp(board, cycle);
}

static void send_wrap(struct board *board)
{
    struct itm *itm = &board->itm;
    uint64_t cycle = itm->wrap_cycle;
    if (!itm->wrap_bits)
        return;
    bool overtaken = itm->stamp_cycle > cycle || itm->stamp_origin >= cycle;
    send(board, PACKET_EVENT_COUNTER, HEADER_HARDWARE, 1, itm->wrap_bits,
         overtaken ? board->total.cycles : cycle);
    if (overtaken && itm->owes_stamp)
        itm->stamp_delays |= PACKET_WAS_LATE;
    itm->wrap_bits = 0;
}

static bool forwards_dwt(const struct board *board)
{
    uint32_t gate = has_quirk(board, QUIRK_ALWAYS_FORWARDS) ? 0 : TCR_TXENA;
    return enabled(board, gate) && !(board->dwt.features & DWT_NOTRCPKT);
}

void itm_wrap(struct board *board, unsigned bit)
{
    struct itm *itm = &board->itm;
    if (!forwards_dwt(board))
        return;
    if (itm->wrap_cycle != board->total.cycles)
        send_wrap(board);
    itm->wrap_bits |= BIT(bit);
    itm->wrap_cycle = board->total.cycles;
    schedule(board);
}

void itm_hardware(struct board *board, enum packet_kind kind, unsigned id, unsigned size,
                  uint32_t payload)
{
    if (!forwards_dwt(board) ||
        (kind == PACKET_DATA_VALUE && has_quirk(board, QUIRK_NO_VALUE_PACKETS)))
        return;
    send_wrap(board); /* the DWT's own packets stay in order */
    send(board, kind, id << 3 | HEADER_HARDWARE, size, payload, board->total.cycles);
    schedule(board);
}

void itm_stimulus(struct board *board, unsigned port, unsigned size, uint32_t value,
                  bool privileged)
{
    struct itm *itm = &board->itm;
    if (port >= 32 || !enabled(board, 0) || !(itm->ter & BIT(port)) ||
        (!privileged && (itm->tpr & BIT(port / 8)))) {
        truth_log(board, "unsent", port, value);
        return;
    }
    truth_log(board, "stimulus", port, value);
    send(board, PACKET_STIMULUS, port << 3, size, value, board->total.cycles);
    schedule(board);
}

void itm_request_sync(struct board *board)
{
    if (enabled(board, TCR_SYNCENA)) {
        board->itm.owes_sync = true;
        schedule(board);
    }
}

void itm_update(struct board *board)
{
    struct itm *itm = &board->itm;
    uint64_t now = board->total.cycles;
    bool stamping = enabled(board, TCR_TSENA);
    if (stamping && !itm->stamping)
        itm->stamp_origin = now;
    itm->stamping = stamping;
    if (itm->wrap_cycle + WRAP_LATENCY <= now)
        send_wrap(board);
    if (stamping && !itm->owes_stamp && lone_stamp_cycle(itm) <= now) {
        send_wrap(board);
        owe_stamp(board, itm->owes_stamp ? itm->stamp_cycle : lone_stamp_cycle(itm));
    }
    pay_debts(board, now);
    schedule(board);
}

void itm_flush(struct board *board)
{
    struct itm *itm = &board->itm;
    send_wrap(board);
    pay_debts(board, NEVER);
    if (itm->owes_stamp)
        pay_stamp(board);
    /* With the clock stopped, a stamp of no time at all will never be due. */
    if (itm->stamp_origin >= board->total.cycles) {
        itm->owes_stamp = false;
        itm->stamp_delays = 0;
    }
    schedule(board);
}

bool itm_idle(const struct board *board)
{
    const struct itm *itm = &board->itm;
    return fifo_used(&board->fifo) == 0 &&
           !(itm->wrap_bits || itm->owes_overflow || itm->owes_sync || itm->owes_stamp);
}

static bool has_lock(const struct board *board)
{
    return board->core->locks || has_quirk(board, QUIRK_ITM_LOCKED);
}

void itm_reset(struct board *board)
{
    board->itm = (struct itm){.locked = has_lock(board), .deadline = NEVER};
    board->fifo.head = board->fifo.tail;
    clock_schedule(board);
}

static bool stimulus_ready(const struct board *board)
{
    const struct fifo *fifo = &board->fifo;
    return fifo->head >= board->itm.stimulus_end || fifo_used(fifo) <= fifo->capacity / 4;
}

uint32_t itm_read(struct board *board, uint32_t offset)
{
    const struct itm *itm = &board->itm;
    pin_drain(board);
    if (offset < STIMULUS_END) {
        bool disabled = !enabled(board, 0) || !(itm->ter & BIT(offset / 4));
        return stimulus_ready(board) | (board->core->v8 && disabled ? BIT(1) : 0);
    }
    switch (offset) {
    case TER:
        return itm->ter;
    case TPR:
        return itm->tpr;
    case TCR:
        return itm->tcr | (itm_idle(board) ? 0 : TCR_BUSY);
    case CORESIGHT_LSR:
        return has_lock(board) ? 1U | itm->locked << 1 : 0;
    default:
        return 0;
    }
}

void itm_write(struct board *board, uint32_t offset, uint32_t value, enum master master)
{
    struct itm *itm = &board->itm;
    if (offset == CORESIGHT_LAR)
        itm->locked = has_lock(board) && value != CORESIGHT_KEY;
    bool bound = master == BY_FIRMWARE || has_quirk(board, QUIRK_ITM_LOCKED);
    if (!(board->debug.demcr & DEMCR_TRCENA) || (itm->locked && bound))
        return;
    if (offset == TER) {
        if ((itm->tcr & TCR_ITMENA) || !has_quirk(board, QUIRK_TER_NEEDS_ITMENA))
            itm->ter = value;
    } else if (offset == TPR) {
        itm->tpr = value & 15;
    } else if (offset == TCR) {
        itm_flush(board);
        itm->tcr = value & TCR_WRITABLE;
        itm_update(board);
    }
}
