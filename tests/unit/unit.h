/* What every unit test includes. Tests run from the project's root. */
#ifndef SWO_TESTS_UNIT_H
#define SWO_TESTS_UNIT_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#include "base/alloc.h"
#include "base/buffer.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

#define assert_near(got, want, tolerance)                                            \
    do {                                                                             \
        if (!(fabs((double)(got) - (double)(want)) <= (tolerance)))                  \
            fail_msg("%s is %.12g, not %.12g", #got, (double)(got), (double)(want)); \
    } while (0)

#define assert_contains(text, part)                      \
    do {                                                 \
        if (!strstr(text, part))                         \
            fail_msg("'%s' is not in '%s'", part, text); \
    } while (0)

/* SplitMix64, so that a seed means the same on every machine. */
static inline uint64_t next_random(uint64_t *seed)
{
    uint64_t z = *seed += 0x9e3779b97f4a7c15u;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9u;
    z = (z ^ z >> 27) * 0x94d049bb133111ebu;
    return z ^ z >> 31;
}

/* Appends bytes written as "01 41 C0". */
static inline void append_hex(struct swo_buffer *out, const char *hex)
{
    for (char *end;; hex = end) {
        uint8_t byte = (uint8_t)strtoul(hex, &end, 16);
        if (end == hex)
            return;
        swo_buffer_append(out, &byte, 1);
    }
}

#endif
