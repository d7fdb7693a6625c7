#include "measure/st40.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"

#define PMCTR_HIGH(counter) (0xff100004u + 8u * (counter))
#define PMCTR_LOW(counter) (0xff100008u + 8u * (counter))
#define PMCR_SETTING (SWO_PMCR_CLKF | SWO_PMCR_PMM)
#define READ_TRIES 8

static const struct swo_st40_mode modes[SWO_ST40_MODES] = {
    {0x00, "none", "nothing"},
    {0x01, "read", "cacheable operand reads"},
    {0x02, "write", "cacheable operand writes"},
    {0x03, "utlb-miss", "UTLB misses"},
    {0x04, "read-miss", "operand cache read misses"},
    {0x05, "write-miss", "operand cache write misses"},
    {0x06, "fetch", "cached instruction fetches"},
    {0x07, "itlb-miss", "ITLB misses"},
    {0x08, "icache-miss", "instruction cache misses"},
    {0x09, "access-all", "all operand accesses"},
    {0x0a, "fetch-all", "all instruction fetches"},
    {0x0b, "ocram", "on-chip RAM operand accesses"},
    {0x0d, "io", "on-chip I/O accesses"},
    {0x0e, "access", "cacheable operand reads and writes"},
    {0x0f, "ocache-miss", "operand cache misses"},
    {0x10, "branch", "branches issued, without calls and returns"},
    {0x11, "taken", "branches taken, without calls and returns"},
    {0x12, "call", "BSR, BSRF and JSR instructions"},
    {0x13, "issue", "instruction issues; a pair counts once"},
    {0x14, "dual", "paired issues"},
    {0x15, "fpu", "FPU issues; a pair counts once"},
    {0x16, "irq", "interrupts"},
    {0x17, "nmi", "non-maskable interrupts"},
    {0x18, "trapa", "TRAPA instructions"},
    {0x19, "ubc-a", "matches of UBC channel A"},
    {0x1a, "ubc-b", "matches of UBC channel B"},
    {0x21, "icache-fill", "time filling the instruction cache"},
    {0x22, "ocache-fill", "time filling the operand cache"},
    {0x23, "elapsed", "time awake"},
    {0x24, "stall-icache", "time stalled by instruction cache misses"},
    {0x25, "stall-ocache", "time stalled by operand cache misses"},
    {0x27, "stall-branch", "time stalled by branches"},
    {0x28, "stall-reg", "time stalled on CPU registers"},
    {0x29, "stall-fpu", "time stalled on the FPU"},
};

const struct swo_st40_mode *swo_st40_modes(void)
{
    return modes;
}

const struct swo_st40_mode *swo_st40_mode_of(unsigned code)
{
    for (size_t i = 0; i < SWO_COUNT(modes); i++)
        if (modes[i].code == code)
            return &modes[i];
    return NULL;
}

enum swo_status swo_st40_mode_find(const char *text, const struct swo_st40_mode **mode,
                                   struct swo_error *err)
{
    const char *hint = "'perfcount modes' lists them";
    uint64_t code = 0;
    if (swo_parse_unsigned(text, UINT32_MAX, &code)) {
        if ((*mode = swo_st40_mode_of((unsigned)code)))
            return SWO_OK;
        return swo_fail_hint(err, SWO_BAD_INPUT, "usage", hint, "unknown mode %s", text);
    }
    struct swo_nearest nearest = {.word = text};
    for (size_t i = 0; i < SWO_COUNT(modes); i++) {
        *mode = &modes[i];
        if (strcasecmp(modes[i].name, text) == 0)
            return SWO_OK;
        swo_nearest_offer(&nearest, modes[i].name);
    }
    return swo_fail_hint(err, SWO_BAD_INPUT, "usage", hint, "unknown mode '%s'; did you mean '%s'?",
                         text, nearest.best);
}

unsigned swo_st40_bus_increment(double cpu_hz, double bus_hz)
{
    static const unsigned ratios[] = {2, 3, 4, 6, 8};
    for (size_t i = 0; i < SWO_COUNT(ratios); i++)
        if (fabs(cpu_hz - ratios[i] * bus_hz) < 0.02 * cpu_hz) /* people round: 200 and 33 MHz */
            return SWO_ST40_BUS_UNITS / ratios[i];
    return 0;
}

enum swo_status swo_st40_read_control(struct swo_link *link, unsigned counter, uint32_t *pmcr,
                                      struct swo_error *err)
{
    return swo_link_read_item(link, SWO_CORE_PORT, SWO_PMCR(counter), 2, pmcr, err);
}

static enum swo_status write_control(struct swo_link *link, unsigned counter, uint32_t pmcr,
                                     struct swo_error *err)
{
    return swo_link_write_item(link, SWO_CORE_PORT, SWO_PMCR(counter), 2, pmcr, err);
}

/* The halves are not latched together, so a carry between the reads means reading again. */
enum swo_status swo_st40_read_count(struct swo_link *link, unsigned counter, uint64_t *count,
                                    struct swo_error *err)
{
    const uint32_t addresses[] = {PMCTR_HIGH(counter), PMCTR_LOW(counter), PMCTR_HIGH(counter)};
    for (int tries = 0; tries < READ_TRIES; tries++) {
        uint32_t words[SWO_COUNT(addresses)];
        SWO_TRY(swo_link_read_each(link, addresses, SWO_COUNT(addresses), words, err));
        *count = (uint64_t)(words[0] & 0xffff) << 32 | words[1];
        if (((words[0] ^ words[2]) & 0xffff) == 0)
            return SWO_OK;
    }
    return swo_fail_hint(err, SWO_SYSTEM, "unsteady_counter", "stop the counter, then read it",
                         "the high half of counter%u changed during every read", counter + 1);
}

enum swo_status swo_st40_set_mode(struct swo_link *link, unsigned counter,
                                  const struct swo_st40_mode *mode, bool bus, struct swo_error *err)
{
    if (bus && !swo_st40_counts_cycles(mode->code))
        return swo_fail_hint(err, SWO_BAD_INPUT, "usage",
                             "leave out 'bus', or choose a cycle mode such as 'elapsed'",
                             "BUS counting is only for cycle modes, and '%s' counts events",
                             mode->name);
    uint32_t before = 0, after = 0, setting = mode->code | (bus ? SWO_PMCR_CLKF : 0);
    SWO_TRY(swo_st40_read_control(link, counter, &before, err));
    if (before & SWO_PMCR_RUN)
        SWO_TRY(write_control(link, counter, before & PMCR_SETTING, err));
    SWO_TRY(write_control(link, counter, setting, err));
    if (swo_st40_runs(before) && mode->code)
        SWO_TRY(write_control(link, counter, setting |= SWO_PMCR_RUN, err));
    SWO_TRY(swo_st40_read_control(link, counter, &after, err));
    if ((after & (SWO_PMCR_RUN | PMCR_SETTING)) != setting)
        return swo_fail_hint(err, SWO_SYSTEM, "no_counters",
                             "this target lacks the mode, or the SH7750's counter registers",
                             "PMCR%u reads back 0x%04x, not 0x%04x", counter + 1, after, setting);
    return SWO_OK;
}

/* Stopping keeps the mode: a PMCR of zero can lose the count. */
enum swo_status swo_st40_set_running(struct swo_link *link, unsigned counter, bool running,
                                     struct swo_error *err)
{
    uint32_t pmcr = 0, run = running ? SWO_PMCR_RUN : 0;
    SWO_TRY(swo_st40_read_control(link, counter, &pmcr, err));
    if ((pmcr & SWO_PMCR_RUN) == run || (running && !(pmcr & SWO_PMCR_PMM)))
        return SWO_OK;
    return write_control(link, counter, (pmcr & PMCR_SETTING) | run, err);
}

/* Only a counter that is already stopped clears, so these are separate writes. */
enum swo_status swo_st40_clear(struct swo_link *link, unsigned counter, struct swo_error *err)
{
    uint32_t pmcr = 0;
    SWO_TRY(swo_st40_read_control(link, counter, &pmcr, err));
    uint32_t setting = pmcr & PMCR_SETTING;
    if (pmcr & SWO_PMCR_RUN)
        SWO_TRY(write_control(link, counter, setting, err));
    SWO_TRY(write_control(link, counter, setting | SWO_PMCR_PMCLR, err));
    return swo_st40_runs(pmcr) ? write_control(link, counter, setting | SWO_PMCR_RUN, err) : SWO_OK;
}
