/* What the parts of `stat` share. */
#ifndef SWO_MEASURE_STAT_SESSION_H
#define SWO_MEASURE_STAT_SESSION_H

#include "measure/counter_setup.h"
#include "measure/meter.h"
#include "measure/region.h"
#include "measure/stat.h"

/* What one pass saw of one run. */
struct swo_stat_run {
    struct swo_span span;
    uint64_t halts;
    struct swo_steps steps; /* none unless it was stepped */
};

struct swo_stat_session {
    const struct swo_stat_request *request;
    struct swo_code_region region;
    struct swo_counter_setup setup;
    struct swo_run_control control;
    struct swo_halt_cost halt_cost;
    json_t *result; /* takes the notes */

    bool may_reset;       /* so that each pass sees the same runs */
    bool reset_every_run; /* the region runs once after reset */
    bool halt_measured, leaves_handler, cycles_disputed;
    unsigned passes;
    bool by_counter;           /* later passes added to the first */
    struct swo_stat_run *runs; /* `repeat` of them, with what every pass added */
};

/* Takes the core through the region `repeat` times with these counters, or with SWO_STAT_STEPPING
 * one instruction at a time. */
#define SWO_STAT_STEPPING (~0u)
enum swo_status swo_stat_pass(struct swo_stat_session *session, unsigned counters,
                              struct swo_stat_run *runs, struct swo_error *err);
/* Leaves the core halted at its reset vector, or for code in RAM at main. */
enum swo_status swo_stat_reset(struct swo_stat_session *session, struct swo_error *err);

/* Makes the passes that this core and pin need. */
enum swo_status swo_stat_measure(struct swo_stat_session *session, struct swo_error *err);
struct swo_counts swo_stat_counts(const struct swo_stat_session *session,
                                  const struct swo_stat_run *run);
/* Fills `result`. */
void swo_stat_conclude(const struct swo_stat_session *session);

#endif
