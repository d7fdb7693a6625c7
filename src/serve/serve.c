#include "serve/serve.h"

#include <time.h>

#include "serve/form.h"
#include "serve/routes.h"

#define REFRESH_NS 250000000

static enum swo_status route_state(void *context, const struct swo_request *request,
                                   struct swo_reply *reply, struct swo_error *err)
{
    (void)request, (void)err;
    struct swo_session *session = context;
    reply->json = swo_feed_copy(session->feed);
    return SWO_OK;
}

static const struct swo_route routes[] = {
    {"GET", "/api/state", route_state},
    {"GET", "/api/view/", swo_route_view},
    {"POST", "/api/open", swo_route_open},
    {"GET", "/api/files", swo_route_files},
    {"GET", "/api/variables", swo_route_variables},
    {"POST", "/api/record", swo_route_record},
    {"POST", "/api/stop", swo_route_stop},
    {0},
};

static enum swo_status run(struct swo_session *session, struct swo_error *err)
{
    const struct swo_serve_options *options = session->options;
    swo_feed_set(session->feed, "version", json_string(SWO_VERSION));
    swo_feed_set(session->feed, "config", swo_json_text(options->config));
    swo_feed_set(session->feed, "settings", swo_form_from_settings(options->settings));
    SWO_TRY(swo_shelf_open(session->shelf, SWO_SLOT_RECORDING, options->recording, err));

    struct swo_http *http;
    struct swo_http_options listening = {options->port, routes, session, session->feed};
    SWO_TRY(swo_http_start(&listening, &http, err));
    struct swo_run first = {.settings = options->settings, .duration = options->duration};
    enum swo_status status =
        options->record ? swo_runner_start(session->runner, &first, err) : SWO_OK;
    if (status == SWO_OK)
        options->ready(options->context, swo_http_url(http));
    while (status == SWO_OK && !*options->stop) {
        nanosleep(&(struct timespec){.tv_nsec = REFRESH_NS}, NULL);
        swo_shelf_refresh(session->shelf);
    }
    swo_runner_stop(session->runner);
    swo_http_stop(http);
    return status;
}

enum swo_status swo_serve(const struct swo_serve_options *options, struct swo_error *err)
{
    struct swo_session session = {.options = options, .feed = swo_feed_create()};
    session.shelf = swo_shelf_create(session.feed);
    session.runner = swo_runner_create(session.feed, session.shelf, options->scratch);
    enum swo_status status = run(&session, err);
    swo_runner_destroy(session.runner);
    swo_shelf_destroy(session.shelf);
    swo_feed_destroy(session.feed);
    return status;
}
