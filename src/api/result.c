/* A view's answer, and ways into it that need no JSON library. */
#include <math.h>
#include <string.h>

#include "api/api.h"
#include "base/alloc.h"
#include "report/rows.h"

struct swoscope_result {
    json_t *root;
    char *text; /* made on first use */
};

struct request {
    struct swo_recording *recording;
    struct swo_query query;
};

static enum swo_status set_option(void *target, const char *name, const char *value,
                                  struct swo_error *err)
{
    struct request *request = target;
    if (strcmp(name, "sql") != 0)
        return swo_query_set(&request->query, request->recording, name, value, err);
    request->query.sql = value;
    return SWO_OK;
}

/* Through the command line's own writer, so that the two cannot differ. */
static enum swo_status add_list(const struct request *request, const struct swo_list *list,
                                json_t *result, struct swo_error *err)
{
    char *text = NULL;
    size_t size = 0;
    bool begun = false, more = false;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return swo_fail_file(err, "hold", "the list");
    enum swo_status status = swo_write_json_rows(out, "{", list, request->recording,
                                                 &request->query, &begun, &more, err);
    fputc('}', out);
    fclose(out);
    json_t *rows = status == SWO_OK ? json_loadb(text, size, JSON_ALLOW_NUL, NULL) : NULL;
    free(text);
    if (status != SWO_OK)
        return status;
    if (!rows)
        return swo_fail_hint(err, SWO_SYSTEM, "too_large", "give it a limit or a window",
                             "the list does not fit in memory");
    json_object_update_new(result, rows);
    swo_json_set_bool(result, "more", more);
    swo_view_note_damage(request->recording, result);
    return SWO_OK;
}

static enum swo_status answer(struct swo_recording *recording, const char *name,
                              const char *const *options, json_t **result, struct swo_error *err)
{
    const struct swo_view *view = NULL;
    struct request request = {recording, swo_query_all()};
    SWO_TRY(swo_view_find(name, &view, err));
    SWO_TRY(swo_api_apply(options, set_option, &request, err));
    SWO_TRY(swo_view_summary(recording, view->name, &request.query, result, err));
    if (!view->list || (view->list_on_request && !request.query.events))
        return SWO_OK;
    enum swo_status status = add_list(&request, view->list, *result, err);
    if (status != SWO_OK)
        json_decref(*result);
    return status;
}

swoscope_result *swoscope_recording_query(swoscope_recording *recording, const char *view,
                                          const char *const *options, swoscope_error **error)
{
    struct swo_error err = {0};
    json_t *root = NULL;
    locale_t earlier = swo_api_use_c_locale();
    enum swo_status status = answer(recording->inner, view, options, &root, &err);
    swo_api_restore_locale(earlier);
    if (!swo_api_succeeded(status, &err, error))
        return NULL;
    swoscope_result *result = swo_alloc(1, sizeof *result);
    result->root = root;
    return result;
}

static const json_t *follow(const json_t *node, const char *path)
{
    while (node && *path) {
        size_t length = strcspn(path, ".");
        bool is_index = json_is_array(node) && length && strspn(path, "0123456789") == length;
        node = is_index ? json_array_get(node, strtoul(path, NULL, 10))
                        : json_object_getn(node, path, length);
        path += length + (path[length] == '.');
    }
    return node;
}

swoscope_figure swoscope_result_figure(const swoscope_result *result, const char *path)
{
    static const swoscope_quality qualities[] = {
        [SWO_UNAVAILABLE] = SWOSCOPE_UNAVAILABLE, [SWO_EXACT] = SWOSCOPE_EXACT,
        [SWO_BOUNDED] = SWOSCOPE_BOUNDED,         [SWO_LOWER_BOUND] = SWOSCOPE_LOWER_BOUND,
        [SWO_UPPER_BOUND] = SWOSCOPE_UPPER_BOUND, [SWO_ESTIMATE] = SWOSCOPE_ESTIMATE,
    };
    const json_t *node = follow(result->root, path);
    struct swo_figure figure = swo_unavailable("the result has no number there");
    if (json_is_boolean(node))
        figure = swo_exact(json_is_true(node));
    else if (json_is_number(node) || swo_json_is_figure(node))
        figure = swo_json_to_figure(node);
    const char *reason = figure.reason ? figure.reason : "";
    if (!swo_available(figure))
        return (swoscope_figure){NAN, -INFINITY, INFINITY, SWOSCOPE_UNAVAILABLE, reason};
    return (swoscope_figure){figure.value, figure.low, figure.high, qualities[figure.quality],
                             reason};
}

const char *swoscope_result_text(const swoscope_result *result, const char *path)
{
    return json_string_value(follow(result->root, path));
}

size_t swoscope_result_length(const swoscope_result *result, const char *path)
{
    return json_array_size(follow(result->root, path));
}

/* Not json_dumps, whose memory comes from whatever allocator the host program gave Jansson. */
static int append(const char *text, size_t size, void *buffer)
{
    swo_buffer_append(buffer, text, size);
    return 0;
}

const char *swoscope_result_json(swoscope_result *result)
{
    if (!result->text) {
        struct swo_buffer text = {0};
        json_dump_callback(result->root, append, &text, SWO_JSON_FLAGS);
        result->text = (char *)text.data;
    }
    return result->text;
}

void swoscope_result_free(swoscope_result *result)
{
    if (!result)
        return;
    json_decref(result->root);
    free(result->text);
    free(result);
}
