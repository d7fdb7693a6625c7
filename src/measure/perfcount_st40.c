/* `perfcount` on an ST40. PMCR holds the mode and whether a counter runs; we keep no copy. */
#include <inttypes.h>
#include <string.h>

#include "base/units.h"
#include "measure/perfcount_session.h"

#define BOTH ((1u << SWO_ST40_COUNTERS) - 1)

// NOLINTBEGIN(bugprone-macro-parentheses): it declares its argument
#define EACH_COUNTER(counter, mask)                                        \
    for (unsigned counter = 0; (counter) < SWO_ST40_COUNTERS; (counter)++) \
        if ((mask) >> (counter)&1)
// NOLINTEND(bugprone-macro-parentheses)

/* A mask; 0 if it names no counter. */
static unsigned counters_named(const char *word)
{
    if (!word || strcasecmp(word, "all") == 0)
        return BOTH;
    if (strncasecmp(word, "counter", strlen("counter")) == 0)
        word += strlen("counter");
    return strcmp(word, "1") == 0 ? 1 : strcmp(word, "2") == 0 ? 2 : 0;
}

static enum swo_status choose(const struct swo_perfcount *session, unsigned *mask,
                              struct swo_error *err)
{
    if (!(*mask = counters_named(session->words[0])))
        return swo_fail_hint(err, SWO_BAD_INPUT, "usage", "an ST40 has counter1 and counter2",
                             "unknown counter '%s'", session->words[0]);
    return SWO_OK;
}

static enum swo_status set_mode(struct swo_perfcount *session, unsigned counter,
                                const struct swo_st40_mode *mode, bool bus, struct swo_error *err)
{
    uint64_t count = 0;
    SWO_TRY(swo_st40_set_mode(session->link, counter, mode, bus, err));
    SWO_TRY(swo_st40_read_count(session->link, counter, &count, err));
    swo_buffer_printf(&session->out, "counter%u counts %s%s%s\n", counter + 1, mode->counts,
                      bus ? ", on the BUS clock" : "",
                      count ? " (it keeps its count until 'perfcount reset')" : "");
    return SWO_OK;
}

enum swo_status swo_perfcount_st40_mode(struct swo_perfcount *session, struct swo_error *err)
{
    unsigned mask = 0;
    const struct swo_st40_mode *mode = NULL;
    SWO_TRY(choose(session, &mask, err));
    SWO_TRY(swo_st40_mode_find(session->words[1], &mode, err));
    const char *clock = session->words[2] ? session->words[2] : "cpu";
    bool bus = strcasecmp(clock, "bus") == 0;
    if (!bus && strcasecmp(clock, "cpu") != 0)
        return swo_fail(err, SWO_BAD_INPUT, "usage", "the clock is cpu or bus, not '%s'", clock);
    EACH_COUNTER(counter, mask)
    SWO_TRY(set_mode(session, counter, mode, bus, err));
    return SWO_OK;
}

enum swo_status swo_perfcount_st40_start(struct swo_perfcount *session, struct swo_error *err)
{
    unsigned mask = 0, started = 0;
    SWO_TRY(choose(session, &mask, err));
    EACH_COUNTER(counter, mask)
    {
        uint32_t pmcr = 0;
        SWO_TRY(swo_st40_set_running(session->link, counter, true, err));
        SWO_TRY(swo_st40_read_control(session->link, counter, &pmcr, err));
        started += swo_st40_runs(pmcr);
    }
    if (!started)
        return swo_fail_hint(err, SWO_BAD_INPUT, "usage",
                             "choose one first, as in 'perfcount mode counter1 elapsed'",
                             "a counter with no mode has nothing to count");
    return SWO_OK;
}

enum swo_status swo_perfcount_st40_stop(struct swo_perfcount *session, struct swo_error *err)
{
    unsigned mask = 0;
    SWO_TRY(choose(session, &mask, err));
    EACH_COUNTER(counter, mask)
    SWO_TRY(swo_st40_set_running(session->link, counter, false, err));
    return SWO_OK;
}

enum swo_status swo_perfcount_st40_reset(struct swo_perfcount *session, struct swo_error *err)
{
    unsigned mask = 0;
    SWO_TRY(choose(session, &mask, err));
    EACH_COUNTER(counter, mask)
    SWO_TRY(swo_st40_clear(session->link, counter, err));
    return SWO_OK;
}

static void print_time(struct swo_perfcount *session, uint64_t count, bool bus)
{
    struct swo_buffer *out = &session->out;
    unsigned increment = swo_st40_bus_increment(session->cpu_hz, session->bus_hz);
    double counts_per_second = bus ? SWO_ST40_BUS_UNITS * session->bus_hz : session->cpu_hz;
    swo_buffer_printf(out, "          %s clock", bus ? "BUS" : "CPU");
    if (bus && increment)
        swo_buffer_printf(out, ", increment %u: %" PRIu64 " CPU cycles", increment,
                          count / increment);
    if (bus)
        swo_buffer_printf(out, ", %" PRIu64 " bus cycles", count / SWO_ST40_BUS_UNITS);
    if (counts_per_second > 0)
        swo_buffer_printf(out, ", %s\n", swo_show_seconds((double)count / counts_per_second).text);
    else
        swo_buffer_printf(out, "; 'perfcount clock CPU_RATE%s' gives the time\n",
                          bus ? " BUS_RATE" : "");
}

enum swo_status swo_perfcount_st40_show(struct swo_perfcount *session, struct swo_error *err)
{
    unsigned mask = 0;
    uint64_t counts[SWO_ST40_COUNTERS] = {0};
    uint32_t codes[SWO_ST40_COUNTERS] = {0};
    SWO_TRY(choose(session, &mask, err));
    EACH_COUNTER(counter, mask)
    {
        uint32_t pmcr = 0;
        SWO_TRY(swo_st40_read_control(session->link, counter, &pmcr, err));
        SWO_TRY(swo_st40_read_count(session->link, counter, &counts[counter], err));
        codes[counter] = pmcr & SWO_PMCR_PMM;
        const struct swo_st40_mode *mode = swo_st40_mode_of(codes[counter]);
        swo_buffer_printf(&session->out, "counter%u: %" PRIu64 "  %s (0x%02x), %s%s\n", counter + 1,
                          counts[counter], mode ? mode->name : "unknown", codes[counter],
                          swo_st40_runs(pmcr) ? "running" : "stopped",
                          session->opted_in[counter] ? ", triggered" : "");
        if (swo_st40_counts_cycles(codes[counter]))
            print_time(session, counts[counter], pmcr & SWO_PMCR_CLKF);
    }
    const uint32_t issue = 0x13, dual = 0x14;
    if ((codes[0] == issue && codes[1] == dual) || (codes[0] == dual && codes[1] == issue))
        swo_buffer_printf(&session->out, "instructions: %" PRIu64 "  issue + dual\n",
                          counts[0] + counts[1]);
    return swo_triggers_show(session, err);
}

/* The actions change only PMCR's run bits, so they outlast a change of mode. */
static enum swo_status arm(struct swo_perfcount *session, struct swo_error *err)
{
    struct swo_buffer start = {0}, stop = {0};
    for (unsigned counter = 0; counter < SWO_ST40_COUNTERS; counter++) {
        if (!session->opted_in[counter])
            continue;
        swo_buffer_printf(&start, "%s*(unsigned short *)0x%x |= 0x%x", start.size ? ", " : "",
                          SWO_PMCR(counter), SWO_PMCR_RUN);
        swo_buffer_printf(&stop, "%s*(unsigned short *)0x%x &= 0x%x", stop.size ? ", " : "",
                          SWO_PMCR(counter), SWO_PMCR_CLKF | SWO_PMCR_PMM);
    }
    enum swo_status status =
        swo_triggers_arm(session, (const char *)start.data, (const char *)stop.data, err);
    swo_buffer_free(&start);
    swo_buffer_free(&stop);
    return status;
}

enum swo_status swo_perfcount_st40_trigger(struct swo_perfcount *session, struct swo_error *err)
{
    const char *first = session->words[0], *second = session->words[1];
    if (!second && strcasecmp(first, "off") == 0) {
        memset(session->opted_in, 0, sizeof session->opted_in);
        session->triggers.placed = false;
        return arm(session, err);
    }
    if (!second)
        return swo_fail(err, SWO_BAD_INPUT, "usage",
                        "usage: perfcount trigger START STOP | COUNTER on|off | off");
    bool on = strcasecmp(second, "on") == 0;
    if (on || strcasecmp(second, "off") == 0) {
        unsigned mask = 0;
        SWO_TRY(choose(session, &mask, err));
        EACH_COUNTER(counter, mask)
        session->opted_in[counter] = on;
    } else {
        SWO_TRY(swo_triggers_place(session, err));
    }
    SWO_TRY(arm(session, err));
    bool wanted = session->opted_in[0] || session->opted_in[1];
    if (wanted && !session->triggers.placed)
        swo_buffer_printf(&session->out, "'perfcount trigger START STOP' gives the addresses\n");
    else if (!wanted && session->triggers.placed)
        swo_buffer_printf(&session->out, "'perfcount trigger COUNTER on' opts a counter in\n");
    return swo_triggers_show(session, err);
}
