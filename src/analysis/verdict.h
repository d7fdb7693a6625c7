/* Whether a stream is worth keeping, and if not, what it holds instead. */
#ifndef SWO_ANALYSIS_VERDICT_H
#define SWO_ANALYSIS_VERDICT_H

#include "analysis/traffic.h"

/* Fails with "empty" or "no_itm". */
enum swo_status swo_stream_verdict(const struct swo_timeline_status *status,
                                   const struct swo_traffic *traffic, struct swo_error *err);

#endif
