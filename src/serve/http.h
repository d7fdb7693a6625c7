/* HTTP on loopback. No request reaches a route or an asset without the token, a loopback Host and,
 * where the browser names one, our own Origin. Each connection has a thread. */
#ifndef SWO_SERVE_HTTP_H
#define SWO_SERVE_HTTP_H

#include <stdio.h>

#include "serve/page_state.h"
#include "settings/settings.h"

struct swo_request {
    const char *rest;                    /* of the path, after a route that ends with '/' */
    struct swo_setting_text *parameters; /* of the URL, in order, without the token */
    size_t parameter_count;
    const json_t *body; /* of a POST: an object */
};

/* The last value of a parameter, or NULL. */
const char *swo_request_parameter(const struct swo_request *request, const char *name);

/* A route fills in `json`, or `type` and either `data` or `file`. The server releases them. */
struct swo_reply {
    json_t *json;
    const char *type;
    char *data;
    size_t size;
    FILE *file;
};

typedef enum swo_status swo_route_fn(void *context, const struct swo_request *request,
                                     struct swo_reply *reply, struct swo_error *err);

struct swo_http_route {
    const char *method, *path;
    swo_route_fn *run;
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
