#include "target/scan.h"

#include <stdio.h>
#include <string.h>

#include "target/rates.h"
#include "target/readback.h"
#include "target/tune.h"

#define TRIAL_HZ 1e6
#define UNMEASURED_FLAGS \
    "pc-interval exceptions counters multiplex counter-windows cycle-interval flash reset"

static bool is_refused(struct swo_session *session, const char *protocol, const char *code)
{
    struct swo_error why = {0};
    swo_settings_set(&session->settings, "protocol", protocol, NULL);
    return swo_session_listen(session, TRIAL_HZ, &why) != SWO_OK && strcmp(why.code, code) == 0;
}

/* SWO is optional in CMSIS-DAP, and only starting the receiver tells. */
static enum swo_status try_receiver(struct swo_session *session, struct swo_error *err)
{
    const char *kind = session->link->probe;
    const struct swo_family *family = session->capabilities.family;
    if (!kind || strcmp(kind, "cmsis-dap") != 0 || session->settings.connection.swo ||
        session->link->shared || !session->plan.uses_pin)
        return SWO_OK;
    if (family && (family->swo_unit || family->trace_clock_hz))
        SWO_TRY(swo_session_apply(session, SWO_PHASE_POWER, err));
    if (is_refused(session, "nrz", "probe_no_swo"))
        session->probe.swo = session->probe.manchester = false;
    else if (session->capabilities.manchester)
        session->probe.manchester = !is_refused(session, "manchester", "manchester_unsupported");
    return SWO_OK;
}

enum swo_status swo_scan(const struct swo_settings *settings, struct swo_scan *scan,
                         struct swo_error *err)
{
    if (!swo_link_wanted(settings))
        return swo_fail_hint(err, SWO_BAD_INPUT, "usage",
                             "give --probe, --openocd or --gdb; `swoscope plan --device PART` goes "
                             "by the part number alone",
                             "there is no probe to scan through");
    struct swo_session *session = NULL;
    enum swo_status status = swo_session_open_to_look(settings, &session, err);
    if (status == SWO_OK)
        status = try_receiver(session, err);
    if (status == SWO_OK) {
        *scan = (struct swo_scan){.capabilities = session->capabilities, .probe = session->probe};
        snprintf(scan->description, sizeof scan->description, "%s", session->link->description);
    }
    swo_session_close(session);
    return status;
}

static enum swo_status measure(struct swo_session *session, struct swo_scan *scan,
                               struct swo_error *err)
{
    enum swo_pin_verdict verdict = SWO_PIN_UNTESTED;
    SWO_TRY(swo_comparators_check(session, err));
    SWO_TRY(swo_session_apply(session, SWO_PHASE_POWER, err));
    SWO_TRY(swo_tune(session, &verdict, err));
    if (verdict != SWO_PIN_WORKS)
        return swo_fail_hint(err, SWO_SYSTEM, "no_data", "`swoscope doctor` finds out why",
                             "nothing comes through the pin, so no rates can be measured");
    SWO_TRY(swo_rates_measure(session, true, err));
    scan->clock_hz = session->plan.clock_hz;
    scan->probe = session->probe;
    scan->rates = session->rates;
    return SWO_OK;
}

enum swo_status swo_scan_rates(const struct swo_settings *settings, bool with_watches,
                               struct swo_scan *scan, struct swo_error *err)
{
    struct swo_settings plain;
    struct swo_session *session = NULL;
    swo_settings_copy_without(&plain, settings,
                              with_watches ? UNMEASURED_FLAGS : UNMEASURED_FLAGS " watch tasks");
    swo_settings_set(&plain, "profiling", "on-chip", NULL);
    enum swo_status status = swo_session_open(&plain, NULL, &session, err);
    if (status == SWO_OK && session->plan.uses_pin)
        status = measure(session, scan, err);
    swo_session_close(session);
    swo_settings_free(&plain);
    return status;
}

void swo_plan_request_scanned(const struct swo_scan *scan, struct swo_settings *settings,
                              struct swo_plan_request *request)
{
    request->capabilities = &scan->capabilities;
    request->probe = &scan->probe;
    if (!scan->clock_hz)
        return;
    request->rates = request->rates ? request->rates : &scan->rates;
    char clock[32];
    snprintf(clock, sizeof clock, "%.0f", scan->clock_hz);
    if (!settings->trace.clock_hz)
        swo_settings_set(settings, "clock", clock, NULL);
}

json_t *swo_scan_json(const struct swo_settings *settings, const struct swo_scan *scan)
{
    const struct swo_capabilities *chip = &scan->capabilities;
    struct swo_control controls[SWO_CONTROL_COUNT];
    swo_controls_decide(settings, chip, &scan->probe, controls);
    json_t *result = swo_json_result();
    swo_capabilities_json(chip, controls, result);
    swo_json_set_text(result, "probe", scan->description);
    swo_json_add_array(result, "notes");
    if (chip->conflict[0])
        swo_json_note(result, "warning", "device_conflict", "%s", chip->conflict);
    if (chip->swo_pin && !chip->family)
        swo_json_note(result, "info", "no_vendor_steps",
                      "The chip's family is not recognised. If its trace pin must be turned on, "
                      "name the part with --device.");
    return result;
}
