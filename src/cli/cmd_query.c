#include <string.h>

#include "cli/recording_args.h"
#include "query/console.h"
#include "report/print.h"

static const struct swo_flag flags[] = {
    SWO_RECORDING_FLAGS,
    {"raw", NULL, "console: write the exact bytes of --port (default 0).", 0},
    {0},
};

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
    return SWO_OK;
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
    SWO_TRY(swo_view_find(args->operands[0], &view, err));
    SWO_TRY(check_usage(args, view, err));
    struct swo_recording *recording = NULL;
    struct swo_query query;
    SWO_TRY(swo_args_open_recording(args, &recording, &query, err));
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
