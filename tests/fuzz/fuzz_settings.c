/* A config file, the settings, units and watches in it, and the plan that they make. Saving the
 * settings over the file and reading it again must give the same settings. */
#include <math.h>

#include "base/units.h"
#include "chip/plan.h"
#include "fuzz.h"
#include "os/socket.h"
#include "settings/config_file.h"

static void parse_units(const char *text)
{
    double value;
    uint64_t number;
    struct swo_endpoint endpoint;
    struct swo_error err = {0};
    require(!swo_parse_rate(text, &value) || (value >= 1 && isfinite(value)));
    require(!swo_parse_duration(text, &value) || (value >= 0 && isfinite(value)));
    require(!swo_parse_unsigned(text, 1000, &number) || number <= 1000);
    if (succeeded(swo_endpoint_parse("gdb", text, &endpoint, &err), &err))
        require(endpoint.port >= 1 && endpoint.port <= UINT16_MAX);
}

static bool read_settings(const char *path, struct swo_settings *settings)
{
    struct swo_config config;
    struct swo_error err = {0};
    swo_settings_init(settings);
    bool read = succeeded(swo_config_read(path, &config, &err), &err);
    for (size_t i = 0; read && i < config.count; i++) {
        const struct swo_config_entry *entry = &config.entries[i];
        parse_units(entry->value ? entry->value : "");
        for (const struct swo_flag *flag = swo_settings_flags(); flag->name; flag++) {
            if (entry->section[0] || strcmp(flag->name, entry->name) != 0)
                continue;
            succeeded(swo_config_check_trust(flag, entry->value, &err), &err);
            succeeded(swo_settings_set(settings, entry->name, entry->value, &err), &err);
        }
    }
    swo_config_free(&config);
    return read;
}

static void make_plan(const struct swo_settings *settings)
{
    struct swo_plan *plan = swo_alloc(1, sizeof *plan);
    struct swo_error err = {0};
    if (succeeded(swo_plan_make(&(struct swo_plan_request){.settings = settings}, plan, &err),
                  &err)) {
        require(plan->write_count <= SWO_WRITE_LIMIT);
        succeeded(swo_plan_refuse(plan, &err), &err);
        json_decref(swo_plan_json(plan));
    }
    free(plan);
}

static void save_and_compare(const char *path, const struct swo_settings *settings)
{
    struct swo_settings again;
    struct swo_error err = {0};
    if (!succeeded(swo_config_save(path, true, settings, NULL, &err), &err))
        return;
    require(read_settings(path, &again) && again.given_count == settings->given_count);
    for (size_t i = 0; i < again.given_count; i++) {
        const char *name = again.given[i].name, *before = swo_settings_given(settings, name);
        require(before && strcmp(before, swo_settings_given(&again, name)) == 0);
    }
    swo_settings_free(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = scratch_path("swoscope.ini");
    FILE *file = fopen(path, "we");
    require(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
    struct swo_settings settings;
    if (read_settings(path, &settings)) {
        make_plan(&settings);
        save_and_compare(path, &settings);
    }
    swo_settings_free(&settings);
    return 0;
}
