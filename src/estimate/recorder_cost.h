/* What swoscope's own code in the firmware costs: the recorder and the region markers. */
#ifndef SWO_ESTIMATE_RECORDER_COST_H
#define SWO_ESTIMATE_RECORDER_COST_H

#include "estimate/shares.h"

/* If either was heard, adds "recorder_share", its share of the time, and a note. */
void swo_recorder_cost_describe(const struct swo_selection *selection,
                                const struct swo_shares *shares, json_t *result);

#endif
