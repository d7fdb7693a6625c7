#include "views/live_log.h"

#include "analysis/summary.h"
#include "base/alloc.h"
#include "views/console.h"

/* The start of a time with one core clock. */
struct clock_change {
    uint64_t cycle;
    double seconds, hz;
};

struct swo_live_log {
    struct swo_settings settings;
    struct swo_timeline *timeline;
    struct swo_summary *summary;
    struct swo_console *console;
    struct swo_rows timed;
    const struct swo_rows *rows;
    struct clock_change clock;
    uint64_t bytes_hurried, losses;
};

static double seconds_at(const struct clock_change *clock, uint64_t cycle)
{
    return clock->hz ? clock->seconds + ((double)cycle - (double)clock->cycle) / clock->hz : NAN;
}

/* With no recording to ask, the console leaves the seconds out. */
static bool add_seconds(void *context, const struct swo_cell *cells)
{
    struct swo_live_log *log = context;
    struct swo_cell row[SWO_CONSOLE_COLUMN_COUNT];
    memcpy(row, cells, sizeof row);
    if (row[SWO_CONSOLE_CYCLE].type != SWO_CELL_NULL)
        row[SWO_CONSOLE_SECONDS] =
            swo_real_cell(seconds_at(&log->clock, (uint64_t)row[SWO_CONSOLE_CYCLE].integer));
    return log->rows->row(log->rows->context, row);
}

static void take_stretch(void *context, const struct swo_stretch *stretch)
{
    struct swo_live_log *log = context;
    const struct swo_packet *loss = stretch->loss;
    swo_console_take(log->console, stretch);
    log->losses += loss && loss->kind != SWO_BREAK;
    if (loss && loss->kind == SWO_BREAK && loss->value)
        log->clock =
            (struct clock_change){loss->cycle, seconds_at(&log->clock, loss->cycle), loss->value};
}

static void take_batch(void *context, const struct swo_batch *batch)
{
    swo_summary_feed(((struct swo_live_log *)context)->summary, batch);
}

struct swo_live_log *swo_live_log_create(const struct swo_settings *settings,
                                         enum swo_framing framing, struct swo_symbols *symbols,
                                         const struct swo_query *query, const struct swo_rows *rows)
{
    struct swo_live_log *log = swo_alloc(1, sizeof *log);
    swo_settings_copy(&log->settings, settings);
    log->rows = rows;
    log->timed = (struct swo_rows){.row = add_seconds, .context = log};
    log->clock.hz = settings->trace.clock_hz;
    log->console = swo_console_create(&log->settings,
                                      (struct swo_lister){.query = query, .rows = &log->timed});
    swo_console_use_symbols(log->console, symbols);
    swo_console_give_at_once(log->console);
    log->summary = swo_summary_create(&log->settings);
    swo_summary_select(log->summary, (1u << SWO_ANALYSIS_TRAFFIC) - 1);
    swo_summary_observe(log->summary, take_stretch, log);
    struct swo_timeline_options options = swo_timeline_options_for(settings, framing);
    log->timeline = swo_timeline_create(&options, take_batch, log);
    return log;
}

struct swo_sink swo_live_log_sink(struct swo_live_log *log)
{
    return swo_timeline_sink(log->timeline);
}

void swo_live_log_hurry(struct swo_live_log *log)
{
    struct swo_timeline_status status;
    swo_timeline_status(log->timeline, &status);
    swo_timeline_hurry(log->timeline, status.input_bytes == log->bytes_hurried);
    log->bytes_hurried = status.input_bytes;
}

void swo_live_log_peek(struct swo_live_log *log, const struct swo_rows *rows)
{
    swo_console_peek(log->console, rows);
}

uint64_t swo_live_log_losses(const struct swo_live_log *log)
{
    return log->losses;
}

void swo_live_log_close(struct swo_live_log *log)
{
    if (!log)
        return;
    swo_timeline_finish(log->timeline);
    swo_console_close(log->console);
    swo_timeline_destroy(log->timeline);
    swo_summary_destroy(log->summary);
    swo_settings_free(&log->settings);
    free(log);
}
