/* What a Thumb instruction asks of the pipeline, and whether the board must see it. Unicorn
 * executes it. */
#ifndef BOARD_DECODE_H
#define BOARD_DECODE_H

#include "part.h"

#define REGISTER_SP 13
#define REGISTER_LR 14
#define REGISTER_PC 15
#define NO_REGISTER 16

enum instruction_kind {
    INSTRUCTION_PLAIN,
    INSTRUCTION_DIVIDE,        /* its cost depends on its operands */
    INSTRUCTION_LONG_MULTIPLY, /* likewise, on a Cortex-M3 */
    INSTRUCTION_UNMASK,        /* MSR or CPS: may let a pending exception in */
    INSTRUCTION_EXCLUSIVE,     /* arms the exclusive monitor */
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

/* The part of the core that does the work. */
enum unit {
    UNIT_OTHER,
    UNIT_ALU,
    UNIT_NOP,
    UNIT_IT,
    /* The units from here on use the data bus. */
    UNIT_LOAD,
    UNIT_STORE,
    UNIT_LOAD_MANY, /* LDM, POP, LDRD and the FPU's loads */
    UNIT_STORE_MANY,
};

enum trait {
    TRAIT_JUMPS = 1,        /* fetches anew even if it goes on to the next address, as ISB does */
    TRAIT_EARLY_BRANCH = 2, /* its target is known while it is decoded */
    TRAIT_SPECULATES = 4,   /* fetches its target even if it then does not branch */
    TRAIT_NO_FOLD = 8,      /* an IT after it takes a cycle of its own */
    TRAIT_COMPARES = 16,
};

/* A load or store is at `base` + (`index` << `shift`) + `offset`, as far as its low two bits and
 * its region go. */
struct decoded {
    uint8_t size; /* bytes */
    uint8_t kind, unit, traits;
    uint8_t cpi;          /* cycles beyond the first that do not depend on operands or neighbours */
    uint8_t beats, width; /* transfers on the data bus, and the bytes in each */
    uint8_t base, index, shift, offset;
    uint16_t results;     /* masks of the registers that it writes in its last cycle, */
    uint16_t updates;     /* that it writes back as a base, */
    uint16_t early_reads; /* and that it needs while it is decoded, to form an address */
};

/* `code` holds the first halfword in its low half and the next in its high half. */
struct decoded decode(const struct core *core, uint32_t code);
/* What is left of an instruction whose condition fails. */
struct decoded decode_skipped(const struct decoded *is);

#endif
