/* What the page's pickers list. */
#include <dirent.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "serve/routes.h"

#define ENTRY_LIMIT 2000

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static void add_entry(json_t *entries, const char *folder, const char *name)
{
    char *path = swo_format("%s/%s", folder, name);
    struct stat status;
    if (stat(path, &status) == 0 && (S_ISDIR(status.st_mode) || S_ISREG(status.st_mode))) {
        json_t *entry = swo_json_append_object(entries);
        swo_json_set_text(entry, "name", name);
        swo_json_set_bool(entry, "folder", S_ISDIR(status.st_mode));
        swo_json_set_count(entry, "bytes", (uint64_t)status.st_size);
    }
    free(path);
}

enum swo_status swo_route_files(void *context, const struct swo_request *request,
                                struct swo_reply *reply, struct swo_error *err)
{
    (void)context;
    const char *folder = swo_request_parameter(request, "folder");
    if (!folder || !folder[0])
        folder = ".";
    struct dirent **names;
    int count = scandir(folder, &names, is_visible, versionsort);
    if (count < 0)
        return swo_fail_file(err, "list", folder);
    reply->json = swo_json_result();
    json_t *entries = swo_json_add_array(reply->json, "entries");
    for (int i = 0; i < count; i++) {
        if (i < ENTRY_LIMIT)
            add_entry(entries, folder, names[i]->d_name);
        free(names[i]);
    }
    free(names);
    return SWO_OK;
}

enum swo_status swo_route_variables(void *context, const struct swo_request *request,
                                    struct swo_reply *reply, struct swo_error *err)
{
    (void)context;
    struct swo_symbols *symbols = NULL;
    struct swo_settings settings;
    enum swo_status status = SWO_OK;
    swo_settings_init(&settings);
    for (size_t i = 0; status == SWO_OK && i < request->parameter_count; i++) {
        const struct swo_setting_text *parameter = &request->parameters[i];
        if (swo_is_listed(parameter->name, "elf core-index"))
            status = swo_settings_set(&settings, parameter->name, parameter->value, err);
    }
    if (status == SWO_OK)
        status = swo_settings_open_symbols(&settings, &symbols, err);
    swo_settings_free(&settings);
    SWO_TRY(status);
    size_t count = 0;
    const struct swo_variable *variables = swo_symbols_variables(symbols, &count);
    reply->json = swo_json_result();
    json_t *rows = swo_json_add_array(reply->json, "variables");
    for (size_t i = 0; i < count; i++) {
        json_t *row = swo_json_append_object(rows);
        swo_json_set_text(row, "name", variables[i].name);
        swo_json_set_text(row, "type", variables[i].type_name);
        swo_json_set_count(row, "address", variables[i].address);
        swo_json_set_count(row, "size", variables[i].size);
    }
    swo_symbols_close(symbols);
    return SWO_OK;
}
