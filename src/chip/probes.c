#include "chip/probes.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"

/* A measured clock is not exact, so `auto` leaves some of the tolerance for it. */
#define AUTO_TOLERANCE 0.02

static const struct {
    const char *kind;
    struct swo_probe_limits limits;
} probes[] = {
    {"stlink", {"ST-Link", true, false, 24e6, 2e6, 0}},
    {"jlink", {"J-Link", true, false, 100e6, 6e6, 0}},
    {"cmsis-dap", {"CMSIS-DAP probe", true, true, 100e6, 6e6, 0}},
    {"virtual", {"virtual probe", true, true, 24e6, 24e6, 480e6}},
    {"virtual:cmsis-dap", {"CMSIS-DAP probe", true, true, 24e6, 24e6, 480e6}},
    {"virtual:cmsis-dap-no-swo", {"CMSIS-DAP probe", false, false, 0, 0, 0}},
    {"virtual:stlink", {"ST-Link", true, false, 2e6, 2e6, 72e6}},
    {"virtual:stlink-v3", {"ST-Link", true, false, 24e6, 24e6, 0}},
    {"virtual:jlink", {"J-Link", true, false, 30e6, 30e6, 240e6}},
};

const char *swo_probe_kind(size_t index)
{
    return index < SWO_COUNT(probes) ? probes[index].kind : NULL;
}

enum swo_status swo_probe_limits_of(const struct swo_settings *settings,
                                    struct swo_probe_limits *limits, struct swo_error *err)
{
    *limits = (struct swo_probe_limits){"probe", true, true, 100e6, 2e6, 0};
    if (settings->connection.gdb) {
        limits->label = "GDB server";
        limits->swo = settings->connection.swo != NULL;
    }
    if (!settings->connection.probe)
        return SWO_OK;
    struct swo_nearest nearest = {.word = settings->connection.probe};
    for (size_t i = 0; i < SWO_COUNT(probes); i++) {
        swo_nearest_offer(&nearest, probes[i].kind);
        if (strcasecmp(settings->connection.probe, probes[i].kind) != 0)
            continue;
        if (settings->connection.swo) /* something else receives the pin */
            limits->label = probes[i].limits.label;
        else
            *limits = probes[i].limits;
        return SWO_OK;
    }
    return swo_fail_hint(err, SWO_BAD_INPUT, "bad_setting",
                         "give stlink, jlink, cmsis-dap or virtual[:stlink|:jlink|:cmsis-dap]",
                         "there is no probe '%s'; did you mean '%s'?", settings->connection.probe,
                         nearest.best);
}

static double mismatch(double hz, double reference)
{
    return fabs(hz - reference) / reference;
}

static struct swo_pin_rate rate_at(double fastest_hz, unsigned divisor,
                                   const struct swo_probe_limits *limits)
{
    double hz = fastest_hz / divisor, probe_hz = SWO_MIN(hz, limits->max_hz);
    if (limits->base_hz > 0) {
        double fewest = ceil(limits->base_hz / limits->max_hz - 1e-9);
        probe_hz = limits->base_hz / SWO_MAX(round(limits->base_hz / hz), fewest);
    }
    return (struct swo_pin_rate){divisor, hz, probe_hz};
}

static enum swo_status refuse_rate(double trace_clock_hz, double wanted_hz,
                                   const struct swo_probe_limits *limits,
                                   const struct swo_pin_rate *nearest, struct swo_error *err)
{
    if (wanted_hz > limits->max_hz)
        swo_error_set(err, SWO_BAD_INPUT, "bad_swo_freq", "the %s takes at most %s, not %s",
                      limits->label, swo_show_rate(limits->max_hz).text,
                      swo_show_rate(wanted_hz).text);
    else
        swo_error_set(err, SWO_BAD_INPUT, "bad_swo_freq",
                      "a trace clock of %s and the %s cannot both divide down to %s, within 3 %%",
                      swo_show_rate(trace_clock_hz).text, limits->label,
                      swo_show_rate(wanted_hz).text);
    swo_hint(err, "the nearest that works is --swo-freq %.0f; or give auto", nearest->hz);
    return SWO_BAD_INPUT;
}

enum swo_status swo_pin_rate_choose(double trace_clock_hz, double wanted_hz,
                                    enum swo_protocol protocol,
                                    const struct swo_probe_limits *limits,
                                    struct swo_pin_rate *rate, struct swo_error *err)
{
    double fastest_hz = trace_clock_hz / (protocol == SWO_PROTOCOL_MANCHESTER ? 2 : 1);
    *rate = (struct swo_pin_rate){0};
    for (unsigned divisor = 1; divisor <= SWO_DIVISOR_LIMIT && limits->max_hz > 0; divisor++) {
        struct swo_pin_rate next = rate_at(fastest_hz, divisor, limits);
        if (mismatch(next.hz, next.probe_hz) > (wanted_hz ? SWO_RATE_TOLERANCE : AUTO_TOLERANCE))
            continue;
        if (!wanted_hz && next.hz <= limits->auto_hz * 1.001) {
            *rate = next;
            return SWO_OK;
        }
        if (wanted_hz && (!rate->divisor || fabs(next.hz - wanted_hz) < fabs(rate->hz - wanted_hz)))
            *rate = next;
    }
    if (!rate->divisor)
        return swo_fail_hint(err, SWO_BAD_INPUT, "bad_swo_freq", "check --clock and --trace-clock",
                             "no pin rate suits both a trace clock of %s and the %s",
                             swo_show_rate(trace_clock_hz).text, limits->label);
    if (mismatch(rate->hz, wanted_hz) > SWO_RATE_TOLERANCE)
        return refuse_rate(trace_clock_hz, wanted_hz, limits, rate, err);
    return SWO_OK;
}

double swo_pin_capacity(double hz, enum swo_protocol protocol)
{
    /* A UART frames every byte; Manchester frames bursts, which are often several bytes long. */
    return hz / (protocol == SWO_PROTOCOL_MANCHESTER ? 9 : 10);
}
