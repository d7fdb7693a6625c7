#include "store/chunk.h"

#include <pthread.h>
#include <signal.h>

#include "base/alloc.h"

void swo_chunk_add_note(struct swo_chunk *chunk, const struct swo_sideband *sideband)
{
    swo_put_number(&chunk->notes, chunk->bytes.size);
    swo_sideband_save(sideband, &chunk->notes);
}

void swo_chunk_clear(struct swo_chunk *chunk)
{
    swo_buffer_clear(&chunk->bytes);
    swo_buffer_clear(&chunk->notes);
}

void swo_chunk_free(struct swo_chunk *chunk)
{
    swo_buffer_free(&chunk->bytes);
    swo_buffer_free(&chunk->notes);
}

enum swo_status swo_chunk_play(const struct swo_chunk *chunk, const struct swo_sink *sink,
                               struct swo_error *err)
{
    struct swo_fields notes = {chunk->notes.data, chunk->notes.size, false};
    size_t sent = 0;
    while (notes.left) {
        size_t place = swo_get_at_most(&notes, chunk->bytes.size);
        struct swo_sideband sideband = swo_sideband_load(&notes);
        if (notes.damaged)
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
    bool whole = swo_database_unpack(database, row, 0, 2 * SWO_CHUNK_SIZE, &chunk->notes) &&
                 swo_database_unpack(database, row, 1, SWO_CHUNK_SIZE, &chunk->bytes);
    sqlite3_finalize(row);
    if (!whole) {
        swo_chunk_clear(chunk);
        swo_chunk_add_note(chunk, &(struct swo_sideband){.kind = SWO_SIDEBAND_BREAK,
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
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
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
    swo_pack(&store->packer, &chunk->notes, &store->packed.notes);
    swo_pack(&store->packer, &chunk->bytes, &store->packed.bytes);
    return swo_database_run(store->database, err, "REPLACE INTO chunks VALUES (?, ?, ?)", "ibb",
                            (int64_t)id, &store->packed.notes, &store->packed.bytes);
}

static void *work(void *context)
{
    struct swo_chunk_store *store = context;
    pthread_mutex_lock(&store->lock);
    while (!store->stopping) {
        if (store->done == store->queued) {
            pthread_cond_wait(&store->changed, &store->lock);
            continue;
        }
        const struct job *job = &store->queue[store->done % QUEUE_LENGTH];
        pthread_mutex_unlock(&store->lock);
        struct swo_error err;
        enum swo_status status = store_now(store, job->id, &job->chunk, &err);
        pthread_mutex_lock(&store->lock);
        if (status != SWO_OK && store->failure.status == SWO_OK)
            store->failure = err;
        store->done++;
        pthread_cond_broadcast(&store->changed);
    }
    pthread_mutex_unlock(&store->lock);
    return NULL;
}

struct swo_chunk_store *swo_chunk_store_create(struct swo_database *database, bool threaded)
{
    struct swo_chunk_store *store = swo_alloc(1, sizeof *store);
    store->database = database;
    pthread_mutex_init(&store->lock, NULL);
    pthread_cond_init(&store->changed, NULL);
    /* Ctrl-C is for the thread that reads the input. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    store->threaded = threaded && pthread_create(&store->thread, NULL, work, store) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return store;
}

/* Waits until at most `most` jobs are left. */
static enum swo_status wait_for(struct swo_chunk_store *store, uint64_t most, struct swo_error *err)
{
    pthread_mutex_lock(&store->lock);
    while (store->queued - store->done > most)
        pthread_cond_wait(&store->changed, &store->lock);
    enum swo_status status = store->failure.status;
    if (status != SWO_OK && err)
        *err = store->failure;
    pthread_mutex_unlock(&store->lock);
    return status;
}

enum swo_status swo_chunk_store_wait(struct swo_chunk_store *store, struct swo_error *err)
{
    return wait_for(store, 0, err);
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
    pthread_mutex_lock(&store->lock);
    store->queued++;
    pthread_cond_broadcast(&store->changed);
    pthread_mutex_unlock(&store->lock);
    return SWO_OK;
}

void swo_chunk_store_destroy(struct swo_chunk_store *store)
{
    if (!store)
        return;
    pthread_mutex_lock(&store->lock);
    store->stopping = true;
    pthread_cond_broadcast(&store->changed);
    pthread_mutex_unlock(&store->lock);
    if (store->threaded)
        pthread_join(store->thread, NULL);
    for (size_t i = 0; i < QUEUE_LENGTH; i++)
        swo_chunk_free(&store->queue[i].chunk);
    swo_chunk_free(&store->packed);
    ZSTD_freeCCtx(store->packer);
    pthread_cond_destroy(&store->changed);
    pthread_mutex_destroy(&store->lock);
    free(store);
}
