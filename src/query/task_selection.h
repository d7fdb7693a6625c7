/* Narrows the profile and the counters to the time when one task ran. */
#ifndef SWO_QUERY_TASK_SELECTION_H
#define SWO_QUERY_TASK_SELECTION_H

#include "query/selection.h"

typedef void swo_describe_fn(const struct swo_selection *selection, const struct swo_query *query,
                             json_t *result);

/* Calls `describe` with the query's window. If the query names a task, that selection holds only
 * the samples and wraps from its slices, with those of the handlers that interrupted them. */
enum swo_status swo_describe_by_task(struct swo_recording *recording, const struct swo_query *query,
                                     swo_describe_fn *describe, json_t *result,
                                     struct swo_error *err);

#endif
