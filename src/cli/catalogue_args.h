/* For `diff` and `check`: a recording's figures, as the flags narrow and describe it. */
#ifndef SWO_CLI_CATALOGUE_ARGS_H
#define SWO_CLI_CATALOGUE_ARGS_H

#include "cli/recording_args.h"
#include "compare/catalogue.h"

/* clang-format off */
#define SWO_CATALOGUE_FLAGS \
    {"from", "TIME", "Leave out what comes before this, such as the start-up, in each recording.", 0}, \
    {"to", "TIME", "Leave out what comes after this in each recording.", 0}, \
    {"core-index", "N", "Which core, where a stream holds several. Default 0.", 0}, \
    {"svd", "FILE", "Use this SVD file for interrupt names.", 0}, \
    {"clock", "RATE", "The core clock, to turn cycles into seconds.", 0}, \
    {"counters", "LIST", "The counters that were on, so that one with no wraps counts as 0.", 0}
/* clang-format on */

/* Zero-initialise `catalogue`, and close it whatever the result. `own_elf` sets --elf aside. */
enum swo_status swo_args_open_catalogue(const struct swo_args *args, const char *path, bool own_elf,
                                        struct swo_catalogue *catalogue, struct swo_error *err);
void swo_args_close_catalogue(struct swo_catalogue *catalogue);

#endif
