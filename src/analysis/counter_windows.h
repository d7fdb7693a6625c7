/* What the counter windows saw, each weighed by the time that it stands for. */
#ifndef SWO_ANALYSIS_COUNTER_WINDOWS_H
#define SWO_ANALYSIS_COUNTER_WINDOWS_H

#include "analysis/analysis.h"
#include "timeline/counter_windows.h"

/* What one window says of its first few steps, each as a share of those steps. The terms before
 * these are the wraps of the five counters. */
enum swo_window_term {
    SWO_TERM_ONE = SWO_CYC, /* always 1 */
    SWO_TERM_CUT,           /* the step in which it was cut short, if that showed a wrap */
    SWO_TERM_UNSEEN,        /* steps of which nothing came */
    SWO_TERM_COUNT,
};

/* Sums over windows. */
struct swo_window_sums {
    double terms[SWO_TERM_COUNT];                    /* times the weight */
    double products[SWO_TERM_COUNT][SWO_TERM_COUNT]; /* times the weight squared */
};

struct swo_counter_windows {
    struct swo_window_totals {
        struct swo_window_sums by_steps[SWO_WINDOW_STEPS]; /* [n]: of the first n + 1 steps */
        double wraps[SWO_CYC], steps;                      /* in all whole steps */
        double count;
        double unwatched; /* cycles that lie too far from any window for it to stand for them */
    } totals;

    bool on;
    double longest_span; /* the cycles that the windows between two marks may stand for */
    /* The windows since the mark at cycle `since`, each with a weight of 1. */
    struct swo_window_sums pending[SWO_WINDOW_STEPS];
    uint64_t since;
};

extern const struct swo_analysis swo_counter_windows_analysis;

#endif
