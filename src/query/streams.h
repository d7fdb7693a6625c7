/* The streams that a recording holds. */
#ifndef SWO_QUERY_STREAMS_H
#define SWO_QUERY_STREAMS_H

#include "analysis/streams.h"
#include "query/selection.h"

/* Of the whole recording. */
const struct swo_streams *swo_recording_streams(const struct swo_recording *recording);

/* The stream that --port or --channel means, or -1 for all. A port with nothing on the pin stands
 * for the channel of its number. */
int swo_query_stream(const struct swo_recording *recording, const struct swo_query *query);

/* Adds "streams": those with anything in the selection. */
void swo_streams_list(const struct swo_selection *selection, json_t *result);

#endif
