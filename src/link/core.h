/* Run control through the core's own debug registers (Armv7-M ARM, C1.6), for servers that offer
 * only memory access. Each fits the operation of the same name in `struct swo_link_ops`. */
#ifndef SWO_LINK_CORE_H
#define SWO_LINK_CORE_H

#include "link/link.h"

enum swo_status swo_core_halt(struct swo_link *link, struct swo_error *err);
enum swo_status swo_core_resume(struct swo_link *link, struct swo_error *err);
enum swo_status swo_core_step(struct swo_link *link, struct swo_error *err);
enum swo_status swo_core_wait_halt(struct swo_link *link, double seconds, bool *halted,
                                   struct swo_error *err);
enum swo_status swo_core_read_register(struct swo_link *link, unsigned number, uint32_t *value,
                                       struct swo_error *err);
enum swo_status swo_core_breakpoint(struct swo_link *link, uint32_t address, bool set,
                                    struct swo_error *err);
enum swo_status swo_core_reset(struct swo_link *link, struct swo_error *err);
/* Misses a reset whose flag the server read first. */
enum swo_status swo_core_was_reset(struct swo_link *link, bool *reset, struct swo_error *err);

/* An OpenOCD that polls the core takes the reset flag for itself, and then clears DCRDR. This
 * leaves a token there, and tells whether the last one was cleared. A halt can clear it too. */
enum swo_status swo_core_token_cleared(struct swo_link *link, bool *planted, bool *cleared,
                                       struct swo_error *err);

#endif
