/* A stream that someone else set up. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "capture/source.h"
#include "import/oflow.h"
#include "link/stream.h"

#define MARK_SECONDS 0.05
#define FIRST_BYTE_SECONDS 0.005

struct listener {
    struct swo_source source;
    struct swo_messenger messenger;
    struct swo_stream stream;
    struct swo_drain *drain;
    struct swo_oflow *oflow;
    double next_mark;
};

static enum swo_status start(struct swo_source *source, struct swo_error *err)
{
    (void)err;
    struct listener *listener = (struct listener *)source;
    listener->oflow = swo_oflow_create(source->feed->sink, source->running.trace.trace_id);
    source->feed->sink = swo_oflow_sink(listener->oflow);
    return SWO_OK;
}

/* A file was written at another time, so the host's clock says nothing about it. */
static bool is_live(const struct listener *listener)
{
    return listener->stream.kind != SWO_STREAM_FILE;
}

static enum swo_status mark(struct listener *listener, struct swo_error *err)
{
    listener->next_mark = swo_wall_seconds(listener->source.feed->wall_clock) + MARK_SECONDS;
    return swo_feed_host_mark(listener->source.feed, listener->source.clock_hz, err);
}

static enum swo_status end_stream(struct listener *listener, int error, struct swo_error *err)
{
    listener->source.ended = true;
    if (error && !is_live(listener))
        return swo_fail(err, SWO_SYSTEM, "system", "cannot read %s: %s",
                        listener->source.description, strerror(error));
    if (error)
        swo_say(&listener->messenger, SWO_MESSAGE_WARNING, "stream_dropped", "%s was cut off: %s",
                listener->source.description, strerror(error));
    return SWO_OK;
}

static enum swo_status step(struct swo_source *source, double deadline, struct swo_error *err)
{
    struct listener *listener = (struct listener *)source;
    struct swo_feed *feed = source->feed;
    double wait = feed->start ? MARK_SECONDS : FIRST_BYTE_SECONDS;
    swo_drain_wait(listener->drain, fmin(wait, swo_wall_pause(feed->wall_clock, deadline)));
    struct swo_drain_state state = swo_drain_state(listener->drain);
    if (!feed->start && state.total) {
        feed->start = swo_wall_seconds(feed->wall_clock);
        listener->next_mark = feed->start + MARK_SECONDS;
    }
    SWO_TRY(feed->start ? swo_feed_pump(feed, listener->drain, err) : SWO_OK);
    if (state.ended)
        return end_stream(listener, state.error, err);
    source->target_seconds = is_live(listener) ? swo_feed_seconds(feed) : 0;
    if (feed->start && is_live(listener) &&
        swo_wall_seconds(feed->wall_clock) >= listener->next_mark)
        return mark(listener, err);
    return SWO_OK;
}

static enum swo_status finish(struct swo_source *source, struct swo_error *err)
{
    struct listener *listener = (struct listener *)source;
    SWO_TRY(swo_feed_pump(source->feed, listener->drain, err));
    /* A stream that came all at once was replayed, and took no time worth recording. */
    if (source->target_seconds >= MARK_SECONDS)
        SWO_TRY(mark(listener, err));
    return swo_oflow_finish(listener->oflow, err);
}

static void close_listener(struct swo_source *source)
{
    struct listener *listener = (struct listener *)source;
    swo_drain_stop(listener->drain);
    if (listener->oflow)
        swo_oflow_destroy(listener->oflow);
    swo_stream_close(&listener->stream);
    swo_wall_clock_close(source->feed->wall_clock);
    swo_settings_free(&source->running);
    free(listener);
}

static const struct swo_source_ops operations = {start, step, finish, close_listener};

enum swo_status swo_source_listen(const struct swo_settings *settings, struct swo_feed *feed,
                                  const struct swo_messenger *messenger, struct swo_source **opened,
                                  struct swo_error *err)
{
    if (settings->trace.tasks)
        return swo_fail_hint(
            err, SWO_BAD_INPUT, "bad_setting", "add --probe, --openocd or --gdb",
            "--tasks reads the tasks through a probe, and --swo alone only listens");
    if (settings->trace.poll_count)
        return swo_fail_hint(err, SWO_BAD_INPUT, "bad_poll", "add --probe, --openocd or --gdb",
                             "--poll reads through a probe, and --swo alone only listens");
    if (settings->connection.reset || settings->connection.flash)
        return swo_fail_hint(err, SWO_BAD_INPUT, "usage", "add --probe, --openocd or --gdb",
                             "--swo alone only listens, so it cannot --%s",
                             settings->connection.flash ? "flash" : "reset");
    struct swo_stream stream;
    SWO_TRY(swo_stream_open(settings->connection.swo, settings->trace.swo_hz, &stream, err));
    struct listener *listener = swo_alloc(1, sizeof *listener);
    struct swo_source *source = *opened = &listener->source;
    *source = (struct swo_source){.ops = &operations,
                                  .feed = feed,
                                  .clock_hz = settings->trace.clock_hz,
                                  .swo_hz = settings->trace.swo_hz};
    swo_settings_copy(&source->running, settings);
    snprintf(source->description, sizeof source->description, "%s",
             strcmp(settings->connection.swo, "-") == 0 ? "standard input"
                                                        : settings->connection.swo);
    if (stream.kind == SWO_STREAM_SERIAL && !settings->trace.swo_hz)
        swo_say(messenger, SWO_MESSAGE_WARNING, "rate_unsure",
                "the port stays at its present %s; give --swo-freq if the pin runs at another rate",
                swo_show_rate(stream.receiver.hz).text);

    listener->messenger = *messenger;
    feed->wall_clock = swo_wall_clock_of_environment();
    listener->stream = stream;
    source->replays_file = !is_live(listener);
    listener->drain = swo_drain_start(&listener->stream.receiver);
    return SWO_OK;
}
