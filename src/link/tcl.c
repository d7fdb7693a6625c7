#include "link/tcl.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "link/link.h"
#include "os/child.h"
#include "os/descriptor.h"
#include "os/socket.h"

#define END '\x1a'

void swo_tcl_close(struct swo_tcl *tcl)
{
    if (tcl->fd >= 0)
        swo_descriptor_close(tcl->fd);
    swo_buffer_free(&tcl->in);
    swo_buffer_free(&tcl->result);
    *tcl = (struct swo_tcl){.fd = -1, .broken = true};
}

char *swo_tcl_quote(const char *text)
{
    struct swo_buffer word = {0};
    swo_buffer_printf(&word, "\"");
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        /* Three octal digits, because some Tcl versions let \x swallow what follows. */
        bool plain = isalnum(*at) || strchr("_./:-", *at) || *at >= 0x80;
        swo_buffer_printf(&word, plain ? "%c" : "\\%03o", *at);
    }
    swo_buffer_printf(&word, "\"");
    return (char *)word.data;
}

/* Leaves the next message that is not a notification in `result`. */
static bool receive_reply(struct swo_tcl *tcl)
{
    double deadline = swo_monotonic_seconds() + (tcl->patience ? tcl->patience : SWO_TCL_PATIENCE);
    for (;;) {
        const uint8_t *end = tcl->in.size ? memchr(tcl->in.data, END, tcl->in.size) : NULL;
        if (!end) {
            if (!swo_socket_receive(tcl->fd, &tcl->in, deadline))
                return false;
            continue;
        }
        swo_buffer_clear(&tcl->result);
        swo_buffer_append(&tcl->result, tcl->in.data, (size_t)(end - tcl->in.data));
        swo_buffer_consume(&tcl->in, tcl->result.size + 1);
        const char *message = swo_tcl_result(tcl);
        if (strncmp(message, "type ", 5) != 0)
            return true;
        tcl->resets += strstr(message, "target_reset") != NULL;
        tcl->halts += strstr(message, "halted") != NULL;
    }
}

static enum swo_status evaluate(struct swo_tcl *tcl, bool capture, const char *format,
                                va_list arguments, struct swo_error *err)
{
    char *script = NULL;
    if (vasprintf(&script, format, arguments) < 0)
        abort();
    /* Errors look like results, so the code goes in front. `apply` keeps our variable out of the
     * server's. */
    char *request = swo_format("%s [apply {{} {format {%%d %%s} [catch {%s%s%s} r] $r}}]%c",
                               tcl->stops_echo ? "return -level 0 -code exit" : "format %s",
                               capture ? "capture {" : "", script, capture ? "}" : "", END);
    tcl->broken =
        tcl->broken || !swo_socket_send(tcl->fd, request, strlen(request)) || !receive_reply(tcl);
    free(request);
    free(script);
    if (tcl->broken)
        return swo_fail_hint(err, SWO_SYSTEM, SWO_LINK_LOST,
                             "check that the probe is plugged in and OpenOCD is still running",
                             "OpenOCD stopped answering");

    const char *reply = swo_tcl_result(tcl);
    bool succeeded = strncmp(reply, "0 ", 2) == 0;
    swo_buffer_consume(&tcl->result, SWO_MIN(strcspn(reply, " ") + 1, tcl->result.size));
    if (succeeded)
        return SWO_OK;
    char *errors = swo_log_errors(swo_tcl_result(tcl));
    swo_error_set(err, SWO_SYSTEM, "openocd", "OpenOCD failed: %s", errors);
    free(errors);
    return SWO_SYSTEM;
}

enum swo_status swo_tcl_ask(struct swo_tcl *tcl, struct swo_error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    enum swo_status status = evaluate(tcl, false, format, arguments, err);
    va_end(arguments);
    return status;
}

enum swo_status swo_tcl_run(struct swo_tcl *tcl, struct swo_error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    enum swo_status status = evaluate(tcl, true, format, arguments, err);
    va_end(arguments);
    return status;
}
