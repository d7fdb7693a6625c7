#include "import/coding.h"

#include <math.h>

#include "base/alloc.h"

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
 * falls in the middle of its bit and a 0 rises. So the middles are one bit apart, and the next
 * start comes a bit and a half after the last of them, or later. Coarse sampling can blur the two;
 * then the burst goes on if it can, and otherwise ended there. If it goes on about half a bit late,
 * `shorter` is the burst up to there. */
static bool read_halves(const double *edges, size_t count, double bit, double longest_half,
                        struct swo_burst *burst, struct swo_burst *shorter)
{
    double half = count < 2 ? 0 : (edges[1] - edges[0]) / bit;
    if (!(half > 0.2 && half < longest_half))
        return false;
    struct swo_burst so_far = {.stride = 1};
    bool found = false;
    /* In bits: how late a byte's middles are on average, and `byte_start` was among its own. */
    double byte_start = 0, lateness = 0, start_error = 0;
    for (unsigned bits = 0, middle = 1, at = 2;; middle = at++, bits++) {
        if (at < count && edges[at] - edges[middle] < longest_half * bit)
            so_far.misfit += pow((edges[at++] - edges[middle]) / bit - 0.5, 2);
        double gap = at < count ? (edges[at] - edges[middle]) / bit : INFINITY;
        if (bits && bits % 8 == 0 && at % 2 == 0 && gap > 1.15) {
            *burst = so_far;
            burst->size = bits / 8;
            burst->edges = at;
            found = true;
        }
        if (!(gap > 0.7 && gap < 1.45) || bits == 8 * SWO_BURST_LIMIT)
            return found;
        if (bits % 8 == 0)
            byte_start = edges[middle];
        double error = (edges[at] - byte_start) / bit - (bits % 8 + 1);
        if (fabs(error) > 0.5)
            return found;
        lateness += error / 8;
        if (bits % 8 == 7) {
            if (found && burst->size == bits / 8 && start_error + lateness > 0.25 && !shorter->size)
                *shorter = *burst;
            start_error = error - lateness;
            lateness = 0;
        }
        so_far.bytes[bits / 8] |= (at % 2) << bits % 8;
        fit_edge(&so_far, bits + 1, edges[at] - edges[1], gap - 1);
    }
}

/* At four samples a bit, a pulse of three is a long half if the pin's clock is the slower one, and
 * a short whole if it is the faster. Only the right reading gets to the burst's end. */
static bool read_longest(const double *edges, size_t count, double bit, struct swo_burst *burst,
                         struct swo_burst *shorter)
{
    static const double longest_halves[] = {0.75, 0.76, 0.74};
    for (size_t i = 0; i < SWO_COUNT(longest_halves); i++) {
        shorter->size = 0;
        if (read_halves(edges, count, bit, longest_halves[i], burst, shorter))
            return true;
    }
    return false;
}

static bool read_manchester(const double *edges, size_t count, double end, double bit,
                            struct swo_burst *burst)
{
    (void)end;
    struct swo_burst shorter, next, unused;
    bool found = read_longest(edges, count, bit, burst, &shorter);
    if (found && shorter.size &&
        read_longest(edges + shorter.edges, count - shorter.edges, bit, &next, &unused))
        *burst = shorter;
    return found;
}

const struct swo_coding swo_nrz = {"nrz", true, 1 / 9.5, 1.5, read_nrz};
const struct swo_coding swo_manchester = {"manchester", false, 1.3, 4.2, read_manchester};
