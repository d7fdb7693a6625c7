/* Another OpenOCD on this computer that may hold the probe. */
#ifndef SWO_LINK_OPENOCD_HOLDER_H
#define SWO_LINK_OPENOCD_HOLDER_H

#include <stdbool.h>

#include "base/error.h"

/* If the user runs an OpenOCD with a USB device open, makes `err` a "probe_busy" that names it and
 * the flag that shares it, and returns true. `processes` is SWO_PROCESSES. */
bool swo_openocd_blame_holder(const char *processes, const char *probe_title, bool any_device,
                              struct swo_error *err);

#endif
