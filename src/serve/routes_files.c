/* What the page's pickers list. */
#include <string.h>

#include "base/alloc.h"
#include "os/path.h"
#include "serve/routes.h"
#include "symbols/parts.h"

#define ENTRY_LIMIT 2000

static void add_entry(json_t *entries, const char *folder, const char *name)
{
    char *path = swo_format("%s/%s", folder, name);
    struct swo_path_info info = swo_path_info(path);
    if (info.kind == SWO_PATH_FOLDER || info.kind == SWO_PATH_FILE) {
        json_t *entry = swo_json_append_object(entries);
        swo_json_set_text(entry, "name", name);
        swo_json_set_bool(entry, "folder", info.kind == SWO_PATH_FOLDER);
        swo_json_set_count(entry, "bytes", info.size);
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
    struct swo_words names = {0};
    if (!swo_folder_list(folder, &names))
        return swo_fail_file(err, "list", folder);
    reply->json = swo_json_result();
    json_t *entries = swo_json_add_array(reply->json, "entries");
    for (size_t i = 0; i < SWO_MIN(names.count, ENTRY_LIMIT); i++)
        add_entry(entries, folder, names.items[i]);
    swo_words_free(&names);
    return SWO_OK;
}

static json_t *list_variables(const struct swo_variable *variables, size_t count)
{
    json_t *result = swo_json_result(), *rows = swo_json_add_array(result, "variables");
    for (size_t i = 0; i < count; i++) {
        json_t *row = swo_json_append_object(rows);
        swo_json_set_text(row, "name", variables[i].name);
        swo_json_set_text(row, "type", variables[i].type_name);
        swo_json_set_count(row, "address", variables[i].address);
        swo_json_set_count(row, "size", variables[i].size);
        swo_json_set_bool(row, "has_parts", variables[i].type == SWO_VALUE_AGGREGATE);
    }
    return result;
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
    const char *parent = swo_request_parameter(request, "parent");
    struct swo_variable_list parts = {0};
    if (parent)
        status = swo_symbols_parts(symbols, parent, ENTRY_LIMIT, &parts, err);
    size_t count = parts.count;
    const struct swo_variable *variables =
        parent ? parts.all : swo_symbols_variables(symbols, &count);
    if (status == SWO_OK)
        reply->json = list_variables(variables, count);
    free(parts.all);
    swo_symbols_close(symbols);
    return status;
}
