#include "cli/args.h"

#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"

const struct swo_flag swo_csv_flag = {"csv", NULL, "Print the table as CSV.", 0};
const struct swo_flag swo_common_flags[] = {
    {"json", NULL, "Print one JSON object.", 0},
    {"config", "FILE", "Read flags from FILE (default: swoscope.ini, if present).", 0},
    {"help", NULL, "Show this help.", 0},
    {0},
};

static size_t add_flags(const struct swo_flag **flags, size_t count, const struct swo_flag *more,
                        unsigned without)
{
    for (; more && more->name && count < SWO_COMMAND_FLAG_LIMIT; more++)
        if (!(more->traits & without))
            flags[count++] = more;
    return count;
}

size_t swo_command_flags(const struct swo_command *command,
                         const struct swo_flag *flags[SWO_COMMAND_FLAG_LIMIT])
{
    size_t count = add_flags(flags, 0, command->flags, 0);
    if (command->traits & SWO_TAKES_QUERY)
        count = add_flags(flags, count, swo_query_flags(), 0);
    if (command->traits & SWO_TAKES_CSV)
        flags[count++] = &swo_csv_flag;
    count = add_flags(flags, count, swo_common_flags, 0);
    if (command->traits & SWO_TAKES_SETTINGS)
        count = add_flags(flags, count, swo_settings_flags(),
                          command->traits & SWO_TAKES_CONNECTION ? 0 : SWO_FLAG_CONNECTION);
    return count;
}

static bool is_setting(const struct swo_flag *flag)
{
    for (const struct swo_flag *setting = swo_settings_flags(); setting->name; setting++)
        if (setting == flag)
            return true;
    return false;
}

enum swo_status swo_command_find_flag(const struct swo_command *command, const char *name,
                                      const struct swo_flag **found, struct swo_error *err)
{
    const struct swo_flag *flags[SWO_COMMAND_FLAG_LIMIT];
    size_t count = swo_command_flags(command, flags);
    struct swo_nearest nearest = {.word = name};
    for (size_t i = 0; i < count; i++) {
        *found = flags[i];
        if (strcmp(flags[i]->name, name) == 0)
            return SWO_OK;
        swo_nearest_offer(&nearest, flags[i]->name);
    }
    swo_error_set(err, SWO_BAD_INPUT, "usage", "%s has no flag --%s; did you mean --%s?",
                  command->name, name, nearest.best);
    swo_hint(err, "see 'swoscope %s --help'", command->name);
    return SWO_BAD_INPUT;
}

enum swo_status swo_args_apply(struct swo_args *args, const struct swo_flag *flag,
                               const char *value, struct swo_error *err)
{
    if (is_setting(flag))
        return swo_settings_set(&args->settings, flag->name, value, err);
    bool on = true;
    if (!flag->value) {
        if (value && !swo_parse_switch(value, &on))
            return swo_fail_hint(err, SWO_BAD_INPUT, "usage",
                                 "leave the value out, or say yes or no",
                                 "--%s takes no value such as '%s'", flag->name, value);
        value = on ? "yes" : "no";
    }
    args->own = swo_resize(args->own, args->own_count + 1, sizeof *args->own);
    args->own[args->own_count++] =
        (struct swo_setting_text){swo_strdup(flag->name), swo_strdup(value ? value : "")};
    return SWO_OK;
}

void swo_args_free(struct swo_args *args)
{
    swo_settings_free(&args->settings);
    for (size_t i = 0; i < args->own_count; i++) {
        free(args->own[i].name);
        free(args->own[i].value);
    }
    free(args->own);
    free(args->operands);
}

const char *swo_args_text(const struct swo_args *args, const char *name)
{
    for (size_t i = args->own_count; i--;)
        if (strcmp(args->own[i].name, name) == 0)
            return args->own[i].value;
    return NULL;
}

enum swo_status swo_args_require(const struct swo_args *args, const char *name, const char **text,
                                 struct swo_error *err)
{
    *text = swo_args_text(args, name);
    if (*text)
        return SWO_OK;
    swo_error_set(err, SWO_BAD_INPUT, "usage", "%s needs --%s%s", args->command->name, name,
                  strcmp(name, "output") == 0 ? " (-o)" : "");
    swo_hint(err, "usage: swoscope %s %s", args->command->name, args->command->operands);
    return SWO_BAD_INPUT;
}

bool swo_args_switch(const struct swo_args *args, const char *name)
{
    const char *text = swo_args_text(args, name);
    return text && strcmp(text, "yes") == 0;
}

enum swo_status swo_args_unsigned(const struct swo_args *args, const char *name, uint64_t limit,
                                  uint64_t *number, struct swo_error *err)
{
    const char *text = swo_args_text(args, name);
    if (!text || swo_parse_unsigned(text, limit, number))
        return SWO_OK;
    swo_error_set(err, SWO_BAD_INPUT, "usage", "--%s cannot be '%s'", name, text);
    swo_hint(err, "give a whole number from 0 to %llu", (unsigned long long)limit);
    return SWO_BAD_INPUT;
}

enum swo_status swo_args_duration(const struct swo_args *args, const char *name, double *seconds,
                                  struct swo_error *err)
{
    const char *text = swo_args_text(args, name);
    if (!text || swo_parse_duration(text, seconds))
        return SWO_OK;
    return swo_fail_hint(err, SWO_BAD_INPUT, "usage", "write it like 10, 1.5s, 250ms or 2min",
                         "--%s: '%s' is not a duration", name, text);
}
