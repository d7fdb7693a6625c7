/* Runs the core in stretches too short for an 8-bit counter to wrap unseen. A comparator on CYCCNT
 * halts it after each, and the counters are read there, so this needs no pin. */
#ifndef SWO_MEASURE_PACING_H
#define SWO_MEASURE_PACING_H

#include "link/run_control.h"
#include "measure/meter.h"
#include "target/journal.h"

/* Leaves room for the instructions that are under way when the comparator matches. */
#define SWO_PACING_STRETCH 224
/* Where the pin tells the wraps, a stretch need only make no more than the FIFO holds. */
#define SWO_PACING_STRETCH_BY_PIN 896

/* What a halt may add to or take from a count, beyond its measured cost: it can part two loads
 * that would have overlapped, and an IT from the instruction that it would have folded onto. */
#define SWO_PACING_DISTURBANCE 2

struct swo_progress {
    void (*report)(void *context, uint64_t done, uint64_t total); /* may be NULL */
    void *context;
};

/* Set the first five, and zero the rest. */
struct swo_pacing {
    struct swo_journal *journal;
    bool armv8;
    uint32_t stretch;
    uint64_t expected_cycles; /* it gives up at twice as many */
    struct swo_progress progress;

    struct swo_reading last;
    uint64_t cycles, counts[SWO_SMALL_COUNTERS];
    uint64_t unseen;     /* how much more any counter may have counted, where a stretch ran long */
    const char *gave_up; /* why the core was left to run on unpaced; else NULL */
};

/* For a halted core whose counters run. Until the end, `control` runs it paced. */
enum swo_status swo_pacing_begin(struct swo_pacing *pacing, struct swo_run_control *control,
                                 struct swo_error *err);
/* Takes the last reading and turns the comparator off. */
enum swo_status swo_pacing_end(struct swo_pacing *pacing, struct swo_run_control *control,
                               struct swo_error *err);
/* What it counted, with the halts' cost still in it. The formula is the caller's to set. */
struct swo_span swo_pacing_span(const struct swo_pacing *pacing);

#endif
