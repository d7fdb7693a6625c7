/* The two 48-bit performance counters of the ST40 (SH-4), at the SH7750's registers. */
#ifndef SWO_MEASURE_ST40_H
#define SWO_MEASURE_ST40_H

#include "link/link.h"

#define SWO_ST40_COUNTERS 2 /* numbered from 0 here */
#define SWO_ST40_MODES 34

#define SWO_PMCR(counter) (0xff000084u + 4u * (counter))
#define SWO_PMCR_RUN 0xc000u /* PMEN and PMST */
#define SWO_PMCR_PMCLR 0x2000u
#define SWO_PMCR_CLKF 0x0100u /* counts on the BUS clock */
#define SWO_PMCR_PMM 0x003fu

/* What BUS counting adds in one bus cycle. */
#define SWO_ST40_BUS_UNITS 24

struct swo_st40_mode {
    unsigned code;
    const char *name, *counts;
};

/* SWO_ST40_MODES of them, by code. */
const struct swo_st40_mode *swo_st40_modes(void);
/* NULL if no mode has that code. */
const struct swo_st40_mode *swo_st40_mode_of(unsigned code);
/* By name, or by code in decimal or after "0x". */
enum swo_status swo_st40_mode_find(const char *text, const struct swo_st40_mode **mode,
                                   struct swo_error *err);

static inline bool swo_st40_counts_cycles(unsigned code)
{
    return code >= 0x21;
}

static inline bool swo_st40_runs(uint32_t pmcr)
{
    return (pmcr & SWO_PMCR_RUN) == SWO_PMCR_RUN;
}

/* What BUS counting adds in one CPU cycle; 0 if the chip has no such ratio of clocks. */
unsigned swo_st40_bus_increment(double cpu_hz, double bus_hz);

enum swo_status swo_st40_read_control(struct swo_link *link, unsigned counter, uint32_t *pmcr,
                                      struct swo_error *err);
/* Safe while it runs. */
enum swo_status swo_st40_read_count(struct swo_link *link, unsigned counter, uint64_t *count,
                                    struct swo_error *err);

/* Keeps the count, and whether it runs. Fails with "no_counters" if PMCR does not read back. */
enum swo_status swo_st40_set_mode(struct swo_link *link, unsigned counter,
                                  const struct swo_st40_mode *mode, bool bus,
                                  struct swo_error *err);
enum swo_status swo_st40_set_running(struct swo_link *link, unsigned counter, bool running,
                                     struct swo_error *err);
/* A running counter goes on from zero. */
enum swo_status swo_st40_clear(struct swo_link *link, unsigned counter, struct swo_error *err);

#endif
