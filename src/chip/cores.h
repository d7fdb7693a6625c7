/* The Cortex-M cores, and what each has when it is built with all its debug options. */
#ifndef SWO_CHIP_CORES_H
#define SWO_CHIP_CORES_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

struct swo_core {
    const char *name;         /* "Cortex-M4" */
    const char *architecture; /* "Armv7-M" */
    unsigned cpuid_part;
    unsigned comparators;
    bool armv8;    /* has the Armv8-M comparator encodings */
    bool mainline; /* has the ITM, CYCCNT and the five counters */
    bool pmu;
    bool data_cache; /* it may have one */
};

/* "Cortex-M0+", "cortex-m0plus" or "M0+", in any letter case. NULL if unknown. */
const struct swo_core *swo_core_named(const char *name);
/* The same, but an unknown name fails, naming the nearest. */
enum swo_status swo_core_find(const char *name, const struct swo_core **core,
                              struct swo_error *err);
/* NULL if the CPUID is not that of a Cortex-M that we know. */
const struct swo_core *swo_core_of_cpuid(uint32_t cpuid);
/* What stands in for a core that we do not know: Armv7-M with 4 comparators. Its name is its
 * architecture. */
const struct swo_core *swo_core_default(void);

#endif
