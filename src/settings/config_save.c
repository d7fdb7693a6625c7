/* Rewrites part of a config file, line by line, so that the rest stays. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "os/draft.h"
#include "os/file.h"
#include "os/path.h"
#include "settings/config_file.h"
#include "settings/config_text.h"

struct rewrite {
    const struct swo_settings *settings;
    bool named;
    bool *written; /* for each of the settings given */
    const char *line_end;
    struct swo_buffer out;
};

static const struct swo_flag *setting_named(const char *name)
{
    for (const struct swo_flag *flag = swo_settings_flags(); flag->name; flag++)
        if (strcmp(flag->name, name) == 0)
            return flag;
    return NULL;
}

static bool may_hold(const struct rewrite *rewrite, const char *name, const char *value)
{
    return rewrite->named || swo_config_check_trust(setting_named(name), value, NULL) == SWO_OK;
}

static const char *quote_for(const char *value)
{
    size_t length = strlen(value);
    bool bare = !strpbrk(value, ";#\"'") && !(length && isspace((unsigned char)value[0])) &&
                !(length && isspace((unsigned char)value[length - 1]));
    return bare ? "" : strchr(value, '"') ? "'" : "\"";
}

/* Writes the settings of one name, or with NULL all that are left. */
static void write_settings(struct rewrite *rewrite, const char *name)
{
    for (size_t i = 0; i < rewrite->settings->given_count; i++) {
        const struct swo_setting_text *given = &rewrite->settings->given[i];
        if (rewrite->written[i] || (name && strcmp(given->name, name) != 0))
            continue;
        const char *quote = quote_for(given->value);
        swo_buffer_printf(&rewrite->out, "%s = %s%s%s%s", given->name, quote, given->value, quote,
                          rewrite->line_end);
        rewrite->written[i] = true;
    }
}

/* Whether the line may stay as it is, with its comment; if so its setting counts as written. */
static bool still_holds(struct rewrite *rewrite, const struct swo_config_entry *entry)
{
    if (!setting_named(entry->name) || !may_hold(rewrite, entry->name, entry->value))
        return true;
    for (size_t i = 0; i < rewrite->settings->given_count; i++) {
        const struct swo_setting_text *given = &rewrite->settings->given[i];
        if (rewrite->written[i] || strcmp(given->name, entry->name) != 0)
            continue;
        rewrite->written[i] = strcmp(given->value, entry->value ? entry->value : "yes") == 0;
        return rewrite->written[i];
    }
    return false;
}

/* The line after which new settings go: the last one at the top, else 0. */
static unsigned last_line_at_top(const struct swo_config *config)
{
    unsigned line = 0;
    for (size_t i = 0; i < config->count && !config->entries[i].section[0]; i++)
        line = config->entries[i].line;
    return line;
}

static void rewrite_lines(struct rewrite *rewrite, const char *text,
                          const struct swo_config *config)
{
    size_t next = 0;
    unsigned last = last_line_at_top(config);
    if (!last)
        write_settings(rewrite, NULL);
    for (unsigned number = 1; *text; number++) {
        size_t whole, length = swo_config_line_length(text, &whole);
        const struct swo_config_entry *entry = next < config->count ? &config->entries[next] : NULL;
        bool is_setting = number <= last && entry && entry->line == number;
        if (!is_setting || still_holds(rewrite, entry))
            swo_buffer_printf(&rewrite->out, "%.*s%s", (int)length, text, rewrite->line_end);
        else
            write_settings(rewrite, entry->name);
        if (number == last)
            write_settings(rewrite, NULL);
        next += is_setting;
        text += whole;
    }
}

static enum swo_status replace_file(const char *path, const struct swo_buffer *text,
                                    struct swo_error *err)
{
    struct swo_draft draft;
    enum swo_status status = swo_draft_create(&draft, path, true, err);
    if (status == SWO_OK)
        status = swo_file_write_at(draft.fd, 0, text->data, text->size)
                     ? swo_draft_publish(&draft, err)
                     : swo_fail_file(err, "write", path);
    swo_draft_close(&draft);
    return status;
}

static enum swo_status check_value(const char *name, const char *value, struct swo_error *err)
{
    if (strpbrk(value, "\r\n") || (strchr(value, '"') && strchr(value, '\'')))
        return swo_fail(err, SWO_BAD_INPUT, "bad_setting",
                        "a config file cannot hold '%s': its value has a line break, or both "
                        "kinds of quote",
                        name);
    return SWO_OK;
}

static void leave_out_untrusted(struct rewrite *rewrite, struct swo_buffer *left_out)
{
    for (size_t i = 0; i < rewrite->settings->given_count; i++) {
        const struct swo_setting_text *given = &rewrite->settings->given[i];
        rewrite->written[i] = !may_hold(rewrite, given->name, given->value);
        if (rewrite->written[i] && left_out)
            swo_buffer_printf(left_out, "%s%s", left_out->size ? ", " : "", given->name);
    }
}

enum swo_status swo_config_save(const char *path, bool named, const struct swo_settings *settings,
                                struct swo_buffer *left_out, struct swo_error *err)
{
    for (size_t i = 0; i < settings->given_count; i++)
        SWO_TRY(check_value(settings->given[i].name, settings->given[i].value, err));
    struct swo_config config = {0};
    struct swo_buffer text = {0};
    enum swo_status status = SWO_OK;
    if (swo_path_exists(path) && (status = swo_config_read(path, &config, err)) == SWO_OK)
        status = swo_config_load_text(path, &text, err);

    struct rewrite rewrite = {
        .settings = settings,
        .named = named,
        .written = swo_alloc(settings->given_count + 1, sizeof(bool)),
        .line_end = strstr(swo_buffer_text(&text), "\r\n") ? "\r\n" : "\n",
    };
    if (status == SWO_OK) {
        leave_out_untrusted(&rewrite, left_out);
        rewrite_lines(&rewrite, swo_buffer_text(&text), &config);
        status = replace_file(path, &rewrite.out, err);
    }
    free(rewrite.written);
    swo_buffer_free(&rewrite.out);
    swo_buffer_free(&text);
    swo_config_free(&config);
    return status;
}

static void write_changes(struct swo_buffer *out, const struct swo_config_change *changes,
                          const char *line_end)
{
    for (const struct swo_config_change *change = changes; change->name; change++) {
        const char *quote = quote_for(change->value);
        if (change->value[0])
            swo_buffer_printf(out, "%s = %s%s%s%s", change->name, quote, change->value, quote,
                              line_end);
    }
}

static bool is_changed(const struct swo_config_change *changes, const char *name)
{
    while (changes->name && strcmp(changes->name, name) != 0)
        changes++;
    return changes->name != NULL;
}

/* The new lines go where the section's first one stood; failing that, into a section at the end. */
static void rewrite_section(struct swo_buffer *out, const char *text,
                            const struct swo_config *config, const char *section,
                            const struct swo_config_change *changes)
{
    const char *line_end = strstr(text, "\r\n") ? "\r\n" : "\n";
    struct swo_buffer added = {0};
    write_changes(&added, changes, line_end);
    size_t next = 0;
    for (unsigned number = 1; *text; number++) {
        size_t whole, length = swo_config_line_length(text, &whole);
        const struct swo_config_entry *entry =
            next < config->count && config->entries[next].line == number ? &config->entries[next++]
                                                                         : NULL;
        bool inside = entry && strcmp(entry->section, section) == 0;
        if (inside) {
            swo_buffer_printf(out, "%s", swo_buffer_text(&added));
            swo_buffer_clear(&added);
        }
        if (!inside || !is_changed(changes, entry->name))
            swo_buffer_printf(out, "%.*s%s", (int)length, text, line_end);
        text += whole;
    }
    if (added.size)
        swo_buffer_printf(out, "%s[%s]%s%s", line_end, section, line_end, swo_buffer_text(&added));
    swo_buffer_free(&added);
}

enum swo_status swo_config_save_section(const char *path, const char *section,
                                        const struct swo_config_change *changes,
                                        struct swo_error *err)
{
    for (const struct swo_config_change *change = changes; change->name; change++)
        SWO_TRY(check_value(change->name, change->value, err));
    struct swo_config config = {0};
    struct swo_buffer text = {0}, out = {0};
    enum swo_status status = swo_config_read(path, &config, err);
    if (status == SWO_OK)
        status = swo_config_load_text(path, &text, err);
    if (status == SWO_OK) {
        rewrite_section(&out, swo_buffer_text(&text), &config, section, changes);
        status = replace_file(path, &out, err);
    }
    swo_buffer_free(&out);
    swo_buffer_free(&text);
    swo_config_free(&config);
    return status;
}
