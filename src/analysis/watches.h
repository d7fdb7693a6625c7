/* Data trace packets by comparator. */
#ifndef SWO_ANALYSIS_WATCHES_H
#define SWO_ANALYSIS_WATCHES_H

#include "analysis/analysis.h"

enum swo_data_packet {
    SWO_DATA_PCS,
    SWO_DATA_ADDRESSES,
    SWO_DATA_READS,
    SWO_DATA_WRITES,
    SWO_DATA_PACKET_COUNT,
};

struct swo_watches {
    uint64_t counts[SWO_COMPARATOR_COUNT][SWO_DATA_PACKET_COUNT];
};

extern const struct swo_analysis swo_watches_analysis;

#endif
