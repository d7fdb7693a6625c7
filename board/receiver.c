/* The far end of the pin. Off the sender's rate, it samples the waveform as a UART would. */
#include <math.h>
#include <stdlib.h>

#include "machine.h"

#define RING_SIZE (16U << 20)
#define SAMPLES_PER_BYTE 10 /* start, eight data bits, stop */
#define SURE_MISMATCH 0.03  /* within this, sampling gives the bytes that were sent */

static void keep(struct receiver *receiver, uint8_t byte)
{
    if (receiver->tail - receiver->head < RING_SIZE)
        receiver->bytes[receiver->tail++ % RING_SIZE] = byte;
}

static double receiver_bit_ticks(const struct board *board)
{
    return (double)board->clock_hz / board->receiver.baud;
}

/* The line holds one level from the receiver's time to `until`. */
static void hold(struct board *board, bool low, double until)
{
    struct receiver *receiver = &board->receiver;
    if (until <= receiver->time)
        return;
    if (low && !receiver->low && receiver->samples_left == 0) {
        receiver->samples_left = SAMPLES_PER_BYTE;
        receiver->next_sample = receiver->time + receiver_bit_ticks(board) / 2;
    }
    while (receiver->samples_left > 0 && receiver->next_sample < until) {
        receiver->next_sample += receiver_bit_ticks(board);
        receiver->samples_left--;
        if (receiver->samples_left == SAMPLES_PER_BYTE - 1 && !low)
            receiver->samples_left = 0; /* too short for a start bit */
        else if (receiver->samples_left == 0)
            keep(receiver, receiver->shift); /* probes pass on framing errors too */
        else
            receiver->shift = (receiver->shift & 0xFF) >> 1 | (low ? 0 : 0x80);
    }
    receiver->low = low;
    receiver->time = until;
}

void receiver_hear(struct board *board, uint8_t byte, double start)
{
    struct receiver *receiver = &board->receiver;
    double bit_ticks = board->pin.bit_ticks;
    if (receiver->baud == 0 || receiver->encoding != board->pin.encoding)
        return;
    if (receiver->encoding == BOARD_MANCHESTER ||
        fabs(bit_ticks / receiver_bit_ticks(board) - 1) <= SURE_MISMATCH) {
        keep(receiver, byte);
        return;
    }
    hold(board, false, start);
    unsigned levels = 0x200 | byte << 1;
    for (unsigned bit = 0; bit < SAMPLES_PER_BYTE; bit++)
        hold(board, !(levels >> bit & 1), start + (bit + 1) * bit_ticks);
}

bool receiver_create(struct receiver *receiver)
{
    receiver->bytes = malloc(RING_SIZE);
    return receiver->bytes != NULL;
}

void board_receiver_set(struct board *board, enum board_encoding encoding, uint32_t baud)
{
    pin_drain(board);
    board->receiver = (struct receiver){encoding, baud, .bytes = board->receiver.bytes};
}

size_t board_receiver_take(struct board *board, uint8_t *out, size_t capacity)
{
    struct receiver *receiver = &board->receiver;
    pin_drain(board);
    if (receiver->samples_left > 0)
        hold(board, false, (double)board_now(board));
    size_t count = earlier(capacity, receiver->tail - receiver->head);
    for (size_t i = 0; i < count; i++)
        out[i] = receiver->bytes[receiver->head++ % RING_SIZE];
    if (receiver->head == receiver->tail)
        receiver->head = receiver->tail = 0; /* keeps the rest of the ring untouched */
    return count;
}
