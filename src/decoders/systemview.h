/* SEGGER SystemView's stream as trace events. */
#ifndef SWO_DECODERS_SYSTEMVIEW_H
#define SWO_DECODERS_SYSTEMVIEW_H

#include "decoders/decoder.h"
#include "timeline/sideband.h"

/* A record for the decoder is one of these numbers, and then its fields. With none, the events are
 * placed by when they arrived. Recordings hold these numbers. */
enum swo_sysview_record {
    SWO_SYSVIEW_FROM_FILE, /* the first event is at cycle 0 */
    SWO_SYSVIEW_OLD,       /* what follows waited in the target since before the capture */
    SWO_SYSVIEW_NEW,       /* what follows did not */
    /* Its clock is CYCCNT. That at the last event; and the capture's cycle minus CYCCNT. */
    SWO_SYSVIEW_CLOCK,
    SWO_SYSVIEW_END, /* nothing follows */
};

extern const struct swo_decoder swo_systemview_decoder;

#endif
