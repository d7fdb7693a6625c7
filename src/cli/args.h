/* The command line into `swo_args`. */
#ifndef SWO_CLI_ARGS_H
#define SWO_CLI_ARGS_H

#include "cli/command.h"

#define SWO_COMMAND_FLAG_LIMIT 96

/* Every flag that a command takes: its own first. Returns how many. */
size_t swo_command_flags(const struct swo_command *command,
                         const struct swo_flag *flags[SWO_COMMAND_FLAG_LIMIT]);

/* `words` follow the command's name. Free `args` whatever the result. */
enum swo_status swo_args_parse(struct swo_args *args, const struct swo_command *command,
                               char **words, size_t count, struct swo_error *err);
void swo_args_free(struct swo_args *args);

void swo_print_overall_help(FILE *out);
void swo_print_command_help(FILE *out, const struct swo_command *command);

#endif
