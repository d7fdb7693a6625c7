#include "cli/browse.h"

#include <stdlib.h>

#include "os/process.h"
#include "os/signals.h"
#include "report/print.h"

static volatile sig_atomic_t interrupted;

static void on_signal(int number)
{
    (void)number;
    interrupted = 1;
}

static void announce(void *context, const char *url)
{
    const struct swo_args *args = context;
    if (args->output == SWO_OUTPUT_JSON)
        printf("{\"schema\": 1, \"url\": \"%s\"}\n", url);
    else
        puts(url);
    fflush(stdout);
    bool opened = !swo_args_switch(args, "no-open") && swo_open_in_browser(url);
    fprintf(stderr, "%s Ctrl-C stops.\n",
            opened ? "Opening it in your browser." : "Open that address in a browser.");
}

enum swo_status swo_browse(const struct swo_args *args, struct swo_serve_options options,
                           struct swo_error *err)
{
    uint64_t port = 0;
    SWO_TRY(swo_args_unsigned(args, "port", UINT16_MAX, &port, err));
    options.port = (unsigned)port;
    options.config = swo_args_text(args, "config");
    options.ready = announce;
    options.context = (void *)args;
    options.stop = &interrupted;

    swo_on_stop_request(on_signal, SWO_STOP_ONCE);
    swo_survive_closed_pipes();
    return swo_serve(&options, err);
}
