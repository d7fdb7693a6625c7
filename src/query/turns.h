/* Counts scaled up from the turns that the counters took. docs/slow-pins.md has the method. */
#ifndef SWO_QUERY_TURNS_H
#define SWO_QUERY_TURNS_H

#include "query/scope.h"

/* For one of the five counters, in a recording made with --multiplex. */
struct swo_figure swo_turns_count(const struct swo_scope *scope, enum swo_counter counter);
/* The share of the window's time that its counted turns cover. */
double swo_turns_coverage(const struct swo_scope *scope, enum swo_counter counter);

#endif
