/* Finds the fastest pin rate at which the probe loses nothing. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "chip/registers.h"
#include "selftest/checks.h"

#define WORD_BYTES 5
#define FLOOD_SECONDS 0.1 /* five times what an ST-Link's buffer lasts at 2 MHz */
#define ATTEMPTS 10
#define STEP_DOWN 1.4

/* Writes r2 down to 1 to the stimulus port at r0, as fast as it takes them. */
/* clang-format off */
static const uint16_t flood[] = {
    0x6804, /* 1: ldr  r4, [r0] */
    0x07e4, /*    lsls r4, #31  */
    0xd0fc, /*    beq  1b       */
    0x6002, /*    str  r2, [r0] */
    0x3a01, /*    subs r2, #1   */
    0xd1f9, /*    bne  1b       */
    0xbe00, /*    bkpt          */
};
/* clang-format on */

static double rate_of(const struct swo_plan *plan, unsigned divisor)
{
    return plan->pin.hz * plan->pin.divisor / divisor;
}

/* `*taken` is false if the probe has no such rate. */
static enum swo_status set_divisor(struct swo_session *session, unsigned divisor, bool *taken,
                                   struct swo_error *err)
{
    double hz = rate_of(&session->plan, divisor);
    struct swo_error refusal = {0};
    bool planned = divisor == session->plan.pin.divisor;
    *taken =
        swo_session_listen(session, planned ? session->plan.pin.probe_hz : hz, &refusal) == SWO_OK;
    if (!*taken && strcmp(refusal.code, "swo_rate") != 0) {
        *err = refusal;
        return refusal.status;
    }
    *taken = *taken && (planned || fabs(session->receiver_hz / hz - 1) <= SWO_RATE_TOLERANCE);
    SWO_TRY(swo_session_apply(session, SWO_PHASE_PIN, err));
    return swo_journal_write(&session->journal, swo_session_pin_register(session, SWO_TPIU_ACPR),
                             divisor - 1, ~0u, err);
}

/* The share of the words that did not arrive, or NAN if the probe has no such rate. */
static enum swo_status measure_loss(struct swo_selftest_trial *trial, unsigned divisor,
                                    double *loss, struct swo_error *err)
{
    const struct swo_plan *plan = &trial->session->plan;
    bool taken;
    *loss = NAN;
    SWO_TRY(set_divisor(trial->session, divisor, &taken, err));
    if (!taken)
        return SWO_OK;
    double capacity = swo_pin_capacity(rate_of(plan, divisor), plan->protocol);
    uint32_t words = (uint32_t)ceil(capacity * FLOOD_SECONDS / WORD_BYTES), intact = 0;
    SWO_TRY(swo_trial_trace(trial, 0, 0, err));
    SWO_TRY(swo_trial_run(trial, SWO_ROUTINE(flood, SWO_ITM, 0, words), err));
    uint32_t previous = words + 1;
    for (size_t i = 0; i < trial->packet_count; i++) {
        if (trial->packets[i].kind != SWO_STIMULUS)
            continue;
        intact += trial->packets[i].value == previous - 1;
        previous = trial->packets[i].value;
    }
    *loss = 1 - (double)SWO_MIN(intact, words) / words;
    return SWO_OK;
}

/* Tries divisors from `divisor` up to, but without, `end`. `*hz` stays 0 if all of them lose. */
static enum swo_status search(struct swo_selftest_trial *trial, unsigned divisor, unsigned end,
                              double *hz, struct swo_error *err)
{
    for (int attempt = 0; attempt < ATTEMPTS && divisor < end && !*hz; attempt++) {
        double loss;
        SWO_TRY(measure_loss(trial, divisor, &loss, err));
        if (loss == 0)
            *hz = rate_of(&trial->session->plan, divisor);
        divisor = isnan(loss) ? divisor + 1 : (unsigned)ceil(divisor * STEP_DOWN);
    }
    return SWO_OK;
}

enum swo_status swo_try_probe_rate(struct swo_selftest_trial *trial, struct swo_error *err)
{
    const struct swo_session *session = trial->session;
    const struct swo_plan *plan = &session->plan;
    unsigned chosen = plan->pin.divisor;
    double loss, top_hz = 0, fastest_hz = rate_of(plan, 1);
    SWO_TRY(measure_loss(trial, chosen, &loss, err));
    if (isnan(loss))
        return swo_trial_skip(trial, "the probe refused the rate that it had taken");
    /* The rate of a --swo stream is not ours to change. */
    if (!session->settings.connection.swo && loss == 0)
        SWO_TRY(search(trial, (unsigned)fmax(ceil(fastest_hz / session->probe.max_hz), 1), chosen,
                       &top_hz, err));
    else if (!session->settings.connection.swo)
        SWO_TRY(search(trial, (unsigned)ceil(chosen * STEP_DOWN), SWO_DIVISOR_LIMIT, &top_hz, err));
    top_hz = loss == 0 && !top_hz ? plan->pin.hz : top_hz;

    char top[120] = "no rate tried was free of loss";
    if (top_hz)
        snprintf(top, sizeof top, "the top rate without loss is %s%s", swo_show_rate(top_hz).text,
                 top_hz == fastest_hz ? ", all that the clock after a reset allows" : "");
    return swo_trial_conclude(trial, loss == 0, "%s lost at %s; %s",
                              loss == 0 ? "nothing" : swo_show_share(loss).text,
                              swo_show_rate(plan->pin.hz).text, top);
}
