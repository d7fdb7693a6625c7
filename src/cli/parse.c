/* The command line's words into flags and operands. */
#include <getopt.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "cli/args.h"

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
