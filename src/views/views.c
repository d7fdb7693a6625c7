#include <math.h>
#include <string.h>

#include "base/text.h"
#include "query/query.h"
#include "store/measured.h"
#include "views/interruptions.h"

/* In the order that help lists them. */
/* clang-format off */
#define VIEWS(X) \
    X(overview) \
    X(counters) \
    X(profile) \
    X(stacks) \
    X(annotate) \
    X(faults) \
    X(exceptions) \
    X(tasks) \
    X(waits) \
    X(regions) \
    X(data) \
    X(console) \
    X(timeline) \
    X(packets) \
    X(sql) \
    /* end */
/* clang-format on */

#define DECLARE(name) extern const struct swo_view swo_view_##name;
#define ADDRESS(name) &swo_view_##name,

VIEWS(DECLARE)

const struct swo_view *const *swo_views(void)
{
    static const struct swo_view *const views[] = {VIEWS(ADDRESS) NULL};
    return views;
}

enum swo_status swo_view_find(const char *name, const struct swo_view **found,
                              struct swo_error *err)
{
    struct swo_nearest nearest = {.word = name};
    for (const struct swo_view *const *view = swo_views(); *view; view++) {
        *found = *view;
        if (strcasecmp((*view)->name, name) == 0)
            return SWO_OK;
        swo_nearest_offer(&nearest, (*view)->name);
    }
    return swo_fail_hint(err, SWO_BAD_INPUT, "unknown_view",
                         "'swoscope query --help' lists the views",
                         "there is no view '%s'; did you mean '%s'?", name, nearest.best);
}

void swo_view_describe_cores(const struct swo_recording *recording, json_t *result)
{
    const struct swo_traced_cores *cores = swo_recording_cores(recording);
    json_t *rows = swo_json_add_array(result, "cores");
    for (size_t i = 0; i < cores->count; i++) {
        json_t *row = swo_json_append_object(rows);
        swo_json_set_count(row, "index", cores->all[i].index);
        swo_json_set_number(row, "trace_id",
                            cores->all[i].trace_id ? (double)cores->all[i].trace_id : NAN);
    }
    swo_json_set_count(result, "core_index",
                       swo_recording_settings(recording)->connection.core_index);
}

static void note_cores(const struct swo_recording *recording, json_t *result)
{
    const struct swo_settings *settings = swo_recording_settings(recording);
    size_t count = swo_recording_cores(recording)->count;
    if (count > 1 && !swo_recording_core_was_chosen(recording))
        swo_json_note(result, "info", "several_cores",
                      "The recording holds %zu cores, and this is core %u. --core-index picks "
                      "another.",
                      count, settings->connection.core_index);
}

static void note_origin(struct swo_recording *recording, const char *view, json_t *result)
{
    const char *model = swo_recording_fact(recording, "model");
    if (swo_recording_measured(recording) && !swo_is_listed(view, "regions sql")) {
        json_array_clear(json_object_get(result, "notes")); /* they are advice on captures */
        swo_json_note(result, "info", "by_stat",
                      "This recording was made by 'swoscope stat'. It holds no trace, only the "
                      "counts in the regions view.");
    }
    if (model && swo_is_listed(view, "overview regions dwt-counters"))
        swo_json_note(result, "info", "model", "%s", model);
}

enum swo_status swo_view_summary(struct swo_recording *recording, const char *name,
                                 const struct swo_query *query, json_t **result,
                                 struct swo_error *err)
{
    const struct swo_view *view = NULL;
    *result = NULL;
    SWO_TRY(swo_view_find(name, &view, err));
    json_t *summary = swo_json_result();
    enum swo_status status =
        view->summarise ? view->summarise(recording, query, summary, err) : SWO_OK;
    if (status != SWO_OK) {
        json_decref(summary);
        return status;
    }
    if (!json_object_get(summary, "notes"))
        swo_json_add_array(summary, "notes");
    note_origin(recording, view->name, summary);
    note_cores(recording, summary);
    swo_note_capture_warnings(recording, summary);
    swo_view_note_damage(recording, summary);
    *result = summary;
    return SWO_OK;
}

void swo_view_note_damage(const struct swo_recording *recording, json_t *result)
{
    const char *damage = swo_recording_damage(recording);
    if (!damage)
        return;
    json_t *notes = json_object_get(result, "notes");
    for (size_t i = json_array_size(notes); i--;)
        if (strcmp(swo_json_get_text(json_array_get(notes, i), "code"), "damaged") == 0)
            json_array_remove(notes, i);
    swo_json_note(result, "warning", "damaged",
                  "The recording is damaged: %s. What is shown is the part that is intact.",
                  damage);
}
