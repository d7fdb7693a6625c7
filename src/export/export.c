#include "export/export.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "report/rows.h"

extern const struct swo_export_format swo_export_perfetto, swo_export_speedscope, swo_export_pprof,
    swo_export_callgrind, swo_export_folded, swo_export_vcd, swo_export_html, swo_export_raw;

static const struct swo_export_format *const formats[] = {
    &swo_export_perfetto, &swo_export_speedscope, &swo_export_pprof, &swo_export_callgrind,
    &swo_export_folded,   &swo_export_vcd,        &swo_export_html,  &swo_export_raw,
};

enum swo_status swo_export_format_find(const char *name, const struct swo_export_format **format,
                                       struct swo_error *err)
{
    struct swo_nearest nearest = {.word = name};
    for (size_t i = 0; i < SWO_COUNT(formats); i++) {
        *format = formats[i];
        if (strcasecmp(name, formats[i]->name) == 0)
            return SWO_OK;
        swo_nearest_offer(&nearest, formats[i]->name);
    }
    return swo_fail_hint(err, SWO_BAD_INPUT, "usage",
                         "'swoscope export --help' lists the formats; for CSV or JSON, use query",
                         "there is no format '%s'; did you mean '%s'?", name, nearest.best);
}

enum swo_status swo_export_run(const struct swo_export *export,
                               const struct swo_export_format *format, struct swo_error *err)
{
    struct swo_selection selection;
    SWO_TRY(swo_selection_open(&selection, export->recording, export->window, err));
    if (!swo_window_is_whole(export->window) && selection.from == selection.to)
        return swo_fail_hint(err, SWO_BAD_INPUT, "empty_window",
                             "'swoscope query overview' gives the recording's length",
                             "none of the recording lies between --from and --to");
    swo_selection_describe(&selection, export->result);
    swo_json_add_array(export->result, "notes");
    if (swo_selection_is_lossy(&selection)) {
        char *loss = swo_selection_describe_loss(&selection);
        swo_json_note(export->result, "warning", "lossy", "Events are missing, after %s.", loss);
        free(loss);
    }
    SWO_TRY(format->write(export, err));
    swo_view_note_damage(export->recording, export->result);
    return SWO_OK;
}

enum swo_status swo_export_view(const struct swo_export *export, const char *view, json_t **summary,
                                struct swo_error *err)
{
    struct swo_query query = swo_query_all();
    query.window = export->window;
    return swo_view_summary(export->recording, view, &query, summary, err);
}

enum swo_status swo_export_timed_selection(const struct swo_export *export,
                                           struct swo_selection *selection, struct swo_error *err)
{
    SWO_TRY(swo_selection_open(selection, export->recording, export->window, err));
    if (!swo_selection_is_timed(selection))
        return swo_fail_hint(
            err, SWO_BAD_INPUT, "no_time",
            "record with timestamps, or import with --pc-interval or "
            "--cycle-interval",
            "this format needs times, and nothing in the recording tells the time");
    if (!(selection->settings->trace.clock_hz > 0))
        return swo_fail_hint(err, SWO_BAD_INPUT, "no_clock",
                             "add --clock; with --clock 1GHz, a nanosecond stands for a cycle",
                             "this format counts in seconds, and the core clock is unknown");
    return SWO_OK;
}

uint64_t swo_export_ticks(const struct swo_export *export, uint64_t cycle, double ticks_a_second)
{
    double ticks = round(swo_recording_seconds(export->recording, cycle) * ticks_a_second);
    return (uint64_t)fmin(ticks, 0x1p62);
}

void swo_put_json_text(FILE *out, const char *text, size_t size)
{
    struct swo_buffer quoted = {0};
    swo_append_json_string(&quoted, text, size);
    fwrite(quoted.data, 1, quoted.size, out);
    swo_buffer_free(&quoted);
}
