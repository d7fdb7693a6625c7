#include "import/coding.h"

#include <math.h>

static unsigned common_divisor(unsigned a, unsigned b)
{
    while (b) {
        unsigned rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static void fit_edge(struct swo_burst *burst, double bits, double seconds, double error)
{
    burst->fit.bits_squared += bits * bits;
    burst->fit.bits_by_seconds += bits * seconds;
    burst->misfit += error * error;
}

/* UART 8N1: a low start bit, eight bits from the lowest, and a high stop bit. */
static bool read_nrz(const double *edges, size_t count, double end, double bit,
                     struct swo_burst *burst)
{
    /* At three samples a bit, sampling alone moves an edge by a third of a bit. */
    const double tolerance = 0.45, middle_of_stop = 9.5;
    unsigned levels = 0, last = 0, at = 1;
    *burst = (struct swo_burst){.size = 1};
    for (; at < count; at++) {
        double seconds = edges[at] - edges[0], bits = seconds / bit;
        if (!(bits < middle_of_stop))
            break;
        unsigned place = (unsigned)(bits + 0.5);
        if (place <= last || fabs(bits - place) > tolerance)
            return false;
        levels ^= ~0u << place;
        fit_edge(burst, place, seconds, bits - place);
        burst->stride = burst->stride == 1 ? 1 : common_divisor(burst->stride, place);
        last = place;
    }
    burst->bytes[0] = levels >> 1;
    burst->edges = at;
    return at % 2 == 0 && end - edges[0] >= 9 * bit;
}

/* A start bit of 1, then whole bytes from the lowest bit, then at least a bit of idle low. A 1
 * falls in the middle of its bit and a 0 rises (Armv7-M ARM, C1.10; CoreSight SWO). */
static bool read_manchester(const double *edges, size_t count, double end, double bit,
                            struct swo_burst *burst)
{
    *burst = (struct swo_burst){.stride = 1};
    double half = count < 2 ? 0 : (edges[1] - edges[0]) / bit;
    if (!(half > 0.2 && half < 0.75))
        return false;
    unsigned bits = 0, middle = 1, at = 2;
    for (;; middle = at++, bits++) {
        if (at < count && edges[at] - edges[middle] < 0.75 * bit)
            at++;
        double gap = ((at < count ? edges[at] : end) - edges[middle]) / bit;
        bool may_end = bits && bits % 8 == 0 && at % 2 == 0;
        if (at == count || !(gap < (may_end ? 1.32 : 1.45)))
            break;
        if (gap < 0.7 || bits == 8 * SWO_BURST_LIMIT)
            return false;
        burst->bytes[bits / 8] |= (at % 2) << bits % 8;
        fit_edge(burst, bits + 1, edges[at] - edges[1], gap - 1);
    }
    burst->size = bits / 8;
    burst->edges = at;
    return bits && bits % 8 == 0 && at % 2 == 0;
}

const struct swo_coding swo_nrz = {"nrz", true, 1 / 9.5, 1.5, read_nrz};
const struct swo_coding swo_manchester = {"manchester", false, 1.3, 4.2, read_manchester};
