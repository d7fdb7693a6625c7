/* How many cycles pass from the start of one instruction to the start of the next. */
#ifndef BOARD_PIPELINE_H
#define BOARD_PIPELINE_H

#include "decode.h"

#define FETCH_QUEUE_WORDS 3

/* An instruction that is about to execute. */
struct issue {
    struct decoded is; /* from decode_skipped() if its condition fails */
    uint32_t pc;
    uint32_t address;                      /* of its data, if it has any */
    uint8_t extra_cycles;                  /* of a divide or a long multiply */
    uint8_t wait_states, data_wait_states; /* of the memories at `pc` and `address` */
    bool conditional;                      /* it is in an IT block */
};

/* Cycles beyond the first, by the counter that takes them. A folded instruction has no first. */
struct cost {
    uint16_t cpi, lsu;
    uint32_t folded; /* as wide as fills a register */
};

/* Times are on a clock of its own, which only instructions advance: a halt disturbs nothing. */
struct pipeline {
    const struct core *core;
    struct issue current;
    bool folded;      /* `current` goes with the instruction before it */
    bool waited;      /* `current` needed that instruction's result while it was decoded */
    uint64_t start;   /* when `current` began to execute */
    uint64_t decoded; /* when it entered the decoder */

    uint32_t word;                         /* the last one fetched, as its address over 4 */
    uint64_t requested;                    /* when that word's address went out */
    uint64_t freed[FETCH_QUEUE_WORDS + 1]; /* when each recent word left the queue */
    uint64_t fetch_blocked;                /* bit n: no fetch could go out n + 1 cycles ago */
};

/* Begins with an empty pipeline, as after an exception entry or return. */
void pipeline_restart(struct pipeline *pipeline, const struct core *core,
                      const struct issue *first);
/* Ends the current instruction and gives its cost; `next` becomes the current one. */
struct cost pipeline_advance(struct pipeline *pipeline, const struct issue *next);
/* The cost of the current instruction when none follows it, as when it returns from a handler. */
struct cost pipeline_drain(const struct pipeline *pipeline);

/* `extra_cycles`, from the instruction's two source operands. */
unsigned pipeline_divide_cycles(uint32_t code, uint32_t dividend, uint32_t divisor);
unsigned pipeline_long_multiply_cycles(uint32_t code, uint32_t first, uint32_t second);

#endif
