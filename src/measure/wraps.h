/* Counts the wrap packets on a pin, on a thread of its own. */
#ifndef SWO_MEASURE_WRAPS_H
#define SWO_MEASURE_WRAPS_H

#include "link/link.h"
#include "target/drain.h"

struct swo_wraps;

struct swo_wrap_totals {
    uint64_t wraps[SWO_COUNTER_COUNT];
    uint64_t overflows; /* the target or the host dropped packets */
    uint64_t damage;    /* undecodable packets: some that were counted may be false too */
};

/* Reads raw ITM from `drain`, which stays the caller's but is not to be taken from. */
struct swo_wraps *swo_wraps_start(struct swo_drain *drain);
/* Takes NULL. */
void swo_wraps_stop(struct swo_wraps *wraps);

/* With the core halted: sends a word down the pin behind all that the core has sent, and gives the
 * totals up to that word. `*heard` is false if it did not come back. */
enum swo_status swo_wraps_fence(struct swo_wraps *wraps, struct swo_link *link,
                                struct swo_wrap_totals *totals, bool *heard, struct swo_error *err);

#endif
