#include "serve/form.h"
#include "serve/routes.h"

enum swo_status swo_route_record(void *context, const struct swo_request *request,
                                 struct swo_reply *reply, struct swo_error *err)
{
    struct swo_server *server = context;
    const char *path = swo_json_get_text(request->body, "output");
    struct swo_settings settings;
    struct swo_run_request run = {
        .settings = &settings,
        .path = path[0] ? path : NULL,
        .force = swo_json_get_bool(request->body, "force"),
    };
    SWO_TRY(swo_form_duration(request->body, &run.duration, err));
    SWO_TRY(swo_form_to_settings(request->body, &settings, err));
    enum swo_status status = swo_runner_start(server->runner, &run, err);
    if (status == SWO_OK)
        swo_page_state_set(server->page_state, "settings", swo_form_from_settings(&settings));
    swo_settings_free(&settings);
    reply->json = swo_page_state_copy(server->page_state);
    return status;
}

enum swo_status swo_route_stop(void *context, const struct swo_request *request,
                               struct swo_reply *reply, struct swo_error *err)
{
    (void)request, (void)err;
    struct swo_server *server = context;
    swo_runner_stop(server->runner);
    reply->json = swo_json_result();
    return SWO_OK;
}
