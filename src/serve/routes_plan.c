/* What the capture panel asks before it records. */
#include <string.h>

#include "base/alloc.h"
#include "capture/config_file.h"
#include "capture/doctor.h"
#include "chip/plan.h"
#include "serve/form.h"
#include "serve/routes.h"

typedef enum swo_status settings_fn(struct swo_server *server, const struct swo_settings *settings,
                                    json_t **result, struct swo_error *err);

static enum swo_status with_settings(settings_fn *run, void *server,
                                     const struct swo_request *request, struct swo_reply *reply,
                                     struct swo_error *err)
{
    struct swo_settings settings;
    SWO_TRY(swo_form_to_settings(request->body, &settings, err));
    enum swo_status status = run(server, &settings, &reply->json, err);
    swo_settings_free(&settings);
    return status;
}

/* The settings that say which chip is meant. A scan holds for as long as they stay the same. */
static char *identity_of(const struct swo_settings *settings)
{
    static const char *const names[] = {"probe",   "serial", "device", "core",
                                        "openocd", "gdb",    "swo",    "core-index"};
    struct swo_buffer identity = {0};
    for (size_t i = 0; i < SWO_COUNT(names); i++) {
        const char *value = swo_settings_given(settings, names[i]);
        swo_buffer_printf(&identity, "%s\n", value ? value : "");
    }
    return (char *)identity.data;
}

static enum swo_status plan(struct swo_server *server, const struct swo_settings *settings,
                            json_t **result, struct swo_error *err)
{
    struct swo_plan_request request = {.settings = settings};
    if (settings->elf)
        SWO_TRY(swo_symbols_open(settings->elf, NULL, &request.symbols, err));

    char *identity = identity_of(settings);
    pthread_mutex_lock(&server->scan_lock);
    if (server->scanned && strcmp(server->scanned, identity) == 0) {
        request.capabilities = &server->scan.capabilities;
        request.probe = &server->scan.probe;
    }
    struct swo_plan *made = swo_alloc(1, sizeof *made);
    enum swo_status status = swo_plan_make(&request, made, err);
    pthread_mutex_unlock(&server->scan_lock);

    if (status == SWO_OK)
        *result = swo_plan_json(made);
    free(made);
    free(identity);
    swo_symbols_close(request.symbols);
    return status;
}

static enum swo_status scan(struct swo_server *server, const struct swo_settings *settings,
                            json_t **result, struct swo_error *err)
{
    struct swo_scan found = {0};
    SWO_TRY(swo_runner_claim_probe(server->runner, err));
    enum swo_status status = swo_scan(settings, &found, err);
    swo_runner_release_probe(server->runner);

    pthread_mutex_lock(&server->scan_lock);
    free(server->scanned);
    server->scanned = status == SWO_OK ? identity_of(settings) : NULL;
    server->scan = found;
    pthread_mutex_unlock(&server->scan_lock);
    return status == SWO_OK ? plan(server, settings, result, err) : status;
}

static enum swo_status doctor(struct swo_server *server, const struct swo_settings *settings,
                              json_t **result, struct swo_error *err)
{
    SWO_TRY(swo_runner_claim_probe(server->runner, err));
    enum swo_status status = swo_doctor(settings, result, err);
    swo_runner_release_probe(server->runner);
    return status;
}

static enum swo_status save(struct swo_server *server, const struct swo_settings *settings,
                            json_t **result, struct swo_error *err)
{
    const char *named = server->options->config;
    struct swo_buffer left_out = {0};
    enum swo_status status = swo_config_save(named ? named : SWO_CONFIG_DEFAULT, named != NULL,
                                             settings, &left_out, err);
    if (status == SWO_OK) {
        swo_feed_set(server->feed, "settings", swo_form_from_settings(settings));
        *result = swo_json_result();
        swo_json_set_text(*result, "left_out", swo_buffer_text(&left_out));
    }
    swo_buffer_free(&left_out);
    return status;
}

enum swo_status swo_route_plan(void *context, const struct swo_request *request,
                               struct swo_reply *reply, struct swo_error *err)
{
    return with_settings(plan, context, request, reply, err);
}

enum swo_status swo_route_scan(void *context, const struct swo_request *request,
                               struct swo_reply *reply, struct swo_error *err)
{
    return with_settings(scan, context, request, reply, err);
}

enum swo_status swo_route_doctor(void *context, const struct swo_request *request,
                                 struct swo_reply *reply, struct swo_error *err)
{
    return with_settings(doctor, context, request, reply, err);
}

enum swo_status swo_route_save(void *context, const struct swo_request *request,
                               struct swo_reply *reply, struct swo_error *err)
{
    return with_settings(save, context, request, reply, err);
}
