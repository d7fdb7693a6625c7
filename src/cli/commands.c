#include <string.h>

#include "base/text.h"
#include "cli/command.h"

/* In the order that help lists them. */
/* clang-format off */
#define COMMANDS(X) \
    X(demo) \
    X(record) \
    X(top) \
    X(log) \
    X(import) \
    X(view) \
    X(query) \
    X(diff) \
    X(check) \
    X(export) \
    X(scan) \
    X(plan) \
    X(doctor) \
    X(crash) \
    X(selftest) \
    X(stat) \
    X(gdbinit) \
    X(gdb_agent) \
    X(complete) \
    X(manual) \
    /* end */
/* clang-format on */

#define DECLARE(name) extern const struct swo_command swo_command_##name;
#define ADDRESS(name) &swo_command_##name,

COMMANDS(DECLARE)

const struct swo_command *const *swo_commands(void)
{
    static const struct swo_command *const commands[] = {COMMANDS(ADDRESS) NULL};
    return commands;
}

enum swo_status swo_command_find(const char *name, const struct swo_command **found,
                                 struct swo_error *err)
{
    if (name[0] == '-')
        return swo_fail_hint(err, SWO_BAD_INPUT, "usage",
                             "write swoscope COMMAND [flags]; 'swoscope --help' lists the commands",
                             "the command comes first, before flags such as %s", name);
    struct swo_nearest nearest = {.word = name};
    for (const struct swo_command *const *command = swo_commands(); *command; command++) {
        *found = *command;
        if (strcmp((*command)->name, name) == 0)
            return SWO_OK;
        if (!((*command)->traits & SWO_HIDDEN))
            swo_nearest_offer(&nearest, (*command)->name);
    }
    return swo_fail_hint(err, SWO_BAD_INPUT, "usage", "'swoscope --help' lists the commands",
                         "there is no command '%s'; did you mean '%s'?", name, nearest.best);
}
