/* Which vector tables were in force, and so which of several images ran. */
#ifndef SWO_ANALYSIS_VECTOR_TABLES_H
#define SWO_ANALYSIS_VECTOR_TABLES_H

#include "analysis/summary.h"

struct swo_vector_tables {
    bool known;
    uint32_t current;
    /* Totals: what VTOR held, each value once and the latest last. */
    uint32_t seen[SWO_IMAGE_LIMIT];
    size_t count;
};

extern const struct swo_analysis swo_vector_tables_analysis;

/* Tells `symbols` which images ran in the summary's time: those whose tables were in force, or
 * where VTOR does not tell, those that were sampled. */
void swo_summary_put_in_force(const struct swo_summary *summary, struct swo_symbols *symbols);

#endif
