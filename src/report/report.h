/* Writes a view as text, JSON or CSV. */
#ifndef SWO_REPORT_REPORT_H
#define SWO_REPORT_REPORT_H

#include <stdio.h>

#include "query/query.h"

enum swo_output {
    SWO_OUTPUT_TEXT,
    SWO_OUTPUT_JSON,
    SWO_OUTPUT_CSV,
};

/* Long lists stream. As CSV, the view's warnings go to stderr. */
enum swo_status swo_report_view(FILE *out, enum swo_output output, struct swo_recording *recording,
                                const struct swo_view *view, const struct swo_query *asked,
                                struct swo_error *err);

#endif
