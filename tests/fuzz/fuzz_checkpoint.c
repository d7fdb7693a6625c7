/* Decodes a stream, edits the checkpoint, the totals and the tile that it leaves, and carries on
 * from any that still load. */
#include "analysis/lanes.h"
#include "fuzz.h"

static void take_batch(void *summary, const struct swo_batch *batch)
{
    require(batch->count >= 1 && batch->count <= SWO_BATCH_LIMIT);
    swo_summary_feed(summary, batch);
}

static void merge_tile(struct swo_fields tile)
{
    struct swo_grid *grid = swo_grid_create_fixed(100, 9000, swo_grid_shift_for(100, 9000, 64));
    swo_grid_merge(grid, &tile);
    swo_grid_destroy(grid);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct swo_fields input = {data, size, false};
    struct swo_settings settings;
    struct swo_chunk chunk;
    take_stream(&input, &settings, &chunk);
    struct swo_timeline_options options = swo_timeline_options_for(&settings, SWO_FRAMING_AUTO);
    struct swo_summary *summary = swo_summary_create(&settings);
    struct swo_timeline *timeline = swo_timeline_create(&options, take_batch, summary);
    struct swo_lanes lanes = {.grid = swo_grid_create_growing(16)};
    swo_lanes_attach(&lanes, summary);
    struct swo_sink sink = swo_timeline_sink(timeline);
    swo_chunk_play(&chunk, &sink, NULL);

    struct swo_buffer saved[4] = {{0}};
    struct swo_fields fields[SWO_COUNT(saved)];
    swo_timeline_save(timeline, &saved[0]);
    swo_summary_save_state(summary, &saved[1]);
    swo_summary_save_totals(summary, &saved[2]);
    swo_grid_save(lanes.grid, &saved[3]);
    for (size_t i = 0; i < SWO_COUNT(saved); i++) {
        take_edits(&input, &saved[i]);
        fields[i] = fields_of(&saved[i]);
    }
    merge_tile(fields[3]);
    swo_timeline_load(timeline, &fields[0]);
    swo_summary_load_state(summary, &fields[1]);
    swo_summary_merge_totals(summary, &fields[2]);
    if (!fields[0].damaged && !fields[1].damaged && !fields[2].damaged) {
        swo_chunk_play(&chunk, &sink, NULL);
        swo_timeline_finish(timeline);
        swo_summary_save_totals(summary, &saved[2]);
    }

    for (size_t i = 0; i < SWO_COUNT(saved); i++)
        swo_buffer_free(&saved[i]);
    swo_timeline_destroy(timeline);
    swo_grid_destroy(lanes.grid);
    swo_summary_destroy(summary);
    swo_chunk_free(&chunk);
    swo_settings_free(&settings);
    return 0;
}
