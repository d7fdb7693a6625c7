/* Lists of packets as they were decoded. */
#ifndef SWO_VIEWS_PACKETS_H
#define SWO_VIEWS_PACKETS_H

#include "query/query.h"

/* With the query's `events`, also noise, gaps, breaks and what was read through the probe. */
extern const struct swo_list swo_packet_list;
/* PC samples, from the pin or polled, with their functions. */
extern const struct swo_list swo_sample_list;

#endif
