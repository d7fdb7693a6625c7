#include "selftest/trial.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/alloc.h"
#include "chip/registers.h"
#include "link/core.h"
#include "selftest/selftest.h"
#include "wire/itm.h"

#define XPSR_THUMB (1u << 24)
#define RUN_SECONDS 3.0
#define FLUSH_SECONDS 0.5

enum swo_status swo_trial_load(struct swo_selftest_trial *trial, struct swo_routine routine,
                               struct swo_error *err)
{
    struct swo_link *link = trial->session->link;
    uint32_t start = trial->ram + SWO_TRIAL_CODE;
    SWO_TRY(swo_core_halt(link, err));
    SWO_TRY(swo_link_write_block(link, start, routine.code, routine.size, err));
    for (unsigned i = 0; i < SWO_COUNT(routine.arguments); i++)
        SWO_TRY(swo_core_write_register(link, i, routine.arguments[i], err));
    SWO_TRY(
        swo_core_write_register(link, SWO_REGISTER_SP, trial->ram + SWO_SELFTEST_RAM_SIZE, err));
    SWO_TRY(swo_core_write_register(link, SWO_REGISTER_XPSR, XPSR_THUMB, err));
    return swo_core_write_register(link, SWO_REGISTER_PC, start, err);
}

enum swo_status swo_trial_run(struct swo_selftest_trial *trial, struct swo_routine routine,
                              struct swo_error *err)
{
    struct swo_link *link = trial->session->link;
    bool halted = false;
    uint32_t pc = 0, end = trial->ram + SWO_TRIAL_CODE + (uint32_t)routine.size - 2;
    SWO_TRY(swo_trial_load(trial, routine, err));
    SWO_TRY(swo_core_resume(link, err));
    SWO_TRY(swo_core_wait_halt(link, RUN_SECONDS, &halted, err));
    if (!halted)
        SWO_TRY(swo_core_halt(link, err));
    SWO_TRY(swo_core_read_register(link, SWO_REGISTER_PC, &pc, err));
    if (pc != end)
        return swo_fail(err, SWO_SYSTEM, SWO_TRIAL_STUCK,
                        "the routine did not finish: the core was at 0x%08x", pc);
    return swo_trial_collect(trial, err);
}

enum swo_status swo_trial_trace(struct swo_selftest_trial *trial, uint32_t tcr, uint32_t ctrl,
                                struct swo_error *err)
{
    struct swo_journal *journal = &trial->session->journal;
    const struct {
        uint32_t address, value;
    } writes[] = {
        {SWO_DWT_CTRL, SWO_CTRL_CYCCNTENA},
        {SWO_ITM_TCR, tcr | SWO_TCR_ITMENA | 1u << SWO_TCR_BUS_ID_SHIFT},
        {SWO_ITM_TER, 1},
        {SWO_DWT_CTRL, ctrl | SWO_CTRL_CYCCNTENA},
    };
    for (size_t i = 0; i < SWO_COUNT(writes); i++)
        SWO_TRY(swo_journal_write(journal, swo_core_register(writes[i].address), writes[i].value,
                                  ~0u, err));
    return swo_trial_collect(trial, err);
}

enum swo_status swo_trial_collect(struct swo_selftest_trial *trial, struct swo_error *err)
{
    struct swo_session *session = trial->session;
    trial->packet_count = 0;
    if (!session->drain)
        return SWO_OK;
    SWO_TRY(swo_wait_clear(session->link, swo_core_register(SWO_ITM_TCR), SWO_TCR_BUSY,
                           FLUSH_SECONDS, err));
    SWO_TRY(swo_session_settle(session, err));
    struct swo_buffer bytes = {0};
    swo_session_collect(session, 0, &bytes);
    free(trial->packets);
    trial->packets = swo_alloc(bytes.size + 1, sizeof *trial->packets);
    if (bytes.size)
        trial->packet_count =
            swo_itm_decode(bytes.data, bytes.size, trial->packets, bytes.size).packets;
    swo_buffer_free(&bytes);
    return SWO_OK;
}

size_t swo_trial_count(const struct swo_selftest_trial *trial, enum swo_kind kind)
{
    size_t count = 0;
    for (size_t i = 0; i < trial->packet_count; i++)
        count += trial->packets[i].kind == kind;
    return count;
}

uint32_t swo_trial_cycles_for(const struct swo_selftest_trial *trial, unsigned bytes)
{
    const struct swo_plan *plan = &trial->session->plan;
    return (uint32_t)ceil(bytes * plan->clock_hz / swo_pin_capacity(plan->pin.hz, plan->protocol));
}

enum swo_status swo_trial_conclude(struct swo_selftest_trial *trial, bool passed,
                                   const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(trial->measured, sizeof trial->measured, format, arguments);
    va_end(arguments);
    trial->verdict = passed ? SWO_VERDICT_PASSED : SWO_VERDICT_FAILED;
    return SWO_OK;
}

enum swo_status swo_trial_skip(struct swo_selftest_trial *trial, const char *reason)
{
    snprintf(trial->measured, sizeof trial->measured, "%s", reason);
    trial->verdict = SWO_VERDICT_UNTRIED;
    return SWO_OK;
}
