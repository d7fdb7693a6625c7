#include "cli/command.h"

/* In the order that help lists them. */
/* clang-format off */
#define COMMANDS(X) \
    X(demo) \
    X(record) \
    X(top) \
    X(import) \
    X(query) \
    X(diff) \
    X(check) \
    X(scan) \
    X(view) \
    X(plan) \
    X(doctor) \
    X(stat) \
    X(gdbinit) \
    X(gdb_agent) \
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
