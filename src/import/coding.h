/* The two ways that SWO puts bytes on its pin. No I/O, no allocation. */
#ifndef SWO_IMPORT_CODING_H
#define SWO_IMPORT_CODING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SWO_BURST_LIMIT 16
#define SWO_BURST_EDGE_LIMIT (16 * SWO_BURST_LIMIT + 2)

/* Sums over edges, each `bits` after its burst's start and `seconds` after it in time. */
struct swo_bit_fit {
    double bits_squared, bits_by_seconds;
};

/* One UART character, or one Manchester packet. */
struct swo_burst {
    uint8_t bytes[SWO_BURST_LIMIT];
    unsigned size;
    unsigned edges;
    struct swo_bit_fit fit;
    double misfit;   /* the squares of how far each edge is from its place, in bits */
    unsigned stride; /* every edge lies at a multiple of this many bits */
};

struct swo_coding {
    const char *name; /* as --protocol spells it */
    bool idles_high;
    /* The bit time lies between these multiples of a burst's first pulse. */
    double shortest_bit, longest_bit;
    /* `edges` are times in seconds, and the first leaves the idle level. After the last, the pin
     * stays as it is until `end`. False if they do not start with a whole burst. */
    bool (*read)(const double *edges, size_t count, double end, double bit,
                 struct swo_burst *burst);
};

extern const struct swo_coding swo_nrz, swo_manchester;

#endif
