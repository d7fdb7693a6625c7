/* Whether the ELF is of the firmware that was sampled. */
#ifndef SWO_VIEWS_ELF_FIT_H
#define SWO_VIEWS_ELF_FIT_H

#include "analysis/profile.h"
#include "query/selection.h"

/* Adds "elf_fits", which is null with no ELF, and a warning if it is false. */
void swo_elf_fit_describe(const struct swo_selection *selection, const struct swo_profile *profile,
                          json_t *result);

#endif
