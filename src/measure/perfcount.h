/* GDB's `perfcount` command. */
#ifndef SWO_MEASURE_PERFCOUNT_H
#define SWO_MEASURE_PERFCOUNT_H

#include "measure/gdb_agent.h"

/* More words than any subcommand takes. */
#define SWO_PERFCOUNT_WORDS 4

struct swo_perfcount;

typedef enum swo_status swo_perfcount_fn(struct swo_perfcount *session, struct swo_error *err);

struct swo_perfcount_command {
    const char *name, *summary, *usage, *help;
    unsigned min_words, max_words; /* after the name */
    swo_perfcount_fn *anywhere;    /* runs with no target; if NULL, the handler for the core runs */
    swo_perfcount_fn *st40, *cortex;
};

/* Ends with one that has no name. */
const struct swo_perfcount_command *swo_perfcount_commands(void);

/* Serves commands until GDB exits. It touches the target only when one asks it to. */
void swo_perfcount_serve(struct swo_gdb *gdb);

#endif
