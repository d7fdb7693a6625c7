#include "symbols/spans.h"

#include "base/alloc.h"

void swo_spans_add(struct swo_spans *spans, uint64_t start, uint64_t end, size_t item)
{
    end = SWO_MIN(end, UINT32_MAX);
    if (start >= end)
        return;
    spans->all = swo_grow(spans->all, &spans->capacity, spans->count + 1, sizeof *spans->all);
    spans->all[spans->count++] = (struct swo_address_span){start, end, item, SWO_NO_ITEM};
}

static int outermost_first(const void *left, const void *right)
{
    const struct swo_address_span *a = left, *b = right;
    if (a->start != b->start)
        return SWO_COMPARE(a->start, b->start);
    return a->end != b->end ? SWO_COMPARE(b->end, a->end) : SWO_COMPARE(a->item, b->item);
}

/* From span `at` outwards, the first that has not ended by `address`. */
static uint32_t still_open(const struct swo_spans *spans, uint32_t at, uint32_t address)
{
    while (at != SWO_NO_ITEM && spans->all[at].end <= address)
        at = spans->all[at].outer;
    return at;
}

void swo_spans_sort(struct swo_spans *spans)
{
    if (spans->count)
        qsort(spans->all, spans->count, sizeof *spans->all, outermost_first);
    for (size_t i = 1; i < spans->count; i++)
        spans->all[i].outer = still_open(spans, i - 1, spans->all[i].start);
}

uint32_t swo_spans_find(const struct swo_spans *spans, uint32_t address)
{
    size_t before = swo_count_up_to(spans->all, spans->count, sizeof *spans->all, address);
    uint32_t at = before ? still_open(spans, before - 1, address) : SWO_NO_ITEM;
    return at == SWO_NO_ITEM ? SWO_NO_ITEM : spans->all[at].item;
}

size_t swo_count_up_to(const void *items, size_t count, size_t size, uint32_t address)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (*(const uint32_t *)((const char *)items + middle * size) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
