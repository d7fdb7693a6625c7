/* Decodes part of a recording again, from the checkpoint before it. */
#include "base/alloc.h"
#include "os/cancel.h"
#include "store/player.h"

/* The first chunk that can hold a packet at or after both `cycle` and `sequence`. */
static size_t first_chunk(const struct swo_recording *recording, uint64_t cycle, uint64_t sequence)
{
    size_t low = 0, high = recording->chunk_count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const struct swo_chunk_start *end = &recording->places[middle + 1];
        if (end->cycle < cycle || end->sequence <= sequence)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

enum swo_status swo_recording_summarise(struct swo_recording *recording, struct swo_window window,
                                        const struct swo_summary **summary, struct swo_edges *edges,
                                        struct swo_error *err)
{
    *summary = recording->whole;
    if (edges)
        *edges = (struct swo_edges){0};
    if (window.from == 0 && window.to > recording->status.cycle)
        return SWO_OK;
    if (!recording->windowed)
        recording->windowed = swo_summary_create(&recording->settings);
    *summary = recording->windowed;
    bool known = recording->has_window && recording->window.from == window.from &&
                 recording->window.to == window.to;
    for (int tries = 0; !known && tries < 2; tries++) {
        if (recording->cache_damaged || !recording->chunk_count)
            SWO_TRY(swo_recording_rebuild(recording, err));
        swo_summary_clear_totals(recording->windowed);
        recording->symbols_follow = NULL;
        recording->edges =
            swo_recording_add_totals(recording, first_chunk(recording, window.from, 0),
                                     recording->chunk_count, window, recording->windowed);
        known = !recording->cache_damaged;
    }
    recording->window = window;
    recording->has_window = known;
    if (edges)
        *edges = recording->edges;
    return known ? SWO_OK : swo_database_fail(recording->cache, SQLITE_CORRUPT, err);
}

struct visit {
    const struct swo_replay *replay;
    bool stopped;
};

static void visit_batch(void *context, const struct swo_batch *batch)
{
    struct visit *visit = context;
    const struct swo_replay *replay = visit->replay;
    if (visit->stopped)
        return;
    if (replay->summary)
        swo_summary_feed(replay->summary, batch);
    visit->stopped = replay->visit && !replay->visit(replay->context, batch);
}

enum swo_status swo_recording_replay(struct swo_recording *recording,
                                     const struct swo_replay *replay, struct swo_error *err)
{
    if (!recording->chunk_count)
        SWO_TRY(swo_recording_rebuild(recording, err));
    struct visit visit = {replay, false};
    struct swo_player player = swo_player_start(recording, replay->summary, visit_batch, &visit);
    size_t id = first_chunk(recording, replay->window.from, replay->from_sequence);
    id -= SWO_MIN(id, replay->lead_in);
    enum swo_status status = SWO_OK;
    while (status == SWO_OK && !visit.stopped && id < recording->chunk_count &&
           recording->places[id].cycle < replay->window.to) {
        bool wanted = !replay->groups || (recording->places[id].groups & replay->groups);
        if (wanted && (status = swo_check_cancelled(err)) != SWO_OK)
            break;
        if (!wanted || swo_player_play(&player, id))
            id++;
        else if (recording->cache == &recording->file)
            status = swo_recording_rebuild(recording, err);
        else
            status = swo_database_fail(recording->cache, SQLITE_CORRUPT, err);
    }
    swo_timeline_destroy(player.timeline);
    return status;
}

void swo_recording_feed_chunks(struct swo_recording *recording, size_t first, size_t count,
                               struct swo_summary *summary)
{
    struct visit visit = {&(struct swo_replay){.summary = summary}, false};
    struct swo_player player = swo_player_start(recording, summary, visit_batch, &visit);
    for (size_t id = first; id < first + count && swo_player_play(&player, id);)
        id++;
    swo_timeline_destroy(player.timeline);
}

struct sideband_visit {
    struct swo_window window;
    enum swo_sideband_kind kind;
    swo_sideband_fn *visit;
    void *context;
};

static enum swo_status skip_bytes(void *context, const uint8_t *bytes, size_t size,
                                  struct swo_error *err)
{
    (void)context, (void)bytes, (void)size, (void)err;
    return SWO_OK;
}

static enum swo_status visit_record(void *context, const struct swo_sideband *record,
                                    struct swo_error *err)
{
    const struct sideband_visit *visit = context;
    (void)err;
    if (record->kind == visit->kind && record->cycles >= visit->window.from &&
        record->cycles < visit->window.to)
        visit->visit(visit->context, record);
    return SWO_OK;
}

void swo_recording_visit_sideband(struct swo_recording *recording, struct swo_window window,
                                  enum swo_sideband_kind kind, swo_sideband_fn *visit,
                                  void *context)
{
    struct swo_sink sink = {skip_bytes, visit_record,
                            &(struct sideband_visit){window, kind, visit, context}};
    /* A record can be ahead of the pin's bytes or behind them, so one chunk more is read each way.
     */
    size_t id = recording->chunk_count ? first_chunk(recording, window.from, 0) : 0;
    for (id -= id > 0;
         id < recording->chunk_count && recording->places[id - (id > 0)].cycle < window.to; id++) {
        bool whole;
        swo_chunk_play(swo_recording_chunk(recording, id, &whole), &sink, NULL);
    }
}

enum swo_status swo_recording_read_raw(struct swo_recording *recording, const struct swo_sink *sink,
                                       struct swo_error *err)
{
    bool whole;
    for (size_t id = 0; id < recording->chunk_count; id++)
        SWO_TRY(swo_chunk_play(swo_recording_chunk(recording, id, &whole), sink, err));
    return SWO_OK;
}
