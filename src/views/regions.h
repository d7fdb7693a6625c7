/* The regions view. */
#ifndef SWO_VIEWS_REGIONS_H
#define SWO_VIEWS_REGIONS_H

#include "analysis/regions.h"
#include "store/recording.h"

struct swo_region_name {
    char text[SWO_REGION_NAME_LIMIT + 1];
};

/* From anywhere on the wire, else from the ELF, else its address. */
struct swo_region_name swo_region_name(struct swo_recording *recording, uint32_t address);

#endif
