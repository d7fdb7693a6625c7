/* Rules such as "exceptions.SysTick.max_cycles <= 1500": reading them, and deciding them. */
#ifndef SWO_COMPARE_RULE_H
#define SWO_COMPARE_RULE_H

#include "base/error.h"
#include "base/figure.h"

enum swo_relation {
    SWO_BELOW,
    SWO_AT_MOST,
    SWO_ABOVE,
    SWO_AT_LEAST,
    SWO_EQUAL,
    SWO_UNEQUAL,
};

enum swo_limit_unit {
    SWO_LIMIT_BARE,
    SWO_LIMIT_PERCENT, /* `limit` is the fraction */
    SWO_LIMIT_SECONDS,
};

struct swo_rule {
    char *name; /* free it */
    enum swo_relation relation;
    double limit;
    enum swo_limit_unit unit;
};

/* The operator is the last in the text, so a name may hold others: "Fir<float, 8>::step". */
enum swo_status swo_rule_parse(const char *text, struct swo_rule *rule, struct swo_error *err);
/* "5%", or a fraction below 1. `flag` is for the message. */
enum swo_status swo_parse_share(const char *flag, const char *text, double *share,
                                struct swo_error *err);

/* "<=" */
const char *swo_relation_name(enum swo_relation relation);

/* From best to worst. */
enum swo_outcome {
    SWO_PASS,
    SWO_UNDECIDED,
    SWO_FAIL,
};

/* Passes if the relation holds across both whole ranges, and fails if it holds nowhere in them. */
enum swo_outcome swo_rule_decide(struct swo_figure figure, enum swo_relation relation,
                                 struct swo_figure limit);

#endif
