#include <string.h>

#include "report/report.h"
#include "serve/routes.h"
#include "views/timeline.h"

struct view_call {
    const struct swo_request *request;
    struct swo_reply *reply;
    const struct swo_view *view;
    enum swo_output output;
};

static enum swo_status choose_output(struct view_call *call, struct swo_error *err)
{
    static const char *const formats[][2] = {
        [SWO_OUTPUT_TEXT] = {"text", "text/plain; charset=utf-8"},
        [SWO_OUTPUT_JSON] = {"json", "application/json"},
        [SWO_OUTPUT_CSV] = {"csv", "text/csv; charset=utf-8"},
    };
    const char *format = swo_request_parameter(call->request, "format");
    for (call->output = SWO_OUTPUT_TEXT; call->output <= SWO_OUTPUT_CSV; call->output++) {
        call->reply->type = formats[call->output][1];
        if (strcmp(format ? format : "json", formats[call->output][0]) == 0)
            return SWO_OK;
    }
    return swo_fail_hint(err, SWO_BAD_INPUT, "usage", "give json, csv or text",
                         "there is no format '%s'", format);
}

static enum swo_status parse_query(const struct swo_request *request,
                                   struct swo_recording *recording, struct swo_query *query,
                                   struct swo_error *err)
{
    *query = swo_query_all();
    query->sql = swo_request_parameter(request, "sql");
    for (size_t i = 0; i < request->parameter_count; i++) {
        const struct swo_setting_text *parameter = &request->parameters[i];
        if (!swo_is_listed(parameter->name, "format sql baseline"))
            SWO_TRY(swo_query_set(query, recording, parameter->name, parameter->value, err));
    }
    return SWO_OK;
}

static enum swo_status write_view(void *context, struct swo_recording *recording,
                                  struct swo_error *err)
{
    struct view_call *call = context;
    struct swo_query query;
    SWO_TRY(parse_query(call->request, recording, &query, err));
    return swo_report_view(call->reply->stream, call->output, recording, call->view, &query, err);
}

enum swo_status swo_route_view(void *context, const struct swo_request *request,
                               struct swo_reply *reply, struct swo_error *err)
{
    struct swo_server *server = context;
    struct view_call call = {.request = request, .reply = reply};
    SWO_TRY(swo_view_find(request->rest, &call.view, err));
    SWO_TRY(choose_output(&call, err));
    enum swo_slot slot =
        swo_request_parameter(request, "baseline") ? SWO_SLOT_BASELINE : SWO_SLOT_RECORDING;
    return swo_open_recordings_use(server->recordings, slot, write_view, &call, err);
}

/* The timeline's arrays as doubles, then its JSON, then the count of those doubles as one more. */
static enum swo_status write_timeline(void *context, struct swo_recording *recording,
                                      struct swo_error *err)
{
    struct view_call *call = context;
    struct swo_query query;
    SWO_TRY(parse_query(call->request, recording, &query, err));
    struct swo_buffer body = {0};
    json_t *result = swo_json_result();
    swo_json_add_array(result, "notes");
    enum swo_status status = swo_timeline_describe(recording, &query, result, &body, err);
    swo_view_note_damage(recording, result);
    size_t doubles = body.size / sizeof(double);
    char *text = json_dumps(result, SWO_JSON_FLAGS | JSON_COMPACT);
    swo_buffer_printf(&body, "%s", text ? text : "{}");
    swo_buffer_append(&body, &(double){(double)doubles}, sizeof(double));
    free(text);
    json_decref(result);
    if (status == SWO_OK)
        *call->reply = (struct swo_reply){
            .type = "application/octet-stream", .data = (char *)body.data, .size = body.size};
    else
        swo_buffer_free(&body);
    return status;
}

enum swo_status swo_route_timeline(void *context, const struct swo_request *request,
                                   struct swo_reply *reply, struct swo_error *err)
{
    struct swo_server *server = context;
    struct view_call call = {.request = request, .reply = reply};
    return swo_open_recordings_use(server->recordings, SWO_SLOT_RECORDING, write_timeline, &call,
                                   err);
}

enum swo_status swo_route_open(void *context, const struct swo_request *request,
                               struct swo_reply *reply, struct swo_error *err)
{
    struct swo_server *server = context;
    bool baseline = swo_json_get_bool(request->body, "baseline");
    const char *path = swo_json_get_text(request->body, "path");
    if (!baseline && swo_runner_is_capturing(server->runner))
        return swo_fail_hint(err, SWO_BAD_INPUT, "busy", "press Stop first",
                             "a capture is running, and the views show it");
    SWO_TRY(swo_open_recordings_open(server->recordings,
                                     baseline ? SWO_SLOT_BASELINE : SWO_SLOT_RECORDING,
                                     path[0] ? path : NULL, err));
    reply->json = swo_page_state_copy(server->page_state);
    return SWO_OK;
}

enum swo_status swo_route_core(void *context, const struct swo_request *request,
                               struct swo_reply *reply, struct swo_error *err)
{
    struct swo_server *server = context;
    SWO_TRY(swo_open_recordings_choose_core(server->recordings,
                                            swo_json_get_text(request->body, "core-index"), err));
    reply->json = swo_page_state_copy(server->page_state);
    return SWO_OK;
}
