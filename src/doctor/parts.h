/* The doctor's examinations, for the files that make it up. */
#ifndef SWO_DOCTOR_PARTS_H
#define SWO_DOCTOR_PARTS_H

#include "target/session.h"

/* Each adds to `checks`, the result's array. */
void swo_check_passed(json_t *checks, const char *id, const char *format, ...) SWO_PRINTF(3);
void swo_check_failed(json_t *checks, const char *id, const char *format, ...) SWO_PRINTF(3);
/* For the check that was added last. */
void swo_check_fix(json_t *checks, const char *format, ...) SWO_PRINTF(2);
/* A failed check with its fix, from an error's message and hint. */
void swo_check_refused(json_t *checks, const char *id, const char *message, const char *hint);

struct swo_examination {
    const struct swo_settings *asked;
    struct swo_session *session;
    json_t *checks;
    double measured_hz; /* 0 if the clock could not be measured */
    bool clock_unsure;
    bool tuned; /* the session's rates are those that a capture would use */
};

/* Measures the clock, and tests the pin. `err` is not NULL. */
enum swo_status swo_check_pin(struct swo_examination *exam, struct swo_error *err);
/* Listens for a moment, and judges what arrives. */
enum swo_status swo_check_traffic(json_t *checks, struct swo_drain *drain,
                                  const struct swo_settings *settings, struct swo_error *err);

/* The trace set-up that the firmware, or another tool, has left on the chip. */
struct swo_found_setup {
    uint32_t dhcsr, demcr, tcr, ter, itm_lock, dwt_lock, acpr, sppr, ffcr;
    const struct swo_register_write *missing; /* the first vendor step not in force, or NULL */
};

/* Writes nothing. `plan` names the vendor's steps, and outlives `found`. */
enum swo_status swo_found_setup_read(struct swo_link *link, const struct swo_plan *plan,
                                     struct swo_found_setup *found, struct swo_error *err);
/* Whether someone has taken the pin's set-up on themselves. If not, what it lacks is no fault,
 * since a capture does it all. */
bool swo_found_setup_attempted(const struct swo_found_setup *found);
void swo_check_core_state(json_t *checks, const struct swo_found_setup *found);
void swo_check_found_setup(json_t *checks, const struct swo_found_setup *found,
                           const struct swo_plan *plan);
/* Compares the rate that the set-up sends at with `expected_hz`, which may be 0. */
void swo_check_found_rate(json_t *checks, const struct swo_found_setup *found,
                          double trace_clock_hz, double expected_hz);

#endif
