/* The profile view. */
#ifndef SWO_VIEWS_PROFILE_H
#define SWO_VIEWS_PROFILE_H

#include "estimate/shares.h"

/* The names of the rows that are no function. */
#define SWO_SLEEP_ROW "(sleep)"
#define SWO_UNKNOWN_ROW "(unknown)"
#define SWO_PROHIBITED_ROW "(trace prohibited)"

/* Adds the members of the profile view to `result`. */
void swo_profile_describe(const struct swo_selection *selection, enum swo_profile_by by,
                          uint64_t limit, json_t *result);

#endif
