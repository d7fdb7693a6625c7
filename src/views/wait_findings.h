/* Priority inversions and deadlocks, each with a sentence that tells it. */
#ifndef SWO_VIEWS_WAIT_FINDINGS_H
#define SWO_VIEWS_WAIT_FINDINGS_H

#include "query/wait_events.h"

/* Adds "inversions", the longest first, and "deadlocks", with their counts. */
void swo_waits_describe_findings(const struct swo_wait_reading *reading, uint64_t limit,
                                 json_t *result);

#endif
