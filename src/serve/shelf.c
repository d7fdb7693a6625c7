#include "serve/shelf.h"

#include <math.h>
#include <pthread.h>

#include "base/alloc.h"
#include "serve/form.h"

#define KNOT_LIMIT 512
#define KNOT_TOLERANCE_SECONDS 1e-7

static const char *const slot_names[SWO_SLOT_COUNT] = {"recording", "baseline"};

struct swo_shelf {
    pthread_mutex_t lock;
    struct swo_feed *feed;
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

static json_t *describe(const struct swo_shelf *shelf, enum swo_slot slot)
{
    const struct swo_recording *recording = shelf->recordings[slot];
    if (!recording)
        return json_null();
    const struct swo_timeline_status *status = swo_recording_status(recording);
    json_t *result = json_object();
    swo_json_set_count(result, "id", shelf->ids[slot]);
    swo_json_set_text(result, "path", shelf->paths[slot]);
    swo_json_set_bool(result, "finished", swo_recording_finished(recording));
    swo_json_set_count(result, "packets", status->sequence);
    swo_json_set_count(result, "cycles", status->cycle);
    json_t *knots = swo_json_add_array(result, "clock");
    if (status->cycle && isfinite(swo_recording_seconds(recording, status->cycle))) {
        add_knot(knots, recording, 0);
        add_knots(knots, recording, 0, status->cycle);
    }
    swo_json_set(result, "settings", swo_form_from_settings(swo_recording_settings(recording)));
    size_t count;
    const struct swo_setting_text *facts = swo_recording_facts(recording, &count);
    json_t *object = swo_json_add_object(result, "facts");
    for (size_t i = 0; i < count; i++)
        json_object_set_new(object, facts[i].name, swo_json_text(facts[i].value));
    return result;
}

static void publish(const struct swo_shelf *shelf, enum swo_slot slot)
{
    swo_feed_set(shelf->feed, slot_names[slot], describe(shelf, slot));
}

struct swo_shelf *swo_shelf_create(struct swo_feed *feed)
{
    struct swo_shelf *shelf = swo_alloc(1, sizeof *shelf);
    pthread_mutex_init(&shelf->lock, NULL);
    shelf->feed = feed;
    for (enum swo_slot slot = 0; slot < SWO_SLOT_COUNT; slot++)
        publish(shelf, slot);
    return shelf;
}

void swo_shelf_destroy(struct swo_shelf *shelf)
{
    for (enum swo_slot slot = 0; slot < SWO_SLOT_COUNT; slot++)
        swo_shelf_open(shelf, slot, NULL, NULL);
    pthread_mutex_destroy(&shelf->lock);
    free(shelf);
}

enum swo_status swo_shelf_open(struct swo_shelf *shelf, enum swo_slot slot, const char *path,
                               struct swo_error *err)
{
    struct swo_recording *recording = NULL;
    if (path)
        SWO_TRY(swo_recording_open(path, &recording, err));
    pthread_mutex_lock(&shelf->lock);
    if (shelf->recordings[slot])
        swo_recording_close(shelf->recordings[slot]);
    free(shelf->paths[slot]);
    shelf->recordings[slot] = recording;
    shelf->paths[slot] = path ? swo_strdup(path) : NULL;
    shelf->ids[slot] = ++shelf->opened;
    publish(shelf, slot);
    pthread_mutex_unlock(&shelf->lock);
    return SWO_OK;
}

void swo_shelf_refresh(struct swo_shelf *shelf)
{
    pthread_mutex_lock(&shelf->lock);
    for (enum swo_slot slot = 0; slot < SWO_SLOT_COUNT; slot++) {
        struct swo_recording *recording = shelf->recordings[slot];
        /* A refresh that fails leaves what was read so far, and the next one tries again. */
        if (recording && !swo_recording_finished(recording) &&
            swo_recording_refresh(recording, NULL) == SWO_OK)
            publish(shelf, slot);
    }
    pthread_mutex_unlock(&shelf->lock);
}

enum swo_status swo_shelf_use(struct swo_shelf *shelf, swo_shelf_fn *use, void *context,
                              struct swo_error *err)
{
    pthread_mutex_lock(&shelf->lock);
    enum swo_status status = shelf->recordings[SWO_SLOT_RECORDING]
                                 ? use(context, shelf->recordings, err)
                                 : swo_fail_hint(err, SWO_BAD_INPUT, "no_recording",
                                                 "record, or open a file", "no recording is open");
    pthread_mutex_unlock(&shelf->lock);
    return status;
}
