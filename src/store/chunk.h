/* A piece of a recording: bytes as received, and the sideband records that fell among them. */
#ifndef SWO_STORE_CHUNK_H
#define SWO_STORE_CHUNK_H

#include "store/database.h"
#include "timeline/sideband.h"

/* A chunk is full when its bytes or its sideband records reach this. */
#define SWO_CHUNK_SIZE (256u << 10)

/* Zero-initialise. */
struct swo_chunk {
    struct swo_buffer bytes;
    struct swo_buffer sideband; /* records, each behind the number of bytes that came before it */
};

void swo_chunk_add_sideband(struct swo_chunk *chunk, const struct swo_sideband *sideband);
void swo_chunk_clear(struct swo_chunk *chunk);
void swo_chunk_free(struct swo_chunk *chunk);

/* Sends its bytes and sideband records in their order. */
enum swo_status swo_chunk_play(const struct swo_chunk *chunk, const struct swo_sink *sink,
                               struct swo_error *err);

/* A chunk that cannot be read gives false, and holds just a break record record record. */
bool swo_chunk_read(struct swo_chunk *chunk, struct swo_database *database, uint64_t id);

/* Compresses and stores chunks, on a thread of its own if asked. */
struct swo_chunk_store;

struct swo_chunk_store *swo_chunk_store_create(struct swo_database *database, bool threaded);
/* Stores or replaces chunk `id`. With `take`, it may swap the chunk for an empty one, and return
 * before the work is done; a failure then comes from a later call. */
enum swo_status swo_chunk_store_put(struct swo_chunk_store *store, uint64_t id,
                                    struct swo_chunk *chunk, bool take, struct swo_error *err);
void swo_chunk_store_destroy(struct swo_chunk_store *store);

#endif
