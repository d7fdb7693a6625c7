/* Opens a recording, and keeps up with it while it grows. */

#include "base/alloc.h"
#include "base/json.h"
#include "store/checksums.h"
#include "store/reader.h"

static enum swo_status load_first(struct swo_recording *recording, struct swo_error *err)
{
    SWO_TRY(swo_recording_load(recording, err));
    if (!recording->finished || recording->settings.trace.trace_id || recording->cores.count < 2)
        return SWO_OK;
    return swo_recording_choose_core(recording, recording->recorded_core, err);
}

enum swo_status swo_recording_open(const char *path, struct swo_recording **opened,
                                   struct swo_error *err)
{
    struct swo_recording *recording = swo_alloc(1, sizeof *recording);
    recording->path = swo_strdup(path);
    recording->cache = &recording->file;
    swo_settings_init(&recording->settings);
    swo_settings_init(&recording->overrides);
    enum swo_status status = swo_database_open(&recording->file, recording->path, err);
    if (status == SWO_OK)
        status = load_first(recording, err);
    if (status != SWO_OK)
        swo_recording_close(recording);
    *opened = status == SWO_OK ? recording : NULL;
    return status;
}

enum swo_status swo_recording_refresh(struct swo_recording *recording, struct swo_error *err)
{
    /* A cache that had to be rebuilt has no live writer of this version behind it. */
    return recording->finished || recording->cache != &recording->file
               ? SWO_OK
               : swo_recording_load(recording, err);
}

void swo_recording_close(struct swo_recording *recording)
{
    if (!recording)
        return;
    swo_database_close(&recording->rebuilt);
    swo_database_close(&recording->file);
    swo_database_fold(recording->path);
    swo_summary_destroy(recording->whole);
    swo_summary_destroy(recording->sealed);
    swo_summary_destroy(recording->windowed);
    swo_symbols_close(recording->symbols);
    json_decref(recording->measured);
    swo_settings_free(&recording->settings);
    swo_settings_free(&recording->overrides);
    swo_chunk_free(&recording->last_chunk);
    swo_chunk_free(&recording->chunk);
    swo_buffer_free(&recording->blob);
    swo_buffer_free(&recording->damage);
    swo_recording_free_facts(recording);
    free(recording->facts);
    free(recording->places);
    free(recording->path);
    free(recording);
}
