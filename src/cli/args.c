#include "cli/args.h"

#include <getopt.h>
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

/* getopt gives a long flag back as this plus its place in the command's list. */
#define FIRST_LONG 256
#define OPERAND 1

static enum swo_status refuse_flag(const struct swo_command *command, const char *word,
                                   struct swo_error *err)
{
    const char *start = strcmp(word, "-o") == 0 ? "output" : word + strspn(word, "-");
    char *name = swo_format("%.*s", (int)SWO_MIN(strcspn(start, "="), 64), start);
    const struct swo_flag *flag = NULL;
    if (swo_command_find_flag(command, name, &flag, err) == SWO_OK ||
        (word[1] != '-' && (word[1] == 'o' || !word[2])))
        swo_error_set(err, SWO_BAD_INPUT, "usage",
                      "%s has no flag %s; the only short flags are -o FILE and -h", command->name,
                      word);
    free(name);
    swo_hint(err, "see 'swoscope %s --help'", command->name);
    return SWO_BAD_INPUT;
}

/* getopt also takes a name's first letters, which a later flag could come to share. */
static bool spells(const char *word, const struct swo_flag *flag)
{
    const char *name = word + strspn(word, "-");
    size_t length = strcspn(name, "=");
    return strcmp(word, "-o") == 0
               ? strcmp(flag->name, "output") == 0
               : length == strlen(flag->name) && !memcmp(name, flag->name, length);
}

/* `value` is NULL if there was none. */
static enum swo_status take_flag(struct swo_args *args, const char *word,
                                 const struct swo_flag *flag, const char *value,
                                 struct swo_error *err)
{
    if (!flag || !spells(word, flag))
        return refuse_flag(args->command, word, err);
    if (flag->value && (!value || (!strchr(word, '=') && strncmp(value, "--", 2) == 0))) {
        swo_error_set(err, SWO_BAD_INPUT, "usage", "%s needs a value", word);
        swo_hint(err, "--%s %s: %s", flag->name, flag->value, flag->help);
        return SWO_BAD_INPUT;
    }
    return swo_args_apply(args, flag, value, err);
}

/* `words[0]` is the command's name. */
static enum swo_status take_words(struct swo_args *args, char **words, int count,
                                  struct swo_error *err)
{
    const struct swo_flag *flags[SWO_COMMAND_FLAG_LIMIT], *output = NULL;
    struct option options[SWO_COMMAND_FLAG_LIMIT + 1] = {0};
    for (size_t i = swo_command_flags(args->command, flags); i--;) {
        options[i] =
            (struct option){flags[i]->name, flags[i]->value ? required_argument : optional_argument,
                            NULL, FIRST_LONG + (int)i};
        output = strcmp(flags[i]->name, "output") == 0 ? flags[i] : output;
    }
    optind = 0;
    for (int at = 1, got; (got = getopt_long_only(count, words, "-:o:", options, NULL)) != -1;
         at = optind) {
        int which = got == ':' ? optopt : got;
        const struct swo_flag *flag = which >= FIRST_LONG ? flags[which - FIRST_LONG]
                                      : which == 'o'      ? output
                                                          : NULL;
        if (got == OPERAND)
            args->operands[args->operand_count++] = optarg;
        else
            SWO_TRY(take_flag(args, words[at], flag, got == ':' ? NULL : optarg, err));
    }
    while (optind < count)
        args->operands[args->operand_count++] = words[optind++];
    return SWO_OK;
}

/* Word `index` of the command's usage, such as "INPUT". */
static struct swo_label operand_name(const struct swo_command *command, size_t index)
{
    const char *at = command->operands;
    for (; index && strchr(at, ' '); index--)
        at = strchr(at, ' ') + 1;
    struct swo_label name;
    snprintf(name.text, sizeof name.text, "%.*s", (int)strcspn(at, " "), at);
    return name;
}

static enum swo_status check_operands(const struct swo_args *args, struct swo_error *err)
{
    const struct swo_command *command = args->command;
    if (args->operand_count > command->max_operands)
        swo_error_set(err, SWO_BAD_INPUT, "usage", "%s does not expect '%s'", command->name,
                      args->operands[command->max_operands]);
    else if (args->operand_count < command->min_operands)
        swo_error_set(err, SWO_BAD_INPUT, "usage", "%s is missing its %s argument", command->name,
                      operand_name(command, args->operand_count).text);
    else
        return SWO_OK;
    swo_hint(err, "usage: swoscope %s %s", command->name, command->operands);
    return SWO_BAD_INPUT;
}

enum swo_status swo_args_parse(struct swo_args *args, const struct swo_command *command,
                               char **words, size_t count, struct swo_error *err)
{
    *args = (struct swo_args){.command = command, .operands = swo_alloc(count, sizeof(char *))};
    swo_settings_init(&args->settings);
    SWO_TRY(take_words(args, words, (int)count, err));
    args->typed_count = args->own_count;
    if (!(command->traits & SWO_HIDDEN))
        SWO_TRY(swo_args_add_config(args, err));
    SWO_TRY(swo_settings_check(&args->settings, err));
    bool json = swo_args_switch(args, "json"), csv = swo_args_switch(args, "csv");
    if (json && csv)
        return swo_fail_hint(err, SWO_BAD_INPUT, "usage", "give one of them",
                             "--json and --csv exclude each other");
    args->output = json ? SWO_OUTPUT_JSON : csv ? SWO_OUTPUT_CSV : SWO_OUTPUT_TEXT;
    return check_operands(args, err);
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
