#include "serve/form.h"

#include <string.h>

#include "base/units.h"

static bool repeats(const char *name)
{
    for (const struct swo_flag *flag = swo_settings_flags(); flag->name; flag++)
        if (strcmp(flag->name, name) == 0)
            return flag->traits & SWO_FLAG_REPEATS;
    return false;
}

json_t *swo_form_from_settings(const struct swo_settings *settings)
{
    json_t *form = json_object();
    for (size_t i = 0; i < settings->given_count; i++) {
        const struct swo_setting_text *given = &settings->given[i];
        bool lone_elf = strcmp(given->name, "elf") == 0 && settings->presentation.image_count < 2;
        if (repeats(given->name) && !lone_elf) {
            json_t *list = json_object_get(form, given->name);
            json_array_append_new(list ? list : swo_json_add_array(form, given->name),
                                  swo_json_text(given->value));
        } else {
            swo_json_set_text(form, given->name, given->value);
        }
    }
    return form;
}

static enum swo_status set(struct swo_settings *settings, const char *name, const json_t *value,
                           struct swo_error *err)
{
    if (json_is_string(value))
        return swo_settings_set(settings, name, json_string_value(value), err);
    if (!json_is_array(value))
        return swo_fail(err, SWO_BAD_INPUT, "usage", "the setting '%s' must be a string", name);
    for (size_t i = 0; i < json_array_size(value); i++)
        SWO_TRY(set(settings, name, json_array_get(value, i), err));
    return SWO_OK;
}

enum swo_status swo_form_to_settings(const json_t *body, struct swo_settings *settings,
                                     struct swo_error *err)
{
    json_t *form = json_object_get(body, "settings");
    if (form && !json_is_object(form))
        return swo_fail(err, SWO_BAD_INPUT, "usage", "'settings' must be an object");
    swo_settings_init(settings);
    enum swo_status status = SWO_OK;
    for (void *at = json_object_iter(form); at && status == SWO_OK;
         at = json_object_iter_next(form, at))
        status = set(settings, json_object_iter_key(at), json_object_iter_value(at), err);
    if (status == SWO_OK)
        status = swo_settings_check(settings, err);
    if (status != SWO_OK)
        swo_settings_free(settings);
    return status;
}

enum swo_status swo_form_duration(const json_t *body, double *seconds, struct swo_error *err)
{
    const char *duration = swo_json_get_text(body, "duration");
    *seconds = 0;
    if (duration[0] && !swo_parse_duration(duration, seconds))
        return swo_fail_hint(err, SWO_BAD_INPUT, "usage", "give a time such as 10, 1.5s or 2min",
                             "--duration cannot be '%s'", duration);
    return SWO_OK;
}
