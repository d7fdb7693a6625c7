/* Changes DWT_CTRL as the capture runs: the counters take turns for --multiplex, and CYCCNT pauses
 * for --vary-interval. Samples are tied to CYCCNT's low bits, so only a pause can move them to
 * every point of the firmware's period. */
#include <math.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/units.h"
#include "capture/tap.h"
#include "chip/registers.h"

#define MEAN_TURN_SECONDS 0.025
#define LEAST_TURN_PER_PAUSE 5 /* which limits the samples that pauses cost on a slow link */
#define LONGEST_TURN_SECONDS 0.2
#define FASTEST_CORE_HZ 1.2e9
#define COUNTER_BITS (SWO_FIVE_COUNTERS << SWO_CTRL_EVTENA_SHIFT)

struct turns {
    unsigned short random[3];
    double due;
    unsigned turn;
    bool announced;  /* the turn that runs began with a sideband record, at: */
    uint32_t cyccnt; /* by the core, */
    double seconds;  /* and by the host */
};

static enum swo_status open_turns(struct swo_tap_context *context, void **state,
                                  struct swo_error *err)
{
    (void)err;
    const struct swo_sources *sources = &context->session->plan.sources;
    if (sources->turn_count || sources->vary_interval)
        *state = swo_alloc(1, sizeof(struct turns));
    return SWO_OK;
}

static enum swo_status send_counters(struct swo_tap_context *context, unsigned counters,
                                     uint64_t ended_cycles, struct swo_error *err)
{
    struct swo_sideband sideband = {
        .kind = SWO_SIDEBAND_COUNTERS, .value = counters, .cycles = ended_cycles};
    return context->sink.sideband(context->sink.context, &sideband, err);
}

/* The length of the turn that ends at these readings. */
static uint64_t cycles_of_turn(const struct swo_tap_context *context, const struct turns *turns,
                               uint32_t cyccnt, double seconds)
{
    double clock_hz = context->session->settings.trace.clock_hz, elapsed = seconds - turns->seconds;
    if (!turns->announced || elapsed * clock_hz > INT32_MAX)
        return SWO_NO_CYCLES;
    if (!context->cycle_offset_known)
        return clock_hz ? (uint64_t)(elapsed * clock_hz) : SWO_NO_CYCLES;
    uint32_t counted = cyccnt - turns->cyccnt;
    return counted <= (elapsed + LONGEST_TURN_SECONDS) * FASTEST_CORE_HZ ? counted : SWO_NO_CYCLES;
}

/* Writes `next` over `held`. `cyccnt` is a reading from before, and becomes that of the change. */
static enum swo_status change(struct swo_session *session, uint32_t held, uint32_t next,
                              uint32_t *cyccnt, struct swo_error *err)
{
    const struct swo_sources *sources = &session->plan.sources;
    uint32_t stopped = SWO_CTRL_CYCCNTENA | (sources->turn_count ? COUNTER_BITS : 0), after = 0;
    if (sources->vary_interval) {
        SWO_TRY(swo_link_write32(session->link, SWO_DWT_CTRL, held & ~stopped, err));
        SWO_TRY(swo_link_read32(session->link, SWO_DWT_CYCCNT, cyccnt, err));
        return swo_link_write32(session->link, SWO_DWT_CTRL, next, err);
    }
    SWO_TRY(swo_link_write32(session->link, SWO_DWT_CTRL, next, err));
    SWO_TRY(swo_link_read32(session->link, SWO_DWT_CYCCNT, &after, err));
    *cyccnt += (after - *cyccnt) / 2;
    return SWO_OK;
}

static enum swo_status take_turn(struct swo_tap_context *context, struct turns *turns,
                                 struct swo_error *err)
{
    static const uint32_t addresses[] = {SWO_DWT_CTRL, SWO_DWT_CYCCNT};
    struct swo_session *session = context->session;
    const struct swo_sources *sources = &session->plan.sources;
    struct swo_register_write *planned = &session->plan.writes[session->plan.write_count - 1];
    uint32_t values[SWO_COUNT(addresses)];
    SWO_TRY(swo_link_read_each(session->link, addresses, SWO_COUNT(addresses), values, err));
    uint32_t held = values[0], cyccnt = values[1];
    if ((held ^ planned->value) & (COUNTER_BITS | SWO_CTRL_CYCCNTENA))
        return SWO_OK; /* overwritten or reset, which the next check must still see */

    unsigned turn = sources->turn_count ? (turns->turn + 1) % sources->turn_count : 0;
    unsigned counters =
        sources->turn_count ? sources->turns[turn] : sources->counters & SWO_FIVE_COUNTERS;
    uint32_t bits = counters << SWO_CTRL_EVTENA_SHIFT;
    SWO_TRY(change(session, held, (held & ~COUNTER_BITS) | bits, &cyccnt, err));
    planned->value = (planned->value & ~COUNTER_BITS) | bits;
    turns->turn = turn;
    if (!sources->turn_count)
        return SWO_OK;

    double seconds = swo_wall_seconds(context->session->link->wall_clock);
    uint64_t cycles = cycles_of_turn(context, turns, cyccnt, seconds);
    turns->announced = true;
    turns->cyccnt = cyccnt;
    turns->seconds = seconds;
    return send_counters(context, counters, cycles, err);
}

static enum swo_status poll_turns(struct swo_tap_context *context, void *state,
                                  struct swo_error *err)
{
    struct turns *turns = state;
    double began = swo_wall_seconds(context->session->link->wall_clock);
    if (began < turns->due)
        return SWO_OK;
    SWO_TRY(take_turn(context, turns, err));
    double now = swo_wall_seconds(context->session->link->wall_clock), mean = MEAN_TURN_SECONDS;
    if (context->session->plan.sources.vary_interval)
        mean = fmin(fmax(mean, LEAST_TURN_PER_PAUSE * (now - began)), LONGEST_TURN_SECONDS);
    /* Turns of one length could keep step with the firmware. */
    turns->due = now + mean * (0.5 + erand48(turns->random));
    return SWO_OK;
}

static void restart_turns(struct swo_tap_context *context, void *state, enum swo_break cause)
{
    (void)context;
    (void)cause;
    struct turns *turns = state;
    turns->announced = false;
    turns->due = 0;
}

static enum swo_status finish_turns(struct swo_tap_context *context, void *state,
                                    struct swo_error *err)
{
    const struct turns *turns = state;
    return turns->announced ? send_counters(context, 0, SWO_NO_CYCLES, err) : SWO_OK;
}

const struct swo_tap swo_tap_turns = {.period = MEAN_TURN_SECONDS / 8,
                                      .open = open_turns,
                                      .poll = poll_turns,
                                      .restart = restart_turns,
                                      .finish = finish_turns,
                                      .close = free};
