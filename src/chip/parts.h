/* Part numbers, by prefix. */
#ifndef SWO_CHIP_PARTS_H
#define SWO_CHIP_PARTS_H

#include <stddef.h>

struct swo_part {
    const char *prefix; /* '?' stands for any one character */
    const char *core;   /* for swo_core_named */
    const char *family; /* for swo_family_named; NULL if we know no vendor steps */
    unsigned megahertz; /* a usual top speed, which a plan assumes when it is given no clock */
};

const struct swo_part *swo_parts(size_t *count);
/* The longest prefix of `number`, in any letter case; NULL if there is none. */
const struct swo_part *swo_part_find(const char *number);

#endif
