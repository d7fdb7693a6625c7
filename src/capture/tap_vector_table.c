/* With several images, VTOR says which one's handlers the exceptions run. */
#include "base/alloc.h"
#include "capture/tap.h"
#include "chip/registers.h"

#define POLL_SECONDS 0.02

struct last_reading {
    bool sent;
    uint32_t vtor;
};

static enum swo_status open_tap(struct swo_tap_context *context, void **state,
                                struct swo_error *err)
{
    (void)err;
    if (swo_symbols_image_count(context->session->symbols) > 1)
        *state = swo_alloc(1, sizeof(struct last_reading));
    return SWO_OK;
}

static enum swo_status poll_tap(struct swo_tap_context *context, void *state, struct swo_error *err)
{
    struct last_reading *last = state;
    struct swo_sideband change = {.kind = SWO_SIDEBAND_VECTOR_TABLE, .cycles = SWO_NO_CYCLES};
    SWO_TRY(swo_link_read32(context->session->link, SWO_VTOR, &change.value, err));
    if (last->sent && last->vtor == change.value)
        return SWO_OK;
    *last = (struct last_reading){true, change.value};
    return context->sink.sideband(context->sink.context, &change, err);
}

const struct swo_tap swo_tap_vector_table = {
    .period = POLL_SECONDS, .open = open_tap, .poll = poll_tap, .close = free};
