/* Decodes chunks, and adds up their totals. */
#include "store/player.h"

struct swo_player swo_player_start(struct swo_recording *recording, struct swo_summary *summary,
                                   swo_batch_fn *deliver, void *context)
{
    struct swo_timeline_options options =
        swo_timeline_options_for(&recording->settings, recording->framing);
    return (struct swo_player){recording, swo_timeline_create(&options, deliver, context), summary,
                               SIZE_MAX};
}

const struct swo_chunk *swo_recording_chunk(struct swo_recording *recording, size_t id, bool *whole)
{
    *whole = true;
    if (id + 1 == recording->chunk_count)
        return &recording->last_chunk;
    *whole = swo_recording_read_chunk(recording, &recording->chunk, id);
    if (!*whole)
        swo_recording_add_damage(recording, "part of its stream cannot be read");
    return &recording->chunk;
}

bool swo_player_play(struct swo_player *player, size_t id)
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
    swo_chunk_play(swo_recording_chunk(recording, id, &whole), &sink, NULL);
    if (id + 1 == recording->chunk_count)
        swo_timeline_finish(player->timeline);
    player->next = whole ? id + 1 : SIZE_MAX;
    return true;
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
    struct swo_player player = swo_player_start(recording, summary, add_batch, &adder);
    for (size_t id = first; id < end && !recording->cache_damaged;) {
        if (recording->places[id].cycle >= window.to)
            break;
        if (add_segment(recording, id, end, &adder))
            id += SWO_SEGMENT_CHUNKS;
        else if (swo_player_play(&player, id++) && id == recording->chunk_count &&
                 !recording->finished)
            swo_timeline_status(player.timeline, &recording->status);
    }
    end_warming(&adder);
    swo_timeline_destroy(player.timeline);
    return adder.edges;
}
