#include <string.h>

#include "compare/diff.h"
#include "report/print.h"
#include "serve/routes.h"

static enum swo_status compare(void *context, struct swo_recording *const *recordings,
                               struct swo_error *err)
{
    json_t **result = context;
    if (!recordings[SWO_SLOT_BASELINE])
        return swo_fail_hint(err, SWO_BAD_INPUT, "no_baseline", "open one to compare with",
                             "no baseline is open");
    struct swo_catalogue before = {0}, after = {0};
    enum swo_status status =
        swo_catalogue_load(&before, recordings[SWO_SLOT_BASELINE], SWO_WHOLE, err);
    if (status == SWO_OK)
        status = swo_catalogue_load(&after, recordings[SWO_SLOT_RECORDING], SWO_WHOLE, err);
    if (status == SWO_OK)
        *result = swo_diff((struct swo_pair){&before, &after});
    swo_catalogue_free(&before);
    swo_catalogue_free(&after);
    return status;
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
        return swo_open_recordings_use(server->recordings, compare, &reply->json, err);
    if (strcmp(format, "csv") != 0)
        return swo_fail_hint(err, SWO_BAD_INPUT, "usage", "give json or csv",
                             "there is no format '%s'", format);
    json_t *result = NULL;
    SWO_TRY(swo_open_recordings_use(server->recordings, compare, &result, err));
    enum swo_status status = reply_with_csv(result, reply, err);
    json_decref(result);
    return status;
}
