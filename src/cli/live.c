#include "cli/live.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "os/signals.h"
#include "os/terminal.h"
#include "os/wait.h"
#include "report/print.h"

/* `timeout` and some shells send a signal twice, which is not impatience. */
#define IMPATIENCE_SECONDS 2

static struct swo_capture *_Atomic signalled_capture;
static _Atomic long first_signal_at;

static void on_signal(int number)
{
    long now = (long)swo_monotonic_seconds();
    if (first_signal_at && now - first_signal_at > IMPATIENCE_SECONDS)
        _Exit(128 + number);
    if (!first_signal_at)
        first_signal_at = now;
    struct swo_capture *capture = signalled_capture;
    if (capture)
        swo_capture_stop(capture); /* NOLINT(bugprone-signal-handler): it only sets a flag */
}

void swo_stop_on_signals(struct swo_capture *capture)
{
    signalled_capture = capture;
    if (capture)
        swo_on_stop_request(on_signal, 0);
    /* A closed pipe must not end us before the core is put back. */
    swo_survive_closed_pipes();
}

struct live {
    struct swo_capture *capture;
    json_t *result; /* collects the warnings */
    bool on_terminal, line_shown;
};

static void clear_line(struct live *live)
{
    if (live->line_shown)
        fputs("\r\033[K", stderr);
    live->line_shown = false;
}

static void say(const char *text)
{
    swo_text_print(stderr, text);
    fputc('\n', stderr);
}

static void on_message(void *context, enum swo_message_level level, const char *code,
                       const char *text)
{
    struct live *live = context;
    clear_line(live);
    if (level == SWO_MESSAGE_WARNING)
        swo_warn("%s", text);
    else
        say(text);
    swo_json_note(live->result, level == SWO_MESSAGE_WARNING ? "warning" : "info", code, "%s",
                  text);
}

static enum swo_status on_begin(void *context, const struct swo_settings *running,
                                struct swo_sink *sink, struct swo_error *err)
{
    (void)running;
    (void)sink;
    (void)err;
    struct live *live = context;
    struct swo_capture_status status = swo_capture_status(live->capture);
    struct swo_buffer line = {0};
    swo_buffer_printf(&line, "Recording from %s", status.source);
    if (status.clock_hz)
        swo_buffer_printf(&line, "; clock %s", swo_show_rate(status.clock_hz).text);
    if (status.swo_hz)
        swo_buffer_printf(&line, "; pin %s", swo_show_rate(status.swo_hz).text);
    say(swo_buffer_text(&line));
    swo_buffer_free(&line);
    if (status.profile_line[0]) {
        fputs(status.profiles ? "Profile: " : "There is ", stderr);
        say(status.profile_line);
    }
    if (live->on_terminal)
        say("Ctrl-C stops it.");
    return SWO_OK;
}

static void print_count(FILE *out, uint64_t count, const char *thing, enum swo_colour colour)
{
    fprintf(out, ", %s%s %s%s%s", swo_colour(out, count ? colour : SWO_PLAIN),
            swo_show_count((double)count).text, thing, count == 1 ? "" : "s",
            swo_colour(out, SWO_PLAIN));
}

static void print_figures(FILE *out, const struct swo_capture_status *status, double load)
{
    fprintf(out, "%.1f s", status->seconds);
    if (status->bytes ||
        !(status->polled_samples || status->variable_samples || status->channel_bytes)) {
        fprintf(out, ", %s", swo_show_bytes((double)status->bytes).text);
        print_count(out, status->overflows, "overflow", SWO_AMBER);
    }
    if (!isnan(load))
        fprintf(out, ", pin load %s%s%s", swo_colour(out, swo_load_colour(load)),
                swo_show_share(load).text, swo_colour(out, SWO_PLAIN));
    if (status->polled_samples)
        print_count(out, status->polled_samples, "polled sample", SWO_PLAIN);
    if (status->variable_samples && status->seconds > 0)
        fprintf(out, ", variables read %.0f times a second",
                (double)status->variable_samples / status->seconds);
    if (status->channel_bytes)
        fprintf(out, ", %s from memory", swo_show_bytes((double)status->channel_bytes).text);
    if (status->lost_bytes)
        print_count(out, status->lost_bytes, "lost byte", SWO_RED);
    if (status->breaks)
        print_count(out, status->breaks, "break", SWO_AMBER);
}

static void on_tick(void *context)
{
    struct live *live = context;
    if (!live->on_terminal)
        return;
    struct swo_capture_status status = swo_capture_status(live->capture);
    clear_line(live);
    print_figures(stderr, &status, status.load);
    live->line_shown = true;
}

static void fill_result(json_t *result, const char *path, const struct swo_capture_status *status)
{
    swo_json_set_text(result, "recording", path);
    swo_json_set_text(result, "source", status->source);
    swo_json_set_text(result, "profile_line",
                      status->profile_line[0] ? status->profile_line : NULL);
    swo_json_set_text(result, "ended", status->ended);
    swo_json_set_number(result, "host_seconds", status->seconds);
    swo_json_set_number(result, "clock_hz", status->clock_hz ? status->clock_hz : NAN);
    swo_json_set_number(result, "swo_hz", status->swo_hz ? status->swo_hz : NAN);
    swo_json_set_number(result, "mean_load", status->mean_load);
    swo_json_set_count(result, "bytes", status->bytes);
    swo_json_set_count(result, "lost_bytes", status->lost_bytes);
    swo_json_set_count(result, "overflows", status->overflows);
    swo_json_set_count(result, "polled_samples", status->polled_samples);
    swo_json_set_count(result, "variable_samples", status->variable_samples);
    swo_json_set_number(
        result, "poll_rate_hz",
        status->variable_samples ? (double)status->variable_samples / status->seconds : NAN);
    swo_json_set_count(result, "channel_bytes", status->channel_bytes);
    swo_json_set_count(result, "breaks", status->breaks);
}

static void print_summary(const char *path, const struct swo_capture_status *status)
{
    fputs("Recorded ", stdout);
    swo_text_print(stdout, path);
    fputs(": ", stdout);
    print_figures(stdout, status, status->mean_load);
    fputs("\nNext: swoscope view ", stdout);
    swo_text_print(stdout, path);
    fputs(", or swoscope query overview --recording ", stdout);
    swo_text_print(stdout, path);
    fputc('\n', stdout);
}

enum swo_status swo_record_live(struct swo_args *args, struct swo_error *err)
{
    struct live live = {.on_terminal = swo_is_terminal(stderr)};
    struct swo_capture_options options = {
        .settings = &args->settings,
        .force = swo_args_switch(args, "force"),
        .context = &live,
        .message = on_message,
        .begin = on_begin,
        .tick = on_tick,
    };
    SWO_TRY(swo_args_require(args, "output", &options.path, err));
    SWO_TRY(swo_args_duration(args, "duration", &options.duration, err));
    if (swo_args_text(args, "duration") && options.duration <= 0)
        return swo_fail_hint(err, SWO_BAD_INPUT, "usage", "leave it out to record until Ctrl-C",
                             "--duration must be above zero");

    live.result = swo_json_result();
    live.capture = swo_capture_create(&options);
    swo_stop_on_signals(live.capture);
    enum swo_status outcome = swo_capture_run(live.capture, err);
    swo_stop_on_signals(NULL);
    clear_line(&live);

    struct swo_capture_status status = swo_capture_status(live.capture);
    fill_result(live.result, options.path, &status);
    if (outcome != SWO_OK && status.kept)
        swo_warn("the capture ended early; %s holds what was saved until then", options.path);
    else if (outcome == SWO_OK && args->output == SWO_OUTPUT_JSON)
        swo_print_json(stdout, live.result);
    else if (outcome == SWO_OK)
        print_summary(options.path, &status);
    json_decref(live.result);
    swo_capture_destroy(live.capture);
    return outcome;
}
