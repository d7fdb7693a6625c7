/* The back ends that swo_link_open chooses between, other than OpenOCD's. */
#ifndef SWO_LINK_BACKENDS_H
#define SWO_LINK_BACKENDS_H

#include "link/link.h"

/* --gdb */
enum swo_status swo_gdb_open(const struct swo_settings *settings, struct swo_link **link,
                             struct swo_error *err);

/* SEGGER's GDB server under `folder`, or with NULL in its usual places. Free it. NULL if absent. */
char *swo_segger_find(const char *folder);
enum swo_status swo_segger_open(const struct swo_settings *settings, const char *program,
                                struct swo_link **link, struct swo_error *err);

/* --probe virtual. `kind` is one of the board's probes. */
enum swo_status swo_virtual_open(const struct swo_settings *settings, const char *kind,
                                 const struct swo_link_options *options, struct swo_link **link,
                                 struct swo_error *err);

#endif
