#include "link/openocd_holder.h"

#include <string.h>

#include "base/alloc.h"
#include "link/openocd.h"
#include "os/usb.h"

#define UNSTATED (-1)
#define USUAL_PORT 6666

/* The last "tcl_port N" or "tcl port N" of a command line: 0 if it is disabled or left to chance.
 */
static long stated_port(const char *command_line)
{
    long port = UNSTATED;
    for (const char *at = command_line; (at = strstr(at, "tcl")); at++)
        if ((at[3] == '_' || at[3] == ' ') && strncmp(at + 4, "port ", strlen("port ")) == 0)
            port = (long)SWO_MIN(strtoul(at + strlen("tcl_port "), NULL, 10), UINT16_MAX);
    return port;
}

bool swo_openocd_blame_holder(const char *processes, const char *probe_title, bool any_device,
                              struct swo_error *err)
{
    long process = 0;
    char *command_line = swo_usb_user_named(processes, "openocd", any_device, &process);
    if (!command_line)
        return false;
    long port = stated_port(command_line);
    bool is_swoscopes = strstr(command_line, SWO_OPENOCD_READY);
    free(command_line);

    swo_error_set(err, SWO_SYSTEM, "probe_busy", "%s (process %ld) holds the %s",
                  is_swoscopes ? "the OpenOCD of another swoscope" : "another OpenOCD", process,
                  probe_title);
    if (is_swoscopes)
        swo_hint(err, "stop that swoscope first");
    else if (port == UNSTATED)
        swo_hint(err,
                 "share it with --openocd " SWO_LOOPBACK ":%d, unless its scripts set another "
                 "tcl_port",
                 USUAL_PORT);
    else if (port)
        swo_hint(err, "share it with --openocd " SWO_LOOPBACK ":%ld", port);
    else
        swo_hint(err,
                 "start it with -c \"tcl_port %d\", and share it with --openocd " SWO_LOOPBACK
                 ":%d",
                 USUAL_PORT, USUAL_PORT);
    return true;
}
