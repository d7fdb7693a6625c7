/* speedscope's own JSON: the PC samples, then a profile of each view's totals. */
#include <string.h>

#include "base/alloc.h"
#include "base/names.h"
#include "base/text.h"
#include "export/samples.h"

/* speedscope has no unit for cycles, so the names say it. */
static const struct totals {
    const char *view, *rows, *figure, *title;
} totals[] = {
    {"exceptions", "exceptions", "self_cycles", "Exceptions: own cycles"},
    {"tasks", "tasks", "cycles", "Tasks: cycles"},
    {"tasks", "spans", "total_cycles", "Spans: cycles"},
    {"regions", "regions", "cycles", "Regions: cycles"},
};

static json_t *stack_of(struct swo_names *frames, const char *names)
{
    json_t *stack = json_array();
    char *copy = swo_strdup(names);
    for (char *rest = copy; rest;)
        json_array_append_new(stack,
                              json_integer((json_int_t)swo_names_add(frames, strsep(&rest, "\n"))));
    free(copy);
    return stack;
}

/* Frees `stacks`. */
static void add_profile(json_t *profiles, struct swo_names *frames, const char *name,
                        struct swo_names stacks)
{
    if (stacks.count) {
        json_t *profile = swo_json_append_object(profiles);
        swo_json_set_text(profile, "type", "sampled");
        swo_json_set_text(profile, "name", name);
        swo_json_set_text(profile, "unit", "none");
        json_t *samples = swo_json_add_array(profile, "samples");
        json_t *weights = swo_json_add_array(profile, "weights");
        double sum = 0;
        for (size_t i = 0; i < stacks.count; i++) {
            double weight = *swo_names_weight(&stacks, i);
            json_array_append_new(samples, stack_of(frames, swo_names_text(&stacks, i)));
            json_array_append_new(weights, swo_json_number(weight));
            sum += weight;
        }
        swo_json_set_number(profile, "startValue", 0);
        swo_json_set_number(profile, "endValue", sum);
    }
    swo_names_free(&stacks);
}

static void add_weight(struct swo_names *stacks, const char *name, double weight)
{
    struct swo_buffer printable = {0};
    swo_text_append_printable(&printable, name, strlen(name));
    const char *key = swo_buffer_text(&printable);
    if (weight > 0)
        *swo_names_weight(stacks, swo_names_add(stacks, key)) += weight;
    swo_buffer_free(&printable);
}

static enum swo_status add_totals(const struct swo_export *export, const struct totals *of,
                                  json_t *profiles, struct swo_names *frames, struct swo_error *err)
{
    json_t *view;
    SWO_TRY(swo_export_view(export, of->view, &view, err));
    struct swo_names stacks = {0};
    const json_t *rows = json_object_get(view, of->rows);
    bool lossy = false;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        struct swo_figure figure = swo_json_get_figure(row, of->figure);
        add_weight(&stacks, swo_json_get_text(row, "name"), figure.value);
        lossy |= figure.quality == SWO_LOWER_BOUND;
    }
    if (strcmp(of->rows, "tasks") == 0) {
        add_weight(&stacks, "(handlers)",
                   swo_json_get_figure(json_object_get(view, "interrupts"), "cycles").value);
        add_weight(&stacks, "(gaps)", swo_json_get_figure(view, "gap_cycles").value);
    }
    char *name = swo_format("%s%s", of->title, lossy ? "; some were lost" : "");
    add_profile(profiles, frames, name, stacks);
    free(name);
    json_decref(view);
    return SWO_OK;
}

static enum swo_status fill(const struct swo_export *export, const struct swo_samples *samples,
                            json_t *file, struct swo_names *frames, struct swo_error *err)
{
    swo_json_set_text(file, "$schema", "https://www.speedscope.app/file-format-schema.json");
    swo_json_set_text(file, "exporter", "swoscope@" SWO_VERSION);
    swo_json_set_text(file, "name", export->title);
    json_t *profiles = swo_json_add_array(file, "profiles");
    add_profile(profiles, frames, samples->description, swo_samples_stacks(samples));
    for (size_t i = 0; i < SWO_COUNT(totals); i++)
        SWO_TRY(add_totals(export, &totals[i], profiles, frames, err));
    if (!json_array_size(profiles))
        return swo_fail_hint(
            err, SWO_BAD_INPUT, "no_samples",
            "record with --profiling sampling, or export as perfetto or html",
            "there are no PC samples, and no times of exceptions, tasks or regions");
    json_t *shared = swo_json_add_array(swo_json_add_object(file, "shared"), "frames");
    for (size_t i = 0; i < frames->count; i++)
        swo_json_set_text(swo_json_append_object(shared), "name", swo_names_text(frames, i));
    return SWO_OK;
}

static enum swo_status write_speedscope(const struct swo_export *export, struct swo_error *err)
{
    struct swo_samples samples;
    json_t *file = json_object();
    struct swo_names frames = {0};
    enum swo_status status =
        swo_samples_gather(export, SWO_SAMPLES_IN_CONTEXT | SWO_SAMPLES_OPTIONAL, &samples, err);
    if (status == SWO_OK)
        status = fill(export, &samples, file, &frames, err);
    if (status == SWO_OK) {
        json_dumpf(file, export->out, SWO_JSON_FLAGS | JSON_COMPACT | JSON_ENSURE_ASCII);
        fputc('\n', export->out);
    }
    json_decref(file);
    swo_names_free(&frames);
    swo_samples_free(&samples);
    return status;
}

const struct swo_export_format swo_export_speedscope = {
    "speedscope", "Open it at https://www.speedscope.app, in the Left Heavy or Sandwich view.",
    false, write_speedscope};
