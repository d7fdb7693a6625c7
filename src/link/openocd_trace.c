/* The probe's SWO receiver, which OpenOCD starts only as part of enabling a TPIU object. */
#include "link/openocd.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "chip/probes.h"

#define PORT_ATTEMPTS 5
#define SMALLEST_BUFFER 4096.0 /* bytes of trace that an ST-Link or DAPLink holds */
#define STLINK_LIMIT "SWO frequency higher than "

/* OpenOCD refuses a rate that its own prescaler misses by 3 %. We write the real prescaler
 * afterwards, so we claim a clock that suits whatever rate the probe settles on. Its arithmetic
 * overflows above the limit. */
#define CLAIMED_PRESCALER 32
#define CLAIMED_CLOCK_LIMIT 1.4e9

static const char *protocol_name(enum swo_protocol protocol)
{
    return protocol == SWO_PROTOCOL_MANCHESTER ? "manchester" : "uart";
}

/* The server's own object for this unit if it has one, since an object cannot be deleted. Gives
 * its name as a Tcl word. */
static enum swo_status find_tpiu(struct swo_tcl *tcl, struct swo_receiver_request request,
                                 char **tpiu, struct swo_error *err)
{
    SWO_TRY(swo_tcl_ask(tcl, err,
                        "set core [target current]; set port %d; set found {}; "
                        "if {$port < 0 && ([catch {$core cget -ap-num} port] || "
                        "![string is integer -strict $port] || $port < 0)} {set port 0}; "
                        "foreach t [tpiu names] {if {[$t cget -ap-num] == $port && "
                        "[$t cget -baseaddr] == %u} {set found $t}}; "
                        "if {$found eq {}} {set found swoscope.tpiu[llength [tpiu names]]; "
                        "tpiu create $found -dap [$core cget -dap] -ap-num $port -baseaddr %u}; "
                        "set found",
                        request.port, request.unit, request.unit));
    *tpiu = swo_tcl_quote(swo_tcl_result(tcl));
    return SWO_OK;
}

/* Nothing tells this but the refusal to configure. */
static bool is_enabled(struct swo_tcl *tcl, const char *tpiu)
{
    return swo_tcl_ask(tcl, NULL, "%s configure -port-width [%s cget -port-width]", tpiu, tpiu) !=
           SWO_OK;
}

/* The TCP port that an enabled object already serves this protocol on, or 0. */
static unsigned served_port(struct swo_tcl *tcl, const char *tpiu, enum swo_protocol protocol)
{
    if (swo_tcl_ask(tcl, NULL, "%s cget -protocol", tpiu) != SWO_OK ||
        strcmp(swo_tcl_result(tcl), protocol_name(protocol)) != 0 ||
        swo_tcl_ask(tcl, NULL, "%s cget -output", tpiu) != SWO_OK || swo_tcl_result(tcl)[0] != ':')
        return 0;
    return (unsigned)strtoul(swo_tcl_result(tcl) + 1, NULL, 0);
}

static enum swo_status remember_state(struct swo_openocd *openocd, const char *tpiu, bool enabled,
                                      struct swo_error *err)
{
    static const char *const options[] = {"protocol", "traceclk", "pin-freq", "formatter",
                                          "output"};
    struct swo_buffer undo = {0};
    swo_buffer_printf(&undo, "%s disable; %s configure", tpiu, tpiu);
    for (size_t i = 0; i < SWO_COUNT(options); i++) {
        enum swo_status status = swo_tcl_ask(&openocd->tcl, err, "%s cget -%s", tpiu, options[i]);
        if (status != SWO_OK) {
            swo_buffer_free(&undo);
            return status;
        }
        char *value = swo_tcl_quote(swo_tcl_result(&openocd->tcl));
        swo_buffer_printf(&undo, " -%s %s", options[i], value);
        free(value);
    }
    if (enabled)
        swo_buffer_printf(&undo, "; %s enable", tpiu);
    openocd->undo_tpiu = (char *)undo.data;
    return SWO_OK;
}

static enum swo_status explain_refusal(struct swo_openocd *openocd,
                                       struct swo_receiver_request request, struct swo_error *err)
{
    const char *log = swo_tcl_result(&openocd->tcl), *probe = swo_probe_title(openocd->link.probe);
    bool protocol = strstr(log, "protocol") || strstr(log, "trace mode");
    if (openocd->tcl.broken)
        return SWO_SYSTEM;
    if (protocol && request.protocol == SWO_PROTOCOL_MANCHESTER)
        return swo_fail_hint(err, SWO_BAD_INPUT, "manchester_unsupported", "use --protocol nrz",
                             "the %s or the chip cannot use Manchester", probe);
    if (strstr(log, "does not support protocol") || strstr(log, "Unable to read"))
        return swo_fail_hint(err, SWO_BAD_INPUT, "no_swo_pin",
                             "name the part with --device, or use --data-path polling",
                             "the chip has no SWO unit at 0x%08x that sends NRZ", request.unit);
    const char *limit = strstr(log, STLINK_LIMIT);
    if (limit)
        openocd->link.swo_max_hz = strtod(limit + strlen(STLINK_LIMIT), NULL);
    if (limit)
        return swo_fail_hint(err, SWO_BAD_INPUT, "swo_rate", "give a lower --swo-freq, or auto",
                             "this ST-Link takes at most %s, not %s",
                             swo_show_rate(openocd->link.swo_max_hz).text,
                             swo_show_rate(request.hz).text);
    if (strstr(log, "frequency") || strstr(log, "baudrate") || strstr(log, "Baudrate"))
        return swo_fail_hint(err, SWO_BAD_INPUT, "swo_rate", "give a lower --swo-freq, or auto",
                             "the %s cannot receive at %s", probe, swo_show_rate(request.hz).text);
    if (protocol || strstr(log, "support") || strstr(log, "adapter's trace"))
        return swo_fail_hint(err, SWO_BAD_INPUT, "probe_no_swo",
                             "use --data-path polling, or a probe that receives SWO",
                             "the %s cannot receive SWO", probe);
    swo_wrap(err, "cannot start the SWO receiver");
    return SWO_SYSTEM;
}

static enum swo_status enable(struct swo_openocd *openocd, const char *tpiu,
                              struct swo_receiver_request request, unsigned *port,
                              struct swo_error *err)
{
    double clock = request.hz * fmin(CLAIMED_PRESCALER, floor(CLAIMED_CLOCK_LIMIT / request.hz));
    for (int attempt = 1;; attempt++) {
        swo_free_ports(port, 1);
        if (swo_tcl_run(&openocd->tcl, err,
                        "%s disable; %s configure -protocol %s -traceclk %.0f -pin-freq %.0f "
                        "-formatter 0 -output :%u; %s enable",
                        tpiu, tpiu, protocol_name(request.protocol), clock, request.hz, *port,
                        tpiu) == SWO_OK)
            return SWO_OK;
        if (attempt == PORT_ATTEMPTS || !strstr(swo_tcl_result(&openocd->tcl), "TCP port"))
            return explain_refusal(openocd, request, err);
    }
}

static enum swo_status listen_to(struct swo_openocd *openocd, const char *tpiu,
                                 struct swo_receiver_request request,
                                 struct swo_receiver **receiver, struct swo_error *err)
{
    struct swo_tcl *tcl = &openocd->tcl;
    bool enabled = is_enabled(tcl, tpiu);
    /* Others may be reading a port that is already open: join them, at their rate. */
    unsigned port = enabled ? served_port(tcl, tpiu, request.protocol) : 0;
    if (!port) {
        SWO_TRY(remember_state(openocd, tpiu, enabled, err));
        SWO_TRY(enable(openocd, tpiu, request, &port, err));
    }
    const char *probe = openocd->link.probe;
    if (probe && strncmp(probe, "stlink", strlen("stlink")) == 0) {
        *receiver = &openocd->tcl_trace.receiver;
        SWO_TRY(swo_tcl_trace_open(&openocd->endpoint, tcl->stops_echo, &openocd->tcl_trace, err));
    } else {
        *receiver = &openocd->trace_port.receiver;
        SWO_TRY(swo_stream_connect(openocd->endpoint.host, port, &openocd->trace_port, err));
    }
    /* By its reply OpenOCD has accepted the connection, so that no byte is discarded. */
    SWO_TRY(swo_tcl_ask(tcl, err, "%s cget -pin-freq", tpiu));
    (*receiver)->hz = strtod(swo_tcl_result(tcl), NULL);
    if ((*receiver)->hz > 0 && !(probe && strcmp(probe, "jlink") == 0))
        openocd->link.request_seconds =
            SMALLEST_BUFFER / 2 / swo_pin_capacity((*receiver)->hz, request.protocol);
    return SWO_OK;
}

enum swo_status swo_openocd_start_receiver(struct swo_link *link,
                                           struct swo_receiver_request request,
                                           struct swo_receiver **receiver, struct swo_error *err)
{
    struct swo_openocd *openocd = (struct swo_openocd *)link;
    char *tpiu = NULL;
    SWO_TRY(find_tpiu(&openocd->tcl, request, &tpiu, err));
    enum swo_status status = listen_to(openocd, tpiu, request, receiver, err);
    if (status != SWO_OK)
        swo_openocd_stop_receiver(link);
    free(tpiu);
    return status;
}

void swo_openocd_stop_receiver(struct swo_link *link)
{
    struct swo_openocd *openocd = (struct swo_openocd *)link;
    /* First, since OpenOCD may be blocked writing to it. */
    link->request_seconds = 0;
    swo_stream_close(&openocd->trace_port);
    swo_tcl_trace_close(&openocd->tcl_trace);
    if (openocd->undo_tpiu)
        swo_tcl_run(&openocd->tcl, NULL, "%s", openocd->undo_tpiu);
    free(openocd->undo_tpiu);
    openocd->undo_tpiu = NULL;
}
