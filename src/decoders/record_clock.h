/* Places the recorder's records on the recording's cycle axis.
 *
 * The recorder's clock says how far apart records are. Where they lie is said by the ITM's time for
 * a word that was not queued, or by the host's readings of CYCCNT; failing those, it is guessed
 * from when they arrived. */
#ifndef SWO_DECODERS_RECORD_CLOCK_H
#define SWO_DECODERS_RECORD_CLOCK_H

#include "decoders/trace_event.h"
#include "wire/recorder.h"

/* Zero-initialise. */
struct swo_record_clock {
    uint64_t cycle; /* of the last record; never falls */
    uint64_t slack; /* of that, if `placed` */
    bool placed;
    bool history; /* the records are older than the capture, and are laid out from its start */
    bool has_offset;
    uint32_t offset;    /* the axis minus the recorder's clock */
    bool counts_cycles; /* the recorder's clock has a step of one cycle */
    bool at_switch;     /* it has not moved since the last switch */
};

/* Moves on to `record`, which `packet` completed. False if the ITM's time contradicts the record's,
 * as when the core was halted or CYCCNT was written, or if the recorder's clock stood still. */
bool swo_record_clock_advance(struct swo_record_clock *clock, const struct swo_record *record,
                              const struct swo_packet *packet);

static inline uint64_t swo_record_clock_slack(const struct swo_record_clock *clock)
{
    return clock->placed ? clock->slack : SWO_UNPLACED;
}

void swo_record_clock_save(const struct swo_record_clock *clock, struct swo_buffer *out);
void swo_record_clock_load(struct swo_record_clock *clock, struct swo_fields *in);

#endif
