#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "capture/warnings.h"
#include "cli/live.h"
#include "link/link.h"
#include "os/terminal.h"
#include "report/print.h"
#include "report/top.h"
#include "views/live.h"

#define TICK_SECONDS 0.25
#define LONGEST_WINDOW 60.0

enum {
    PLAIN_COLUMNS = 120,
    PLAIN_ROWS = 40,
    KEPT_WARNINGS = 8,
};

static const struct swo_flag flags[] = {
    {"duration", "TIME", "Stop after this long, such as 10s. Default: at q or Ctrl-C.", 0},
    {"window", "TIME", "How much of the recent past the figures cover. Default 2s.", 0},
    {0},
};

struct top {
    const struct swo_args *args;
    struct swo_capture *capture;
    struct swo_symbols *symbols;
    struct swo_live *live;
    struct swo_screen screen;
    size_t slices, ticks;
    bool whole; /* the figures cover the whole run */
    /* Those that came while the screen was ours: the first few, and in the last place the latest.
     */
    char *warnings[KEPT_WARNINGS];
    size_t warning_count;
    struct swo_warnings gaps;
    bool told_of_cores;
};

static void say(void *context, enum swo_message_level level, const char *code, const char *text)
{
    (void)code;
    struct top *top = context;
    if (level != SWO_MESSAGE_WARNING)
        return;
    if (!top->screen.open) {
        swo_warn("%s", text);
        return;
    }
    top->warning_count += top->warning_count < KEPT_WARNINGS;
    free(top->warnings[top->warning_count - 1]);
    top->warnings[top->warning_count - 1] = swo_strdup(text);
}

static json_t *make_frame(struct top *top)
{
    struct swo_capture_status status = swo_capture_status(top->capture);
    json_t *frame = swo_live_frame(top->live, top->whole);
    json_t *capture = swo_json_add_object(frame, "capture");
    swo_json_set_text(capture, "source", status.source);
    swo_json_set_bool(capture, "profiles", status.profiles);
    swo_json_set_text(capture, "profile_line", status.profile_line);
    swo_json_set_number(capture, "seconds", status.seconds);
    swo_json_set_number(capture, "clock_hz", status.clock_hz ? status.clock_hz : NAN);
    swo_json_set_number(capture, "swo_hz", status.swo_hz ? status.swo_hz : NAN);
    swo_json_set_number(capture, "load", top->whole ? status.mean_load : status.load);
    swo_json_set_count(capture, "bytes", status.bytes + status.channel_bytes);
    swo_json_set_count(capture, "lost_bytes", status.lost_bytes);
    return frame;
}

static void add_rows(json_t *table, const char *name, const json_t *rows)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = swo_json_append_object(table);
        swo_json_set_text(row, "table", name);
        json_object_update(row, json_array_get(rows, i));
    }
}

static void print_csv(const json_t *frame)
{
    json_t *table = json_array();
    add_rows(table, "functions", json_object_get(json_object_get(frame, "profile"), "functions"));
    add_rows(table, "exceptions", json_object_get(frame, "exceptions"));
    swo_print_csv_table(stdout, table);
    json_decref(table);
}

static void show(struct top *top)
{
    json_t *frame = make_frame(top);
    struct swo_buffer text = {0}, footer = {0};
    struct swo_top_layout layout = {stdout, PLAIN_COLUMNS, PLAIN_ROWS, NULL};
    if (top->screen.open) {
        swo_screen_size(&layout.columns, &layout.rows);
        swo_buffer_printf(&footer, "q quits   a shows %s   %s",
                          top->whole ? "the recent past" : "the whole run",
                          top->warning_count ? top->warnings[top->warning_count - 1] : "");
        layout.footer = swo_buffer_text(&footer);
    }
    swo_report_top(&text, frame, &layout);
    if (top->screen.open) {
        swo_screen_draw(swo_buffer_text(&text));
    } else if (top->args->output == SWO_OUTPUT_JSON) {
        swo_print_json(stdout, frame);
    } else if (top->args->output == SWO_OUTPUT_CSV) {
        print_csv(frame);
    } else if (printf("%s\n", swo_buffer_text(&text)) < 0 || fflush(stdout) != 0) {
        swo_capture_stop(top->capture); /* nobody is reading */
    }
    swo_buffer_free(&text);
    swo_buffer_free(&footer);
    json_decref(frame);
}

static enum swo_status begin(void *context, const struct swo_settings *running,
                             struct swo_sink *sink, struct swo_error *err)
{
    (void)err;
    struct top *top = context;
    top->live = swo_live_create(running, top->symbols, top->slices);
    *sink = swo_live_sink(top->live);
    if (top->args->output == SWO_OUTPUT_TEXT && swo_screen_possible())
        swo_screen_open(&top->screen);
    return SWO_OK;
}

/* A capture learns of gaps from its recording, and here there is none. */
static void tell_of_gap(struct top *top)
{
    const struct swo_traffic *traffic = swo_live_traffic(top->live);
    if (!traffic->gap_count)
        return;
    struct swo_writer_progress progress = {.gaps = traffic->packets[SWO_HOST_LOSS],
                                           .last_gap = traffic->gaps[traffic->gap_count - 1]};
    top->gaps.onward = (struct swo_messenger){say, top};
    swo_warnings_tell_of_gap(&top->gaps, &progress, swo_capture_status(top->capture).clock_hz);
}

static void tell_of_cores(struct top *top)
{
    if (top->told_of_cores || swo_live_core_count(top->live) < 2)
        return;
    top->told_of_cores = true;
    say(top, SWO_MESSAGE_WARNING, "several_cores",
        "the stream holds several cores, and these figures are of one; `swoscope record` keeps "
        "them all");
}

static void tick(void *context)
{
    struct top *top = context;
    swo_live_slice(top->live, swo_capture_status(top->capture).clock_hz);
    tell_of_gap(top);
    tell_of_cores(top);
    for (int key; (key = swo_screen_key(&top->screen));) {
        if (key == 'q' || key == 'Q')
            swo_capture_stop(top->capture);
        top->whole ^= key == 'a' || key == 'A';
    }
    bool window_ended = ++top->ticks % top->slices == 0;
    if (top->screen.open || (window_ended && top->args->output == SWO_OUTPUT_TEXT))
        show(top);
}

static enum swo_status watch(struct top *top, double duration, struct swo_error *err)
{
    top->capture = swo_capture_create(&(struct swo_capture_options){
        .settings = &top->args->settings,
        .duration = duration,
        .context = top,
        .message = say,
        .begin = begin,
        .tick = tick,
    });
    swo_stop_on_signals(top->capture);
    enum swo_status status = swo_capture_run(top->capture, err);
    swo_stop_on_signals(NULL);
    swo_screen_close(&top->screen);
    for (size_t i = 0; i < top->warning_count; i++) {
        swo_warn("%s", top->warnings[i]);
        free(top->warnings[i]);
        top->warnings[i] = NULL;
    }
    top->warning_count = 0;
    if (status == SWO_OK && top->live) {
        swo_live_finish(top->live, swo_capture_status(top->capture).clock_hz);
        tell_of_gap(top);
        tell_of_cores(top);
        top->whole = true;
        show(top);
    }
    swo_warnings_free(&top->gaps);
    swo_live_destroy(top->live);
    swo_capture_destroy(top->capture);
    return status;
}

static enum swo_status run(struct swo_args *args, struct swo_error *err)
{
    double duration = 0, window = 2;
    SWO_TRY(swo_args_duration(args, "duration", &duration, err));
    SWO_TRY(swo_args_duration(args, "window", &window, err));
    if (window < TICK_SECONDS || window > LONGEST_WINDOW)
        return swo_fail_hint(err, SWO_BAD_INPUT, "usage", "give from 250ms to 60s",
                             "--window cannot be '%s'", swo_args_text(args, "window"));
    struct swo_settings *settings = &args->settings;
    if (settings->trace.profiling == SWO_PROFILING_DEFAULT && swo_link_wanted(settings))
        SWO_TRY(swo_settings_set(settings, "profiling", "on-chip", err));
    struct top top = {.args = args, .slices = (size_t)lround(window / TICK_SECONDS)};
    SWO_TRY(swo_settings_open_symbols(settings, &top.symbols, err));
    enum swo_status status = watch(&top, duration, err);
    swo_symbols_close(top.symbols);
    return status;
}

const struct swo_command swo_command_top = {
    .name = "top",
    .summary = "Show live counters, profile, interrupts and console in the terminal",
    .operands = "",
    .about =
        "Stores nothing, so it can run for days. Unless you name a level or a source, it runs "
        "as many sources as fit the pin. Without a terminal it prints a frame for each window. "
        "It ends with the whole run's figures, which are all that --json prints. "
        "--csv prints its functions and exceptions.",
    .example = "swoscope top --probe stlink --elf app.elf",
    .flags = flags,
    .traits = SWO_TAKES_SETTINGS | SWO_TAKES_CONNECTION | SWO_TAKES_CSV,
    .run = run,
};
