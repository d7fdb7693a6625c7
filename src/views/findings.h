/* What the overview says first: a sentence for each thing in the window that deserves a look. To
 * add a kind, write a function that calls add_finding, and call it from swo_findings_add. */
#ifndef SWO_VIEWS_FINDINGS_H
#define SWO_VIEWS_FINDINGS_H

#include "query/query.h"

/* Adds "findings" to an overview that has its incidents and notes, the gravest first: [{"kind",
 * "level", "text", "cycle", "seconds", "span_cycles", "view", "name"}]. The query's `limit` caps
 * them, and 0 skips the work. A selection that was open before is no longer valid. */
enum swo_status swo_findings_add(struct swo_recording *recording, const struct swo_query *query,
                                 json_t *overview, struct swo_error *err);

/* Whether a finding in `result` already says what this note of it does. */
bool swo_note_is_a_finding(const json_t *result, const json_t *note);

#endif
