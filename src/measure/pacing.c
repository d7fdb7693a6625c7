#include "measure/pacing.h"

#include "base/alloc.h"
#include "chip/registers.h"
#include "link/core.h"

/* DWT_FUNCTION0: a debug event when CYCCNT equals DWT_COMP0. */
#define HALT_ON_CYCLES_V7 0x084u /* CYCMATCH, and FUNCTION 4 */
#define HALT_ON_CYCLES_V8 0x811u /* DATAVSIZE 2, ACTION 1, MATCH 1 */
#define FUNCTION_FIELDS 0x000fffffu
#define DFSR_DWTTRAP (1u << 2)
#define PCSR_WHILE_HALTED UINT32_MAX
#define LONGEST_STRETCH 4096

/* CYCCNT, the five counters and PCSR lie in a row, so one access reads them all. */
static enum swo_status take_reading(struct swo_pacing *pacing, struct swo_link *link, bool *halted,
                                    struct swo_error *err)
{
    uint32_t words[2 + SWO_SMALL_COUNTERS];
    SWO_TRY(swo_link_read_words(link, SWO_DWT_CYCCNT, words, SWO_COUNT(words), err));
    if (halted) {
        *halted = words[1 + SWO_SMALL_COUNTERS] == PCSR_WHILE_HALTED;
        if (!*halted)
            return SWO_OK;
    }
    const uint32_t cycles = words[0] - pacing->last.cycles;
    int64_t unexplained = cycles;
    for (int i = 0; i < SWO_SMALL_COUNTERS; i++) {
        uint32_t count = (words[1 + i] - pacing->last.low[i]) % SWO_SMALL_WRAP;
        unexplained -= i == SWO_FOLD ? 0 : count;
        pacing->counts[i] += count;
        pacing->last.low[i] = words[1 + i] % SWO_SMALL_WRAP;
    }
    pacing->last.cycles = words[0];
    pacing->cycles += cycles;
    pacing->unseen += (uint64_t)SWO_MAX(unexplained, 0) / SWO_SMALL_WRAP * SWO_SMALL_WRAP;
    if (pacing->gave_up)
        return SWO_OK;
    if (cycles > LONGEST_STRETCH)
        pacing->gave_up = "the comparator did not halt this core";
    else if (pacing->counts[SWO_SLEEP])
        pacing->gave_up = "the region sleeps, and a halt would wake it";
    else if (pacing->cycles > 2 * pacing->expected_cycles + LONGEST_STRETCH)
        pacing->gave_up = "the run grew far longer than expected";
    return SWO_OK;
}

static enum swo_status turn_off(struct swo_pacing *pacing, struct swo_run_control *control,
                                struct swo_error *err)
{
    control->runner = NULL;
    SWO_TRY(swo_journal_write(pacing->journal, swo_core_register(SWO_DWT_FUNCTION(0)), 0,
                              FUNCTION_FIELDS, err));
    return swo_link_write32(control->link, SWO_DFSR, DFSR_DWTTRAP, err);
}

/* `*paced` is false if something else halted the core first. */
static enum swo_status run_a_stretch(struct swo_pacing *pacing, struct swo_run_control *control,
                                     double deadline, bool *paced, struct swo_error *err)
{
    const uint64_t before = pacing->cycles;
    const struct swo_transfer aim = {SWO_DWT_COMP(0), pacing->last.cycles + pacing->stretch, true};
    SWO_TRY(swo_run_control_resume_after(control, aim, err));
    /* Unless its clock is very slow, the core has halted before the probe's next access. */
    bool halted = false;
    SWO_TRY(take_reading(pacing, control->link, &halted, err));
    if (!halted || pacing->cycles - before < pacing->stretch) {
        SWO_TRY(swo_run_control_wait(control, deadline, err));
        SWO_TRY(take_reading(pacing, control->link, NULL, err));
    }
    *paced = pacing->cycles - before >= pacing->stretch;
    return SWO_OK;
}

/* Where a stretch ends on a breakpoint, the next resume halts there again at once. */
static enum swo_status run(void *context, struct swo_run_control *control, double deadline,
                           struct swo_error *err)
{
    struct swo_pacing *pacing = context;
    SWO_TRY(take_reading(pacing, control->link, NULL, err)); /* there may have been a step */
    for (bool paced = true; !pacing->gave_up;) {
        SWO_TRY(run_a_stretch(pacing, control, deadline, &paced, err));
        if (!paced)
            return SWO_OK;
        if (pacing->progress.report)
            pacing->progress.report(pacing->progress.context, pacing->cycles,
                                    pacing->expected_cycles);
    }
    SWO_TRY(turn_off(pacing, control, err));
    return swo_run_control_run(control, deadline, err);
}

enum swo_status swo_pacing_begin(struct swo_pacing *pacing, struct swo_run_control *control,
                                 struct swo_error *err)
{
    struct swo_journal *journal = pacing->journal;
    const struct swo_register function = swo_core_register(SWO_DWT_FUNCTION(0));
    SWO_TRY(swo_meter_read(control->link, &pacing->last, err));
    SWO_TRY(swo_journal_write(journal, function, 0, FUNCTION_FIELDS, err));
    SWO_TRY(swo_journal_write(journal, swo_core_register(SWO_DWT_COMP(0)), pacing->last.cycles - 1,
                              UINT32_MAX, err));
    if (!pacing->armv8)
        SWO_TRY(swo_journal_write(journal, swo_core_register(SWO_DWT_MASK(0)), 0, UINT32_MAX, err));
    SWO_TRY(swo_journal_write(journal, function,
                              pacing->armv8 ? HALT_ON_CYCLES_V8 : HALT_ON_CYCLES_V7,
                              FUNCTION_FIELDS, err));
    control->runner = run;
    control->runner_context = pacing;
    return SWO_OK;
}

enum swo_status swo_pacing_end(struct swo_pacing *pacing, struct swo_run_control *control,
                               struct swo_error *err)
{
    SWO_TRY(turn_off(pacing, control, err));
    return take_reading(pacing, control->link, NULL, err);
}

struct swo_span swo_pacing_span(const struct swo_pacing *pacing)
{
    struct swo_span span = {
        .has_cycles = true, .cycles = (int64_t)pacing->cycles, .counters = SWO_FIVE_COUNTERS};
    for (int i = 0; i < SWO_SMALL_COUNTERS; i++) {
        span.least[i] = (int64_t)pacing->counts[i];
        span.most[i] = (int64_t)(pacing->counts[i] + pacing->unseen);
    }
    return span;
}
