/* The counts of a piece of code as text. */
#ifndef SWO_REPORT_COUNTS_H
#define SWO_REPORT_COUNTS_H

#include "report/print.h"

/* Prints the result of swo_stat. */
void swo_report_stat(FILE *out, const json_t *result);

#endif
