#include "chip/probes.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"

/* A measured clock is not exact, so `auto` leaves some of the tolerance for it. */
#define AUTO_TOLERANCE 0.02

/* OpenOCD fetches at most 4 KiB a millisecond, and nothing while it reads registers for us. These
 * rates lose nothing through the virtual probes, whose buffers are those of the real ones; see
 * docs/capturing/bandwidth.md. */
#define STLINK_BYTES 1.2e6
#define JLINK_BYTES 3e6
#define CMSIS_DAP_BYTES 1.6e6
#define BULK_PACKETS_PER_SECOND 2000
#define HID_PACKETS_PER_SECOND 800 /* of the 1,000 that USB allows */

#define STLINK .label = "ST-Link", .swo = true, .bytes_per_second = STLINK_BYTES
#define JLINK .label = "J-Link", .swo = true, .bytes_per_second = JLINK_BYTES
#define CMSIS_DAP .swo = true, .manchester = true, .bytes_per_second = CMSIS_DAP_BYTES
#define VIRTUAL_DAP CMSIS_DAP, .max_hz = 24e6, .auto_hz = 24e6, .base_hz = 480e6

static const struct {
    const char *kind;
    struct swo_probe_limits limits;
} probes[] = {
    {"stlink", {STLINK, .max_hz = 24e6, .auto_hz = SWO_SAFE_PIN_HZ}},
    {"jlink", {JLINK, .max_hz = 100e6, .auto_hz = 6e6}},
    {"cmsis-dap", {CMSIS_DAP, .label = "CMSIS-DAP probe", .max_hz = 100e6, .auto_hz = 6e6}},
    {"virtual", {VIRTUAL_DAP, .label = "virtual probe"}},
    {"virtual:cmsis-dap", {VIRTUAL_DAP, .label = "CMSIS-DAP probe"}},
    {"virtual:cmsis-dap-no-swo", {.label = "CMSIS-DAP probe"}},
    {"virtual:stlink", {STLINK, .max_hz = 2e6, .auto_hz = 2e6, .base_hz = 72e6}},
    {"virtual:stlink-v3", {STLINK, .max_hz = 24e6, .auto_hz = 24e6}},
    {"virtual:jlink", {JLINK, .max_hz = 30e6, .auto_hz = 30e6, .base_hz = 240e6}},
};

double swo_cmsis_dap_throughput(unsigned packet_size, bool is_hid)
{
    double packets = is_hid ? HID_PACKETS_PER_SECOND : BULK_PACKETS_PER_SECOND;
    return fmin(packet_size * packets, CMSIS_DAP_BYTES);
}

const char *swo_probe_kind(size_t index)
{
    return index < SWO_COUNT(probes) ? probes[index].kind : NULL;
}

enum swo_status swo_probe_limits_of(const struct swo_settings *settings,
                                    struct swo_probe_limits *limits, struct swo_error *err)
{
    *limits = (struct swo_probe_limits){.label = "probe",
                                        .swo = true,
                                        .manchester = true,
                                        .max_hz = 100e6,
                                        .auto_hz = SWO_SAFE_PIN_HZ,
                                        .bytes_per_second = INFINITY};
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
        if (!wanted_hz && next.hz <= limits->auto_hz * 1.001 &&
            swo_pin_capacity(next.hz, protocol) <= limits->bytes_per_second * 1.001) {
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
