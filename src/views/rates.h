/* How busy the firmware was in a recording, for planning the next capture. */
#ifndef SWO_VIEWS_RATES_H
#define SWO_VIEWS_RATES_H

#include "chip/plan.h"
#include "store/recording.h"

struct swo_likeness {
    struct swo_event_rates rates;
    bool lossy; /* packets were lost, so the rates may be too low */
};

/* Makes `request`, whose settings are `settings`, one for firmware as busy as the recording's. The
 * recording also gives the clock and the symbols where they are missing; watches match by name.
 * `request` borrows from `like` and the recording. Fails if nothing tells how long that lasted. */
enum swo_status swo_plan_request_like(struct swo_recording *recording,
                                      struct swo_settings *settings,
                                      struct swo_plan_request *request, struct swo_likeness *like,
                                      struct swo_error *err);

/* swo_plan_json, with a warning if the rates may be too low. */
json_t *swo_plan_like_json(const struct swo_plan *plan, const struct swo_likeness *like);

#endif
