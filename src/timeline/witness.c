#include "timeline/timeline.h"

const char *swo_witness_name(enum swo_witness witness)
{
    static const char *const names[SWO_WITNESS_COUNT] = {"receiver", "cyccnt", "periodic_packets",
                                                         "host_clock", "polled_sleep"};
    return names[witness < SWO_WITNESS_COUNT ? witness : SWO_WITNESS_RECEIVER];
}
