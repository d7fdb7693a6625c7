/* Integers as the target and the wire spell them. */
#ifndef SWO_BASE_BYTES_H
#define SWO_BASE_BYTES_H

#include <stddef.h>
#include <stdint.h>

static inline uint32_t swo_little_endian(const uint8_t *bytes, size_t size)
{
    uint32_t value = 0;
    while (size--)
        value = value << 8 | bytes[size];
    return value;
}

#endif
