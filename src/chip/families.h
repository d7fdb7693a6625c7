/* What each vendor's chips need before trace leaves the pin. To add a family, give it an entry in
 * families.c and its part numbers in parts.c. */
#ifndef SWO_CHIP_FAMILIES_H
#define SWO_CHIP_FAMILIES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum swo_step_trait {
    SWO_STEP_BYTE = 1 << 0,     /* the register takes only 8-bit accesses */
    SWO_STEP_ACTION = 1 << 1,   /* a key, or write-one-to-set: neither read back nor undone */
    SWO_STEP_SLEEP = 1 << 2,    /* keeps CYCCNT running in sleep; needed without the pin too */
    SWO_STEP_KEEP = 1 << 3,     /* a clock gate that firmware may come to rely on: not undone */
    SWO_STEP_HALVINGS = 1 << 4, /* bits 1:0 say how often the family's trace clock is halved */
    SWO_STEP_PER_CORE = 1 << 5, /* the bit moves up by one for each `core_index` */
};

struct swo_step {
    const char *name;
    uint32_t address, value;
    uint32_t mask; /* the bits to write; the rest are kept */
    unsigned traits;
    const char *purpose; /* "turns the trace pin on" */
};

/* A register that tells the family, once the ROM table has told the vendor. */
struct swo_family_id {
    unsigned designer; /* of the ROM table: JEP106 continuation count << 7 | code */
    uint32_t address;
    uint32_t mask;
    uint32_t values[12]; /* ends with 0; none at all matches any chip with this designer and core */
    const char *core;    /* NULL for any */
};

#define SWO_STEP_LIMIT 8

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

const struct swo_family *swo_families(size_t *count);
/* NULL if unknown. */
const struct swo_family *swo_family_named(const char *name);

#endif
