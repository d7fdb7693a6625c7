/* Polled variables: what each is, and the totals of its samples. */
#ifndef SWO_ANALYSIS_VARIABLES_H
#define SWO_ANALYSIS_VARIABLES_H

#include "analysis/analysis.h"
#include "timeline/variables.h"

/* Zero-initialise. */
struct swo_value_totals {
    uint64_t count;
    uint64_t finite;        /* of those; only they are in `least`, `most` and `sum` */
    uint64_t first, latest; /* cycles */
    uint64_t longest_gap;   /* cycles between two samples */
    double least, most, sum;
    double last;
};

struct swo_variable_totals {
    struct swo_polled_variable *declared; /* NULL unless its declaration is among these totals */
    struct swo_value_totals values;
};

struct swo_polled_totals {
    struct swo_variable_totals *all;
    size_t count;
    uint64_t lag; /* the most cycles between a sample's own time and its packet's */
};

extern const struct swo_analysis swo_variables_analysis;

void swo_value_totals_add(struct swo_value_totals *totals, uint64_t cycle, double number);
/* `more` follows them. */
void swo_value_totals_merge(struct swo_value_totals *totals, const struct swo_value_totals *more);

#endif
