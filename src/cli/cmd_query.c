#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "cli/recording_args.h"
#include "os/path.h"
#include "report/print.h"
#include "views/console.h"

static const struct swo_flag flags[] = {
    SWO_RECORDING_FLAGS,
    {"raw", NULL, "console: write the exact bytes of --port (default 0).", 0},
    {0},
};

/* A filter that a view ignored would pass the whole off as the part. A config file's flags are
 * meant for whichever views take them. */
static enum swo_status check_flags_fit(const struct swo_args *args, const struct swo_view *view,
                                       struct swo_error *err)
{
    static const struct {
        const char *flags, *views, *phrase;
    } owners[] = {
        {"by stalls", "profile", "the profile view"},
        {"port channel level search", "console", "the console view"},
        {"number", "exceptions data", "the exceptions and data views"},
        {"task", "profile stacks dwt-counters waits",
         "the profile, stacks, dwt-counters and waits views"},
        {"object", "waits", "the waits view"},
        {"function source-dir", "annotate", "the annotate view"},
        {"width", "timeline", "the timeline view"},
    };
    for (size_t i = 0; i < args->typed_count; i++)
        for (size_t k = 0; k < SWO_COUNT(owners); k++)
            if (swo_is_listed(args->own[i].name, owners[k].flags) &&
                !swo_is_listed(view->name, owners[k].views))
                return swo_fail_hint(
                    err, SWO_BAD_INPUT, "usage", "leave it out; 'query sql' filters by anything",
                    "--%s is for %s, not %s", args->own[i].name, owners[k].phrase, view->name);
    return SWO_OK;
}

static enum swo_status find_view(const char *name, const struct swo_view **view,
                                 struct swo_error *err)
{
    enum swo_status status = swo_view_find(name, view, err);
    if (status == SWO_OK || !strpbrk(name, "./") || !swo_path_exists(name))
        return status;
    swo_error_set(err, SWO_BAD_INPUT, "usage", "query needs a view first, and %s is a file", name);
    swo_hint(err, "swoscope query overview --recording %s", name);
    return SWO_BAD_INPUT;
}

static void warn_of_late_window(struct swo_recording *recording, const struct swo_query *query)
{
    uint64_t end = swo_recording_status(recording)->cycle;
    double seconds = swo_recording_seconds(recording, end);
    if (query->window.from <= end)
        return;
    if (isfinite(seconds))
        swo_warn("--from is past the end of the recording, at %s", swo_show_seconds(seconds).text);
    else
        swo_warn("--from is past the end of the recording, at cycle %s",
                 swo_show_count((double)end).text);
}

static enum swo_status check_usage(const struct swo_args *args, const struct swo_view *view,
                                   struct swo_error *err)
{
    if (args->operand_count > 1 && strcmp(view->name, "sql") != 0)
        return swo_fail_hint(err, SWO_BAD_INPUT, "usage", "name a recording with --recording FILE",
                             "query %s does not expect '%s'", view->name, args->operands[1]);
    if (swo_args_switch(args, "raw") &&
        (view->list != &swo_console_lines || args->output != SWO_OUTPUT_TEXT))
        return swo_fail_hint(err, SWO_BAD_INPUT, "usage",
                             "swoscope query console --recording FILE --port 0 --raw",
                             "--raw is for the console view, without --json or --csv");
    bool lists = view->list && view->list->columns &&
                 (!view->list_on_request || swo_args_switch(args, "events"));
    if (swo_args_text(args, "around") && (!lists || swo_args_switch(args, "raw")))
        return swo_fail_hint(err, SWO_BAD_INPUT, "usage", "narrow totals with --from and --to",
                             "--around is for lists: console, data, packets, or --events");
    return check_flags_fit(args, view, err);
}

static enum swo_status write_raw(struct swo_recording *recording, const struct swo_query *query,
                                 struct swo_error *err)
{
    SWO_TRY(swo_console_write_raw(recording, query, stdout, err));
    if (swo_recording_damage(recording))
        swo_warn("the recording is damaged: %s", swo_recording_damage(recording));
    return SWO_OK;
}

static enum swo_status run(struct swo_args *args, struct swo_error *err)
{
    const struct swo_view *view = NULL;
    SWO_TRY(find_view(args->operands[0], &view, err));
    SWO_TRY(check_usage(args, view, err));
    struct swo_recording *recording = NULL;
    struct swo_query query;
    SWO_TRY(swo_args_open_recording(args, &recording, &query, err));
    warn_of_late_window(recording, &query);
    query.sql = args->operand_count > 1 ? args->operands[1] : NULL;
    enum swo_status status =
        swo_args_switch(args, "raw")
            ? write_raw(recording, &query, err)
            : swo_report_view(stdout, args->output, recording, view, &query, err);
    swo_recording_close(recording);
    return status;
}

const struct swo_command swo_command_query = {
    .name = "query",
    .summary = "Print a view of a recording",
    .operands = "VIEW --recording FILE",
    .example = "swoscope query dwt-counters --recording run.swodb\n"
               "swoscope query profile --recording run.swodb --by line --from 1s --to 2s\n"
               "swoscope query sql 'SELECT kind, count(*) FROM packets GROUP BY kind' --recording "
               "run.swodb",
    .flags = flags,
    .traits = SWO_TAKES_QUERY | SWO_TAKES_CSV,
    .min_operands = 1,
    .max_operands = 2,
    .run = run,
};
