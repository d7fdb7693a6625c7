/* Sorts a window's wraps by where the core was: by the exception and task that they fell in, and by
 * how near they came to each function's samples. */
#ifndef SWO_ESTIMATE_STALL_TALLY_H
#define SWO_ESTIMATE_STALL_TALLY_H

#include "analysis/task_totals.h"
#include "query/selection.h"

/* The window is cut into this many equal slices, whose differences show the error. */
#define SWO_SLICES 16
/* Level k holds what came within SWO_NEAREST << k cycles of a sample. */
#define SWO_LEVELS 12
#define SWO_NEAREST 4u

struct swo_exposure {
    double cycles, wraps[SWO_CYC];
};

/* What was seen around one function's samples. */
struct swo_surroundings {
    const struct swo_function *function;
    double samples;    /* that had something seen around them */
    double overhead;   /* samples taken during an exception's entry or return */
    double departures; /* samples after which the next was elsewhere */
    /* Samples with a new address or a new distance from the counter's last wrap. */
    double distinct[SWO_CYC];
    struct swo_exposure slices[SWO_SLICES][SWO_LEVELS];
    double doubtful[SWO_LEVELS][SWO_CYC]; /* wraps, either way, for late timestamps */
};

/* The time in one handler, in thread mode or in one task, without what interrupted it. */
struct swo_context_time {
    double count, samples, asleep;
    double doubt; /* cycles, either way, for late timestamps */
    struct swo_exposure slices[SWO_SLICES];
    /* Of a handler: all wraps so far, at its first entry and at its last. */
    double entries, wraps_at_first[SWO_CYC], wraps_at_last[SWO_CYC];
};

struct swo_stall_tally {
    bool stamped, traced; /* there are timestamps; there is exception trace */
    unsigned interval;    /* between samples on the pin; 0 if there are none */
    unsigned first_level; /* lower ones are finer than the packets' times */
    /* The cycles without loss, and those of them in which the exception is known too. */
    double clean_cycles, known_cycles;

    struct swo_surroundings **functions;
    size_t function_count;
    struct swo_context_time *exceptions[SWO_EXCEPTION_COUNT],
        *tasks[SWO_TASK_COUNT]; /* NULL if unseen */
};

/* Decodes the window again. Free the tally even after a failure. */
enum swo_status swo_stall_tally_make(const struct swo_selection *selection,
                                     struct swo_stall_tally *tally, struct swo_error *err);
void swo_stall_tally_free(struct swo_stall_tally *tally);

#endif
