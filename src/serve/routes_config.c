/* The capture panel and the config file. File, Duration and Replace are `record`'s own flags, so
 * they are kept under [record]. */
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "os/path.h"
#include "serve/form.h"
#include "serve/routes.h"
#include "settings/config_file.h"

static const char *config_path(const struct swo_server *server)
{
    return server->options->config ? server->options->config : SWO_CONFIG_DEFAULT;
}

static void publish_output(struct swo_server *server, const char *file, const char *duration,
                           bool force)
{
    json_t *output = json_object();
    swo_json_set_text(output, "output", file);
    swo_json_set_text(output, "duration", duration);
    swo_json_set_bool(output, "force", force);
    swo_page_state_set(server->page_state, "output", output);
}

static const char *record_flag(const struct swo_config *config, const char *name)
{
    for (size_t i = config->count; i--;) {
        const struct swo_config_entry *entry = &config->entries[i];
        if (strcmp(entry->section, "record") == 0 && strcmp(entry->name, name) == 0)
            return entry->value ? entry->value : "yes";
    }
    return "";
}

void swo_server_publish_config(struct swo_server *server)
{
    const char *path = config_path(server);
    struct swo_config config = {0};
    if (swo_path_exists(path))
        swo_config_read(path, &config, NULL); /* the command line has judged it already */
    bool force = false;
    if (server->options->config)
        swo_parse_switch(record_flag(&config, "force"), &force);
    publish_output(server, record_flag(&config, "output"), record_flag(&config, "duration"), force);
    swo_config_free(&config);
    swo_page_state_set(server->page_state, "config", swo_json_text(path));
    swo_page_state_set(server->page_state, "settings",
                       swo_form_from_settings(server->options->settings));
}

/* The panel began with them, and they would override what it saves at the top. */
static enum swo_status drop_view_settings(const char *path, struct swo_error *err)
{
    size_t count = 0;
    while (swo_settings_flags()[count].name)
        count++;
    struct swo_config_change *removals = swo_alloc(count + 1, sizeof *removals);
    for (size_t i = 0; i < count; i++)
        removals[i] = (struct swo_config_change){swo_settings_flags()[i].name, ""};
    enum swo_status status = swo_config_save_section(path, "view", removals, err);
    free(removals);
    return status;
}

static enum swo_status save_output(struct swo_server *server, const json_t *body,
                                   struct swo_buffer *left_out, struct swo_error *err)
{
    const char *file = swo_json_get_text(body, "output");
    const char *duration = swo_json_get_text(body, "duration");
    bool force = swo_json_get_bool(body, "force"), trusted = server->options->config != NULL;
    if (force && !trusted)
        swo_buffer_printf(left_out, "%sforce", left_out->size ? ", " : "");
    const struct swo_config_change changes[] = {
        {"output", file}, {"duration", duration}, {"force", force && trusted ? "yes" : ""}, {0}};
    SWO_TRY(swo_config_save_section(config_path(server), "record", changes, err));
    publish_output(server, file, duration, force);
    return SWO_OK;
}

enum swo_status swo_route_save(void *context, const struct swo_request *request,
                               struct swo_reply *reply, struct swo_error *err)
{
    struct swo_server *server = context;
    double seconds;
    SWO_TRY(swo_form_duration(request->body, &seconds, err));
    struct swo_settings settings;
    SWO_TRY(swo_form_to_settings(request->body, &settings, err));
    struct swo_buffer left_out = {0};
    enum swo_status status = swo_config_save(config_path(server), server->options->config != NULL,
                                             &settings, &left_out, err);
    if (status == SWO_OK)
        status = drop_view_settings(config_path(server), err);
    if (status == SWO_OK && json_object_get(request->body, "output"))
        status = save_output(server, request->body, &left_out, err);
    if (status == SWO_OK) {
        swo_page_state_set(server->page_state, "settings", swo_form_from_settings(&settings));
        reply->json = swo_json_result();
        swo_json_set_text(reply->json, "left_out", swo_buffer_text(&left_out));
    }
    swo_buffer_free(&left_out);
    swo_settings_free(&settings);
    return status;
}
