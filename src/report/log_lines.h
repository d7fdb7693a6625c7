/* One row of the console as `log` prints it. */
#ifndef SWO_REPORT_LOG_LINES_H
#define SWO_REPORT_LOG_LINES_H

#include <stdio.h>

#include "query/query.h"

struct swo_log_layout {
    bool times, locations;
};

/* As defmt's own tools do: "0.000073 INFO  text". */
void swo_print_log_line(FILE *out, const struct swo_cell *cells, struct swo_log_layout layout);
/* An object on one line, with the fields of the console view's lines. */
void swo_print_log_json(FILE *out, const struct swo_cell *cells);

#endif
