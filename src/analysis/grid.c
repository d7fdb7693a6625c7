#include "analysis/grid.h"

#include <string.h>

#include "base/alloc.h"

enum {
    SPARE_SLOTS = 2,
    /* A growing grid spreads a span over at most this many buckets. */
    SPREAD_LIMIT = 4,
    /* Further regions share the last lane's key, which no region has. */
    LANE_LIMIT = SWO_LANE_REGION + 1024,
};

#define OVERFLOW_KEY (SWO_LANE_REGION + (UINT64_C(1) << 32))

struct swo_grid *swo_grid_create_growing(size_t capacity)
{
    struct swo_grid *grid = swo_alloc(1, sizeof *grid);
    grid->capacity = capacity;
    return grid;
}

struct swo_grid *swo_grid_create_fixed(uint64_t first, uint64_t last, unsigned shift)
{
    struct swo_grid *grid = swo_grid_create_growing(1);
    grid->fixed = true;
    grid->shift = shift;
    grid->first = first >> shift;
    grid->used = (last >> shift) - grid->first + 1;
    while (grid->capacity < grid->used)
        grid->capacity *= 2;
    return grid;
}

void swo_grid_reset(struct swo_grid *grid, unsigned shift)
{
    for (size_t i = 0; i < grid->lane_count; i++) {
        struct swo_lane *lane = grid->lanes[i];
        if (lane->key < SWO_LANE_REGION)
            grid->by_key[lane->key] = NULL;
        free(lane->extremes);
        free(lane->picks);
        free(lane);
    }
    grid->lane_count = grid->span_count = 0;
    grid->first = grid->used = 0;
    grid->shift = shift;
}

void swo_grid_destroy(struct swo_grid *grid)
{
    if (!grid)
        return;
    swo_grid_reset(grid, 0);
    free((void *)grid->lanes);
    free(grid->spans);
    free(grid);
}

unsigned swo_grid_shift_for(uint64_t first, uint64_t last, uint64_t buckets)
{
    unsigned shift = 0;
    while (shift < 63 && (last >> shift) - (first >> shift) >= buckets)
        shift++;
    return shift;
}

struct swo_lane *swo_grid_find(const struct swo_grid *grid, uint64_t key)
{
    if (key < SWO_LANE_REGION)
        return grid->by_key[key];
    for (size_t i = 0; i < grid->lane_count; i++)
        if (grid->lanes[i]->key == key)
            return grid->lanes[i];
    return NULL;
}

static struct swo_lane *allocate_lane(const struct swo_grid *grid, uint64_t key)
{
    size_t slots = grid->capacity + SPARE_SLOTS;
    struct swo_lane *lane = swo_alloc(1, sizeof *lane + slots * sizeof *lane->buckets);
    lane->key = key;
    lane->extremes = key < SWO_LANE_AWAKE ? swo_alloc(slots, sizeof *lane->extremes) : NULL;
    lane->picks = key == SWO_LANE_AWAKE ? swo_alloc(slots, sizeof *lane->picks) : NULL;
    return lane;
}

struct swo_lane *swo_grid_make_lane(struct swo_grid *grid, uint64_t key)
{
    struct swo_lane *lane = swo_grid_find(grid, key);
    if (!lane && key >= SWO_LANE_REGION && grid->lane_count >= LANE_LIMIT)
        lane = swo_grid_find(grid, key = OVERFLOW_KEY);
    if (lane)
        return lane;
    grid->lanes = (struct swo_lane **)swo_grow((void *)grid->lanes, &grid->lane_capacity,
                                               grid->lane_count + 1, sizeof(struct swo_lane *));
    lane = grid->lanes[grid->lane_count++] = allocate_lane(grid, key);
    if (key < SWO_LANE_REGION)
        grid->by_key[key] = lane;
    return lane;
}

/* From 0 up to 1. */
static double draw(struct swo_grid *grid)
{
    grid->seed = grid->seed * 6364136223846793005u + 1442695040888963407u;
    return (double)(grid->seed >> 40) / (1 << 24);
}

/* Takes `wanted` of `count` at even steps from a random start. `to` may be `from`. */
static void thin(struct swo_grid *grid, uint32_t *to, size_t wanted, const uint32_t *from,
                 size_t count)
{
    if (!wanted)
        return;
    uint64_t step = ((uint64_t)count << 16) / wanted;
    uint64_t place = (uint64_t)(draw(grid) * (double)step);
    for (size_t i = 0; i < wanted; i++, place += step)
        to[i] = from[place >> 16];
}

/* Each side keeps its share of the picks, rounded at random so that no sample is favoured. */
static void merge_picks(struct swo_grid *grid, struct swo_picks *picks, uint64_t held,
                        const uint32_t *addresses, uint64_t count, size_t given)
{
    size_t had = SWO_MIN(held, SWO_GRID_PICKS), total = SWO_MIN(had + given, SWO_GRID_PICKS);
    double share = (double)count / ((double)held + (double)count);
    size_t taken = (size_t)(share * (double)total + draw(grid));
    taken = SWO_MAX(SWO_MIN(taken, SWO_MIN(given, total)), total - had);
    thin(grid, picks->addresses, total - taken, picks->addresses, had);
    thin(grid, picks->addresses + total - taken, taken, addresses, given);
}

void swo_grid_merge_bucket(struct swo_grid *grid, struct swo_lane *lane, size_t slot,
                           struct swo_sum more, const struct swo_extremes *extremes,
                           const uint32_t *addresses, bool drawn)
{
    struct swo_sum *bucket = &lane->buckets[slot];
    if (lane->extremes && more.count) {
        struct swo_extremes *own = &lane->extremes[slot];
        for (size_t i = 0; i < SWO_COUNT(own->most); i++)
            own->most[i] = SWO_MAX(own->most[i], extremes->most[i]);
        own->last = more.cycles >= bucket->cycles ? extremes->last : own->last;
        bucket->cycles = SWO_MAX(bucket->cycles, more.cycles);
    } else if (lane->picks && more.count) {
        merge_picks(grid, &lane->picks[slot], bucket->count, addresses, more.count,
                    drawn ? SWO_MIN(more.count, SWO_GRID_PICKS) : more.count);
    } else {
        bucket->cycles += more.cycles;
    }
    bucket->count += more.count;
}

static void coarsen_lane(struct swo_grid *grid, size_t index, unsigned by)
{
    struct swo_lane *old = grid->lanes[index], *lane = allocate_lane(grid, old->key);
    for (size_t n = 0; n < grid->used; n++) {
        size_t slot = swo_grid_column(grid, n);
        swo_grid_merge_bucket(grid, lane, ((grid->first + n) >> by) & (grid->capacity - 1),
                              old->buckets[slot], old->extremes ? &old->extremes[slot] : NULL,
                              old->picks ? old->picks[slot].addresses : NULL, true);
    }
    /* Callers hold on to lanes, so the result moves into the old one. */
    free(old->extremes);
    free(old->picks);
    memcpy(old, lane, sizeof *lane + grid->capacity * sizeof *lane->buckets);
    free(lane);
}

void swo_grid_coarsen(struct swo_grid *grid, unsigned shift)
{
    if (shift <= grid->shift)
        return;
    unsigned by = shift - grid->shift;
    for (size_t i = 0; i < grid->lane_count; i++)
        coarsen_lane(grid, i, by);
    if (grid->used)
        grid->used = ((grid->first + grid->used - 1) >> by) - (grid->first >> by) + 1;
    grid->first >>= by;
    grid->shift = shift;
}

size_t swo_grid_reach(struct swo_grid *grid, uint64_t cycle)
{
    uint64_t bucket = cycle >> grid->shift;
    if (grid->fixed)
        return swo_grid_before(grid) + (bucket >= grid->first);
    uint64_t first = grid->used ? SWO_MIN(grid->first, bucket) : bucket;
    uint64_t last = grid->used ? SWO_MAX(grid->first + grid->used - 1, bucket) : bucket;
    unsigned by = swo_grid_shift_for(first, last, grid->capacity);
    swo_grid_coarsen(grid, grid->shift + by);
    grid->first = first >> by;
    grid->used = (last >> by) - grid->first + 1;
    return (bucket >> by) & (grid->capacity - 1);
}

static void spread(struct swo_grid *grid, struct swo_lane *lane, uint64_t begin, uint64_t end)
{
    uint64_t first = SWO_MAX(begin >> grid->shift, grid->first);
    uint64_t last = SWO_MIN((end - 1) >> grid->shift, grid->first + grid->used - 1);
    for (uint64_t n = 0; first <= last && n <= last - first; n++) {
        uint64_t from = (first + n) << grid->shift, to = from + ((UINT64_C(1) << grid->shift) - 1);
        lane->buckets[(first + n) & (grid->capacity - 1)].cycles +=
            SWO_MIN(to, end - 1) - SWO_MAX(from, begin) + 1;
    }
}

void swo_grid_add_span(struct swo_grid *grid, uint64_t key, uint64_t begin, uint64_t end,
                       bool counts)
{
    end = SWO_MAX(begin, end);
    uint64_t last = end - (end > begin);
    struct swo_lane *lane = swo_grid_lane(grid, key);
    size_t slot = swo_grid_slot(grid, last);
    uint64_t apart = (last >> grid->shift) - (begin >> grid->shift);
    if (!apart) {
        lane->buckets[slot].count += counts;
        lane->buckets[slot].cycles += end - begin;
    } else if (apart < SPREAD_LIMIT || grid->fixed) {
        slot = swo_grid_slot(grid, begin);
        lane->buckets[slot].count += counts;
        spread(grid, lane, begin, end);
    } else {
        grid->spans =
            swo_grow(grid->spans, &grid->span_capacity, grid->span_count + 1, sizeof *grid->spans);
        grid->spans[grid->span_count++] = (struct swo_long_span){key, begin, end, counts};
    }
}
