/* The control channel's commands, which inject faults; docs/virtual-board/virtual-probes.md lists
 * them. */
#ifndef BOARD_PROBE_CONTROL_H
#define BOARD_PROBE_CONTROL_H

#include "probe.h"

#define CONTROL_REPLY_SIZE (BOARD_MESSAGE_SIZE + 16)

/* Zero-initialise, and set `probe`. The flags are for the serving loop to act on. */
struct control {
    struct probe *probe;
    bool unwired, unplugged, denied, quit;
};

/* Runs one line, which it may change. The reply starts with "ok" or "error" and has no line end. */
void control_run(struct control *control, char *line, char reply[CONTROL_REPLY_SIZE]);

#endif
