/* What the ELF alone says about who calls whom. */
#ifndef SWO_UNWIND_CALLS_H
#define SWO_UNWIND_CALLS_H

#include "base/tally.h"
#include "symbols/disassembly.h"

struct swo_calls;

/* `symbols` outlives it, and may be NULL. Functions are disassembled on first use. */
struct swo_calls *swo_calls_create(struct swo_symbols *symbols);
void swo_calls_destroy(struct swo_calls *calls);

const struct swo_instruction *swo_calls_code(struct swo_calls *calls,
                                             const struct swo_function *function, size_t *count);
/* The instruction that holds `address`, or NULL. */
const struct swo_instruction *swo_calls_instruction_at(struct swo_calls *calls, uint32_t address);

#define SWO_TAIL_LIMIT 6

enum swo_route {
    SWO_ROUTE_NONE,    /* no tail calls lead there */
    SWO_ROUTE_ONE,     /* exactly these do, and they may be none */
    SWO_ROUTE_SEVERAL, /* these come first, and then there is a choice or a pointer */
};

struct swo_tail_calls {
    enum swo_route route;
    uint32_t sites[SWO_TAIL_LIMIT]; /* outermost first */
    size_t count;
};

/* How a call of `from` can end up in `to` with nothing more on the stack. */
struct swo_tail_calls swo_calls_route(struct swo_calls *calls, const struct swo_function *from,
                                      const struct swo_function *to);

/* Counts, by address, each function that a call of `function` can lead to. False if a call through
 * a pointer is on the way, which could lead anywhere. */
bool swo_calls_reach(struct swo_calls *calls, const struct swo_function *function,
                     struct swo_tally *reached);

/* Disassembles the whole program, once. The two calls below begin with this. */
void swo_calls_survey(struct swo_calls *calls);
/* Whether only the core starts it, from the vector table. */
bool swo_calls_is_handler(struct swo_calls *calls, const struct swo_function *function);
/* The one place that calls it, if there is no other and nothing holds its address. */
bool swo_calls_only_site(struct swo_calls *calls, const struct swo_function *function,
                         uint32_t *site);

#endif
