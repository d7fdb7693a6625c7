/* The crashes that a capture read from the core. */
#ifndef SWO_VIEWS_FAULT_REPORTS_H
#define SWO_VIEWS_FAULT_REPORTS_H

#include "query/selection.h"

/* The window's, as rows of the faults view without "task" and "before". The caller releases it. */
json_t *swo_fault_reports(const struct swo_selection *selection);

#endif
