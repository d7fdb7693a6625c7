/* The result of `selftest` as text, to paste into a bug report. */
#ifndef SWO_REPORT_SELFTEST_H
#define SWO_REPORT_SELFTEST_H

#include <stdio.h>

#include "base/json.h"

void swo_report_selftest(FILE *out, const json_t *result);

#endif
