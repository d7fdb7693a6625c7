#include "serve/respond.h"

#include <string.h>

#include "base/alloc.h"

#define EVENT_BLOCK 4096

static const char *const headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src data:; "
     "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'"},
    {"Cache-Control", "no-store"},
    {"Cross-Origin-Opener-Policy", "same-origin"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    /* Under "no-referrer" a browser may send its own page's Origin as "null". */
    {"Referrer-Policy", "same-origin"},
    {"X-Content-Type-Options", "nosniff"},
};

unsigned swo_http_code(enum swo_status status)
{
    return status == SWO_OK       ? MHD_HTTP_OK
           : status == SWO_SYSTEM ? MHD_HTTP_INTERNAL_SERVER_ERROR
                                  : MHD_HTTP_BAD_REQUEST;
}

enum MHD_Result swo_respond_with(struct MHD_Connection *connection, unsigned code, const char *type,
                                 struct MHD_Response *response)
{
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    for (size_t i = 0; i < SWO_COUNT(headers); i++)
        MHD_add_response_header(response, headers[i][0], headers[i][1]);
    enum MHD_Result result = MHD_queue_response(connection, code, response);
    MHD_destroy_response(response);
    return result;
}

void swo_reply_free(struct swo_reply *reply)
{
    json_decref(reply->json);
    free(reply->data);
    *reply = (struct swo_reply){0};
}

enum MHD_Result swo_respond(struct MHD_Connection *connection, unsigned code,
                            struct swo_reply *reply)
{
    if (reply->json) {
        reply->type = "application/json";
        reply->data = json_dumps(reply->json, SWO_JSON_FLAGS | JSON_COMPACT);
        reply->size = reply->data ? strlen(reply->data) : 0;
    }
    struct MHD_Response *response =
        MHD_create_response_from_buffer(reply->size, reply->data, MHD_RESPMEM_MUST_COPY);
    enum MHD_Result result = swo_respond_with(connection, code, reply->type, response);
    swo_reply_free(reply);
    return result;
}

enum MHD_Result swo_respond_error(struct MHD_Connection *connection, unsigned code,
                                  const struct swo_error *err)
{
    return swo_respond(connection, code, &(struct swo_reply){.json = swo_json_error(err)});
}

enum MHD_Result swo_respond_asset(struct MHD_Connection *connection, const struct swo_asset *asset,
                                  const char *token)
{
    static const char placeholder[] = "@TOKEN@";
    bool is_html = strstr(asset->type, "text/html") != NULL;
    const char *at = (const char *)asset->data, *end = at + asset->size;
    struct swo_buffer text = {0};
    for (const char *found; is_html && (found = strstr(at, placeholder));) {
        swo_buffer_printf(&text, "%.*s%s", (int)(found - at), at, token);
        at = found + strlen(placeholder);
    }
    swo_buffer_append(&text, at, (size_t)(end - at));
    struct swo_reply reply = {.type = asset->type, .data = (char *)text.data, .size = text.size};
    return swo_respond(connection, MHD_HTTP_OK, &reply);
}

struct subscriber {
    struct swo_page_state *page_state;
    uint64_t seen;
    struct swo_buffer unsent;
};

static ssize_t read_events(void *context, uint64_t position, char *out, size_t room)
{
    (void)position;
    struct subscriber *subscriber = context;
    if (!subscriber->unsent.size &&
        !swo_page_state_next(subscriber->page_state, &subscriber->seen, &subscriber->unsent))
        return MHD_CONTENT_READER_END_OF_STREAM;
    size_t size = SWO_MIN(room, subscriber->unsent.size);
    memcpy(out, subscriber->unsent.data, size);
    swo_buffer_consume(&subscriber->unsent, size);
    return (ssize_t)size;
}

static void unsubscribe(void *context)
{
    struct subscriber *subscriber = context;
    swo_buffer_free(&subscriber->unsent);
    free(subscriber);
}

enum MHD_Result swo_respond_events(struct MHD_Connection *connection,
                                   struct swo_page_state *page_state)
{
    struct subscriber *subscriber = swo_alloc(1, sizeof *subscriber);
    subscriber->page_state = page_state;
    return swo_respond_with(connection, MHD_HTTP_OK, "text/event-stream",
                            MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, EVENT_BLOCK,
                                                              read_events, subscriber,
                                                              unsubscribe));
}
