/* Completes a command line for bash, zsh and fish, from the tables that parse it. */
#include <string.h>

#include "base/alloc.h"
#include "capture/demos.h"
#include "chip/probes.h"
#include "cli/args.h"

struct completion {
    const char *typed; /* the word so far */
    int lead;          /* how much of it is "--flag=" */
};

static void offer(const struct completion *at, const char *word, const char *description)
{
    const char *begun = at->typed + at->lead;
    if (strncmp(word, begun, strlen(begun)) == 0)
        printf("%.*s%s%s%s\n", at->lead, at->typed, word, description[0] ? "\t" : "", description);
}

static void offer_commands(const struct completion *at)
{
    for (const struct swo_command *const *command = swo_commands(); *command; command++)
        if (!((*command)->traits & SWO_HIDDEN))
            offer(at, (*command)->name, (*command)->summary);
}

static void offer_flags(const struct completion *at, const struct swo_command *command)
{
    const struct swo_flag *flags[SWO_COMMAND_FLAG_LIMIT];
    size_t count = swo_command_flags(command, flags);
    for (size_t i = 0; i < count; i++) {
        char *word = swo_format("--%s", flags[i]->name);
        offer(at, word, flags[i]->help);
        free(word);
    }
}

/* A placeholder such as "CYCLES|off" spells its literal choices in lower case. */
static void offer_choices(const struct completion *at, const char *placeholder)
{
    char *choices = swo_strdup(placeholder), *rest = NULL;
    for (char *word = strtok_r(choices, "|", &rest); word; word = strtok_r(NULL, "|", &rest))
        if (!(word[0] >= 'A' && word[0] <= 'Z'))
            offer(at, word, "");
    free(choices);
}

static void offer_values(const struct completion *at, const struct swo_flag *flag)
{
    size_t demo_count = 0;
    const struct swo_demo *demos = swo_demos(&demo_count);
    if (swo_is_listed(flag->value, "FILE RECORDING STREAM OUT"))
        puts(":files");
    else if (strcmp(flag->value, "DIR") == 0)
        puts(":folders");
    else if (strcmp(flag->name, "probe") == 0)
        for (size_t i = 0; swo_probe_kind(i); i++)
            offer(at, swo_probe_kind(i), "");
    else if (strcmp(flag->name, "firmware") == 0)
        for (size_t i = 0; i < demo_count; i++)
            offer(at, demos[i].name, demos[i].summary);
    else
        offer_choices(at, flag->value);
}

/* The flag that `word` names, if it takes a value. */
static const struct swo_flag *valued_flag(const struct swo_command *command, const char *word)
{
    if (word[0] != '-')
        return NULL;
    const char *start = strcmp(word, "-o") == 0 ? "output" : word + strspn(word, "-");
    char *name = swo_format("%.*s", (int)strcspn(start, "="), start);
    const struct swo_flag *flag = NULL;
    bool found = swo_command_find_flag(command, name, &flag, NULL) == SWO_OK;
    free(name);
    return found && flag->value ? flag : NULL;
}

/* `words` lie between the command's name and the word being typed. */
static void complete(struct completion *at, const struct swo_command *command,
                     const char *const *words, size_t count)
{
    const struct swo_flag *awaiting = NULL;
    size_t operands = 0;
    for (size_t i = 0; i < count; i++) {
        operands += !awaiting && words[i][0] != '-';
        awaiting = awaiting || strchr(words[i], '=') ? NULL : valued_flag(command, words[i]);
    }
    if (!awaiting && strchr(at->typed, '=') && (awaiting = valued_flag(command, at->typed)))
        at->lead = (int)strcspn(at->typed, "=") + 1;

    if (awaiting)
        offer_values(at, awaiting);
    else if (strcmp(command->name, "query") == 0 && !operands && at->typed[0] != '-')
        for (const struct swo_view *const *view = swo_views(); *view; view++)
            offer(at, (*view)->name, (*view)->help);
    else if (at->typed[0] == '-' || operands >= command->max_operands ||
             strcmp(command->name, "check") == 0 || strcmp(command->name, "query") == 0)
        offer_flags(at, command);
    else
        puts(":files");
}

static enum swo_status run(struct swo_args *args, struct swo_error *err)
{
    size_t count = args->operand_count;
    struct completion at = {args->operands[count - 1], 0};
    const struct swo_command *command = NULL;
    if (count == 1 || (count == 2 && strcmp(args->operands[0], "help") == 0)) {
        offer_commands(&at);
        return SWO_OK;
    }
    SWO_TRY(swo_command_find(args->operands[0], &command, err));
    complete(&at, command, args->operands + 1, count - 2);
    return SWO_OK;
}

const struct swo_command swo_command_complete = {
    .name = "complete",
    .summary = "Print what the last word may become, for the shells' completion scripts",
    .operands = "-- WORD...",
    .example = "swoscope complete -- record --pro",
    .traits = SWO_HIDDEN,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
