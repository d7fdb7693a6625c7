/* Decodes part of a recording again, from the checkpoint before it. */
#include "base/alloc.h"
#include "store/reader.h"

struct player {
    struct swo_recording *recording;
    struct swo_timeline *timeline;
    struct swo_summary *summary; /* whose state follows the checkpoints; may be NULL */
    size_t next;                 /* the chunk that needs no checkpoint */
};

static struct player start_player(struct swo_recording *recording, struct swo_summary *summary,
                                  swo_batch_fn *deliver, void *context)
{
    struct swo_timeline_options options =
        swo_timeline_options_for(&recording->settings, recording->framing);
    return (struct player){recording, swo_timeline_create(&options, deliver, context), summary,
                           SIZE_MAX};
}

static const struct swo_chunk *read_chunk(struct swo_recording *recording, size_t id, bool *whole)
{
    *whole = true;
    if (id + 1 == recording->chunk_count)
        return &recording->last_chunk;
    *whole = swo_recording_read_chunk(recording, &recording->chunk, id);
    if (!*whole)
        swo_recording_add_damage(recording, "part of its stream cannot be read");
    return &recording->chunk;
}

/* False if the cache is damaged. */
static bool play(struct player *player, size_t id)
{
    struct swo_recording *recording = player->recording;
    if (id != player->next) {
        struct swo_fields fields;
        swo_recording_read_cache(recording, "SELECT data FROM cache_checkpoints WHERE chunk = ?",
                                 (int64_t)id, &fields);
        swo_timeline_load(player->timeline, &fields);
        if (player->summary)
            swo_summary_load_state(player->summary, &fields);
        recording->cache_damaged |= fields.damaged;
        if (fields.damaged)
            return false;
    }
    bool whole;
    struct swo_sink sink = swo_timeline_sink(player->timeline);
    swo_chunk_play(read_chunk(recording, id, &whole), &sink, NULL);
    if (id + 1 == recording->chunk_count)
        swo_timeline_finish(player->timeline);
    player->next = whole ? id + 1 : SIZE_MAX;
    return true;
}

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

struct adder {
    struct swo_window window;
    struct swo_summary *summary;
    struct swo_edges edges;
    bool warming; /* it has counted packets from before the window */
};

static size_t packets_before(const struct swo_batch *batch, uint64_t cycle)
{
    size_t count = batch->count;
    if (batch->packets[count - 1].cycle >= cycle)
        for (count = 0; batch->packets[count].cycle < cycle;)
            count++;
    return count;
}

static void end_warming(struct adder *adder)
{
    if (adder->warming)
        swo_summary_clear_totals(adder->summary);
    adder->warming = false;
}

static void add_batch(void *context, const struct swo_batch *batch)
{
    struct adder *adder = context;
    size_t from = packets_before(batch, adder->window.from);
    size_t to = packets_before(batch, adder->window.to);
    swo_edge_feed(&adder->edges.from, adder->window.from, batch, from);
    swo_edge_feed(&adder->edges.to, adder->window.to, batch, to);
    if (from) {
        struct swo_batch before = swo_batch_slice(batch, 0, from);
        swo_summary_feed(adder->summary, &before);
        adder->warming = true;
    }
    if (from < to) {
        end_warming(adder);
        struct swo_batch inside = swo_batch_slice(batch, from, to);
        swo_summary_feed(adder->summary, &inside);
    }
}

static bool add_segment(struct swo_recording *recording, size_t id, size_t end, struct adder *adder)
{
    size_t after = id + SWO_SEGMENT_CHUNKS;
    if (id % SWO_SEGMENT_CHUNKS || after > end || after >= recording->chunk_count ||
        recording->places[id].cycle < adder->window.from ||
        recording->places[after].cycle >= adder->window.to)
        return false;
    struct swo_fields fields;
    swo_recording_read_cache(recording, "SELECT data FROM cache_totals WHERE segment = ?",
                             (int64_t)(id / SWO_SEGMENT_CHUNKS), &fields);
    end_warming(adder);
    swo_summary_merge_totals(adder->summary, &fields);
    recording->cache_damaged |= fields.damaged;
    return true;
}

struct swo_edges swo_recording_add_totals(struct swo_recording *recording, size_t first, size_t end,
                                          struct swo_window window, struct swo_summary *summary)
{
    struct adder adder = {.window = window, .summary = summary};
    struct player player = start_player(recording, summary, add_batch, &adder);
    for (size_t id = first; id < end && !recording->cache_damaged;) {
        if (recording->places[id].cycle >= window.to)
            break;
        if (add_segment(recording, id, end, &adder))
            id += SWO_SEGMENT_CHUNKS;
        else if (play(&player, id++) && id == recording->chunk_count && !recording->finished)
            swo_timeline_status(player.timeline, &recording->status);
    }
    end_warming(&adder);
    swo_timeline_destroy(player.timeline);
    return adder.edges;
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
    struct player player = start_player(recording, replay->summary, visit_batch, &visit);
    size_t id = first_chunk(recording, replay->window.from, replay->from_sequence);
    id -= SWO_MIN(id, replay->lead_in);
    enum swo_status status = SWO_OK;
    while (status == SWO_OK && !visit.stopped && id < recording->chunk_count &&
           recording->places[id].cycle < replay->window.to) {
        bool wanted = !replay->groups || (recording->places[id].groups & replay->groups);
        if (!wanted || play(&player, id))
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
    struct player player = start_player(recording, summary, visit_batch, &visit);
    for (size_t id = first; id < first + count && play(&player, id);)
        id++;
    swo_timeline_destroy(player.timeline);
}

enum swo_status swo_recording_read_raw(struct swo_recording *recording, const struct swo_sink *sink,
                                       struct swo_error *err)
{
    bool whole;
    for (size_t id = 0; id < recording->chunk_count; id++)
        SWO_TRY(swo_chunk_play(read_chunk(recording, id, &whole), sink, err));
    return SWO_OK;
}
