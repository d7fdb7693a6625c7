/* What each vendor's chips need before trace leaves the pin, and to stay within a debugger's reach.
 * To add a family, give it an entry in families_stm32.c or families.c, with the source of each
 * fact, and its part numbers in parts.c. */
#ifndef SWO_CHIP_FAMILIES_H
#define SWO_CHIP_FAMILIES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What a step is for, and so when it is taken. */
enum swo_step_need {
    SWO_FOR_PIN,
    SWO_FOR_SLEEP,  /* keeps the core's clock in sleep: with any profile, or to read RAM */
    SWO_FOR_ALWAYS, /* keeps the link in deep sleep, or a watchdog still in a halt */
    SWO_FOR_RAM,    /* with RTT or the RAM ring */
};

struct swo_step {
    const char *name;
    uint32_t address, value;
    uint32_t mask;       /* the bits to write, the rest being kept; 0 means those set in `value` */
    const char *purpose; /* "turns the trace pin on" */
    enum swo_step_need need;
    bool byte;   /* the register takes only 8-bit accesses */
    bool action; /* a key, or write-one-to-set: all bits are written, and not read back or undone */
    bool keep;   /* a clock that firmware may come to rely on: not undone */
    bool keeps_link; /* undoing it may cut the probe off, so that comes last; one a family */
    bool gate;     /* one bit of a register that the firmware writes too; see target/clock_gate.h */
    bool optional; /* not every part has it: neither a fault nor a lost bit is an error */
    bool halvings; /* bits 1:0 say how often the family's trace clock is halved */
    bool per_core; /* the bit moves up by one for each `core_index` */
};

/* JEP106: continuation count << 7 | code. */
enum swo_designer {
    SWO_DESIGNER_FREESCALE = 0x00e,
    SWO_DESIGNER_ST = 0x020,
    SWO_DESIGNER_NORDIC = 0x144,
    SWO_DESIGNER_RENESAS = 0x223,
    SWO_DESIGNER_ARM = 0x23b,
    SWO_DESIGNER_RASPBERRY_PI = 0x493,
};

/* A register that tells the family, once the ROM table has told the vendor. */
struct swo_family_id {
    unsigned designer; /* of the ROM table */
    uint32_t address;
    uint32_t mask;
    uint32_t values[12]; /* ends with 0; none at all matches any chip with this designer and core */
    const char *cores;   /* "M7 M4": elsewhere `address` may be another peripheral's */
};

#define SWO_STEP_LIMIT 10

struct swo_family {
    const char *name;                      /* "STM32G4"; itself a prefix in parts.c */
    const char *pin;                       /* "PB3"; NULL if the chip has no SWO pin */
    struct swo_step steps[SWO_STEP_LIMIT]; /* ends with one that has no name */
    double trace_clock_hz;                 /* 0: not fixed */
    bool own_trace_clock;                  /* not fixed, and not the core's either */
    bool stops_in_sleep;                   /* CYCCNT does, and no step prevents it */
    uint32_t swo_unit;                     /* takes the TPIU's place; 0 if there is none */
    /* The debug blocks from `alias.from`, 64 KiB of them, are also at `alias.to` behind this access
     * port, where the debugger's writes are surer to land. */
    struct {
        unsigned access_port;
        uint32_t from, to;
    } alias;
    const char *openocd_script; /* "target/stm32g4x.cfg"; NULL if OpenOCD 0.12 has none */
    struct swo_family_id id;
};

/* Each family in turn, then NULL. */
const struct swo_family *swo_family_at(size_t index);
/* NULL if unknown. */
const struct swo_family *swo_family_named(const char *name);

/* For families.c. */
extern const struct swo_family swo_stm32_families[];
extern const size_t swo_stm32_family_count;

#endif
