/* The command line into `swo_args`. */
#ifndef SWO_CLI_ARGS_H
#define SWO_CLI_ARGS_H

#include "cli/command.h"

#define SWO_COMMAND_FLAG_LIMIT 96

extern const struct swo_flag swo_csv_flag;
extern const struct swo_flag swo_common_flags[]; /* ends with one that has no name */

/* Every flag that a command takes: its own first. Returns how many. */
size_t swo_command_flags(const struct swo_command *command,
                         const struct swo_flag *flags[SWO_COMMAND_FLAG_LIMIT]);

/* An unknown name fails, naming the nearest. */
enum swo_status swo_command_find_flag(const struct swo_command *command, const char *name,
                                      const struct swo_flag **found, struct swo_error *err);

/* Takes one flag. `value` is NULL for a bare switch. */
enum swo_status swo_args_apply(struct swo_args *args, const struct swo_flag *flag,
                               const char *value, struct swo_error *err);
/* Adds what the config file says and the flags so far do not. */
enum swo_status swo_args_add_config(struct swo_args *args, struct swo_error *err);

/* Includes the config file. `words` start with the command's name. Free `args` in any case. */
enum swo_status swo_args_parse(struct swo_args *args, const struct swo_command *command,
                               char **words, size_t count, struct swo_error *err);
void swo_args_free(struct swo_args *args);

void swo_print_overall_help(FILE *out);
void swo_print_command_help(FILE *out, const struct swo_command *command);

#endif
