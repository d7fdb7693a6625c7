/* Address ranges, which may nest or overlap, and the innermost one at an address. */
#ifndef SWO_SYMBOLS_SPANS_H
#define SWO_SYMBOLS_SPANS_H

#include <stddef.h>
#include <stdint.h>

#define SWO_NO_ITEM UINT32_MAX

struct swo_address_span {
    uint32_t start, end;
    uint32_t item;  /* the caller's index; of equal ranges, the highest is innermost */
    uint32_t outer; /* the span that is still open where this one starts */
};

/* Zero-initialise, add, sort, then find. */
struct swo_spans {
    struct swo_address_span *all;
    size_t count, capacity;
};

/* Ignores a range that is empty or beyond 32 bits. */
void swo_spans_add(struct swo_spans *spans, uint64_t start, uint64_t end, size_t item);
void swo_spans_sort(struct swo_spans *spans);
/* The item, or SWO_NO_ITEM. */
uint32_t swo_spans_find(const struct swo_spans *spans, uint32_t address);

#define SWO_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* How many of the sorted items, each of which begins with a 32-bit address, lie at or before
 * `address`. */
size_t swo_count_up_to(const void *items, size_t count, size_t size, uint32_t address);

#endif
