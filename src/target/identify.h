/* Asks a chip what it is and what it can trace, without halting it. */
#ifndef SWO_TARGET_IDENTIFY_H
#define SWO_TARGET_IDENTIFY_H

#include "chip/capabilities.h"

struct swo_link;

/* Reads CPUID, the ROM table, DWT_CTRL, the TPIU's DEVID and the vendor's ID register. The chip
 * overrules `core` and `device`, which name the family only where it does not. Sets TRCENA for as
 * long as it reads, and writes nothing else. Fails with "no_target" if no Cortex-M answers. */
enum swo_status swo_identify(struct swo_link *link, const struct swo_settings *settings,
                             struct swo_capabilities *capabilities, struct swo_error *err);

#endif
