/* `stat --require`: the gate of `check`, on the recording that `stat` has just made. */
#ifndef SWO_CLI_STAT_GATE_H
#define SWO_CLI_STAT_GATE_H

#include "cli/command.h"
#include "os/child.h"

/* The rules as `check` spells them. Fails on one that cannot be read. Free `rules` in any case. */
enum swo_status swo_stat_rules(const struct swo_args *args, struct swo_words *rules,
                               struct swo_error *err);
/* Adds "check" to the result. `path` is its recording, or NULL if it has none. */
enum swo_status swo_stat_judge(const struct swo_args *args, const struct swo_words *rules,
                               const char *path, json_t *result, struct swo_error *err);

#endif
