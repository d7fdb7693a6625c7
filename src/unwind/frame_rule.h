/* How to get from a function's registers to its caller's, and the three sources that can say. */
#ifndef SWO_UNWIND_FRAME_RULE_H
#define SWO_UNWIND_FRAME_RULE_H

#include "symbols/disassembly.h"
#include "unwind/snapshot.h"

enum swo_kept {
    SWO_KEPT_UNCHANGED,
    SWO_KEPT_NOWHERE,
    SWO_KEPT_ON_STACK,    /* `at` bytes from the caller's stack pointer */
    SWO_KEPT_IN_REGISTER, /* number `at` */
};

struct swo_frame_rule {
    /* The caller's stack pointer is this register plus `offset`. */
    unsigned base;
    uint32_t offset;
    /* Where r0 to LR of the function's entry are now. */
    struct {
        enum swo_kept kept;
        uint32_t at;
    } registers[SWO_SNAPSHOT_PC];
    bool outermost; /* the function says that nothing called it */
};

/* At a function's first instruction. */
#define SWO_ENTRY_RULE ((struct swo_frame_rule){.base = SWO_SNAPSHOT_SP})

/* From .debug_frame, which is right at every instruction. */
bool swo_rule_from_dwarf(struct swo_symbols *symbols, uint32_t address,
                         struct swo_frame_rule *rule);
/* From .ARM.exidx, which is right only between a function's prologue and its epilogue. */
bool swo_rule_from_exidx(struct swo_symbols *symbols, uint32_t address,
                         struct swo_frame_rule *rule);
/* From what a function's instructions do to the stack on the way from its first to `address`.
 * Assembly routines, such as the C library's memcpy, often have nothing else. */
bool swo_rule_from_code(const struct swo_instruction *code, size_t count, uint32_t address,
                        struct swo_frame_rule *rule);

#endif
