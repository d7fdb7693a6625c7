#include "wire/counter.h"

const struct swo_counter_descriptor swo_counter_descriptors[SWO_COUNTER_COUNT] = {
    [SWO_CPI] = {"cpi", "CPI (stalls)", "multi-cycle instructions and fetch stalls"},
    [SWO_EXC] = {"exc", "Exception overhead", "entering and leaving exceptions"},
    [SWO_SLEEP] = {"sleep", "Sleep", "asleep"},
    [SWO_LSU] = {"lsu", "Load/store", "waiting for loads and stores"},
    [SWO_FOLD] = {"fold", "Folded", "instructions that took no cycle"},
    [SWO_CYC] = {"cyc", "Cycle event", "every cycle"},
};
