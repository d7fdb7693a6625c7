/* Sets the pin up as a capture would, and sends words through it. */
#include <math.h>
#include <string.h>

#include "base/units.h"
#include "doctor/parts.h"
#include "target/clock_rate.h"
#include "target/tune.h"

static bool differs(double hz, double reference)
{
    return fabs(hz - reference) > SWO_RATE_TOLERANCE * reference;
}

static enum swo_status tune(struct swo_session *session, double clock_hz,
                            enum swo_pin_verdict *verdict, struct swo_error *err)
{
    swo_session_set_rate(session, "clock", clock_hz);
    SWO_TRY(swo_session_plan(session, err));
    SWO_TRY(swo_session_apply(session, SWO_PHASE_POWER, err));
    return swo_tune(session, verdict, err);
}

/* With no clock set, tuning measures it. */
static enum swo_status measure_and_tune(struct swo_examination *exam, enum swo_pin_verdict *verdict,
                                        struct swo_error *err)
{
    struct swo_session *session = exam->session;
    const struct swo_family *family = session->capabilities.family;
    double fallback_hz = session->plan.clock_hz;
    bool may_write = session->plan.level != SWO_PROFILING_OFF;
    enum swo_status status =
        tune(session, may_write ? 0 : session->settings.trace.clock_hz, verdict, err);
    if (status != SWO_OK && may_write && strcmp(err->code, "clock_unknown") == 0)
        return tune(session, fallback_hz, verdict, err);
    bool by_pin = *verdict == SWO_PIN_WORKS && swo_pin_follows_core(session);
    bool by_count = !(family && family->stops_in_sleep);
    if (status == SWO_OK && may_write && !exam->clock_unsure && (by_pin || by_count))
        exam->measured_hz = session->settings.trace.clock_hz;
    return status;
}

static void check_clock(struct swo_examination *exam)
{
    json_t *checks = exam->checks;
    double given = exam->asked->trace.clock_hz, measured = exam->measured_hz;
    if (measured && given && differs(given, measured)) {
        swo_check_failed(checks, "clock",
                         "The core runs at %s, not %s. A pin rate worked out from the wrong clock "
                         "gives garbage.",
                         swo_show_rate(measured).text, swo_show_rate(given).text);
        swo_check_fix(checks, "Use --clock %.0f, or --clock auto.", measured);
    } else if (measured) {
        swo_check_passed(checks, "clock", "The core runs at %s.", swo_show_rate(measured).text);
    } else {
        swo_check_passed(checks, "clock", "The core's clock could not be measured%s.",
                         given ? ", so --clock is taken on trust" : "");
    }

    double trace_given = exam->asked->trace.trace_clock_hz,
           trace = exam->session->plan.trace_clock_hz;
    if (trace_given && differs(trace_given, trace)) {
        swo_check_failed(checks, "trace_clock", "The trace clock runs at %s, not %s.",
                         swo_show_rate(trace).text, swo_show_rate(trace_given).text);
        swo_check_fix(checks, "Use --trace-clock %.0f, or --trace-clock auto.", trace);
    }
}

static void report_silence(struct swo_examination *exam)
{
    const struct swo_family *family = exam->session->capabilities.family;
    swo_check_failed(exam->checks, "pin",
                     "The SWO pin is silent: test words left the ITM, and not one byte reached the "
                     "%s at any rate. It is most likely not wired.",
                     exam->asked->connection.swo ? "stream" : "probe");
    swo_check_fix(
        exam->checks,
        "Wire the target's SWO pin%s%s%s to the probe's: pin 6 of the 10-pin connector, or "
        "13 of the 20-pin one. Check any solder bridge, and that the firmware does not use "
        "the pin for something else.%s Until then, --data-path polling gives a profile.",
        family ? " (" : "", family ? family->pin : "", family ? ")" : "",
        family ? "" : " If the chip needs a vendor's step, name it with --device.");
}

/* The planned rate failed: tries every divisor against a slow receiver. */
static enum swo_status explain_failure(struct swo_examination *exam, struct swo_error *err)
{
    struct swo_session *session = exam->session;
    struct swo_pin_clock pin = {0};
    double failed_hz = session->plan.pin.hz;
    SWO_TRY(swo_session_listen(session, SWO_PIN_SWEEP_HZ, err));
    SWO_TRY(swo_pin_sweep(session, session->plan.trace_clock_hz, &pin, err));
    if (!pin.heard) {
        report_silence(exam);
    } else if (pin.hz) {
        swo_check_failed(exam->checks, "pin", "The pin works at %s, and is garbled at %s.",
                         swo_show_rate(session->receiver_hz).text, swo_show_rate(failed_hz).text);
        swo_check_fix(
            exam->checks,
            "Give a lower --swo-freq, or shorten the SWO wire and run a ground beside it.");
    } else {
        swo_check_failed(exam->checks, "pin", "Bytes arrive from the pin, garbled at every rate.");
        swo_check_fix(exam->checks, "Check the ground wire, that nothing else drives the SWO line, "
                                    "and that --protocol is what the receiver expects.");
    }
    return SWO_OK;
}

/* Whether a failure to tune is the probe's or the settings', and so a finding. */
static bool report_refusal(struct swo_examination *exam, const struct swo_error *why)
{
    if (why->status != SWO_BAD_INPUT)
        return false;
    const char *id = strcmp(why->code, "probe_no_swo") == 0    ? "probe_trace"
                     : strcmp(why->code, "no_swo_pin") == 0    ? "core_trace"
                     : strcmp(why->code, "clock_unknown") == 0 ? "clock"
                                                               : "settings";
    swo_check_refused(exam->checks, id, why->message, why->hint);
    return true;
}

enum swo_status swo_check_pin(struct swo_examination *exam, struct swo_error *err)
{
    struct swo_session *session = exam->session;
    enum swo_pin_verdict verdict = SWO_PIN_UNTESTED;
    enum swo_status status = measure_and_tune(exam, &verdict, err);
    if (status != SWO_OK)
        return report_refusal(exam, err) ? SWO_OK : status;
    exam->tuned = true;
    check_clock(exam);
    if (!session->plan.uses_pin)
        return SWO_OK;
    swo_check_passed(exam->checks, "probe_trace", "The %s receives SWO at %s.",
                     exam->asked->connection.swo ? "stream's server" : session->probe.label,
                     swo_show_rate(session->receiver_hz).text);
    if (verdict == SWO_PIN_UNTESTED)
        return swo_check_traffic(exam->checks, session->drain, &session->settings, err);
    if (verdict == SWO_PIN_FAILS)
        return explain_failure(exam, err);
    swo_check_passed(exam->checks, "pin", "A test word came through the pin intact.");
    return SWO_OK;
}
