/* What a Thumb instruction costs, and whether the board must see it. Unicorn executes it. */
#ifndef BOARD_DECODE_H
#define BOARD_DECODE_H

#include "part.h"

enum instruction_kind {
    INSTRUCTION_PLAIN,
    INSTRUCTION_DIVIDE,    /* its cost depends on its operands */
    INSTRUCTION_UNMASK,    /* MSR or CPS: may let a pending exception in */
    INSTRUCTION_EXCLUSIVE, /* arms the exclusive monitor */
    INSTRUCTION_IT,
    /* The board itself executes the kinds from here on. */
    INSTRUCTION_YIELD,
    INSTRUCTION_WFE,
    INSTRUCTION_WFI,
    INSTRUCTION_SEV,
    INSTRUCTION_SVC,
    INSTRUCTION_BKPT,
    INSTRUCTION_UNDEFINED,
};

/* An instruction overlaps with the one before it when it wants a slot that the other offers. */
enum overlap {
    OVERLAP_IT = 1,   /* IT folds onto a 16-bit instruction */
    OVERLAP_DUAL = 2, /* dual issue */
    OVERLAP_LOAD = 4, /* a load or store pipelines behind a load, saving one cycle */
};

struct decoded {
    uint8_t size; /* bytes */
    uint8_t kind;
    uint8_t cpi, lsu; /* cycles beyond the first, without a taken branch's refill */
    uint8_t offers, wants;
    bool literal; /* reads data from beside itself, so pays flash wait states */
};

/* `code` holds the first halfword in its low half and the next in its high half. */
struct decoded decode(const struct core *core, uint32_t code);

/* Cycles beyond the first for SDIV or UDIV. */
unsigned decode_divide_cycles(uint32_t code, uint32_t dividend, uint32_t divisor);

#endif
