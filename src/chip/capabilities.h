/* What a chip can trace, and so which controls can run. No I/O: target/identify.h reads the
 * registers. */
#ifndef SWO_CHIP_CAPABILITIES_H
#define SWO_CHIP_CAPABILITIES_H

#include "base/json.h"
#include "chip/cores.h"
#include "chip/families.h"
#include "chip/probes.h"

enum swo_capability_source {
    SWO_FROM_DEFAULT,
    SWO_FROM_PART_NUMBER,
    SWO_FROM_SCAN,
};

/* Plain data: copy it freely. */
struct swo_capabilities {
    enum swo_capability_source source;
    const struct swo_core *core;     /* never NULL */
    const struct swo_family *family; /* NULL if we know no vendor steps */
    char device[48];                 /* as given, else the family's name, else "" */
    double usual_clock_hz;           /* 0 if unknown */
    unsigned comparators;
    bool itm, trace_packets, cycle_counter, profiling_counters, pc_register, pmu;
    bool swo_pin, nrz, manchester;

    /* From a scan only: */
    uint32_t cpuid, dwt_ctrl, device_id;
    unsigned designer;  /* of the ROM table, as in swo_family_id */
    char conflict[160]; /* how --device or --core disagrees with the chip; "" if it does not */
};

/* From `core` and `device`, which may also name a core. Fails only for an unknown `core`. */
enum swo_status swo_capabilities_assume(const struct swo_settings *settings,
                                        struct swo_capabilities *capabilities,
                                        struct swo_error *err);

enum swo_control_id {
    SWO_CONTROL_PC_SAMPLING,
    SWO_CONTROL_PC_POLLING,
    SWO_CONTROL_EXCEPTIONS,
    SWO_CONTROL_COUNTERS,
    SWO_CONTROL_CYCLE_EVENT,
    SWO_CONTROL_WATCHES,
    SWO_CONTROL_CONSOLE,
    SWO_CONTROL_MANCHESTER,
    SWO_CONTROL_COUNT,
};

struct swo_control {
    const char *code; /* NULL if it is available */
    char reason[160];
};

/* As JSON spells it, "pc_sampling", and as people do, "PC sampling". */
const char *swo_control_name(enum swo_control_id id);
const char *swo_control_label(enum swo_control_id id);

/* What the chip, the probe, `trace_source` and `data_path` allow. The plan adds `timer_shared`. */
void swo_controls_decide(const struct swo_settings *settings,
                         const struct swo_capabilities *capabilities,
                         const struct swo_probe_limits *probe,
                         struct swo_control controls[SWO_CONTROL_COUNT]);

/* Adds "core", "comparators", "capability_source", "capability_line", "controls" and the rest of
 * what `scan` and `plan` share. */
void swo_capabilities_json(const struct swo_capabilities *capabilities,
                           const struct swo_control controls[SWO_CONTROL_COUNT], json_t *result);

#endif
