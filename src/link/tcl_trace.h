/* An ST-Link's bytes through a Tcl connection of their own. OpenOCD sends one message for each time
 * that it empties the probe, so this shows when the probe's buffer was full. Its trace port, and
 * the probe itself, do not tell. */
#ifndef SWO_LINK_TCL_TRACE_H
#define SWO_LINK_TCL_TRACE_H

#include "link/receiver.h"
#include "link/tcl.h"
#include "os/socket.h"

/* All zeros is closed. */
struct swo_tcl_trace {
    struct swo_receiver receiver;
    struct swo_tcl tcl;
};

enum swo_status swo_tcl_trace_open(const struct swo_endpoint *endpoint, bool stops_echo,
                                   struct swo_tcl_trace *trace, struct swo_error *err);
/* Harmless once closed. */
void swo_tcl_trace_close(struct swo_tcl_trace *trace);

#endif
