/* The gate: incidents, rules on a recording's figures, and limits taken from a baseline.
 * docs/tools/gating.md describes the result. */
#ifndef SWO_COMPARE_CHECK_H
#define SWO_COMPARE_CHECK_H

#include "compare/diff.h"
#include "compare/rule.h"

struct swo_texts {
    const char **items;
    size_t count;
};

struct swo_check {
    struct swo_pair pair; /* `before` is the baseline, or NULL */
    struct swo_texts rules;
    struct swo_texts compare; /* names or patterns; none stands for the usual figures */
    struct swo_texts ignore;  /* patterns left out of the comparison */
    struct swo_texts allow;   /* patterns for the incidents, by name or kind, that do not fail */
    json_t *other_incidents;  /* on the recording's other cores; may be NULL */
    double tolerance;
    double max_loss; /* the share of the trace beyond which loss is heavy */
};

/* Fails only on a rule or a name that is wrong. The caller releases the result. */
enum swo_status swo_check_run(const struct swo_check *check, json_t **result,
                              struct swo_error *err);
/* SWO_OK, SWO_FAULT_FOUND or SWO_INCONCLUSIVE. */
enum swo_status swo_check_status(const json_t *result);

/* Every name with its figure. The caller releases it. */
json_t *swo_check_list(const struct swo_catalogue *catalogue);

#endif
