/* What changed between two recordings. docs/tools/gating.md describes the result. */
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
/* Whether their ELFs put the same bytes on the target. */
bool swo_same_firmware(struct swo_pair pair);
/* Whether the core worked all the time in both, so that a share shows nothing about speed. */
bool swo_never_idle(struct swo_pair pair);

#define SWO_SPEED_ADVICE                                                                         \
    "The core is never idle, so shares do not show whether it got faster or slower. To measure " \
    "that, mark one unit of work as a region with swoscope_counters.h, or count one call with "  \
    "'swoscope stat --function NAME'"

/* Adds to `result` a note on whatever makes the two unlike. */
void swo_note_differences(struct swo_pair pair, json_t *result);

/* inlining.c: makes functions' shares comparable where the builds inline differently. It changes
 * both catalogues, so call it once. */
void swo_match_inlining(struct swo_pair pair);

/* cause.c: adds "cause" and "explanation", which are null unless `entry` changed and a counter
 * that changed too accounts for it. */
void swo_explain_change(struct swo_pair pair, const struct swo_entry *entry, json_t *change);
/* Says which counts are the virtual board's. `before` may be NULL. */
void swo_note_model(struct swo_pair pair, json_t *result);

#endif
