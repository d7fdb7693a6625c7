#include "serve/open_recordings.h"

#include <math.h>

#include "base/alloc.h"
#include "os/thread.h"
#include "query/query.h"
#include "serve/form.h"

#define KNOT_LIMIT 512
#define KNOT_TOLERANCE_SECONDS 1e-7

static const char *const slot_names[SWO_SLOT_COUNT] = {"recording", "baseline"};

struct swo_open_recordings {
    struct swo_mutex lock;
    struct swo_page_state *page_state;
    struct swo_recording *recordings[SWO_SLOT_COUNT];
    char *paths[SWO_SLOT_COUNT];
    unsigned ids[SWO_SLOT_COUNT], opened;
};

static void add_knot(json_t *knots, const struct swo_recording *recording, uint64_t cycle)
{
    json_t *knot = swo_json_append_object(knots);
    swo_json_set_count(knot, "cycle", cycle);
    swo_json_set_number(knot, "seconds", swo_recording_seconds(recording, cycle));
}

/* Time is linear in cycles between clock changes: halve the span until each part is straight. */
static void add_knots(json_t *knots, const struct swo_recording *recording, uint64_t from,
                      uint64_t to)
{
    uint64_t middle = from + (to - from) / 2;
    double start = swo_recording_seconds(recording, from);
    double slope = (swo_recording_seconds(recording, to) - start) / (double)(to - from);
    double bend =
        swo_recording_seconds(recording, middle) - start - slope * (double)(middle - from);
    if (fabs(bend) > KNOT_TOLERANCE_SECONDS && json_array_size(knots) < KNOT_LIMIT) {
        add_knots(knots, recording, from, middle);
        add_knots(knots, recording, middle, to);
    } else {
        add_knot(knots, recording, to);
    }
}

static json_t *describe(const struct swo_open_recordings *opened_files, enum swo_slot slot)
{
    const struct swo_recording *recording = opened_files->recordings[slot];
    if (!recording)
        return json_null();
    const struct swo_timeline_status *status = swo_recording_status(recording);
    json_t *result = json_object();
    swo_json_set_count(result, "id", opened_files->ids[slot]);
    swo_json_set_text(result, "path", opened_files->paths[slot]);
    swo_json_set_bool(result, "finished", swo_recording_finished(recording));
    swo_json_set_count(result, "packets", status->sequence);
    swo_json_set_count(result, "cycles", status->cycle);
    json_t *knots = swo_json_add_array(result, "clock");
    if (status->cycle && isfinite(swo_recording_seconds(recording, status->cycle))) {
        add_knot(knots, recording, 0);
        add_knots(knots, recording, 0, status->cycle);
    }
    swo_view_describe_cores(recording, result);
    swo_json_set(result, "settings", swo_form_from_settings(swo_recording_settings(recording)));
    size_t count;
    const struct swo_setting_text *facts = swo_recording_facts(recording, &count);
    json_t *object = swo_json_add_object(result, "facts");
    for (size_t i = 0; i < count; i++)
        json_object_set_new(object, facts[i].name, swo_json_text(facts[i].value));
    return result;
}

static void publish(const struct swo_open_recordings *opened_files, enum swo_slot slot)
{
    swo_page_state_set(opened_files->page_state, slot_names[slot], describe(opened_files, slot));
}

struct swo_open_recordings *swo_open_recordings_create(struct swo_page_state *page_state)
{
    struct swo_open_recordings *opened_files = swo_alloc(1, sizeof *opened_files);
    swo_lock_init(&opened_files->lock);
    opened_files->page_state = page_state;
    for (enum swo_slot slot = 0; slot < SWO_SLOT_COUNT; slot++)
        publish(opened_files, slot);
    return opened_files;
}

void swo_open_recordings_destroy(struct swo_open_recordings *opened_files)
{
    for (enum swo_slot slot = 0; slot < SWO_SLOT_COUNT; slot++)
        swo_open_recordings_open(opened_files, slot, NULL, NULL);
    swo_lock_destroy(&opened_files->lock);
    free(opened_files);
}

enum swo_status swo_open_recordings_open(struct swo_open_recordings *opened_files,
                                         enum swo_slot slot, const char *path,
                                         struct swo_error *err)
{
    struct swo_recording *recording = NULL;
    if (path)
        SWO_TRY(swo_recording_open(path, &recording, err));
    swo_lock(&opened_files->lock);
    if (opened_files->recordings[slot])
        swo_recording_close(opened_files->recordings[slot]);
    free(opened_files->paths[slot]);
    opened_files->recordings[slot] = recording;
    opened_files->paths[slot] = path ? swo_strdup(path) : NULL;
    opened_files->ids[slot] = ++opened_files->opened;
    publish(opened_files, slot);
    swo_unlock(&opened_files->lock);
    return SWO_OK;
}

struct core_choice {
    struct swo_open_recordings *opened_files;
    const char *index;
};

static enum swo_status choose_core(void *context, struct swo_recording *const *recordings,
                                   struct swo_error *err)
{
    const struct core_choice *choice = context;
    SWO_TRY(
        swo_recording_override(recordings[SWO_SLOT_RECORDING], "core-index", choice->index, err));
    /* A baseline without that core stays as it is. */
    if (recordings[SWO_SLOT_BASELINE])
        swo_recording_override(recordings[SWO_SLOT_BASELINE], "core-index", choice->index, NULL);
    for (enum swo_slot slot = 0; slot < SWO_SLOT_COUNT; slot++) {
        choice->opened_files->ids[slot] = ++choice->opened_files->opened;
        publish(choice->opened_files, slot);
    }
    return SWO_OK;
}

enum swo_status swo_open_recordings_choose_core(struct swo_open_recordings *opened_files,
                                                const char *index, struct swo_error *err)
{
    return swo_open_recordings_use(opened_files, choose_core,
                                   &(struct core_choice){opened_files, index}, err);
}

void swo_open_recordings_refresh(struct swo_open_recordings *opened_files)
{
    swo_lock(&opened_files->lock);
    for (enum swo_slot slot = 0; slot < SWO_SLOT_COUNT; slot++) {
        struct swo_recording *recording = opened_files->recordings[slot];
        /* A refresh that fails leaves what was read so far, and the next one tries again. */
        if (recording && !swo_recording_finished(recording) &&
            swo_recording_refresh(recording, NULL) == SWO_OK)
            publish(opened_files, slot);
    }
    swo_unlock(&opened_files->lock);
}

enum swo_status swo_open_recordings_use(struct swo_open_recordings *opened_files,
                                        swo_open_recordings_fn *use, void *context,
                                        struct swo_error *err)
{
    swo_lock(&opened_files->lock);
    enum swo_status status = opened_files->recordings[SWO_SLOT_RECORDING]
                                 ? use(context, opened_files->recordings, err)
                                 : swo_fail_hint(err, SWO_BAD_INPUT, "no_recording",
                                                 "record, or open a file", "no recording is open");
    swo_unlock(&opened_files->lock);
    return status;
}
