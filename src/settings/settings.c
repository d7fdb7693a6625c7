#include "settings/settings.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "settings/table.h"

void swo_settings_init(struct swo_settings *settings)
{
    *settings = (struct swo_settings){
        .trace.recorder_port = 24,
        .trace.marker_port = 25,
        .trace.itm_ports = UINT32_MAX,
        .trace.itm_privilege = UINT32_MAX,
        .trace.timestamps = 1,
        .trace.timestamp_bias = 1,
    };
}

void swo_settings_free(struct swo_settings *settings)
{
    for (size_t i = 0; i < settings->given_count; i++) {
        free(settings->given[i].name);
        free(settings->given[i].value);
    }
    free(settings->given);
    swo_settings_init(settings);
}

bool swo_is_listed(const char *word, const char *list)
{
    for (size_t length; *list; list += length + (list[length] == ' ')) {
        length = strcspn(list, " ");
        if (length == strlen(word) && strncmp(list, word, length) == 0)
            return true;
    }
    return false;
}

void swo_settings_copy_without(struct swo_settings *copy, const struct swo_settings *settings,
                               const char *names)
{
    swo_settings_init(copy);
    for (size_t i = 0; i < settings->given_count; i++)
        if (!swo_is_listed(settings->given[i].name, names))
            swo_settings_set(copy, settings->given[i].name, settings->given[i].value, NULL);
}

void swo_settings_copy(struct swo_settings *copy, const struct swo_settings *settings)
{
    swo_settings_copy_without(copy, settings, "");
}

const char *swo_settings_given(const struct swo_settings *settings, const char *name)
{
    for (size_t i = settings->given_count; i--;)
        if (strcmp(settings->given[i].name, name) == 0)
            return settings->given[i].value;
    return NULL;
}

const char *swo_profiling_name(enum swo_profiling level)
{
    static const char *const names[] = {"default", "off", "sampling", "on-chip"};
    return names[level];
}

/* The place of `word` in a list such as "a, b, c", or -1. */
static int index_of(const char *word, size_t length, const char *list)
{
    for (int index = 0; *list; index++) {
        size_t item = strcspn(list, ",");
        if (item == length && strncasecmp(word, list, length) == 0)
            return index;
        list += item;
        list += strspn(list, ", ");
    }
    return -1;
}

static enum swo_status refuse(const char *name, const char *value, const char *wanted,
                              const char *list, struct swo_error *err)
{
    swo_error_set(err, SWO_BAD_INPUT, "bad_setting", "--%s cannot be '%s'", name, value);
    swo_hint(err, "give %s%s", wanted, list);
    return SWO_BAD_INPUT;
}

static enum swo_status parse_interval(const char *name, const char *text, unsigned *interval,
                                      struct swo_error *err)
{
    uint64_t cycles = 0;
    if (strcasecmp(text, "off") != 0 && (!swo_parse_unsigned(text, UINT32_MAX, &cycles) || !cycles))
        return refuse(name, text, "off, or a number of cycles from 64 to 16384", "", err);
    /* POSTCNT counts 1 to 16 steps of 64 or of 1024 cycles. */
    uint64_t step = cycles <= 1024 ? 64 : 1024;
    uint64_t nearest = SWO_MIN(SWO_MAX((cycles + step / 2) / step, 1), 16) * step;
    if (cycles && cycles != nearest)
        return swo_fail_hint(err, SWO_BAD_INPUT, "bad_setting",
                             "use a multiple of 64 up to 1024, or of 1024 up to 16384",
                             "the core cannot count --%s %s; the nearest that it can is %u", name,
                             text, (unsigned)nearest);
    *interval = (unsigned)cycles;
    return SWO_OK;
}

static enum swo_status parse_counters(const char *text, unsigned *counters, struct swo_error *err)
{
    char names[128] = "";
    for (enum swo_counter counter = 0; counter <= SWO_COUNTER_COUNT; counter++)
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", counter ? ", " : "",
                 counter < SWO_COUNTER_COUNT ? swo_counter_name(counter) : "all, none");
    unsigned mask = 0;
    const char *at = text;
    do {
        at += strspn(at, " ");
        size_t length = strcspn(at, ", ");
        int index = index_of(at, length, names);
        if (index < 0)
            return refuse("counters", text, "a list, joined by commas, of ", names, err);
        mask |= index < SWO_COUNTER_COUNT    ? 1u << index
                : index == SWO_COUNTER_COUNT ? SWO_FIVE_COUNTERS
                                             : 0;
        at += length;
        at += strspn(at, ", ");
    } while (*at);
    *counters = mask;
    return SWO_OK;
}

enum swo_status swo_port_format_parse(const char *text, uint8_t formats[SWO_PORT_COUNT],
                                      struct swo_error *err)
{
    static const char names[] = "text, hex, u8, u16, u32, i8, i16, i32, float";
    char *end = NULL;
    unsigned long port = isdigit((unsigned char)text[0]) ? strtoul(text, &end, 10) : 0;
    int format = end && *end == '=' ? index_of(end + 1, strlen(end + 1), names) : -1;
    if (format < 0 || port >= SWO_PORT_COUNT)
        return refuse("port-format", text, "a port from 0 to 255, '=' and one of ", names, err);
    formats[port] = (uint8_t)format;
    return SWO_OK;
}

static enum swo_status parse_choice(const struct swo_setting *setting, const char *text,
                                    unsigned *member, struct swo_error *err)
{
    int index = index_of(text, strlen(text), setting->choices);
    if (index < 0)
        return refuse(setting->flag.name, text, "one of ", setting->choices, err);
    *member =
        setting->syntax == SWO_SYNTAX_PRESCALER && index ? 1u << 2 * (index - 1) : (unsigned)index;
    return SWO_OK;
}

static enum swo_status parse_rate(const struct swo_setting *setting, const char *text,
                                  double *member, struct swo_error *err)
{
    double hz = 0;
    if (strcasecmp(text, "auto") != 0 && !swo_parse_rate(text, &hz))
        return refuse(setting->flag.name, text, "auto, or a rate such as 2000000, 2M or 170MHz", "",
                      err);
    /* "--clock 170" means megahertz to whoever types it, and would make every time wrong. */
    if (hz < setting->limit && !text[strspn(text, "0123456789.")]) {
        swo_error_set(err, SWO_BAD_INPUT, "bad_setting", "--%s %s is only %s hertz",
                      setting->flag.name, text, text);
        swo_hint(err, "add the unit, as in %sMHz or %skHz", text, text);
        return SWO_BAD_INPUT;
    }
    *member = hz;
    return SWO_OK;
}

static enum swo_status parse_number(const struct swo_setting *setting, const char *text,
                                    unsigned *member, struct swo_error *err)
{
    uint64_t number;
    if (swo_parse_unsigned(text, setting->limit, &number)) {
        *member = (unsigned)number;
        return SWO_OK;
    }
    char limit[16];
    snprintf(limit, sizeof limit, setting->limit > 255 ? "0x%X" : "%u", setting->limit);
    return refuse(setting->flag.name, text, "a whole number from 0 to ", limit, err);
}

static void forget(struct swo_settings *settings, const char *name)
{
    size_t kept = 0;
    for (size_t i = 0; i < settings->given_count; i++) {
        if (strcmp(settings->given[i].name, name) != 0) {
            settings->given[kept++] = settings->given[i];
        } else {
            free(settings->given[i].name);
            free(settings->given[i].value);
        }
    }
    settings->given_count = kept;
}

static enum swo_status add_image(struct swo_settings *settings, const char *text,
                                 struct swo_error *err)
{
    struct swo_presentation *to = &settings->presentation;
    if (!text[0] || !to->image_count) {
        to->image_count = 0;
        to->elf = NULL;
        forget(settings, "elf");
    }
    if (to->image_count == SWO_IMAGE_LIMIT)
        return swo_fail(err, SWO_BAD_INPUT, "too_large", "the limit is %d ELF files",
                        SWO_IMAGE_LIMIT);
    if (text[0]) {
        to->images[to->image_count] = swo_image_file_parse(text);
        to->elf = to->images[to->image_count++].path;
    }
    return SWO_OK;
}

/* `text` is the settings' own copy, so members may point at it. */
static enum swo_status parse(struct swo_settings *settings, const struct swo_setting *setting,
                             const char *text, struct swo_error *err)
{
    void *member = (char *)settings + setting->offset;
    bool on = false;
    switch (setting->syntax) {
    case SWO_SYNTAX_TEXT:
        *(const char **)member = text[0] ? text : NULL;
        return SWO_OK;
    case SWO_SYNTAX_RATE:
        return parse_rate(setting, text, member, err);
    case SWO_SYNTAX_CHOICE:
    case SWO_SYNTAX_PRESCALER:
        return parse_choice(setting, text, member, err);
    case SWO_SYNTAX_NUMBER:
        return parse_number(setting, text, member, err);
    case SWO_SYNTAX_SWITCH:
        if (!swo_parse_switch(text, &on))
            return refuse(setting->flag.name, text, "yes or no", "", err);
        *(bool *)member = on;
        settings->trace.multiplex |= settings->trace.counter_windows;
        return SWO_OK;
    case SWO_SYNTAX_INTERVAL:
        return parse_interval(setting->flag.name, text, member, err);
    case SWO_SYNTAX_COUNTERS:
        return parse_counters(text, member, err);
    case SWO_SYNTAX_IMAGE:
        return add_image(settings, text, err);
    case SWO_SYNTAX_WATCH:
        if (settings->trace.watch_count == SWO_WATCH_LIMIT)
            return swo_fail_hint(err, SWO_BAD_INPUT, "too_many_watches", "most cores have 4",
                                 "no core has comparators for over %d watches", SWO_WATCH_LIMIT);
        settings->trace.watches[settings->trace.watch_count++] = text;
        return SWO_OK;
    case SWO_SYNTAX_LIST:
        ++*(size_t *)member;
        return SWO_OK;
    case SWO_SYNTAX_PORT_FORMAT:
        return swo_port_format_parse(text, member, err);
    }
    return SWO_OK;
}

static void remember(struct swo_settings *settings, const struct swo_setting *setting, char *text)
{
    bool repeats = setting->flag.traits & SWO_FLAG_REPEATS;
    for (size_t i = 0; !repeats && i < settings->given_count; i++) {
        if (strcmp(settings->given[i].name, setting->flag.name) == 0) {
            free(settings->given[i].value);
            settings->given[i].value = text;
            return;
        }
    }
    settings->given =
        swo_resize(settings->given, settings->given_count + 1, sizeof *settings->given);
    settings->given[settings->given_count++] =
        (struct swo_setting_text){swo_strdup(setting->flag.name), text};
}

enum swo_status swo_settings_set(struct swo_settings *settings, const char *name, const char *value,
                                 struct swo_error *err)
{
    const struct swo_setting *setting = swo_setting_named(name);
    if (setting) {
        char *text = swo_strdup(value ? value : "yes");
        enum swo_status status = parse(settings, setting, text, err);
        if (status == SWO_OK)
            remember(settings, setting, text);
        else
            free(text);
        return status;
    }
    struct swo_nearest nearest = {.word = name};
    for (const struct swo_flag *flag = swo_settings_flags(); flag->name; flag++)
        swo_nearest_offer(&nearest, flag->name);
    return swo_fail(err, SWO_BAD_INPUT, "usage", "there is no setting '%s'; did you mean '%s'?",
                    name, nearest.best);
}

enum swo_status swo_settings_check(const struct swo_settings *settings, struct swo_error *err)
{
    if (settings->trace.recorder_port != settings->trace.marker_port)
        return SWO_OK;
    return swo_fail_hint(err, SWO_BAD_INPUT, "bad_setting",
                         "give --recorder-port and --marker-port different ports",
                         "the task recorder and the region markers cannot share ITM port %u",
                         settings->trace.marker_port);
}
