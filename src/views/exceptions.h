/* The exceptions view. */
#ifndef SWO_VIEWS_EXCEPTIONS_H
#define SWO_VIEWS_EXCEPTIONS_H

#include "analysis/histogram.h"
#include "query/selection.h"

/* Adds the view's members to `result`. */
void swo_exceptions_describe(const struct swo_selection *selection, uint64_t limit, json_t *result);

/* Adds "histogram". `buckets` may be NULL. */
void swo_describe_buckets(const struct swo_bucket *buckets, json_t *row);

/* Each entry, exit and return. */
extern const struct swo_list swo_exception_events;

/* "enter", "exit" or "return". */
const char *swo_action_name(enum swo_action action);

#endif
