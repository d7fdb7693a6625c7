/* The counters of a halted Cortex-M: what `stat` and `perfcount` both do with them. */
#ifndef SWO_MEASURE_METER_H
#define SWO_MEASURE_METER_H

#include "analysis/span.h"
#include "measure/wraps.h"

struct swo_reading {
    uint32_t control, cycles; /* DWT_CTRL and CYCCNT */
    uint32_t low[SWO_SMALL_COUNTERS];
};

enum swo_status swo_meter_read(struct swo_link *link, struct swo_reading *reading,
                               struct swo_error *err);

/* Completes a span whose `least` holds each register's last value less its first. The totals are
 * from fences at its two ends, or NULL if either was not heard. */
void swo_meter_add_wraps(struct swo_span *span, const struct swo_wrap_totals *first,
                         const struct swo_wrap_totals *last);

/* What one resume and the halt after it add to the counts. */
struct swo_halt_cost {
    struct swo_reading least, most;
    /* No source says whether counters count in a halt. Where CYCCNT does, there is no fixed cost.
     */
    bool cycles_run_on;
    unsigned counters_run_on; /* a mask */
};

/* Runs an empty region several times: the core resumes into a breakpoint where it stands. */
enum swo_status swo_meter_measure_halt(struct swo_link *link, unsigned times,
                                       struct swo_halt_cost *cost, struct swo_error *err);

/* Takes the cost of `halts` out of the span, and widens the counts by as much as that varies. */
struct swo_counts swo_meter_solve(struct swo_span span, const struct swo_halt_cost *cost,
                                  uint64_t halts);

#endif
