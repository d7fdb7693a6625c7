/* The cores and chip families that the board can be. */
#ifndef BOARD_PART_H
#define BOARD_PART_H

#include <stdbool.h>
#include <stdint.h>

enum core_kind {
    CORE_M0,
    CORE_M0PLUS,
    CORE_M23,
    CORE_M3,
    CORE_M4,
    CORE_M7,
    CORE_M33,
    CORE_KINDS
};

struct core {
    const char *name;
    int engine_model; /* Unicorn's UC_CPU_ARM_* */
    uint32_t cpuid, dpidr, ap_idr;
    uint32_t mvfr0, mvfr1;        /* zero without an FPU */
    uint16_t rom_part, tpiu_part; /* CoreSight part numbers */
    uint8_t comparators, breakpoints;
    bool three_stages; /* the M3's pipeline is modelled; else costs come from a table */
    uint8_t refill;    /* in that table, cycles after a taken branch */
    uint8_t entry, leave, tail_chain; /* cycles of exception overhead */
    bool mainline;                    /* has IT, configurable faults, the ITM and counters */
    bool v8, dual_issue, locks, wide_breakpoints;
};

/* A vendor register. The pin works only while every gate's `mask` bits equal `open`. */
struct gate {
    uint32_t address, reset, mask, open;
};

#define FAMILY_GATES 3

enum family_flag {
    FAMILY_EARLY_M3 = 1,  /* r1p1: CPI also counts sleep (erratum 532314) */
    FAMILY_SWO_UNIT = 2,  /* STM32H7: SWO leaves through its own unit, not the TPIU */
    FAMILY_DBG_SLEEP = 4, /* CYCCNT stops in sleep unless bit 0 of the first gate is set */
    FAMILY_NORDIC = 8,    /* TRACECONFIG divides a 32 MHz trace clock */
    FAMILY_NO_PIN = 16,   /* the core traces, but the chip has no SWO */
};

struct family {
    const char *prefixes; /* separated by spaces; the first names the family */
    enum core_kind core;
    uint16_t designer; /* JEP106: continuation count << 7 | identity; with rom_part, 0 for Arm's */
    uint16_t rom_part;
    uint32_t id_address, id;
    unsigned flags;
    struct gate gates[FAMILY_GATES];
};

/* These ignore letter case, and return NULL for a name that they do not know. */
const struct core *core_find(const char *name);
const struct family *family_find(const char *part);

const struct core *core_of_kind(enum core_kind kind);

#endif
