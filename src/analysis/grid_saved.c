/* A saved grid: its shift, first bucket and bucket count; its long spans; then each lane as a key
 * and a byte string. In that, each bucket is a number, (count << 1) + whether `cycles` follows, and
 * then its extremes or picks. */
#include "analysis/grid.h"
#include "base/alloc.h"

enum {
    NUMBER_LIMIT = 10, /* bytes */
    BUCKET_LIMIT = NUMBER_LIMIT * (2 + SWO_GRID_PICKS),
    SAVED_BUCKET_LIMIT = 4096,
};

/* These two are swo_put_number and swo_get_number, without a call for each number. */
static inline uint8_t *put(uint8_t *at, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *at++ = (uint8_t)(number | 0x80);
    *at = (uint8_t)number;
    return at + 1;
}

static inline uint64_t get(struct swo_fields *in)
{
    if (in->left < 2 || (in->at[0] & in->at[1] & 0x80))
        return swo_get_number(in);
    uint64_t more = in->at[0] >> 7, number = (in->at[0] & 0x7fu) | (in->at[1] * more) << 7;
    in->at += 1 + more;
    in->left -= 1 + more;
    return number;
}

static uint8_t *put_bucket(uint8_t *at, const struct swo_lane *lane, size_t slot, uint64_t start)
{
    struct swo_sum bucket = lane->buckets[slot];
    uint64_t cycles = lane->extremes && bucket.count ? bucket.cycles - start : bucket.cycles;
    at = put(at, bucket.count << 1 | (cycles != 0));
    if (cycles)
        at = put(at, cycles);
    if (lane->extremes && bucket.count) {
        const struct swo_extremes *extremes = &lane->extremes[slot];
        uint64_t previous = extremes->last;
        at = put(at, previous);
        for (size_t i = 0; i < SWO_COUNT(extremes->most); i++)
            at = put(at, extremes->most[i] ^ swo_extreme_masks[i] ^ previous);
    } else if (lane->picks) {
        const uint32_t *addresses = lane->picks[slot].addresses;
        for (size_t i = 0; i < SWO_MIN(bucket.count, SWO_GRID_PICKS); i++)
            at = put(at, (addresses[i] ^ (i ? addresses[0] : 0)) >> 1);
    }
    return at;
}

/* Spreads the spans that have become short since the buckets grew. */
static void settle(struct swo_grid *grid)
{
    size_t count = grid->span_count;
    grid->span_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct swo_long_span span = grid->spans[i];
        swo_grid_add_span(grid, span.key, span.begin, span.end, span.counts);
    }
}

struct swo_extent swo_grid_save(struct swo_grid *grid, struct swo_buffer *out)
{
    settle(grid);
    struct swo_extent extent = {grid->first << grid->shift,
                                ((grid->first + grid->used) << grid->shift) - 1};
    const uint64_t head[] = {grid->shift, grid->first, grid->used, grid->span_count};
    for (size_t i = 0; i < SWO_COUNT(head); i++)
        swo_put_number(out, head[i]);
    for (size_t i = 0; i < grid->span_count; i++) {
        const struct swo_long_span *span = &grid->spans[i];
        swo_put_number(out, span->key << 1 | span->counts);
        swo_put_number(out, span->begin);
        swo_put_number(out, span->end - span->begin);
        extent.first = SWO_MIN(extent.first, span->begin);
    }
    uint8_t *bytes = swo_resize(NULL, grid->capacity, BUCKET_LIMIT);
    for (size_t i = 0; i < grid->lane_count; i++) {
        uint8_t *at = bytes;
        for (size_t n = 0; n < grid->used; n++)
            at = put_bucket(at, grid->lanes[i], swo_grid_column(grid, n),
                            (grid->first + n) << grid->shift);
        swo_put_number(out, grid->lanes[i]->key);
        swo_put_bytes(out, bytes, (size_t)(at - bytes));
    }
    free(bytes);
    return grid->used ? extent : (struct swo_extent){1, 0};
}

static void merge_bucket(struct swo_grid *grid, struct swo_lane *lane, uint64_t start,
                         struct swo_fields *in)
{
    uint64_t head = get(in);
    if (!head)
        return;
    struct swo_sum bucket = {head >> 1, head & 1 ? get(in) : 0};
    size_t slot = swo_grid_slot(grid, start);
    if (!lane->extremes && !lane->picks) {
        lane->buckets[slot].count += bucket.count;
        lane->buckets[slot].cycles += bucket.cycles;
        return;
    }
    struct swo_extremes extremes = {0};
    struct swo_picks picks = {0};
    if (lane->extremes) {
        bucket.cycles += start;
        extremes.last = get(in);
        for (size_t i = 0; i < SWO_COUNT(extremes.most); i++)
            extremes.most[i] = get(in) ^ swo_extreme_masks[i] ^ extremes.last;
    } else {
        for (size_t i = 0; i < SWO_MIN(bucket.count, SWO_GRID_PICKS); i++)
            picks.addresses[i] = (uint32_t)get(in) << 1 ^ picks.addresses[0];
    }
    swo_grid_merge_bucket(grid, lane, slot, bucket, &extremes, picks.addresses, true);
}

void swo_grid_merge(struct swo_grid *grid, struct swo_fields *in)
{
    unsigned shift = (unsigned)swo_get_at_most(in, 63);
    uint64_t first = swo_get_number(in), used = swo_get_at_most(in, SAVED_BUCKET_LIMIT);
    if (!grid->fixed && used)
        swo_grid_coarsen(grid, shift);
    for (uint64_t left = swo_get_number(in); left && !in->damaged; left--) {
        uint64_t key = swo_get_number(in), begin = swo_get_number(in);
        in->damaged |= key >> 1 <= SWO_LANE_AWAKE;
        uint64_t end = begin + swo_get_number(in);
        if (!in->damaged)
            swo_grid_add_span(grid, key >> 1, begin, end, key & 1);
    }
    /* Of the time before a window, only the last values matter. */
    bool before = grid->fixed && (((first + used) << shift) - 1) >> grid->shift < grid->first;
    while (in->left && !in->damaged) {
        uint64_t key = swo_get_number(in);
        struct swo_fields buckets = swo_get_bytes(in, in->left);
        if (before && key >= SWO_LANE_AWAKE)
            continue;
        struct swo_lane *lane = swo_grid_lane(grid, key);
        for (uint64_t n = 0; n < used; n++)
            merge_bucket(grid, lane, (first + n) << shift, &buckets);
        in->damaged |= buckets.damaged || buckets.left;
    }
}
