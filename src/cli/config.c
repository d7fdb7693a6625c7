/* The config file's flags, under those of the command line. */
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "cli/args.h"
#include "os/path.h"
#include "settings/config_file.h"

/* A flag on the command line also sets aside what the file says against it. */
static const struct {
    const char *flags, *value, *displaced;
} rivals[] = {
    {"probe openocd gdb", NULL, "probe openocd gdb"},
    {"json csv markdown", NULL, "json csv markdown"},
    {"function", NULL, "start stop"},
    {"start stop", NULL, "function"},
    {"device", NULL, "core"},
    {"profiling", "sampling", SWO_SOURCE_FLAGS},
    {"data-path", "polling", SWO_SOURCE_FLAGS},
    {SWO_SOURCE_FLAGS, NULL, "profiling"},
};

struct loader {
    struct swo_args *args;
    const char *path;
    bool named;
    struct swo_config config;
    bool *set_aside; /* for each entry */
};

static bool displaces(const struct swo_setting_text *typed, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(typed[i].name, name) == 0)
            return true;
        for (size_t j = 0; j < SWO_COUNT(rivals); j++)
            if (swo_is_listed(typed[i].name, rivals[j].flags) &&
                swo_is_listed(name, rivals[j].displaced) &&
                (rivals[j].value ? strcasecmp(typed[i].value, rivals[j].value) == 0
                                 : !swo_is_listed(typed[i].value, "off no none")))
                return true;
    }
    return false;
}

/* The command line wins over the file, and the command's section over the top. */
static bool is_overruled(const struct loader *loader, const struct swo_config_entry *entry)
{
    const struct swo_args *args = loader->args;
    if (!entry->section[0] && !loader->named &&
        (args->command->traits & SWO_IGNORES_FOUND_SETTINGS))
        return true;
    for (size_t i = 0; !entry->section[0] && i < loader->config.count; i++) {
        const struct swo_config_entry *other = &loader->config.entries[i];
        struct swo_setting_text text = {other->name, other->value ? other->value : "yes"};
        if (strcmp(other->section, args->command->name) == 0 && displaces(&text, 1, entry->name))
            return true;
    }
    return displaces(args->own, args->own_count, entry->name) ||
           displaces(args->settings.given, args->settings.given_count, entry->name);
}

static enum swo_status check_section(const char *section, struct swo_error *err)
{
    struct swo_nearest nearest = {.word = section};
    for (const struct swo_command *const *command = swo_commands(); *command; command++) {
        if (strcmp((*command)->name, section) == 0)
            return SWO_OK;
        swo_nearest_offer(&nearest, (*command)->name);
    }
    return swo_fail_hint(
        err, SWO_BAD_INPUT, "bad_config", "capture settings go at the top, before any section",
        "there is no command '%s' for a section; did you mean [%s]?", section, nearest.best);
}

/* Leaves `*found` NULL for a setting that this command does not take. */
static enum swo_status find_setting(const struct swo_command *command, const char *name,
                                    const struct swo_flag **found, struct swo_error *err)
{
    struct swo_nearest nearest = {.word = name};
    for (const struct swo_flag *flag = swo_settings_flags(); flag->name; flag++) {
        swo_nearest_offer(&nearest, flag->name);
        if (strcmp(flag->name, name) != 0)
            continue;
        if (swo_command_find_flag(command, name, found, NULL) != SWO_OK || *found != flag)
            *found = NULL;
        return SWO_OK;
    }
    for (const struct swo_command *const *other = swo_commands(); *other; other++) {
        const struct swo_command *owner = *other;
        if (swo_command_find_flag(command, name, found, NULL) == SWO_OK)
            owner = command;
        if (swo_command_find_flag(owner, name, found, NULL) == SWO_OK)
            return swo_fail(err, SWO_BAD_INPUT, "bad_config",
                            "'%s' is not a capture setting; put it under [%s]", name, owner->name);
    }
    return swo_fail(err, SWO_BAD_INPUT, "bad_config",
                    "there is no setting '%s'; did you mean '%s'?", name, nearest.best);
}

/* An input that lies beside the file is meant, wherever the command is run. Free the result. */
static char *beside_file(const struct loader *loader, const struct swo_flag *flag,
                         const char *value)
{
    const char *slash = strrchr(loader->path, '/'), *core = value;
    if (value && strcmp(flag->name, "elf") == 0)
        value = swo_image_file_parse(value).path;
    if (!slash || !value || !value[0] || value[0] == '/' || !flag->value ||
        !swo_is_listed(flag->value, "FILE DIR RECORDING") || strcmp(flag->name, "output") == 0)
        return NULL;
    char *path = swo_format("%.*s/%s", (int)(slash - loader->path), loader->path, value);
    char *found =
        swo_path_exists(path) ? swo_format("%.*s%s", (int)(value - core), core, path) : NULL;
    free(path);
    return found;
}

/* The user's --force must not let a file that was only found replace what lies elsewhere. */
static enum swo_status check_output(const struct loader *loader,
                                    const struct swo_config_entry *entry, struct swo_error *err)
{
    if (!entry->value || !swo_is_listed(entry->name, "output junit") ||
        !swo_args_switch(loader->args, "force") || !swo_path_exists(entry->value))
        return SWO_OK;
    char *here = swo_path_resolve("."), *there = swo_path_resolve(entry->value);
    bool inside =
        here && there && strncmp(there, here, strlen(here)) == 0 && there[strlen(here)] == '/';
    free(here);
    free(there);
    if (inside)
        return SWO_OK;
    return swo_fail_hint(err, SWO_BAD_INPUT, "untrusted_config",
                         "if you trust the file, name it with --config; or give -o yourself",
                         "a config file that was only found cannot have --force replace '%s', "
                         "which lies outside this folder",
                         entry->value);
}

static enum swo_status take_entry(const struct loader *loader, size_t index, struct swo_error *err)
{
    const struct swo_config_entry *entry = &loader->config.entries[index];
    const struct swo_command *command = loader->args->command;
    const struct swo_flag *flag = NULL;
    if (!entry->section[0])
        SWO_TRY(find_setting(command, entry->name, &flag, err));
    else if (strcmp(entry->section, command->name) == 0)
        SWO_TRY(swo_command_find_flag(command, entry->name, &flag, err));
    else
        return check_section(entry->section, err);
    if (!flag || loader->set_aside[index] || (entry->value && !entry->value[0]))
        return SWO_OK;

    if (swo_is_listed(flag->name, "config help"))
        return swo_fail(err, SWO_BAD_INPUT, "bad_config", "'%s' works only on the command line",
                        flag->name);
    if (flag->value && !entry->value)
        return swo_fail(err, SWO_BAD_INPUT, "bad_config", "'%s' needs a value, as in '%s = %s'",
                        flag->name, flag->name, flag->value);
    if (!loader->named) {
        SWO_TRY(swo_config_check_trust(flag, entry->value, err));
        SWO_TRY(check_output(loader, entry, err));
    }
    char *path = beside_file(loader, flag, entry->value);
    enum swo_status status = swo_args_apply(loader->args, flag, path ? path : entry->value, err);
    free(path);
    return status;
}

enum swo_status swo_args_add_config(struct swo_args *args, struct swo_error *err)
{
    const char *named = swo_args_text(args, "config");
    if (!named && !swo_path_exists(SWO_CONFIG_DEFAULT))
        return SWO_OK;
    struct loader loader = {args, named ? named : SWO_CONFIG_DEFAULT, named != NULL, {0}, NULL};
    enum swo_status status = swo_config_read(loader.path, &loader.config, err);
    loader.set_aside = swo_alloc(loader.config.count + 1, sizeof *loader.set_aside);
    for (size_t i = 0; i < loader.config.count; i++)
        loader.set_aside[i] = is_overruled(&loader, &loader.config.entries[i]);
    for (size_t i = 0; status == SWO_OK && i < loader.config.count; i++)
        if ((status = take_entry(&loader, i, err)) != SWO_OK)
            swo_wrap(err, "%s:%u", loader.path, loader.config.entries[i].line);
    free(loader.set_aside);
    swo_config_free(&loader.config);
    return status;
}
