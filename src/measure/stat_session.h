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
    uint64_t halts, uncounted_steps;
    const char *not_paced;  /* why pacing gave up, if it did */
    struct swo_steps steps; /* none unless it was stepped */
};

/* What has been learnt of the region that is being measured. */
struct swo_stat_findings {
    json_t *result;         /* takes the notes */
    bool between_runs;      /* no call of it can be under way */
    bool reset_every_run;   /* it runs once after reset */
    bool clock_checked;     /* at its start */
    double end_clock_hz;    /* if a run changed the clock; else 0 */
    bool began_pending;     /* an interrupt came while we had the core halted at its start */
    bool held_off;          /* so its runs are made with interrupts masked */
    bool has_extra_handler; /* or else they include that interrupt */
    bool leaves_handler, cycles_disputed, mask_failed;
    enum swo_program_end ended; /* if that is how a run ended */
    unsigned passes;
    bool by_counter;      /* later passes added to the first */
    uint64_t paced_halts; /* of a paced pass that did */
};

struct swo_stat_session {
    const struct swo_stat_request *request;
    struct swo_counter_setup setup;
    struct swo_run_control control;
    struct swo_halt_cost halt_cost;
    bool halt_measured;
    bool may_reset; /* so that each pass sees the same runs */

    struct swo_code_region region;
    struct swo_stat_findings found;
    struct swo_stat_run *runs; /* `repeat` of them, with what every pass added */
};

static inline bool swo_stat_masks_interrupts(const struct swo_stat_session *session)
{
    return session->request->mask_interrupts || session->found.held_off;
}

/* Takes the core through the region `repeat` times with these counters, or in one of three ways. */
#define SWO_STAT_STEPPING (1u << 30)
#define SWO_STAT_PACING (1u << 29)
#define SWO_STAT_PACING_BY_PIN (1u << 28)
enum swo_status swo_stat_pass(struct swo_stat_session *session, unsigned counters,
                              struct swo_stat_run *runs, struct swo_error *err);
/* For a pass after the first: `*made` is false, with a note, if the region did not run again. */
enum swo_status swo_stat_try_pass(struct swo_stat_session *session, unsigned counters,
                                  struct swo_stat_run *runs, bool *made, struct swo_error *err);
/* Leaves the core halted at its reset vector, or for code in RAM at main. */
enum swo_status swo_stat_reset(struct swo_stat_session *session, struct swo_error *err);

/* Why the runs so far cannot be paced, or NULL. */
const char *swo_stat_pacing_obstacle(const struct swo_stat_session *session);
/* Makes a paced pass into `again`, and takes from it the wraps that the first pass missed.
 * `*repeatable` becomes false if it met other runs. */
enum swo_status swo_stat_count_paced(struct swo_stat_session *session, struct swo_stat_run *again,
                                     bool *repeatable, struct swo_error *err);

/* Makes the passes that this core and pin need. */
enum swo_status swo_stat_measure(struct swo_stat_session *session, struct swo_error *err);
struct swo_counts swo_stat_counts(const struct swo_stat_session *session,
                                  const struct swo_stat_run *run);
/* Fills `found.result`. */
void swo_stat_conclude(const struct swo_stat_session *session);

#endif
