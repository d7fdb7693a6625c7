/* Works out a piece of code's counts from its counter readings. `stat`, the region markers and
 * `perfcount` all use it. */
#ifndef SWO_ANALYSIS_SPAN_H
#define SWO_ANALYSIS_SPAN_H

#include "base/buffer.h"
#include "base/figure.h"
#include "base/json.h"
#include "wire/packet.h"

#define SWO_SMALL_COUNTERS 5 /* SWO_CPI to SWO_FOLD, of 8 bits each */
#define SWO_SMALL_WRAP 256
#define SWO_NO_CEILING INT64_MAX

/* How a core's counters add up to instructions. */
enum swo_formula {
    SWO_FORMULA_DOCUMENTED, /* M3 and M4 */
    SWO_FORMULA_EARLY_M3,   /* before r2p0, CPI also counts sleep */
    SWO_FORMULA_UNDOCUMENTED,
};

enum swo_formula swo_formula_of_cpuid(uint32_t cpuid);

/* Why a figure is not exact. Summaries are saved with these numbers. */
enum swo_doubt {
    SWO_DOUBT_UNHEARD,
    SWO_DOUBT_LOST,
    SWO_DOUBT_UNORDERED,
    SWO_DOUBT_NESTED,
    SWO_DOUBT_HALTS,
    SWO_DOUBT_FORMULA,
    SWO_DOUBT_ASLEEP,
    SWO_DOUBT_NO_CYCLES,
    SWO_DOUBT_NO_COUNTERS,
    SWO_DOUBT_COUNT,
};

const char *swo_doubt_text(enum swo_doubt doubt);

struct swo_span {
    enum swo_formula formula;
    bool has_cycles;
    bool cycles_skip_sleep; /* CYCCNT is known to stop while the core sleeps */
    int64_t cycles;
    unsigned counters; /* the mask of those that ran */
    /* Each counted `least`, or that plus a multiple of 256 up to `most`. Either may be negative. */
    int64_t least[SWO_SMALL_COUNTERS], most[SWO_SMALL_COUNTERS];
    enum swo_doubt doubt; /* why the two differ */
};

struct swo_counts {
    struct swo_figure cycles, instructions, counters[SWO_SMALL_COUNTERS];
};

/* The four counters of lost cycles exclude one another, so the cycles limit their unseen wraps.
 * A short span is therefore exact with no wrap packets at all. */
struct swo_counts swo_span_solve(const struct swo_span *given);

#define SWO_COUNTS_FIGURES (2 + SWO_SMALL_COUNTERS)

/* Each figure in turn: cycles, instructions, then the five. */
struct swo_figure *swo_counts_figure(struct swo_counts *counts, unsigned index);
/* Every count may be too high by an unknown amount. */
void swo_counts_overstate(struct swo_counts *counts, enum swo_doubt doubt);
void swo_counts_add(struct swo_counts *total, struct swo_counts more);
/* Adds "cycles", "instructions", "ipc" and "counters", each with its "count" and "share". */
void swo_counts_json(const struct swo_counts *counts, json_t *object);
/* The reverse. The figures borrow their reasons. */
struct swo_counts swo_counts_of_json(const json_t *object);

/* The smaller or the larger of two, whatever their true values. */
struct swo_figure swo_figure_extreme(struct swo_figure a, struct swo_figure b, bool larger);
/* A reason that is not a doubt's text is not kept. */
void swo_figure_save(struct swo_figure figure, struct swo_buffer *out);
struct swo_figure swo_figure_load(struct swo_fields *in);

#endif
