/* Why a core is in a fault handler or locked up, from a snapshot of it. */
#ifndef SWO_UNWIND_FAULT_H
#define SWO_UNWIND_FAULT_H

#include "base/json.h"
#include "unwind/unwind.h"

/* Whether it shows the core locked up, or in a fault handler. */
bool swo_snapshot_is_faulted(const struct swo_snapshot *snapshot);

/* A row of the faults view, less what only a recording can tell. Beside both stacks, the snapshot
 * holds DHCSR from before the halt, the fault status registers that the core has, and what
 * swo_running_task_read reads. */
json_t *swo_fault_describe(struct swo_symbols *symbols, const struct swo_snapshot *snapshot);

#endif
