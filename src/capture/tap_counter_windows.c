/* Opens counter windows at random moments. Between them the registers are as planned. */
#include <stdlib.h>

#include "base/alloc.h"
#include "capture/tap.h"
#include "chip/registers.h"
#include "os/wait.h"
#include "target/counter_window.h"

#define WINDOWS_A_POLL 12
#define WINDOWS_BESIDE_OTHERS 3 /* buffers or variables that must be read more often */
#define MEAN_PAUSE_SECONDS 0.001

struct windows {
    struct swo_window_opener opener;
    uint32_t cyccnt; /* after the last poll */
    unsigned taken;  /* in it */
    unsigned moving; /* polls in a row in which it moved */
};

static enum swo_status open_windows(struct swo_tap_context *context, void **state,
                                    struct swo_error *err)
{
    (void)err;
    if (context->session->plan.sources.counter_windows)
        *state = swo_alloc(1, sizeof(struct windows));
    return SWO_OK;
}

/* A change of clock makes a new plan. */
static void follow_plan(struct swo_window_opener *opener, const struct swo_session *session)
{
    const struct swo_plan *plan = &session->plan;
    for (size_t i = 0; i < plan->write_count; i++) {
        if (plan->writes[i].address == SWO_ITM_TCR)
            opener->tcr = plan->writes[i].value;
        else if (plan->writes[i].address == SWO_DWT_CTRL)
            opener->ctrl = plan->writes[i].value;
    }
    opener->link = session->link;
    opener->counters = plan->sources.counters;
    opener->clock_hz = plan->clock_hz;
    opener->pin_bytes_per_second = swo_pin_capacity(plan->pin.hz, plan->protocol);
}

/* The pause keeps the windows out of step with the firmware. It goes by the host's clock, since all
 * that matters is that the target has no part in it. */
static enum swo_status poll_windows(struct swo_tap_context *context, void *state,
                                    struct swo_error *err)
{
    struct windows *windows = state;
    uint32_t before = windows->cyccnt;
    bool shares_link = context->feed->channel_bytes || context->session->settings.trace.poll_count;
    follow_plan(&windows->opener, context->session);
    swo_sleep(2 * MEAN_PAUSE_SECONDS * erand48(windows->opener.random));
    struct swo_sideband record = {
        .kind = SWO_SIDEBAND_WINDOWS_OPENED, .value = windows->taken, .cycles = SWO_NO_CYCLES};
    windows->taken = shares_link ? WINDOWS_BESIDE_OTHERS : WINDOWS_A_POLL;
    SWO_TRY(swo_windows_take(&windows->opener, windows->taken, err));
    SWO_TRY(swo_link_read32(context->session->link, SWO_DWT_CYCCNT, &windows->cyccnt, err));
    /* A halted core sends nothing. The last poll's windows are due if it ran before and after. */
    windows->moving = windows->cyccnt != before ? windows->moving + 1 : 0;
    return windows->moving > 2 ? context->sink.sideband(context->sink.context, &record, err)
                               : SWO_OK;
}

static void restart_windows(struct swo_tap_context *context, void *state, enum swo_break cause)
{
    (void)context;
    (void)cause;
    ((struct windows *)state)->moving = 0;
}

const struct swo_tap swo_tap_counter_windows = {
    .open = open_windows, .poll = poll_windows, .restart = restart_windows, .close = free};
