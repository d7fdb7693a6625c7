/* With profiling off we write nothing to the ITM, so the recorder is asked to turn it on. */
#include "base/alloc.h"
#include "capture/tap.h"
#include "link/ram_ring.h"

#define POLL_SECONDS 0.1

static enum swo_status open_ring(struct swo_tap_context *context, void **state,
                                 struct swo_error *err)
{
    struct swo_session *session = context->session;
    struct swo_variable block;
    struct swo_error unknown;
    (void)err;
    if (session->plan.level != SWO_PROFILING_OFF || !session->plan.uses_pin ||
        swo_symbols_variable_named(session->symbols, SWO_RING_SYMBOL, &block, &unknown) != SWO_OK)
        return SWO_OK;
    struct swo_ring *ring = swo_alloc(1, sizeof *ring);
    *ring = (struct swo_ring){
        .link = session->link, .address = block.address, .source = SWO_RING_SWO_ALWAYS};
    *state = ring;
    return SWO_OK;
}

/* Asks again after a reset. A corrupt block is no reason to stop listening to the pin. */
static enum swo_status poll_ring(struct swo_tap_context *context, void *ring, struct swo_error *err)
{
    struct swo_error failure = {0};
    (void)context;
    if (swo_ring_follow(ring, &failure) != SWO_SYSTEM)
        return SWO_OK;
    *err = failure;
    return SWO_SYSTEM;
}

static void close_ring(void *ring)
{
    swo_ring_release(ring, NULL);
    free(ring);
}

const struct swo_tap swo_tap_own_itm = {
    .period = POLL_SECONDS, .open = open_ring, .poll = poll_ring, .close = close_ring};
