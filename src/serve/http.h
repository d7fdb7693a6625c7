/* HTTP on loopback. No request reaches a route or an asset without the token, a loopback Host and,
 * where the browser names one, our own Origin. Each connection has a thread. */
#ifndef SWO_SERVE_HTTP_H
#define SWO_SERVE_HTTP_H

#include "serve/page_state.h"
#include "serve/request.h"

/* The work of a GET is cancelled when its client goes. */
struct swo_http_route {
    const char *method, *path;
    swo_route_fn *run;
    bool streams;
};

struct swo_http_options {
    unsigned port;
    const struct swo_http_route *routes; /* ends with one that has no path */
    void *context;
    struct swo_page_state *page_state; /* served at /api/events */
};

struct swo_http;

enum swo_status swo_http_start(const struct swo_http_options *options, struct swo_http **http,
                               struct swo_error *err);
/* With the token. */
const char *swo_http_url(const struct swo_http *http);
/* Closes the page state, and waits for the requests in progress. */
void swo_http_stop(struct swo_http *http);

#endif
