#include "cli/recording_args.h"

#include <string.h>

#include "base/alloc.h"
#include "os/path.h"

static bool is_among(const char *name, const struct swo_flag *flags)
{
    for (; flags->name; flags++)
        if (strcmp(flags->name, name) == 0)
            return true;
    return false;
}

static enum swo_status apply(const struct swo_args *args, struct swo_recording *recording,
                             bool own_elf, struct swo_query *query, struct swo_error *err)
{
    const struct swo_setting_text *end = args->own + args->own_count;
    /* The clock first, since a window may be given in seconds. */
    for (const struct swo_setting_text *flag = args->own; flag < end; flag++)
        if (is_among(flag->name, swo_settings_flags()) &&
            !(own_elf && strcmp(flag->name, "elf") == 0))
            SWO_TRY(swo_recording_override(recording, flag->name, flag->value, err));
    for (const struct swo_setting_text *flag = args->own; flag < end; flag++)
        if (is_among(flag->name, swo_query_flags()))
            SWO_TRY(swo_query_set(query, recording, flag->name, flag->value, err));
    return SWO_OK;
}

enum swo_status swo_args_open_path(const struct swo_args *args, const char *path, bool own_elf,
                                   struct swo_recording **recording, struct swo_query *query,
                                   struct swo_error *err)
{
    *recording = NULL;
    *query = swo_query_all();
    SWO_TRY(swo_recording_open(path, recording, err));
    enum swo_status status = apply(args, *recording, own_elf, query, err);
    if (status != SWO_OK) {
        swo_recording_close(*recording);
        *recording = NULL;
    }
    return status;
}

enum swo_status swo_args_open_recording(const struct swo_args *args,
                                        struct swo_recording **recording, struct swo_query *query,
                                        struct swo_error *err)
{
    const char *path = NULL;
    *recording = NULL;
    SWO_TRY(swo_args_require(args, "recording", &path, err));
    return swo_args_open_path(args, path, false, recording, query, err);
}

enum swo_status swo_args_spare_inputs(const struct swo_args *args, const char *flag,
                                      const char *path, struct swo_error *err)
{
    struct swo_path_info output = swo_path_info(path);
    for (size_t i = 0; i < args->own_count; i++) {
        const char *name = args->own[i].name, *input = args->own[i].value;
        if (strcmp(name, "elf") == 0)
            input = swo_image_file_parse(input).path;
        if (swo_is_listed(name, "recording baseline elf svd") &&
            swo_is_same_file(swo_path_info(input), output)) {
            swo_error_set(err, SWO_BAD_INPUT, "usage", "%s is both an input and the output", path);
            swo_hint(err, "give %s another name", flag);
            return SWO_BAD_INPUT;
        }
    }
    return SWO_OK;
}
