#include "store/tiles.h"

/* A tile has between half this many buckets and all of them. More make a zoomed-in window sharper,
 * and cost import time and disk. */
#define TILE_BUCKETS 128

void swo_tiler_start(struct swo_tiler *tiler, struct swo_summary *summary)
{
    *tiler = (struct swo_tiler){.open = {swo_grid_create_growing(TILE_BUCKETS)}};
    tiler->lanes.grid = tiler->open[0];
    swo_lanes_attach(&tiler->lanes, summary);
}

/* The next chunk will probably last as long, and starting there saves coarsening step by step. */
static unsigned likely_shift(const struct swo_grid *grid)
{
    uint64_t cycles = grid->used > 1 ? (grid->used - 1) << grid->shift : 0;
    return swo_grid_shift_for(0, cycles - cycles / 16, TILE_BUCKETS);
}

enum swo_status swo_tiler_seal(struct swo_tiler *tiler, struct swo_database *cache, uint64_t chunk,
                               struct swo_error *err)
{
    uint64_t position = chunk;
    for (unsigned level = 0; level + 1 < SWO_TILE_LEVELS; level++) {
        struct swo_grid *grid = tiler->open[level];
        swo_buffer_clear(&tiler->saved);
        struct swo_extent extent = swo_grid_save(grid, &tiler->saved);
        SWO_TRY(swo_database_run(cache, err, "INSERT INTO cache_tiles VALUES (?, ?, ?, ?, ?, ?)",
                                 "iiiiiz", swo_tile_id(level, position), (int64_t)extent.first,
                                 (int64_t)extent.last, (int64_t)grid->shift,
                                 (int64_t)(grid->first << grid->shift), &tiler->saved));
        swo_grid_reset(grid, level ? 0 : likely_shift(grid));
        if (!tiler->open[level + 1])
            tiler->open[level + 1] = swo_grid_create_growing(TILE_BUCKETS);
        swo_grid_merge(tiler->open[level + 1],
                       &(struct swo_fields){tiler->saved.data, tiler->saved.size, false});
        if ((position + 1) % SWO_TILE_FAN_OUT)
            break;
        position /= SWO_TILE_FAN_OUT;
    }
    return SWO_OK;
}

void swo_tiler_free(struct swo_tiler *tiler)
{
    for (size_t level = 0; level < SWO_TILE_LEVELS; level++)
        swo_grid_destroy(tiler->open[level]);
    swo_buffer_free(&tiler->saved);
}
