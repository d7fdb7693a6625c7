/* A fault's status bits in plain words. */
#ifndef SWO_UNWIND_FAULT_CAUSE_H
#define SWO_UNWIND_FAULT_CAUSE_H

#include "base/json.h"
#include "kernels/task_block.h"
#include "unwind/unwind.h"

struct swo_fault_scene {
    struct swo_symbols *symbols;
    struct swo_calls *calls;
    const struct swo_snapshot *snapshot;
    const struct swo_stack *stack;
    const struct swo_stack_entry *faulting; /* in `stack`; NULL if its frame is lost */
    bool locked_up;
    const struct swo_task_block *task; /* that was running; NULL if unknown */
};

/* Adds "causes", "explanation", "address", "imprecise" and "stack_overflow". */
void swo_fault_explain(const struct swo_fault_scene *scene, json_t *fault);

#endif
