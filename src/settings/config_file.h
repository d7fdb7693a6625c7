/* The config file: long flags as `name = value`, under optional [command] sections. */
#ifndef SWO_SETTINGS_CONFIG_FILE_H
#define SWO_SETTINGS_CONFIG_FILE_H

#include "base/buffer.h"
#include "settings/settings.h"

#define SWO_CONFIG_DEFAULT "swoscope.ini"

struct swo_config_entry {
    char *section; /* "" at the top. It and `name` are in lower case */
    char *name;
    char *value; /* NULL for a bare name */
    unsigned line;
};

struct swo_config {
    struct swo_config_entry *entries;
    size_t count;
};

/* Reads the syntax and judges no name. Free `config` whatever the result. */
enum swo_status swo_config_read(const char *path, struct swo_config *config, struct swo_error *err);
void swo_config_free(struct swo_config *config);

/* Fails, saying why, for a flag that a file which was found and not named may not set. */
enum swo_status swo_config_check_trust(const struct swo_flag *flag, const char *value,
                                       struct swo_error *err);

/* Makes the capture settings at the top of the file those given in `settings`, creating the file
 * if need be. Comments and sections stay. `named` is whether the user named it with --config; if
 * not, settings that need trust are left out, and `left_out`, unless NULL, gets their names. */
enum swo_status swo_config_save(const char *path, bool named, const struct swo_settings *settings,
                                struct swo_buffer *left_out, struct swo_error *err);

/* An empty value removes the name. */
struct swo_config_change {
    const char *name, *value;
};

/* Changes names under one [section] of a file that exists, and leaves the rest. `changes` ends with
 * one that has no name. */
enum swo_status swo_config_save_section(const char *path, const char *section,
                                        const struct swo_config_change *changes,
                                        struct swo_error *err);

#endif
