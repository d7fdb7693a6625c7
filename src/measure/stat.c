/* Attaching for `stat`, and leaving the core as it was found. */
#include "measure/stat.h"

#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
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
    SWO_TRY(check_build(session, err));
    if (session->may_reset)
        return swo_stat_reset(session, err);
    SWO_TRY(swo_core_halt_by_server(control->link, err));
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

static enum swo_status measure(struct swo_stat_session *session, bool *resume,
                               struct swo_error *err)
{
    const struct swo_settings *settings = session->request->settings;
    struct swo_run_control *control = &session->control;
    bool halted = false;
    SWO_TRY(swo_core_wait_halt(control->link, 0, &halted, err));
    session->may_reset =
        settings->connection.reset || settings->connection.flash || control->link->simulated;
    *resume = !halted || session->may_reset;
    enum swo_status status = take_control(session, !halted, err);
    if (status == SWO_OK)
        status = swo_stat_measure(session, err);
    if (status == SWO_OK)
        swo_stat_conclude(session);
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

/* Before attaching, so that a mistyped name costs no time and touches nothing. */
static enum swo_status find_region(const struct swo_stat_request *request,
                                   struct swo_code_region *region, struct swo_error *err)
{
    struct swo_symbols *symbols = NULL;
    SWO_TRY(swo_symbols_open(request->settings->presentation.elf, NULL, &symbols, err));
    enum swo_status status = swo_code_region_find(symbols, request->function, request->start,
                                                  request->stop, region, err);
    swo_symbols_close(symbols);
    return status;
}

enum swo_status swo_stat(const struct swo_stat_request *request, json_t **result,
                         struct swo_error *err)
{
    if (!swo_link_wanted(request->settings))
        return swo_fail_hint(err, SWO_BAD_INPUT, "usage",
                             "give --probe, --openocd or --gdb; --probe virtual needs no hardware",
                             "stat halts the core, so it needs a probe");
    struct swo_stat_session session = {.request = request, .control.cancel = request->cancel};
    SWO_TRY(find_region(request, &session.region, err));
    session.runs = swo_alloc(request->repeat, sizeof *session.runs);
    session.result = swo_json_result();
    swo_json_add_array(session.result, "notes");
    enum swo_status status =
        swo_counter_setup_open(&session.setup, request->settings,
                               (struct swo_messenger){keep_message, session.result}, err);
    if (status == SWO_OK) {
        bool resume = false;
        session.control.link = session.setup.link;
        status = measure(&session, &resume, err);
        swo_counter_setup_close(&session.setup, resume);
    }
    *result = status == SWO_OK ? json_incref(session.result) : NULL;
    json_decref(session.result);
    free(session.runs);
    return status;
}
