#include <string.h>

#include "compare/diff.h"
#include "report/print.h"
#include "serve/routes.h"

struct diff_call {
    struct swo_open_recordings *recordings;
    struct swo_recording *baseline;
    json_t **result;
};

static enum swo_status with_both(void *context, struct swo_recording *recording,
                                 struct swo_error *err)
{
    struct diff_call *call = context;
    struct swo_catalogue before = {0}, after = {0};
    enum swo_status status = swo_catalogue_load(&before, call->baseline, SWO_WHOLE, err);
    if (status == SWO_OK)
        status = swo_catalogue_load(&after, recording, SWO_WHOLE, err);
    if (status == SWO_OK)
        *call->result = swo_diff((struct swo_pair){&before, &after});
    swo_catalogue_free(&before);
    swo_catalogue_free(&after);
    return status;
}

static enum swo_status with_baseline(void *context, struct swo_recording *baseline,
                                     struct swo_error *err)
{
    struct diff_call *call = context;
    call->baseline = baseline;
    return swo_open_recordings_use(call->recordings, SWO_SLOT_RECORDING, with_both, call, err);
}

static enum swo_status compare(struct swo_open_recordings *recordings, json_t **result,
                               struct swo_error *err)
{
    struct diff_call call = {.recordings = recordings, .result = result};
    return swo_open_recordings_use(recordings, SWO_SLOT_BASELINE, with_baseline, &call, err);
}

static enum swo_status reply_with_csv(const json_t *result, struct swo_reply *reply,
                                      struct swo_error *err)
{
    FILE *out = open_memstream(&reply->data, &reply->size);
    if (!out)
        return swo_fail_file(err, "create", "the reply");
    reply->type = "text/csv; charset=utf-8";
    swo_print_csv_table(out, json_object_get(result, "changes"));
    fclose(out);
    return SWO_OK;
}

enum swo_status swo_route_diff(void *context, const struct swo_request *request,
                               struct swo_reply *reply, struct swo_error *err)
{
    struct swo_server *server = context;
    const char *format = swo_request_parameter(request, "format");
    if (!format || strcmp(format, "json") == 0)
        return compare(server->recordings, &reply->json, err);
    if (strcmp(format, "csv") != 0)
        return swo_fail_hint(err, SWO_BAD_INPUT, "usage", "give json or csv",
                             "there is no format '%s'", format);
    json_t *result = NULL;
    SWO_TRY(compare(server->recordings, &result, err));
    enum swo_status status = reply_with_csv(result, reply, err);
    json_decref(result);
    return status;
}
