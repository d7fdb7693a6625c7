/* As much of a semihosting host as lets a benchmark program run and exit (Arm's "Semihosting for
 * AArch32 and AArch64"). It has no files, and drops what the program prints. */
#ifndef SWO_LINK_SEMIHOSTING_H
#define SWO_LINK_SEMIHOSTING_H

#include "link/link.h"

#define SWO_SEMIHOSTING_BKPT 0xbeabu

/* Zero-initialise. */
struct swo_semihosting {
    uint32_t feature_offset; /* in the file that lists our extensions */
};

/* For a core that is halted at the call: `*exits` tells whether it is the program's exit, and
 * `*exit_status` is then 0 for success. */
enum swo_status swo_semihosting_exit(struct swo_link *link, bool *exits, uint32_t *exit_status,
                                     struct swo_error *err);
/* Answers any other call. The caller moves the PC past it. */
enum swo_status swo_semihosting_answer(struct swo_semihosting *host, struct swo_link *link,
                                       struct swo_error *err);

#endif
