#include "store/chunk.h"

#include <math.h>

#include "base/alloc.h"
#include "os/thread.h"
#include "os/wait.h"

void swo_chunk_add_sideband(struct swo_chunk *chunk, const struct swo_sideband *sideband)
{
    swo_put_number(&chunk->sideband, chunk->bytes.size);
    swo_sideband_save(sideband, &chunk->sideband);
}

void swo_chunk_clear(struct swo_chunk *chunk)
{
    swo_buffer_clear(&chunk->bytes);
    swo_buffer_clear(&chunk->sideband);
}

void swo_chunk_free(struct swo_chunk *chunk)
{
    swo_buffer_free(&chunk->bytes);
    swo_buffer_free(&chunk->sideband);
}

enum swo_status swo_chunk_play(const struct swo_chunk *chunk, const struct swo_sink *sink,
                               struct swo_error *err)
{
    struct swo_fields records = {chunk->sideband.data, chunk->sideband.size, false};
    size_t sent = 0;
    while (records.left) {
        size_t place = swo_get_at_most(&records, chunk->bytes.size);
        struct swo_sideband sideband = swo_sideband_load(&records);
        if (records.damaged)
            break;
        if (place > sent)
            SWO_TRY(sink->bytes(sink->context, chunk->bytes.data + sent, place - sent, err));
        sent = SWO_MAX(sent, place);
        SWO_TRY(sink->sideband(sink->context, &sideband, err));
    }
    if (sent == chunk->bytes.size)
        return SWO_OK;
    return sink->bytes(sink->context, chunk->bytes.data + sent, chunk->bytes.size - sent, err);
}

bool swo_chunk_read(struct swo_chunk *chunk, struct swo_database *database, uint64_t id)
{
    sqlite3_stmt *row = swo_database_row(database, "SELECT notes, bytes FROM chunks WHERE id = ?",
                                         "i", (int64_t)id);
    bool whole = swo_database_unpack(database, row, 0, 2 * SWO_CHUNK_SIZE, &chunk->sideband) &&
                 swo_database_unpack(database, row, 1, SWO_CHUNK_SIZE, &chunk->bytes);
    sqlite3_finalize(row);
    if (!whole) {
        swo_chunk_clear(chunk);
        swo_chunk_add_sideband(chunk, &(struct swo_sideband){.kind = SWO_SIDEBAND_BREAK,
                                                             .id = SWO_BREAK_DAMAGE,
                                                             .cycles = SWO_NO_CYCLES});
    }
    return whole;
}

/* Enough that neither thread waits on the other's hiccups. */
#define QUEUE_LENGTH 8

struct swo_chunk_store {
    struct swo_database *database;
    ZSTD_CCtx *packer;
    struct swo_chunk packed;

    bool threaded, stopping;
    struct swo_thread thread;
    struct swo_waiter waiter;
    struct job {
        uint64_t id;
        struct swo_chunk chunk;
    } queue[QUEUE_LENGTH];
    uint64_t queued, done;
    struct swo_error failure;
};

static enum swo_status store_now(struct swo_chunk_store *store, uint64_t id,
                                 const struct swo_chunk *chunk, struct swo_error *err)
{
    swo_pack(&store->packer, &chunk->sideband, &store->packed.sideband);
    swo_pack(&store->packer, &chunk->bytes, &store->packed.bytes);
    return swo_database_run(store->database, err, "REPLACE INTO chunks VALUES (?, ?, ?)", "ibb",
                            (int64_t)id, &store->packed.sideband, &store->packed.bytes);
}

static void *work(void *context)
{
    struct swo_chunk_store *store = context;
    swo_waiter_lock(&store->waiter);
    while (!store->stopping) {
        if (store->done == store->queued) {
            swo_waiter_wait(&store->waiter, INFINITY);
            continue;
        }
        const struct job *job = &store->queue[store->done % QUEUE_LENGTH];
        swo_waiter_unlock(&store->waiter);
        struct swo_error err;
        enum swo_status status = store_now(store, job->id, &job->chunk, &err);
        swo_waiter_lock(&store->waiter);
        if (status != SWO_OK && store->failure.status == SWO_OK)
            store->failure = err;
        store->done++;
        swo_waiter_wake(&store->waiter);
    }
    swo_waiter_unlock(&store->waiter);
    return NULL;
}

struct swo_chunk_store *swo_chunk_store_create(struct swo_database *database, bool threaded)
{
    struct swo_chunk_store *store = swo_alloc(1, sizeof *store);
    store->database = database;
    swo_waiter_init(&store->waiter);
    store->threaded = threaded && swo_thread_start(&store->thread, work, store);
    return store;
}

/* Waits until at most `most` jobs are left. */
static enum swo_status wait_for(struct swo_chunk_store *store, uint64_t most, struct swo_error *err)
{
    swo_waiter_lock(&store->waiter);
    while (store->queued - store->done > most)
        swo_waiter_wait(&store->waiter, INFINITY);
    enum swo_status status = store->failure.status;
    if (status != SWO_OK && err)
        *err = store->failure;
    swo_waiter_unlock(&store->waiter);
    return status;
}

enum swo_status swo_chunk_store_put(struct swo_chunk_store *store, uint64_t id,
                                    struct swo_chunk *chunk, bool take, struct swo_error *err)
{
    bool now = !store->threaded || !take;
    SWO_TRY(wait_for(store, now ? 0 : QUEUE_LENGTH - 1, err));
    if (now)
        return store_now(store, id, chunk, err);
    struct job *job = &store->queue[store->queued % QUEUE_LENGTH];
    struct swo_chunk spare = job->chunk;
    *job = (struct job){id, *chunk};
    *chunk = spare;
    swo_waiter_lock(&store->waiter);
    store->queued++;
    swo_waiter_wake(&store->waiter);
    swo_waiter_unlock(&store->waiter);
    return SWO_OK;
}

void swo_chunk_store_destroy(struct swo_chunk_store *store)
{
    if (!store)
        return;
    swo_waiter_lock(&store->waiter);
    store->stopping = true;
    swo_waiter_wake(&store->waiter);
    swo_waiter_unlock(&store->waiter);
    if (store->threaded)
        swo_thread_join(&store->thread);
    for (size_t i = 0; i < QUEUE_LENGTH; i++)
        swo_chunk_free(&store->queue[i].chunk);
    swo_chunk_free(&store->packed);
    ZSTD_freeCCtx(store->packer);
    swo_waiter_destroy(&store->waiter);
    free(store);
}
