/* Bytes and notes through framing, decoding, the sieve, the clock and every analysis. Splitting the
 * input, or going through a checkpoint, must change no packet. */
#include "fuzz.h"
#include "timeline/variables.h"

#define CHECKPOINT_LIMIT 3

struct run {
    const struct swo_settings *settings;
    struct swo_timeline *timeline;
    struct swo_summary *summary, *earlier;
    struct swo_buffer packets, totals;
    uint64_t cycle, sequence;
    uint32_t seed; /* 0 leaves the input whole */
    unsigned checkpoints;
};

static void take_batch(void *context, const struct swo_batch *batch)
{
    struct run *run = context;
    require(batch->count >= 1 && batch->count <= SWO_BATCH_LIMIT);
    require(batch->sequence == run->sequence && batch->since == run->cycle);
    for (size_t i = 0; i < batch->count; i++) {
        require(batch->packets[i].kind < SWO_KIND_COUNT && batch->packets[i].cycle >= run->cycle);
        run->cycle = batch->packets[i].cycle;
    }
    run->sequence += batch->count;
    run->sequence += swo_polled_extra_sequence(batch->sideband);
    swo_buffer_append(&run->packets, batch->packets, batch->count * sizeof *batch->packets);
    swo_summary_feed(run->summary, batch);
}

static void start(struct run *run)
{
    struct swo_timeline_options options = swo_timeline_options_for(run->settings, SWO_FRAMING_AUTO);
    run->timeline = swo_timeline_create(&options, take_batch, run);
    run->summary = swo_summary_create(run->settings);
}

static void retire(struct run *run)
{
    swo_summary_add(run->earlier, run->summary);
    swo_summary_destroy(run->summary);
    swo_timeline_destroy(run->timeline);
}

static void go_through_checkpoint(struct run *run)
{
    struct swo_buffer saved = {0};
    swo_timeline_save(run->timeline, &saved);
    swo_summary_save_state(run->summary, &saved);
    retire(run);
    start(run);
    struct swo_fields fields = fields_of(&saved);
    swo_timeline_load(run->timeline, &fields);
    swo_summary_load_state(run->summary, &fields);
    require(!fields.damaged && !fields.left);
    swo_buffer_free(&saved);
}

static enum swo_status feed(void *context, const uint8_t *bytes, size_t size, struct swo_error *err)
{
    (void)err;
    struct run *run = context;
    for (size_t piece; size; bytes += piece, size -= piece) {
        piece = run->seed ? next_piece(&run->seed, size) : size;
        swo_timeline_feed(run->timeline, bytes, piece);
        if (run->seed && run->seed >> 12 & 1 && piece == size &&
            run->checkpoints++ < CHECKPOINT_LIMIT)
            go_through_checkpoint(run);
    }
    return SWO_OK;
}

static enum swo_status tell(void *context, const struct swo_sideband *sideband,
                            struct swo_error *err)
{
    (void)err;
    swo_timeline_sideband(((struct run *)context)->timeline, sideband);
    return SWO_OK;
}

static void decode(struct run *run, const struct swo_chunk *chunk)
{
    run->earlier = swo_summary_create(run->settings);
    start(run);
    swo_chunk_play(chunk, &(struct swo_sink){feed, tell, run}, NULL);
    swo_timeline_finish(run->timeline);
    retire(run);
    swo_summary_save_totals(run->earlier, &run->totals);

    struct swo_fields fields = fields_of(&run->totals);
    swo_summary_clear_totals(run->earlier);
    swo_summary_merge_totals(run->earlier, &fields);
    require(!fields.damaged && !fields.left);
    swo_summary_destroy(run->earlier);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct swo_settings settings;
    struct swo_chunk chunk;
    take_stream(&(struct swo_fields){data, size, false}, &settings, &chunk);
    struct run runs[] = {{.settings = &settings}, {.settings = &settings, .seed = size + 1}};
    decode(&runs[0], &chunk);
    decode(&runs[1], &chunk);
    require(same_bytes(&runs[0].packets, &runs[1].packets));
    /* Merging reorders hash tables, so only totals that were never merged are compared. */
    require(runs[1].checkpoints || same_bytes(&runs[0].totals, &runs[1].totals));
    for (size_t i = 0; i < SWO_COUNT(runs); i++) {
        swo_buffer_free(&runs[i].packets);
        swo_buffer_free(&runs[i].totals);
    }
    swo_chunk_free(&chunk);
    swo_settings_free(&settings);
    return 0;
}
