#include "store/indexer.h"

static void take_batch(void *context, const struct swo_batch *batch)
{
    struct swo_indexer *indexer = context;
    indexer->groups |= swo_summary_feed(indexer->segment, batch);
}

static enum swo_status open_chunk(struct swo_indexer *indexer, struct swo_error *err)
{
    struct swo_timeline_status status;
    swo_timeline_status(indexer->timeline, &status);
    indexer->groups = 0;
    swo_buffer_clear(&indexer->saved);
    swo_timeline_save(indexer->timeline, &indexer->saved);
    swo_summary_save_state(indexer->segment, &indexer->saved);
    /* Until it is complete it may hold any group. */
    SWO_TRY(swo_database_run(indexer->cache, err, "INSERT INTO cache_places VALUES (?, ?, ?, -1)",
                             "iii", (int64_t)indexer->chunk, (int64_t)status.cycle,
                             (int64_t)status.sequence));
    return swo_database_run(indexer->cache, err, "INSERT INTO cache_checkpoints VALUES (?, ?)",
                            "iz", (int64_t)indexer->chunk, &indexer->saved);
}

static enum swo_status put_totals(struct swo_indexer *indexer, int64_t segment,
                                  struct swo_error *err)
{
    return swo_database_run(indexer->cache, err, "INSERT INTO cache_totals VALUES (?, ?)", "iz",
                            segment, &indexer->saved);
}

/* Leaves the segment's totals in `saved`. */
static void retire_segment(struct swo_indexer *indexer)
{
    swo_buffer_clear(&indexer->saved);
    swo_summary_save_totals(indexer->segment, &indexer->saved);
    swo_summary_merge_totals(indexer->earlier,
                             &(struct swo_fields){indexer->saved.data, indexer->saved.size, false});
    swo_summary_clear_totals(indexer->segment);
}

enum swo_status swo_indexer_start(struct swo_indexer *indexer, struct swo_database *cache,
                                  const struct swo_settings *settings, enum swo_framing framing,
                                  struct swo_error *err)
{
    struct swo_timeline_options options = swo_timeline_options_for(settings, framing);
    *indexer = (struct swo_indexer){
        .cache = cache,
        .timeline = swo_timeline_create(&options, take_batch, indexer),
        .segment = swo_summary_create(settings),
        .earlier = swo_summary_create(settings),
    };
    swo_tiler_start(&indexer->tiler, indexer->segment);
    SWO_TRY(swo_database_run(cache, err, "REPLACE INTO meta VALUES ('cache_version', ?)", "i",
                             (int64_t)SWO_CACHE_VERSION));
    return open_chunk(indexer, err);
}

enum swo_status swo_indexer_next_chunk(struct swo_indexer *indexer, struct swo_error *err)
{
    SWO_TRY(swo_database_run(indexer->cache, err,
                             "UPDATE cache_places SET groups = ? WHERE chunk = ?", "ii",
                             (int64_t)indexer->groups, (int64_t)indexer->chunk));
    SWO_TRY(swo_tiler_seal(&indexer->tiler, indexer->cache, indexer->chunk, err));
    if (++indexer->chunk % SWO_SEGMENT_CHUNKS == 0) {
        retire_segment(indexer);
        SWO_TRY(put_totals(indexer, (int64_t)(indexer->chunk / SWO_SEGMENT_CHUNKS) - 1, err));
    }
    return open_chunk(indexer, err);
}

enum swo_status swo_indexer_finish(struct swo_indexer *indexer, struct swo_error *err)
{
    swo_timeline_finish(indexer->timeline);
    SWO_TRY(swo_tiler_seal(&indexer->tiler, indexer->cache, indexer->chunk, err));
    retire_segment(indexer);
    swo_buffer_clear(&indexer->saved);
    swo_timeline_save(indexer->timeline, &indexer->saved);
    swo_summary_save_totals(indexer->earlier, &indexer->saved);
    return put_totals(indexer, SWO_WHOLE_SEGMENT, err);
}

void swo_indexer_free(struct swo_indexer *indexer)
{
    swo_timeline_destroy(indexer->timeline);
    swo_summary_destroy(indexer->segment);
    swo_summary_destroy(indexer->earlier);
    swo_buffer_free(&indexer->saved);
    swo_tiler_free(&indexer->tiler);
    *indexer = (struct swo_indexer){0};
}
