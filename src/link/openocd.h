/* The OpenOCD back end, shared between its files. */
#ifndef SWO_LINK_OPENOCD_H
#define SWO_LINK_OPENOCD_H

#include "link/link.h"
#include "link/stream.h"
#include "link/tcl_trace.h"
#include "os/child.h"
#include "os/socket.h"

struct swo_openocd {
    struct swo_link link;
    struct swo_child *server; /* NULL when shared */
    struct swo_child *board;  /* the virtual one, or NULL */
    struct swo_endpoint endpoint;
    struct swo_tcl tcl;

    struct swo_stream trace_port; /* at most one of this and the next is open */
    struct swo_tcl_trace tcl_trace;
    char *undo_tpiu; /* the script that puts the server's TPIU object back, or NULL */
};

/* --openocd */
enum swo_status swo_openocd_share(const struct swo_settings *settings, struct swo_link **link,
                                  struct swo_error *err);

/* --probe. `probe` is a kind of real probe, or NULL to leave that to --openocd-config.
 * `environment` may be NULL. */
enum swo_status swo_openocd_start(const struct swo_settings *settings, const char *probe,
                                  const struct swo_link_options *options,
                                  const struct swo_words *environment, struct swo_openocd **openocd,
                                  struct swo_error *err);

/* What no real probe has. The first is as long as an ST-Link's; the second is the shim's. */
#define SWO_VIRTUAL_SERIAL "SWOSCOPEVIRTUALPROBE0001"
#define SWO_VIRTUAL_LOCATION "250-1"

/* An OpenOCD that we start prints this when it is ready. */
#define SWO_OPENOCD_READY "swoscope is attached"
#define SWO_TCL_DAP "[[target current] cget -dap]"

struct swo_debug_port;

/* Connects to a Tcl port. Takes over `server`, which may be NULL, even on failure. `bare` is what
 * we declared in place of a script, or NULL. */
enum swo_status swo_openocd_attach(const struct swo_endpoint *endpoint, struct swo_child *server,
                                   const struct swo_debug_port *bare, unsigned core_index,
                                   struct swo_openocd **attached, struct swo_error *err);

enum swo_status swo_openocd_start_receiver(struct swo_link *link,
                                           struct swo_receiver_request request,
                                           struct swo_receiver **receiver, struct swo_error *err);
void swo_openocd_stop_receiver(struct swo_link *link);

#endif
