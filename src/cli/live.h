/* A capture in the terminal, for `record` and `demo`. */
#ifndef SWO_CLI_LIVE_H
#define SWO_CLI_LIVE_H

#include "capture/capture.h"
#include "cli/command.h"

/* Records as `args->settings`, --output, --force and --duration say, and prints the outcome. */
enum swo_status swo_record_live(struct swo_args *args, struct swo_error *err);

/* Makes Ctrl-C, SIGTERM and a hang-up stop `capture`, until called with NULL. One that comes
 * seconds after the first ends the program. */
void swo_stop_on_signals(struct swo_capture *capture);

#endif
