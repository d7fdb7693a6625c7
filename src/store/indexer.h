/* Decodes a recording from its start and writes the cache: for each chunk a place in time, a
 * checkpoint and a tile, for each segment of chunks its totals, and at the end the totals of the
 * whole. */
#ifndef SWO_STORE_INDEXER_H
#define SWO_STORE_INDEXER_H

#include "analysis/summary.h"
#include "store/database.h"
#include "store/tiles.h"

/* A window decodes at most this many chunks at each end, and merges totals between. */
#define SWO_SEGMENT_CHUNKS 16
/* The row of cache_totals that holds the last checkpoint of the timeline, then the whole's totals.
 */
#define SWO_WHOLE_SEGMENT (-1)
#define SWO_CACHE_BLOB_LIMIT ((size_t)64 << 20)

struct swo_indexer {
    struct swo_database *cache;
    struct swo_timeline *timeline; /* takes the recording's bytes */
    struct swo_summary *segment;   /* since the last full segment */
    struct swo_summary *earlier;   /* before that; after swo_indexer_finish, everything */
    uint64_t chunk;                /* the one being fed */
    unsigned groups;
    struct swo_buffer saved;
    struct swo_tiler tiler;
};

/* `cache` and `settings` outlive it. Free it whatever the result. */
enum swo_status swo_indexer_start(struct swo_indexer *indexer, struct swo_database *cache,
                                  const struct swo_settings *settings, enum swo_framing framing,
                                  struct swo_error *err);
/* The chunk being fed is complete. */
enum swo_status swo_indexer_next_chunk(struct swo_indexer *indexer, struct swo_error *err);
/* The chunk being fed is the last. */
enum swo_status swo_indexer_finish(struct swo_indexer *indexer, struct swo_error *err);
void swo_indexer_free(struct swo_indexer *indexer);

#endif
