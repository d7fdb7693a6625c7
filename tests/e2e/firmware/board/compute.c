/* Integer, conditional and floating-point work, some of it from RAM. */
#include <string.h>

#include "rig.h"

static uint32_t numbers[24];

static APART uint32_t conditional(uint32_t a, uint32_t b)
{
#ifdef __thumb2__
    __asm volatile("cmp %0, %1\n itete hi\n addhi %0, #3\n eorls.w %0, %0, %1, ror #7\n"
                   "strhi %0, [%2]\n ldrls %1, [%2]\n"
                   "tst %0, #1\n itt ne\n cmpne %0, %1\n mvnne %0, %0\n"
                   "tst %0, #2\n ite eq\n lsreq %0, %0, #1\n bne 1f\n adds %0, %1\n 1:"
                   : "+l"(a), "+l"(b)
                   : "l"(numbers)
                   : "cc", "memory");
#endif
    return a > b ? a - b : b ^ a;
}

static APART uint32_t choose(uint32_t x)
{
    switch (x % 7) {
    case 0:
        return x / 3;
    case 1:
        return (uint32_t)((int32_t)x / -77);
    case 2:
        return (uint32_t)((uint64_t)x * 0x9E3779B9 >> 29);
    case 3:
        return x % (x >> 20 | 1);
    case 4:
        return conditional(x, ~x);
    default:
        return x << 5;
    }
}

__attribute__((section(".ram_code"), long_call)) static APART void sort(uint32_t *items, int count)
{
    for (int i = 1; i < count; i++) {
        for (int j = i; j > 0 && items[j - 1] > items[j]; j--) {
            uint32_t larger = items[j - 1];
            items[j - 1] = items[j];
            items[j] = larger;
        }
    }
}

static APART uint32_t floating(uint32_t seed)
{
    float x = (float)(seed & 0xFFFF) + 2, root = x;
    for (int i = 0; i < 4; i++)
        root = root > 300 ? root / 7 : (root + x / root) / 2;
    root += (float)((double)root * 1.000001 / 3);
    uint32_t bits;
    memcpy(&bits, &root, sizeof bits);
    return bits;
}

/* If a test turns SysTick on, this disturbs every register that an exception must preserve. */
void on_exception(void)
{
    static volatile uint32_t noise;
    noise = floating(noise + 1);
}

uint32_t program(void)
{
    uint32_t sum = 1;
    for (int i = 0; i < 24; i++)
        numbers[i] = sum = mix(sum, conditional(sum, choose(sum)));
    sort(numbers, 24);
    for (int i = 0; i < 24; i++)
        sum = mix(sum, floating(numbers[i]));
    return sum;
}
