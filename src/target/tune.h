/* Brings the pin and its receiver to one rate. */
#ifndef SWO_TARGET_TUNE_H
#define SWO_TARGET_TUNE_H

#include "target/session.h"

enum swo_pin_verdict {
    SWO_PIN_UNTESTED,
    SWO_PIN_WORKS,
    SWO_PIN_FAILS,
};

/* Finds the clocks, agrees on a rate, and tests it. If the test fails it measures the clock even
 * though one is set, and then tries slower. Plans again, and leaves the receiver running and empty
 * with SWO_PHASE_QUIET and SWO_PHASE_PIN in force. Needs SWO_PHASE_POWER. */
enum swo_status swo_tune(struct swo_session *session, enum swo_pin_verdict *verdict,
                         struct swo_error *err);

#endif
