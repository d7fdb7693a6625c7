/* `profile --stalls`: IPC and stalls for each function, interrupt and task. */
#ifndef SWO_VIEWS_STALLS_H
#define SWO_VIEWS_STALLS_H

#include "query/query.h"

/* Adds "stalls" to the profile in `result`. */
enum swo_status swo_stalls_describe(struct swo_recording *recording, const struct swo_query *query,
                                    json_t *result, struct swo_error *err);

#endif
