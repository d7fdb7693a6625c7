/* The DWT's counters (Armv7-M ARM, C1.8.3 and C1.8.4), each described once. */
#ifndef SWO_WIRE_COUNTER_H
#define SWO_WIRE_COUNTER_H

/* In the order of their bits in an event counter packet. */
enum swo_counter {
    SWO_CPI,
    SWO_EXC,
    SWO_SLEEP,
    SWO_LSU,
    SWO_FOLD,
    SWO_CYC,
    SWO_COUNTER_COUNT,
};

#define SWO_FIVE_COUNTERS 0x1fu

struct swo_counter_descriptor {
    const char *name;    /* in flags and JSON: "cpi" */
    const char *title;   /* in a table */
    const char *meaning; /* what it counts, in lower case */
};

extern const struct swo_counter_descriptor swo_counter_descriptors[SWO_COUNTER_COUNT];

static inline const char *swo_counter_name(enum swo_counter counter)
{
    return swo_counter_descriptors[counter].name;
}

#endif
