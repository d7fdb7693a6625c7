/* Opens counter windows at random moments. Between them the registers are as planned. */
#include <stdlib.h>

#include "base/alloc.h"
#include "capture/tap.h"
#include "chip/registers.h"
#include "os/wait.h"
#include "target/counter_window.h"

#define POLL_SECONDS 0.1
#define SHARED_POLL_SECONDS 0.01 /* where buffers or variables must be read too */
#define MOST_WINDOWS_A_POLL 32
#define MEAN_PAUSE_SECONDS 0.0005

struct windows {
    struct swo_window_opener opener;
    bool running; /* the core was, after the last poll */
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

static enum swo_status find_whether_running(struct windows *windows, struct swo_error *err)
{
    static const uint32_t addresses[] = {SWO_DWT_CYCCNT, SWO_DWT_CYCCNT};
    uint32_t values[SWO_COUNT(addresses)];
    SWO_TRY(swo_link_read_each(windows->opener.link, addresses, SWO_COUNT(addresses), values, err));
    windows->running = values[0] != values[1];
    return SWO_OK;
}

static enum swo_status poll_windows(struct swo_tap_context *context, void *state,
                                    struct swo_error *err)
{
    struct windows *windows = state;
    struct swo_wall_clock *clock = context->session->link->wall_clock;
    bool shared = context->feed->channel_bytes || context->session->settings.trace.poll_count;
    follow_plan(&windows->opener, context->session);
    uint32_t ctrl = 0;
    SWO_TRY(swo_link_read32(windows->opener.link, SWO_DWT_CTRL, &ctrl, err));
    if ((ctrl ^ windows->opener.ctrl) & (SWO_CTRL_SOURCES | SWO_CTRL_CYCCNTENA))
        return SWO_OK; /* overwritten or reset, which the next check must still see */
    if (!windows->running)
        SWO_TRY(find_whether_running(windows, err));
    if (!windows->running)
        return SWO_OK;

    unsigned taken = 0;
    /* Polls of one length would leave the same part of a slow period unseen each time. */
    double mean = shared ? SHARED_POLL_SECONDS : POLL_SECONDS;
    double end = swo_wall_seconds(clock) + mean * (0.25 + 1.5 * erand48(windows->opener.random));
    do {
        /* This keeps the windows out of step with the firmware, which has no part in host time. */
        swo_sleep(2 * MEAN_PAUSE_SECONDS * erand48(windows->opener.random));
        SWO_TRY(swo_windows_take(&windows->opener, &taken, err));
    } while (swo_wall_seconds(clock) < end && taken < MOST_WINDOWS_A_POLL);
    /* A core that was halted meanwhile sent only some of them. */
    SWO_TRY(find_whether_running(windows, err));
    struct swo_sideband record = {
        .kind = SWO_SIDEBAND_WINDOWS_OPENED, .value = taken, .cycles = SWO_NO_CYCLES};
    return windows->running ? context->sink.sideband(context->sink.context, &record, err) : SWO_OK;
}

static void restart_windows(struct swo_tap_context *context, void *state, enum swo_break cause)
{
    (void)context;
    (void)cause;
    ((struct windows *)state)->running = false;
}

const struct swo_tap swo_tap_counter_windows = {.period = 2 * MEAN_PAUSE_SECONDS,

                                                .open = open_windows,
                                                .poll = poll_windows,
                                                .restart = restart_windows,
                                                .close = free};
