/* How OpenOCD reaches a core: the chip's debug port, and the access port behind it. */
#ifndef SWO_LINK_OPENOCD_PORTS_H
#define SWO_LINK_OPENOCD_PORTS_H

#include "link/openocd.h"

#define SWO_DEBUG_PORT_KINDS 3

/* The kinds of debug port to try in turn, when no script names one. `device` may be NULL. */
const struct swo_debug_port *swo_debug_port_to_try(const char *device, size_t attempt);
/* Adds the commands that declare it, with a memory target for each access port. */
void swo_debug_port_declare(const struct swo_debug_port *port, unsigned core_index,
                            struct swo_words *words);

/* Selects the core for our connection alone. `port` is NULL if a script declared the targets.
 * Fails with "no_target", "target_locked" or "bad_setting". */
enum swo_status swo_openocd_choose_core(struct swo_openocd *openocd,
                                        const struct swo_debug_port *port, unsigned core_index,
                                        struct swo_error *err);

#endif
