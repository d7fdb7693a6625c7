/* What one Thumb instruction does to the flow of control and to the stack. */
#ifndef SWO_SYMBOLS_EFFECT_H
#define SWO_SYMBOLS_EFFECT_H

#include <stdbool.h>
#include <stdint.h>

enum swo_flow {
    SWO_FLOW_NEXT,
    SWO_FLOW_BRANCH,
    SWO_FLOW_CALL,
    SWO_FLOW_INDIRECT_BRANCH, /* a tail call through a pointer */
    SWO_FLOW_INDIRECT_CALL,
    SWO_FLOW_TABLE, /* to a case of a switch */
    SWO_FLOW_RETURN,
    SWO_FLOW_STOP, /* data, or an instruction that always faults */
};

static inline bool swo_is_call(enum swo_flow flow)
{
    return flow == SWO_FLOW_CALL || flow == SWO_FLOW_INDIRECT_CALL;
}

struct swo_effect {
    enum swo_flow flow;
    uint32_t target;   /* of a direct branch or call */
    uint32_t constant; /* that a MOVT completes; else 0 */
    int32_t sp_change;
    /* Bit n is register n. SP is among the written only if `sp_change` does not say how. */
    uint16_t pushed, popped, written;
    bool conditional, padding;
};

/* What a function's earlier instructions left behind. Zero-initialise. */
struct swo_effect_history {
    uint16_t low_halves[16]; /* from MOVW */
    uint16_t popped;         /* and not written since */
};

struct cs_insn;

struct swo_effect swo_effect_of(uintptr_t capstone, const struct cs_insn *decoded,
                                struct swo_effect_history *history);

#endif
