/* What `view` and `demo` share: serving the page until Ctrl-C, and opening it in a browser. */
#ifndef SWO_CLI_BROWSE_H
#define SWO_CLI_BROWSE_H

#include "cli/command.h"
#include "serve/serve.h"

/* clang-format off */
#define SWO_BROWSE_FLAGS \
    {"port", "N", "The port to serve the page on, on 127.0.0.1. Default 0: a free one.", 0}, \
    {"no-open", NULL, "Print the page's address without opening a browser.", 0}
/* clang-format on */

/* `options` says what to show; the rest of it is filled in from `args`. */
enum swo_status swo_browse(const struct swo_args *args, struct swo_serve_options options,
                           struct swo_error *err);

#endif
