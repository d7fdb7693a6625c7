/* How many cycles pass from the start of one instruction to the start of the next. */
#ifndef BOARD_PIPELINE_H
#define BOARD_PIPELINE_H

#include <string.h>

#include "decode.h"

#define FETCH_QUEUE_WORDS 3
#define TRANSITION_SETS 8192
#define TRANSITION_WAYS 8

enum bus {
    BUS_CODE,
    BUS_SYSTEM,
    BUS_PRIVATE
};

static inline enum bus bus_of(uint32_t address)
{
    return address < 0x20000000 ? BUS_CODE : address < 0xE0000000 ? BUS_SYSTEM : BUS_PRIVATE;
}

/* An instruction that is about to execute, with all else that its timing depends on. */
struct issue {
    uint32_t pc, code;
    uint32_t conditional : 1, skipped : 1; /* it is in an IT block; its condition fails */
    uint32_t wait_states : 8;              /* of the memory that holds it */
    uint32_t operand_cycles : 8;           /* of a divide or a long multiply */
    uint32_t data_bus : 2, misalignment : 2, data_wait_states : 9;
    uint32_t data_beside_code : 1; /* one memory serves both */
};

/* Cycles beyond the first, by the counter that takes them. A folded instruction has no first. */
struct cost {
    uint16_t cpi, lsu;
    bool folded;
};

/* Times count from the start of the current instruction, so a halt disturbs nothing. */
struct stages {
    int8_t decoded;                  /* when the current instruction entered the decoder */
    int8_t requested;                /* when the address of its last word went out */
    int8_t freed[FETCH_QUEUE_WORDS]; /* when that word, and those before it, left the queue */
    uint8_t fetch_blocked;           /* bit n: no fetch could go out at time -1 - n */
    bool folded;                     /* it goes with the instruction before it */
    bool waited;                     /* it needed that one's result while it was decoded */
};

struct transition {
    struct stages before, after;
    struct issue current, next;
    struct cost cost;
};

struct pipeline {
    const struct core *core;
    struct issue current;
    struct stages stages;
    struct transition known[TRANSITION_WAYS][TRANSITION_SETS]; /* a cache, by the next address */
    unsigned misses;
};

/* Begins with an empty pipeline, as after an exception entry or return. */
void pipeline_restart(struct pipeline *pipeline, const struct core *core, struct issue first);
/* The cost of the current instruction when none follows it, as when it returns from a handler. */
struct cost pipeline_drain(const struct pipeline *pipeline);
/* Looks further in the cache, and works the transition out if it is not there. */
const struct transition *pipeline_find(struct pipeline *pipeline, struct issue next);

static inline bool pipeline_is_at(const struct pipeline *pipeline, const struct issue *next,
                                  const struct transition *transition)
{
    return memcmp(&transition->before, &pipeline->stages, sizeof pipeline->stages) == 0 &&
           memcmp(&transition->current, &pipeline->current, sizeof *next) == 0 &&
           memcmp(&transition->next, next, sizeof *next) == 0;
}

/* Ends the current instruction and gives its cost; `next` becomes the current one. */
static inline __attribute__((always_inline)) struct cost pipeline_advance(struct pipeline *pipeline,
                                                                          struct issue next)
{
    const struct transition *known = &pipeline->known[0][next.pc / 2 % TRANSITION_SETS];
    if (!pipeline_is_at(pipeline, &next, known))
        known = pipeline_find(pipeline, next);
    pipeline->stages = known->after;
    pipeline->current = known->next;
    return known->cost;
}

/* `operand_cycles`, from the instruction's two source operands. */
unsigned pipeline_divide_cycles(uint32_t code, uint32_t dividend, uint32_t divisor);
unsigned pipeline_long_multiply_cycles(uint32_t code, uint32_t first, uint32_t second);

#endif
