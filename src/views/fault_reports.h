/* The crashes that a capture read from the core. */
#ifndef SWO_VIEWS_FAULT_REPORTS_H
#define SWO_VIEWS_FAULT_REPORTS_H

#include "query/selection.h"

/* The window's, as rows of the faults view without "task" and "before". The caller releases it. */
json_t *swo_fault_reports(const struct swo_selection *selection);

/* Visits the fault or hang records from the window's start on. */
void swo_visit_crash_records(const struct swo_selection *selection, enum swo_sideband_kind kind,
                             swo_sideband_fn *visit, void *context);

#endif
