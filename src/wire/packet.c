#include "wire/packet.h"

const char *swo_kind_name(enum swo_kind kind)
{
    static const char *const names[SWO_KIND_COUNT] = {
        [SWO_SYNC] = "sync",
        [SWO_OVERFLOW] = "overflow",
        [SWO_LOCAL_TIMESTAMP] = "local_timestamp",
        [SWO_GLOBAL_TIMESTAMP] = "global_timestamp",
        [SWO_EXTENSION] = "extension",
        [SWO_STIMULUS] = "stimulus",
        [SWO_EVENT_COUNTER] = "event_counter",
        [SWO_EXCEPTION] = "exception",
        [SWO_PC_SAMPLE] = "pc_sample",
        [SWO_DATA_PC] = "data_pc",
        [SWO_DATA_ADDRESS] = "data_address",
        [SWO_DATA_VALUE] = "data_value",
        [SWO_PMU_OVERFLOW] = "pmu_overflow",
        [SWO_UNDECODED] = "undecoded",
        [SWO_HOST_LOSS] = "host_loss",
        [SWO_BREAK] = "break",
        [SWO_HALT] = "halt",
        [SWO_TIME_MARK] = "time_mark",
        [SWO_CHANNEL_DATA] = "channel_data",
        [SWO_COUNTERS_SET] = "counters_set",
        [SWO_COUNTER_WINDOW] = "counter_window",
        [SWO_SIDEBAND] = "sideband",
    };
    return names[kind];
}
