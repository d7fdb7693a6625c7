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

static json_t *describe(const struct swo_open_recordings *self, enum swo_slot slot)
{
    const struct swo_recording *recording = self->recordings[slot];
    if (!recording)
        return json_null();
    const struct swo_timeline_status *status = swo_recording_status(recording);
    json_t *result = json_object();
    swo_json_set_count(result, "id", self->ids[slot]);
    swo_json_set_text(result, "path", self->paths[slot]);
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

static void publish(const struct swo_open_recordings *self, enum swo_slot slot)
{
    swo_page_state_set(self->page_state, slot_names[slot], describe(self, slot));
}

struct swo_open_recordings *swo_open_recordings_create(struct swo_page_state *page_state)
{
    struct swo_open_recordings *self = swo_alloc(1, sizeof *self);
    swo_lock_init(&self->lock);
    self->page_state = page_state;
    for (enum swo_slot slot = 0; slot < SWO_SLOT_COUNT; slot++)
        publish(self, slot);
    return self;
}

void swo_open_recordings_destroy(struct swo_open_recordings *self)
{
    for (enum swo_slot slot = 0; slot < SWO_SLOT_COUNT; slot++)
        swo_open_recordings_open(self, slot, NULL, NULL);
    swo_lock_destroy(&self->lock);
    free(self);
}

enum swo_status swo_open_recordings_open(struct swo_open_recordings *self, enum swo_slot slot,
                                         const char *path, struct swo_error *err)
{
    struct swo_recording *recording = NULL;
    if (path)
        SWO_TRY(swo_recording_open(path, &recording, err));
    swo_lock(&self->lock);
    if (self->recordings[slot])
        swo_recording_close(self->recordings[slot]);
    free(self->paths[slot]);
    self->recordings[slot] = recording;
    self->paths[slot] = path ? swo_strdup(path) : NULL;
    self->ids[slot] = ++self->opened;
    publish(self, slot);
    swo_unlock(&self->lock);
    return SWO_OK;
}

struct core_choice {
    struct swo_open_recordings *self;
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
        choice->self->ids[slot] = ++choice->self->opened;
        publish(choice->self, slot);
    }
    return SWO_OK;
}

enum swo_status swo_open_recordings_choose_core(struct swo_open_recordings *self, const char *index,
                                                struct swo_error *err)
{
    return swo_open_recordings_use(self, choose_core, &(struct core_choice){self, index}, err);
}

void swo_open_recordings_refresh(struct swo_open_recordings *self)
{
    swo_lock(&self->lock);
    for (enum swo_slot slot = 0; slot < SWO_SLOT_COUNT; slot++) {
        struct swo_recording *recording = self->recordings[slot];
        /* A refresh that fails leaves what was read so far, and the next one tries again. */
        if (recording && !swo_recording_finished(recording) &&
            swo_recording_refresh(recording, NULL) == SWO_OK)
            publish(self, slot);
    }
    swo_unlock(&self->lock);
}

enum swo_status swo_open_recordings_use(struct swo_open_recordings *self,
                                        swo_open_recordings_fn *use, void *context,
                                        struct swo_error *err)
{
    swo_lock(&self->lock);
    enum swo_status status = self->recordings[SWO_SLOT_RECORDING]
                                 ? use(context, self->recordings, err)
                                 : swo_fail_hint(err, SWO_BAD_INPUT, "no_recording",
                                                 "record, or open a file", "no recording is open");
    swo_unlock(&self->lock);
    return status;
}
