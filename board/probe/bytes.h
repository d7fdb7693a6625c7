/* Little-endian fields of probe commands. */
#ifndef BOARD_PROBE_BYTES_H
#define BOARD_PROBE_BYTES_H

#include <stdint.h>

static inline uint32_t get_le(const uint8_t *bytes, unsigned size)
{
    uint32_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value |= (uint32_t)bytes[i] << (8 * i);
    return value;
}

static inline void put_le(uint8_t *bytes, unsigned size, uint32_t value)
{
    for (unsigned i = 0; i < size; i++)
        bytes[i] = (uint8_t)(value >> (8 * i));
}

#endif
