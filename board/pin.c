/* The TPIU: it empties the FIFO onto the pin at the programmed rate, bare or in formatter frames
 * (CoreSight Architecture Specification, chapter D4). */
#include <stdlib.h>

#include "machine.h"

enum {
    SSPSR = 0,
    CSPSR = 4,
    ACPR = 0x10,
    SPPR = 0xF0,
    FFSR = 0x300,
    FFCR = 0x304,
    DEVID = 0xFC8
};
enum {
    SPPR_PARALLEL,
    SPPR_MANCHESTER,
    SPPR_UART
};
#define FFCR_FORMATTER BIT(1)
#define SMALLEST_FIFO 8 /* a sync, or an overflow and any packet, must fit */
#define BITS_PER_BYTE 10
#define FRAME_SIZE 16
#define FRAME_DATA 14
#define FRAMES_PER_SYNC 8

bool fifo_create(struct fifo *fifo, size_t capacity)
{
    capacity = capacity < SMALLEST_FIFO ? SMALLEST_FIFO : capacity;
    size_t size = 1;
    while (size < capacity + FIFO_STIMULUS_RESERVE)
        size *= 2;
    *fifo = (struct fifo){malloc(size), capacity, .mask = size - 1};
    return fifo->bytes != NULL;
}

static uint8_t fifo_take(struct fifo *fifo)
{
    return fifo->bytes[fifo->head++ & fifo->mask];
}

static void transmit(struct board *board, uint8_t byte)
{
    struct pin *pin = &board->pin;
    if (pin->driven && !pin->unwired) {
        pin->bytes++;
        if (pin->file)
            putc_unlocked(byte, pin->file);
        receiver_hear(board, byte, pin->busy_until);
    }
    pin->busy_until += BITS_PER_BYTE * pin->bit_ticks;
}

/* Each frame names the ITM's source ID, holds what the FIFO has, and pads with the null ID. */
static void transmit_frame(struct board *board)
{
    uint8_t frame[FRAME_SIZE] = {(board->itm.tcr >> 16 & 0x7F) << 1 | 1};
    uint8_t *flags = &frame[FRAME_SIZE - 1];
    size_t count = earlier(fifo_used(&board->fifo), FRAME_DATA);
    for (size_t at = 1; at <= count; at++) {
        uint8_t byte = fifo_take(&board->fifo);
        if (at % 2 == 1) {
            frame[at] = byte;
            frame[at + 1] = at == count; /* an ID byte, if nothing follows */
        } else if (at == count && count < FRAME_DATA) {
            frame[at] = 1; /* the null ID, delayed by one byte */
            *flags |= BIT(at / 2);
            frame[at + 1] = byte;
        } else {
            frame[at] = byte & 0xFE;
            *flags |= (byte & 1) << at / 2;
        }
    }
    if (board->pin.frames++ % FRAMES_PER_SYNC == 0)
        for (int i = 0; i < 4; i++)
            transmit(board, i < 3 ? 0xFF : 0x7F);
    for (size_t i = 0; i < FRAME_SIZE; i++)
        transmit(board, frame[i]);
}

void pin_drain(struct board *board)
{
    struct pin *pin = &board->pin;
    double now = (double)(int64_t)board_now(board);
    while (pin->busy_until <= now) {
        if (fifo_used(&board->fifo) == 0) {
            pin->busy_until = now;
            return;
        }
        if (pin->formatted)
            transmit_frame(board);
        else
            transmit(board, fifo_take(&board->fifo));
    }
}

void pin_configure(struct board *board)
{
    struct pin *pin = &board->pin;
    bool own_unit = board->family->flags & FAMILY_SWO_UNIT;
    const struct port_registers *port = own_unit ? &pin->swo_unit : &pin->tpiu;
    pin_drain(board);
    pin->encoding = port->sppr == SPPR_MANCHESTER ? BOARD_MANCHESTER : BOARD_UART;
    pin->bit_ticks = (port->acpr + 1.0) * (pin->encoding == BOARD_MANCHESTER ? 2 : 1) *
                     board->clock_hz / vendor_trace_clock_hz(board);
    pin->formatted = !own_unit && (port->ffcr & FFCR_FORMATTER);
    pin->driven =
        (port->sppr == SPPR_MANCHESTER || port->sppr == SPPR_UART) && vendor_pin_open(board);
}

void pin_reset(struct board *board)
{
    board->pin.tpiu = (struct port_registers){.cspsr = 1, .sppr = SPPR_MANCHESTER, .ffcr = 0x102};
    board->pin.swo_unit = (struct port_registers){.cspsr = 1, .sppr = SPPR_MANCHESTER};
    board->pin.frames = 0;
    pin_configure(board);
}

uint32_t port_read(const struct port_registers *port, uint32_t offset)
{
    switch (offset) {
    case SSPSR:
        return 0xB; /* 1, 2 or 4 data pins */
    case CSPSR:
        return port->cspsr;
    case ACPR:
        return port->acpr;
    case SPPR:
        return port->sppr;
    case FFSR:
        return 8; /* the formatter cannot be stopped */
    case FFCR:
        return port->ffcr;
    case DEVID:
        return 0xCA0; /* UART and Manchester */
    default:
        return 0;
    }
}

void port_write(struct board *board, struct port_registers *port, uint32_t offset, uint32_t value)
{
    if (offset == CSPSR)
        port->cspsr = value;
    else if (offset == ACPR)
        port->acpr = value & 0x1FFF;
    else if (offset == SPPR)
        port->sppr = value & 3;
    else if (offset == FFCR)
        port->ffcr = 0x100 | (value & FFCR_FORMATTER);
    pin_configure(board);
}
