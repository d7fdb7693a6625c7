/* OpenOCD's Tcl port: commands and replies that end with byte 0x1A. */
#ifndef SWO_LINK_TCL_H
#define SWO_LINK_TCL_H

#include "base/buffer.h"

#define SWO_TCL_PATIENCE 20.0

/* Set `fd`, and zero the rest. */
struct swo_tcl {
    int fd;
    bool broken;            /* closed or out of step: every later call fails as SWO_LINK_LOST */
    double patience;        /* seconds for a reply; 0 is SWO_TCL_PATIENCE */
    unsigned resets, halts; /* notifications seen */
    /* OpenOCD 0.12.0 echoes every result to its log and to GDB, unless its code is `exit`. Later
     * versions close the connection on that code. */
    bool stops_echo;
    struct swo_buffer in;
    struct swo_buffer result;
};

void swo_tcl_close(struct swo_tcl *tcl);

/* Runs a script for its result. A Tcl error fails with the code "openocd". */
enum swo_status swo_tcl_ask(struct swo_tcl *tcl, struct swo_error *err, const char *format, ...)
    SWO_PRINTF(3);
/* Runs a script for its effect. The result, and an error's text, is what it logged. */
enum swo_status swo_tcl_run(struct swo_tcl *tcl, struct swo_error *err, const char *format, ...)
    SWO_PRINTF(3);

static inline const char *swo_tcl_result(const struct swo_tcl *tcl)
{
    return swo_buffer_text(&tcl->result);
}

/* Any text as one Tcl word, safe inside braces too. Free it. */
char *swo_tcl_quote(const char *text);

#endif
