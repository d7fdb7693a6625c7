/* Little-endian integers, as the target and the wire hold them. */
#ifndef SWO_BASE_BYTES_H
#define SWO_BASE_BYTES_H

#include <stddef.h>
#include <stdint.h>

static inline uint64_t swo_little_endian64(const uint8_t *bytes, size_t size)
{
    uint64_t value = 0;
    while (size--)
        value = value << 8 | bytes[size];
    return value;
}

static inline uint32_t swo_little_endian(const uint8_t *bytes, size_t size)
{
    return (uint32_t)swo_little_endian64(bytes, size);
}

static inline void swo_put_little_endian(uint8_t *bytes, size_t size, uint64_t value)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(value >> 8 * i);
}

#endif
