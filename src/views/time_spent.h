/* Where the time of one wait event went: to which tasks and handlers, and on which objects. */
#ifndef SWO_VIEWS_TIME_SPENT_H
#define SWO_VIEWS_TIME_SPENT_H

#include "query/wait_events.h"

/* Adds "spent", whose parts add up to the event, and "blocked_on". Each has the longest first. */
enum swo_status swo_describe_time_spent(const struct swo_wait_reading *reading,
                                        const struct swo_wait_event *event, json_t *result,
                                        struct swo_error *err);

#endif
