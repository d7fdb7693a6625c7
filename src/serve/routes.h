/* The routes of docs/tools/web-api.md. Each takes the server as its context. */
#ifndef SWO_SERVE_ROUTES_H
#define SWO_SERVE_ROUTES_H

#include "os/thread.h"
#include "serve/http.h"
#include "serve/runner.h"
#include "serve/serve.h"
#include "target/scan.h"

struct swo_server {
    const struct swo_serve_options *options;
    struct swo_page_state *page_state;
    struct swo_open_recordings *recordings;
    struct swo_runner *runner;
    struct swo_mutex scan_lock;
    struct swo_scan scan;
    char *scanned; /* which chip `scan` is of; NULL if none */
};

/* routes_recording.c */
swo_route_fn swo_route_view, swo_route_timeline, swo_route_open, swo_route_core;
/* routes_diff.c */
swo_route_fn swo_route_diff;
/* routes_capture.c */
swo_route_fn swo_route_record, swo_route_stop;
/* routes_plan.c */
swo_route_fn swo_route_plan, swo_route_scan, swo_route_doctor;
/* routes_config.c */
swo_route_fn swo_route_save;
/* Puts "config", "settings" and "output" into the page state. */
void swo_server_publish_config(struct swo_server *server);
/* routes_files.c */
swo_route_fn swo_route_files, swo_route_variables;

#endif
