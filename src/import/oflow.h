/* Orbuculum's OFLOW: COBS frames of a tag, a payload and a checksum, each ended by a zero. */
#ifndef SWO_IMPORT_OFLOW_H
#define SWO_IMPORT_OFLOW_H

#include "timeline/sideband.h"

/* A filter in front of a sink. It takes the frames off a stream that turns out to be OFLOW. Any
 * other stream passes unchanged. Until it can tell, it holds bytes back: some 8 KiB at most, and no
 * longer than until the second mark. A damaged frame becomes SWO_SIDEBAND_LOSS. */
struct swo_oflow;

/* `tag` is the source to pass on; 0 means 1, the ITM's usual one. */
struct swo_oflow *swo_oflow_create(struct swo_sink next, unsigned tag);
struct swo_sink swo_oflow_sink(struct swo_oflow *oflow);
/* The stream has ended: passes on what was held back. */
enum swo_status swo_oflow_finish(struct swo_oflow *oflow, struct swo_error *err);
void swo_oflow_destroy(struct swo_oflow *oflow);

#endif
