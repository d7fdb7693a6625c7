/* The timeline's index: a tree of saved grids, called tiles. A tile of level 0 holds the events
 * that one chunk completes, and each level above sums SWO_TILE_FAN_OUT tiles of the one below. */
#ifndef SWO_STORE_TILES_H
#define SWO_STORE_TILES_H

#include "analysis/lanes.h"
#include "store/database.h"

#define SWO_TILE_FAN_BITS 3
#define SWO_TILE_FAN_OUT (1u << SWO_TILE_FAN_BITS)
#define SWO_TILE_LEVELS 12

/* Its row in cache_tiles. Siblings are neighbours. */
static inline int64_t swo_tile_id(unsigned level, uint64_t position)
{
    return (int64_t)((uint64_t)level << 48 | position);
}

struct swo_tiler {
    struct swo_lanes lanes;
    struct swo_grid *open[SWO_TILE_LEVELS];
    struct swo_buffer saved;
};

/* Listens to `summary` from now on. The tiler must not move. */
void swo_tiler_start(struct swo_tiler *tiler, struct swo_summary *summary);
/* Stores the tile of a complete chunk, and those above it that this completes. */
enum swo_status swo_tiler_seal(struct swo_tiler *tiler, struct swo_database *cache, uint64_t chunk,
                               struct swo_error *err);
void swo_tiler_free(struct swo_tiler *tiler);

#endif
