#include "serve/request.h"

#include <stdlib.h>
#include <string.h>

#include "os/socket.h"

const char *swo_request_parameter(const struct swo_request *request, const char *name)
{
    for (size_t i = request->parameter_count; i--;)
        if (strcmp(request->parameters[i].name, name) == 0)
            return request->parameters[i].value;
    return NULL;
}

bool swo_request_is_abandoned(void *request)
{
    return swo_socket_peer_has_gone(((const struct swo_request *)request)->socket);
}

void swo_request_free(struct swo_request *request)
{
    for (size_t i = 0; i < request->parameter_count; i++) {
        free(request->parameters[i].name);
        free(request->parameters[i].value);
    }
    free(request->parameters);
    free(request->rest);
    json_decref(request->body);
}
