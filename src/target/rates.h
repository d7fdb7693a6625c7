/* How busy the running firmware is, found by tracing it for a moment with one kind of source at a
 * time, so that even a slow pin can count each. */
#ifndef SWO_TARGET_RATES_H
#define SWO_TARGET_RATES_H

#include "target/session.h"

/* Fills the session's `rates`, which every later plan uses, and plans again. Where the plan chooses
 * its sources, it then tries them, and gives some up until they do not overflow. Unless `all`
 * is set, it leaves out counters that the plan has no use for.
 *
 * Needs a tuned pin, and takes about a second. It leaves a halted core unmeasured.
 * What the firmware sends meanwhile
 * is dropped. Leaves SWO_PHASE_QUIET in force. */
enum swo_status swo_rates_measure(struct swo_session *session, bool all, struct swo_error *err);

#endif
