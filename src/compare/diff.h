/* What changed between two recordings. docs/gating.md describes the result. */
#ifndef SWO_COMPARE_DIFF_H
#define SWO_COMPARE_DIFF_H

#include "compare/catalogue.h"

struct swo_pair {
    struct swo_catalogue *before, *after;
};

/* The caller releases it. */
json_t *swo_diff(struct swo_pair pair);

/* Whether the two are equally long, so that their totals can be compared. */
bool swo_same_length(struct swo_pair pair);
/* Adds to `result` a note on whatever makes the two unlike. */
void swo_note_differences(struct swo_pair pair, json_t *result);

/* cause.c: adds "cause" and "explanation", which are null unless `entry` changed and a counter
 * that changed too accounts for it. */
void swo_explain_change(struct swo_pair pair, const struct swo_entry *entry, json_t *change);

#endif
