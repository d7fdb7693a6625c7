/* What the server takes from a request, a line each: Host, Origin and token; a view and its
 * options; a form. */
#include "fuzz.h"
#include "serve/form.h"
#include "serve/guard.h"

#define TOKEN "0123456789abcdef0123456789abcdef"
#define OPTION_LIMIT 8

static void admit(struct swo_fields line)
{
    char *host = take_text(&line, " "), *origin = take_text(&line, " ");
    char *token = take_text(&line, " ");
    struct swo_error err = {0};
    struct swo_credentials given = {host, origin[0] ? origin : NULL, token};
    if (succeeded(swo_guard_admit(TOKEN, given, &err), &err)) {
        require(strcmp(token, TOKEN) == 0 && !strpbrk(host, "@/-"));
        require(!origin[0] || strcasestr(origin, host) == origin + strlen("http://"));
    }
    free(host);
    free(origin);
    free(token);
}

static void ask(struct swo_fields line)
{
    char *name = take_text(&line, "?"), *values[OPTION_LIMIT] = {0};
    struct swo_recording *recording = small_recording();
    const struct swo_view *view = NULL;
    struct swo_query query = swo_query_all();
    struct swo_error err = {0};
    bool valid = succeeded(swo_view_find(name, &view, &err), &err);
    for (size_t i = 0; valid && line.left && i < OPTION_LIMIT; i++) {
        char *option = take_text(&line, "=");
        values[i] = take_text(&line, "&");
        valid = succeeded(swo_query_set(&query, recording, option, values[i], &err), &err);
        free(option);
    }
    if (valid) {
        require(query.window.from <= query.window.to);
        check_view(recording, view, &query);
    }
    for (size_t i = 0; i < OPTION_LIMIT; i++)
        free(values[i]);
    free(name);
}

/* Settings that the page gets back must make the same form again. */
static void submit(struct swo_fields text)
{
    json_t *body = json_loadb((const char *)text.at, text.left, 0, NULL);
    struct swo_settings settings, again;
    struct swo_error err = {0};
    if (json_is_object(body) && succeeded(swo_form_to_settings(body, &settings, &err), &err)) {
        swo_json_set(body, "settings", swo_form_from_settings(&settings));
        require(swo_form_to_settings(body, &again, NULL) == SWO_OK);
        json_t *form = swo_form_from_settings(&again);
        require(json_equal(form, json_object_get(body, "settings")));
        json_decref(form);
        swo_settings_free(&again);
        swo_settings_free(&settings);
    }
    json_decref(body);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct swo_fields input = {data, size, false};
    admit(take_until(&input, "\n"));
    ask(take_until(&input, "\n"));
    submit(input);
    return 0;
}
