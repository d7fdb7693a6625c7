/* Attaching for `stat`, and leaving the core as it was found. */
#include "measure/stat.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/names.h"
#include "base/units.h"
#include "chip/model.h"
#include "link/core.h"
#include "measure/stat_session.h"

#define COMPARED_BYTES 16

/* Counts from another build's addresses would be of the wrong code. */
static enum swo_status check_build(const struct swo_stat_session *session, struct swo_error *err)
{
    const uint32_t start = session->region.start;
    size_t size = 0;
    const uint8_t *built = swo_symbols_bytes_at(session->setup.session->symbols, start, &size);
    const struct swo_function *function =
        swo_symbols_function_at(session->setup.session->symbols, start);
    uint8_t found[COMPARED_BYTES];
    size = SWO_MIN(size, sizeof found);
    if (!built || !function || function->in_ram)
        return SWO_OK;
    SWO_TRY(swo_link_read_block(session->control.link, start, found, size, err));
    if (memcmp(built, found, size) != 0)
        return swo_fail_hint(err, SWO_BAD_INPUT, "wrong_elf",
                             "give the ELF that the target runs, or program this one with --flash",
                             "the target's code at 0x%08x is not what %s has there", start,
                             session->request->settings->presentation.elf);
    return SWO_OK;
}

static enum swo_status take_control(struct swo_stat_session *session, bool running,
                                    struct swo_error *err)
{
    struct swo_run_control *control = &session->control;
    /* First, since a sleeping STM32's flash reads as zero. */
    SWO_TRY(swo_core_halt_by_server(control->link, err));
    SWO_TRY(check_build(session, err));
    if (session->may_reset)
        return swo_stat_reset(session, err);
    SWO_TRY(swo_run_control_read_pc(control, err));
    if (!running && control->pc == session->region.start)
        return SWO_OK;
    enum swo_status status = swo_region_leave(
        control, &session->region,
        swo_wall_seconds(control->link->wall_clock) + session->request->end_timeout, err);
    if (status != SWO_OK)
        swo_wrap(err, "waiting for the run of %s that was under way", session->region.label);
    return status;
}

/* A server that saw the core halted would go on showing its old registers, until it resumes. */
static enum swo_status refresh_server(struct swo_run_control *control, struct swo_error *err)
{
    bool halted = false;
    SWO_TRY(swo_run_control_read_pc(control, err));
    SWO_TRY(swo_run_control_break_at(control, control->pc, err));
    if (!control->breakpoint.patched && swo_core_resume_by_server(control->link, NULL) == SWO_OK &&
        swo_core_wait_halt(control->link, 1, &halted, NULL) == SWO_OK)
        swo_core_notify_server(control->link, NULL);
    return swo_run_control_release(control, err);
}

static enum swo_status measure_region(struct swo_stat_session *session, bool running, json_t *row,
                                      struct swo_error *err)
{
    session->found = (struct swo_stat_findings){.result = row};
    memset(session->runs, 0, session->request->repeat * sizeof *session->runs);
    swo_json_add_array(row, "notes");
    SWO_TRY(take_control(session, running, err));
    SWO_TRY(swo_stat_measure(session, err));
    swo_stat_conclude(session);
    return SWO_OK;
}

static enum swo_status measure(struct swo_stat_session *session,
                               const struct swo_code_region *regions, size_t count, json_t *rows,
                               bool *resume, struct swo_error *err)
{
    const struct swo_settings *settings = session->request->settings;
    struct swo_run_control *control = &session->control;
    bool halted = false;
    SWO_TRY(swo_core_wait_halt(control->link, 0, &halted, err));
    session->may_reset =
        settings->connection.reset || settings->connection.flash || control->link->simulated;
    *resume = !halted || session->may_reset;
    enum swo_status status = SWO_OK;
    for (size_t i = 0; i < count && status == SWO_OK; i++) {
        session->region = regions[i];
        status = measure_region(session, !halted && i == 0, swo_json_append_object(rows), err);
    }
    struct swo_error *first_error = status == SWO_OK ? err : NULL;
    enum swo_status released = swo_run_control_release(control, first_error);
    if (released == SWO_OK && !*resume && control->link->shared)
        released = refresh_server(control, first_error);
    return status == SWO_OK ? released : status;
}

/* The rest is advice on captures, which does not apply. */
static void keep_message(void *context, enum swo_message_level level, const char *code,
                         const char *text)
{
    static const char *const kept[] = {"wrong_clock", "clock_unsure", "not_restored"};
    for (size_t i = 0; i < SWO_COUNT(kept); i++)
        if (level == SWO_MESSAGE_WARNING && strcmp(code, kept[i]) == 0)
            swo_json_note(context, "warning", code, "%s", text);
}

/* Before attaching, so that a mistyped name costs no time and touches nothing. A function that is
 * named twice is measured once. */
static enum swo_status find_regions(const struct swo_stat_request *request,
                                    struct swo_code_region *regions, size_t *count,
                                    struct swo_error *err)
{
    struct swo_symbols *symbols = NULL;
    SWO_TRY(swo_settings_open_symbols(request->settings, &symbols, err));
    enum swo_status status = SWO_OK;
    for (size_t i = 0; i < SWO_MAX(request->function_count, 1) && status == SWO_OK; i++) {
        struct swo_code_region *region = &regions[*count], *same = regions;
        status =
            swo_code_region_find(symbols, request->function_count ? request->functions[i] : NULL,
                                 request->start, request->stop, region, err);
        while (same < region && strcmp(same->label, region->label) != 0)
            same++;
        if (same < region && same->start != region->start) /* static functions of one name */
            snprintf(region->label, sizeof region->label, "%s", request->functions[i]);
        *count += same == region || same->start != region->start;
    }
    swo_symbols_close(symbols);
    return status;
}

/* The notes of several regions: each text once, after the names of those that have it. */
static void gather_notes(const json_t *rows, json_t *result)
{
    struct swo_names texts = {0};
    json_t *notes = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i), *own = json_object_get(row, "notes");
        for (size_t k = 0; k < json_array_size(own); k++) {
            size_t place = swo_names_add(&texts, swo_json_get_text(json_array_get(own, k), "text"));
            if (place == json_array_size(notes))
                json_array_append_new(notes, json_copy(json_array_get(own, k)));
            json_t *note = json_array_get(notes, place);
            const char *names = swo_json_get_text(note, "names");
            swo_json_set(note, "names",
                         swo_json_printf("%s%s%s", names, names[0] ? ", " : "",
                                         swo_json_get_text(row, "name")));
        }
    }
    for (size_t i = 0; i < texts.count; i++) {
        const json_t *note = json_array_get(notes, i);
        swo_json_note(result, swo_json_get_text(note, "level"), swo_json_get_text(note, "code"),
                      "%s: %s", swo_json_get_text(note, "names"), swo_names_text(&texts, i));
    }
    json_decref(notes);
    swo_names_free(&texts);
}

/* With one region, its fields and notes are also the result's own. */
static void add_summary(const struct swo_stat_session *session, json_t *result)
{
    json_t *rows = json_object_get(result, "regions"), *first = json_array_get(rows, 0);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (first, key, value) {
        bool common = strcmp(key, "core") == 0 || strcmp(key, "clock_hz") == 0;
        if (strcmp(key, "notes") != 0 && (common || json_array_size(rows) == 1))
            json_object_set(result, key, value);
    }
    if (json_array_size(rows) == 1)
        json_array_extend(json_object_get(result, "notes"), json_object_get(first, "notes"));
    else
        gather_notes(rows, result);
    const struct swo_link *link = session->setup.link;
    const char *model = link->wall_clock ? swo_model_label(session->setup.chip->core) : NULL;
    swo_json_set_text(result, "source", link->description);
    swo_json_set_text(result, "model", model);
    if (model)
        swo_json_note(result, "info", "model", "%s", model);
}

static enum swo_status attach_and_measure(const struct swo_stat_request *request,
                                          const struct swo_code_region *regions, size_t count,
                                          json_t *result, struct swo_error *err)
{
    struct swo_stat_session session = {.request = request, .control.cancel = request->cancel};
    swo_json_add_array(result, "notes");
    SWO_TRY(swo_counter_setup_open(&session.setup, request->settings,
                                   (struct swo_messenger){keep_message, result}, err));
    bool resume = false;
    session.control.link = session.setup.link;
    session.runs = swo_alloc(request->repeat, sizeof *session.runs);
    enum swo_status status =
        measure(&session, regions, count, swo_json_add_array(result, "regions"), &resume, err);
    if (status == SWO_OK)
        add_summary(&session, result);
    swo_counter_setup_close(&session.setup, resume);
    free(session.runs);
    return status;
}

enum swo_status swo_stat(const struct swo_stat_request *request, json_t **result,
                         struct swo_error *err)
{
    if (!swo_link_wanted(request->settings))
        return swo_fail_hint(err, SWO_BAD_INPUT, "usage",
                             "give --probe, --openocd or --gdb; --probe virtual needs no hardware",
                             "stat halts the core, so it needs a probe");
    struct swo_code_region *regions = swo_alloc(request->function_count + 1, sizeof *regions);
    size_t count = 0;
    json_t *made = swo_json_result();
    enum swo_status status = find_regions(request, regions, &count, err);
    if (status == SWO_OK)
        status = attach_and_measure(request, regions, count, made, err);
    *result = status == SWO_OK ? json_incref(made) : NULL;
    json_decref(made);
    free(regions);
    return status;
}
