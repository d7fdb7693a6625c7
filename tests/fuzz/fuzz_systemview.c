/* A SystemView file through its importer, and what that sends through the decoder and analyses. */
#include "analysis/summary.h"
#include "analysis/tasks.h"
#include "decoders/systemview.h"
#include "importing.h"

static void take_batch(void *summary, const struct swo_batch *batch)
{
    swo_summary_feed(summary, batch);
}

static void check_event(void *last_end, const struct swo_task_event *event)
{
    require(event->begin <= event->end && event->end >= *(uint64_t *)last_end);
    *(uint64_t *)last_end = event->end;
}

static void analyse(struct swo_chunk *chunk)
{
    struct swo_settings settings;
    swo_settings_init(&settings);
    struct swo_summary *summary = swo_summary_create(&settings);
    struct swo_timeline_options options = swo_timeline_options_for(&settings, SWO_FRAMING_AUTO);
    struct swo_timeline *timeline = swo_timeline_create(&options, take_batch, summary);
    struct swo_sink sink = swo_timeline_sink(timeline);
    struct swo_buffer state = {0};
    uint64_t last_end = 0;
    swo_tasks_listen(swo_summary_part(summary, SWO_ANALYSIS_TASKS), check_event, &last_end);
    swo_chunk_play(chunk, &sink, NULL);
    swo_timeline_finish(timeline);
    swo_summary_save_state(summary, &state);
    struct swo_fields saved = fields_of(&state);
    swo_summary_load_state(summary, &saved);
    require(!saved.damaged && !saved.left);
    swo_buffer_free(&state);
    swo_timeline_destroy(timeline);
    swo_summary_destroy(summary);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct swo_chunk chunk = {0};
    struct swo_log_line line = {0};
    import_into(&chunk, "systemview", data, size);
    analyse(&chunk);
    swo_systemview_decoder.render(NULL, data, size, &line);
    swo_buffer_free(&line.text);
    swo_chunk_free(&chunk);
    return 0;
}
