/* A J-Link through SEGGER's own GDB server, which we start. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "chip/capabilities.h"
#include "link/backends.h"
#include "link/core.h"
#include "link/remote.h"
#include "link/stream.h"
#include "os/child.h"
#include "os/locate.h"

#define START_SECONDS 60
#define DEFAULT_SWD_HZ 4e6
#define UNKNOWN_DEVICE "Failed to get index for device name" /* Cortex-Debug issue 954 */

enum port {
    GDB_PORT,
    SWO_PORT,
    TELNET_PORT,
    PORT_COUNT,
};

struct segger {
    struct swo_remote remote;
    struct swo_child *server;
    unsigned ports[PORT_COUNT];
    struct swo_stream trace;
};

char *swo_segger_find(const char *folder)
{
    static const char *const names[] = {"JLinkGDBServerCLExe", "JLinkGDBServerCL"};
    char *found = NULL;
    for (size_t i = 0; i < SWO_COUNT(names) && !found; i++) {
        found = folder ? swo_locate_in(folder, names[i]) : swo_locate_on_path(names[i]);
        if (!found && !folder)
            found = swo_locate_in("/opt/SEGGER/JLink", names[i]);
    }
    return found;
}

static enum swo_status monitor(struct swo_link *link, const char *command, struct swo_error *err)
{
    return swo_remote_monitor((struct swo_remote *)link, command, err);
}

/* The server rounds a rate without saying so: round it first. */
static enum swo_status nearest_rate(struct segger *segger, double *hz, struct swo_error *err)
{
    SWO_TRY(swo_remote_monitor(&segger->remote, "SWO GetSpeedInfo", err));
    const char *info = swo_buffer_text(&segger->remote.console);
    const char *base_text = strstr(info, "Base frequency:"), *least_text = strstr(info, "MinDiv:");
    double base = base_text ? strtod(strchr(base_text, ':') + 1, NULL) : 0;
    double least = least_text ? strtod(strchr(least_text, ':') + 1, NULL) : 0;
    if (base <= 0 || least <= 0)
        return swo_fail_hint(err, SWO_BAD_INPUT, "probe_no_swo", "use --data-path polling",
                             "this J-Link cannot receive SWO");
    *hz = floor(base / fmax(least, round(base / *hz)));
    return SWO_OK;
}

static enum swo_status start_receiver(struct swo_link *link, struct swo_receiver_request request,
                                      struct swo_receiver **receiver, struct swo_error *err)
{
    struct segger *segger = (struct segger *)link;
    if (request.protocol == SWO_PROTOCOL_MANCHESTER)
        return swo_fail_hint(err, SWO_BAD_INPUT, "manchester_unsupported", "use --protocol nrz",
                             "a J-Link cannot receive Manchester");
    double hz = request.hz;
    SWO_TRY(nearest_rate(segger, &hz, err));
    SWO_TRY(swo_stream_connect(SWO_LOOPBACK, segger->ports[SWO_PORT], &segger->trace, err));
    segger->trace.receiver.hz = hz;
    *receiver = &segger->trace.receiver;

    /* EnableTarget is what other tools use, but it also writes the ITM. */
    char command[80];
    if (request.spare_itm) {
        snprintf(command, sizeof command, "qSeggerSWO:start:0:%x", (unsigned)hz);
        return swo_remote_ask(&segger->remote, command, err);
    }
    snprintf(command, sizeof command, "SWO EnableTarget %.0f %.0f 0x1 0", hz * 2, hz);
    return monitor(link, command, err);
}

static void stop_receiver(struct swo_link *link)
{
    struct segger *segger = (struct segger *)link;
    if (segger->trace.kind == SWO_STREAM_CLOSED)
        return;
    swo_stream_close(&segger->trace);
    swo_remote_ask(&segger->remote, "qSeggerSWO:stop", NULL);
}

/* The server keeps its own idea of whether the core runs, so it is told rather than bypassed. */
static enum swo_status halt(struct swo_link *link, struct swo_error *err)
{
    return monitor(link, "halt", err);
}

static enum swo_status resume(struct swo_link *link, struct swo_error *err)
{
    return monitor(link, "go", err);
}

static enum swo_status reset(struct swo_link *link, struct swo_error *err)
{
    return monitor(link, "reset", err);
}

static void close_link(struct swo_link *link)
{
    struct segger *segger = (struct segger *)link;
    swo_remote_close(&segger->remote);
    swo_child_stop(segger->server);
    free(segger);
}

static const struct swo_link_ops operations = {
    .read = swo_remote_read,
    .write = swo_remote_write,
    .start_receiver = start_receiver,
    .stop_receiver = stop_receiver,
    .halt = halt,
    .resume = resume,
    .was_reset = swo_core_was_reset,
    .reset = reset,
    .close = close_link,
};

static struct swo_words command_line(const struct swo_settings *settings, const char *program,
                                     const char *device, const unsigned ports[PORT_COUNT])
{
    static const char *const fixed[] = {"-if",    "SWD",        "-nohalt",        "-noir",
                                        "-nogui", "-singlerun", "-localhostonly", "1"};
    static const char *const port_flags[] = {"-port", "-swoport", "-telnetport"};
    struct swo_words words = {0};
    swo_words_add(&words, "%s", program);
    swo_words_add(&words, "-device");
    swo_words_add(&words, "%s", device);
    swo_words_add(&words, "-speed");
    swo_words_add(&words, "%.0f",
                  (settings->connection.swd_hz ? settings->connection.swd_hz : DEFAULT_SWD_HZ) /
                      1000);
    swo_words_add(&words, "-select");
    swo_words_add(&words, "usb%s%s", settings->connection.serial ? "=" : "",
                  settings->connection.serial ? settings->connection.serial : "");
    for (size_t i = 0; i < SWO_COUNT(fixed); i++)
        swo_words_add(&words, "%s", fixed[i]);
    for (size_t i = 0; i < PORT_COUNT; i++) {
        swo_words_add(&words, "%s", port_flags[i]);
        swo_words_add(&words, "%u", ports[i]);
    }
    return words;
}

static enum swo_status explain(struct swo_child *server, struct swo_error *err)
{
    if (swo_child_said(server, "Connecting to J-Link failed") ||
        swo_child_said(server, "Could not connect to J-Link"))
        return swo_fail_hint(err, SWO_SYSTEM, "no_probe", "check its cable, and --serial",
                             "SEGGER's server found no J-Link on USB");
    if (swo_child_said(server, "Could not connect to target"))
        return swo_fail_hint(err, SWO_SYSTEM, "no_target", "check the target's power and wires",
                             "the J-Link works, but no core answers it");
    char *log = swo_child_log(server), *errors = swo_log_errors(log);
    swo_error_set(err, SWO_SYSTEM, "gdb_server", "SEGGER's server did not start: %s", errors);
    swo_hint(err, "install OpenOCD 0.12 or later, which also drives a J-Link");
    free(errors);
    free(log);
    return SWO_SYSTEM;
}

static enum swo_status start_as(struct segger *segger, const struct swo_settings *settings,
                                const char *program, const char *device, struct swo_error *err)
{
    swo_free_ports(segger->ports, PORT_COUNT);
    struct swo_words words = command_line(settings, program, device, segger->ports);
    enum swo_status status = swo_child_start(&words, NULL, &segger->server, err);
    swo_words_free(&words);
    SWO_TRY(status);
    if (!swo_child_await(segger->server, "Waiting for GDB connection", START_SECONDS))
        return explain(segger->server, err);
    struct swo_endpoint endpoint = {SWO_LOOPBACK, segger->ports[GDB_PORT]};
    return swo_remote_connect(&segger->remote, &endpoint, err);
}

/* The server insists on a device by SEGGER's own name for it. With a part's, it resets that part
 * properly; a core's, such as "Cortex-M4", is enough for the rest. */
static enum swo_status start(struct segger *segger, const struct swo_settings *settings,
                             const char *program, struct swo_error *err)
{
    struct swo_capabilities named;
    SWO_TRY(swo_capabilities_assume(settings, &named, err));
    if (named.device[0] && !swo_core_named(named.device)) {
        enum swo_status status = start_as(segger, settings, program, named.device, err);
        if (status == SWO_OK || !segger->server || !swo_child_said(segger->server, UNKNOWN_DEVICE))
            return status;
        swo_child_stop(segger->server);
        segger->server = NULL;
    }
    return start_as(segger, settings, program,
                    named.core == swo_core_default() ? "Cortex-M4" : named.core->name, err);
}

enum swo_status swo_segger_open(const struct swo_settings *settings, const char *program,
                                struct swo_link **link, struct swo_error *err)
{
    struct segger *segger = swo_alloc(1, sizeof *segger);
    segger->remote.link = (struct swo_link){.ops = &operations,
                                            .probe = "jlink",
                                            .serves_rtt = true,
                                            .description = "J-Link through SEGGER's GDB server"};
    segger->remote.fd = -1;
    enum swo_status status = start(segger, settings, program, err);
    if (status == SWO_OK)
        *link = &segger->remote.link;
    else
        close_link(&segger->remote.link);
    return status;
}
