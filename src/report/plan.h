/* The results of `plan`, `scan` and `doctor` as text. */
#ifndef SWO_REPORT_PLAN_H
#define SWO_REPORT_PLAN_H

#include <stdbool.h>
#include <stdio.h>

#include "base/json.h"

void swo_report_plan(FILE *out, const json_t *plan, bool registers);
void swo_report_scan(FILE *out, const json_t *scan);
void swo_report_doctor(FILE *out, const json_t *result);

#endif
