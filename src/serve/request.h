/* What a route is given, and what it answers. */
#ifndef SWO_SERVE_REQUEST_H
#define SWO_SERVE_REQUEST_H

#include <stdio.h>

#include "base/json.h"
#include "settings/settings.h"

struct swo_request {
    char *rest;                          /* of the path, after a route that ends with '/' */
    struct swo_setting_text *parameters; /* of the URL, in order, without the token */
    size_t parameter_count;
    json_t *body; /* of a POST: an object */
    int socket;
};

/* The last value of a parameter, or NULL. */
const char *swo_request_parameter(const struct swo_request *request, const char *name);
/* Whether its client has gone. Takes a `swo_request`. */
bool swo_request_is_abandoned(void *request);
void swo_request_free(struct swo_request *request);

/* A route fills in `json`, or `type` and `data`. The server releases them. A route that streams
 * sets `type`, and then writes to `stream`. */
struct swo_reply {
    json_t *json;
    const char *type;
    char *data;
    size_t size;
    FILE *stream;
};

typedef enum swo_status swo_route_fn(void *context, const struct swo_request *request,
                                     struct swo_reply *reply, struct swo_error *err);

#endif
