/* Call stacks from snapshots. Every return address must follow a call that leads to the function
 * that it returns from, so a stack that cannot be followed ends early and says why. */
#ifndef SWO_UNWIND_UNWIND_H
#define SWO_UNWIND_UNWIND_H

#include "unwind/calls.h"
#include "unwind/snapshot.h"

#define SWO_STACK_LIMIT 256

enum swo_stack_entry_kind {
    SWO_ENTRY_RUNNING,     /* where the core was halted */
    SWO_ENTRY_INTERRUPTED, /* where an exception came in */
    SWO_ENTRY_CALL,        /* a call, from its return address */
    SWO_ENTRY_TAIL_CALL,   /* a jump that left nothing on the stack, from the code */
    SWO_ENTRY_DERIVED,     /* the only call of the function before it */
    SWO_ENTRY_GAP,         /* tail calls that cannot be told; it has no address */
};

struct swo_stack_entry {
    enum swo_stack_entry_kind kind;
    uint32_t address;   /* of the instruction */
    uint32_t sp;        /* 0 if unknown */
    unsigned exception; /* that interrupted it, or 0 */
    uint32_t frame;     /* where that exception stacked r0 to xPSR */
};

enum swo_stack_end {
    SWO_STACK_COMPLETE,
    SWO_STACK_NO_CODE,
    SWO_STACK_NO_RULE,
    SWO_STACK_NOT_READ,
    SWO_STACK_NOT_KEPT,
    SWO_STACK_CORRUPT,
    SWO_STACK_OTHER_SECURITY,
    SWO_STACK_TOO_DEEP,
    SWO_STACK_SEVERAL_CALLERS,
};

struct swo_stack {
    struct swo_stack_entry entries[SWO_STACK_LIMIT]; /* innermost first */
    size_t count;
    enum swo_stack_end end;
    bool lacked_register, lacked_memory; /* more of the snapshot would have led further */
};

/* "tail call", for people. */
const char *swo_stack_entry_kind_name(enum swo_stack_entry_kind kind);
/* Its inlined calls and its function, as swo_symbols_frames_at gives them, but at least one. */
size_t swo_stack_entry_frames(struct swo_symbols *symbols, const struct swo_stack_entry *entry,
                              struct swo_frame frames[SWO_FRAME_LIMIT]);

/* The mark that ends a stack which is not complete, such as "(the stack is corrupt)". */
const char *swo_stack_end_name(enum swo_stack_end end);

struct swo_unwinder;

/* `symbols` outlives it, and may be NULL. */
struct swo_unwinder *swo_unwinder_create(struct swo_symbols *symbols);
void swo_unwinder_destroy(struct swo_unwinder *unwinder);
struct swo_calls *swo_unwinder_calls(struct swo_unwinder *unwinder);

enum swo_unwind_reach {
    SWO_UNWIND_CALLERS,    /* a handler has none */
    SWO_UNWIND_EXCEPTIONS, /* goes on into the code that a handler interrupted */
};

/* The snapshot has at least PC and SP. */
void swo_unwind(struct swo_unwinder *unwinder, const struct swo_snapshot *snapshot,
                enum swo_unwind_reach reach, struct swo_stack *stack);

/* The callers of `address` that are certain with no stack at all. */
void swo_unwind_derived(struct swo_unwinder *unwinder, uint32_t address, struct swo_stack *stack);

#endif
