/* Polls whether the core sleeps, for a capture whose pin tells no time. The sleep counter must
 * agree with these readings, and nothing else would show that its packets went missing. */
#include <stdlib.h>

#include "base/alloc.h"
#include "capture/tap.h"
#include "chip/registers.h"

#define MEAN_PAUSE_SECONDS 0.001
#define POLLS_PER_RECORD 32

struct sleep_poller {
    unsigned short random[3];
    unsigned polls, asleep;
};

static enum swo_status open_sleep(struct swo_tap_context *context, void **state,
                                  struct swo_error *err)
{
    (void)err;
    const struct swo_sources *sources = &context->session->plan.sources;
    if (sources->counters >> SWO_SLEEP & 1 && !sources->turn_count && !sources->timestamps &&
        !sources->pc_interval && !sources->cycle_interval)
        *state = swo_alloc(1, sizeof(struct sleep_poller));
    return SWO_OK;
}

static enum swo_status poll_sleep(struct swo_tap_context *context, void *state,
                                  struct swo_error *err)
{
    static const uint32_t addresses[] = {SWO_DWT_CYCCNT, SWO_DHCSR, SWO_DWT_CYCCNT};
    struct sleep_poller *poller = state;
    uint32_t values[SWO_COUNT(addresses)];
    SWO_TRY(
        swo_link_read_each(context->session->link, addresses, SWO_COUNT(addresses), values, err));
    /* The sleep counter stands still whenever CYCCNT does. */
    if (values[0] == values[2] || values[1] & SWO_DHCSR_S_HALT)
        return SWO_OK;
    poller->asleep += (values[1] & SWO_DHCSR_S_SLEEP) != 0;
    if (++poller->polls < POLLS_PER_RECORD)
        return SWO_OK;
    struct swo_sideband record = {.kind = SWO_SIDEBAND_SLEEP_POLLS,
                                  .id = poller->polls,
                                  .value = poller->asleep,
                                  .cycles = SWO_NO_CYCLES};
    poller->polls = poller->asleep = 0;
    return context->sink.sideband(context->sink.context, &record, err);
}

/* Pauses of one length could keep step with the firmware. */
static double pause_sleep(void *state)
{
    return 2 * MEAN_PAUSE_SECONDS * erand48(((struct sleep_poller *)state)->random);
}

const struct swo_tap swo_tap_sleep = {
    .open = open_sleep, .poll = poll_sleep, .pause = pause_sleep, .close = free};
