/* A command: its flags, its help and its work. To add one, write cmd_NAME.c and list it in
 * commands.c. */
#ifndef SWO_CLI_COMMAND_H
#define SWO_CLI_COMMAND_H

#include "report/report.h"
#include "settings/settings.h"

struct swo_args;

enum swo_command_trait {
    SWO_TAKES_SETTINGS = 1 << 0,   /* the capture settings that describe a stream */
    SWO_TAKES_CONNECTION = 1 << 1, /* and those that say where bytes come from */
    SWO_TAKES_QUERY = 1 << 2,      /* the options of swo_query_flags */
    SWO_TAKES_CSV = 1 << 3,
    SWO_HIDDEN = 1 << 4, /* for scripts: left out of help, and reads no config file */
    SWO_IGNORES_FOUND_SETTINGS = 1 << 5, /* a found config file is about the user's board */
};

/* Every command also takes --json, --config and --help. "-o" stands for "--output". */
struct swo_command {
    const char *name;
    const char *summary;          /* one line */
    const char *operands;         /* "INPUT -o FILE" */
    const char *about;            /* a paragraph; may be NULL */
    const char *example;          /* one a line */
    const struct swo_flag *flags; /* ends with one that has no name; may be NULL */
    unsigned traits;
    size_t min_operands, max_operands;
    /* A failure is printed for it, unless `err->message` is left empty. */
    enum swo_status (*run)(struct swo_args *args, struct swo_error *err);
};

/* NULL-terminated. */
const struct swo_command *const *swo_commands(void);
/* An unknown name fails, naming the nearest. */
enum swo_status swo_command_find(const char *name, const struct swo_command **found,
                                 struct swo_error *err);

struct swo_args {
    const struct swo_command *command;
    struct swo_settings settings;
    enum swo_output output;
    const char **operands;
    size_t operand_count;
    struct swo_setting_text *own; /* flags that are not capture settings, in the order given */
    size_t own_count;
    size_t typed_count; /* the first of `own`, which came from the command line */
};

/* The last value of one of the command's own flags, or NULL. */
const char *swo_args_text(const struct swo_args *args, const char *name);
/* Fails if it is missing. */
enum swo_status swo_args_require(const struct swo_args *args, const char *name, const char **text,
                                 struct swo_error *err);
bool swo_args_switch(const struct swo_args *args, const char *name);
/* These leave the result alone when the flag is missing. */
enum swo_status swo_args_unsigned(const struct swo_args *args, const char *name, uint64_t limit,
                                  uint64_t *number, struct swo_error *err);
enum swo_status swo_args_duration(const struct swo_args *args, const char *name, double *seconds,
                                  struct swo_error *err);

#endif
