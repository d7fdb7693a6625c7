/* The routes of docs/web.md. Each takes the session as its context. */
#ifndef SWO_SERVE_ROUTES_H
#define SWO_SERVE_ROUTES_H

#include "serve/http.h"
#include "serve/runner.h"
#include "serve/serve.h"

struct swo_session {
    const struct swo_serve_options *options;
    struct swo_feed *feed;
    struct swo_shelf *shelf;
    struct swo_runner *runner;
};

/* routes_recording.c */
swo_route_fn swo_route_view, swo_route_open;
/* routes_capture.c */
swo_route_fn swo_route_record, swo_route_stop;
/* routes_files.c */
swo_route_fn swo_route_files, swo_route_variables;

#endif
