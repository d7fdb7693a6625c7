/* For commands that read a recording: opening it, and the flags that describe or narrow it. */
#ifndef SWO_CLI_RECORDING_ARGS_H
#define SWO_CLI_RECORDING_ARGS_H

#include "cli/command.h"

/* Flags for such a command's own table. They add what a recording was made without. */
/* clang-format off */
#define SWO_RECORDING_FLAGS \
    {"recording", "FILE", "The recording to read.", 0}, \
    {"core-index", "N", "Which core, where the stream holds several. Default 0.", 0}, \
    {"elf", "FILE", "Use this ELF, not those in the recording. Repeatable; N=FILE is for core N.", \
     SWO_FLAG_REPEATS}, \
    {"svd", "FILE", "Use this SVD file for interrupt names.", 0}, \
    {"clock", "RATE", "The core clock, to turn cycles into seconds.", 0}, \
    {"swo-freq", "RATE", "The pin's rate, for its load.", 0}, \
    {"counters", "LIST", "The counters that were on, so that one with no wraps counts as 0.", 0}, \
    {"port-format", "N=FORMAT", \
     "What port N carries: text, hex, u8, u16, u32, i8, i16, i32 or float. Repeatable.", \
     SWO_FLAG_REPEATS}
/* clang-format on */

/* Opens --recording with those flags applied, and reads whichever of swo_query_flags were given.
 * The query points into `args`. */
enum swo_status swo_args_open_recording(const struct swo_args *args,
                                        struct swo_recording **recording, struct swo_query *query,
                                        struct swo_error *err);
/* The same for any path. `own_elf` sets --elf aside, for a recording of another build. */
enum swo_status swo_args_open_path(const struct swo_args *args, const char *path, bool own_elf,
                                   struct swo_recording **recording, struct swo_query *query,
                                   struct swo_error *err);

/* Fails if `path`, which `flag` names for output, is a file that another flag names for input. */
enum swo_status swo_args_spare_inputs(const struct swo_args *args, const char *flag,
                                      const char *path, struct swo_error *err);

#endif
