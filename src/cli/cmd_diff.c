#include "cli/catalogue_args.h"
#include "compare/diff.h"
#include "report/compare.h"

static const struct swo_flag flags[] = {
    {"all", NULL, "Also show what did not change. --json and --csv always do.", 0},
    {"markdown", NULL, "Print a table for a merge request, with the counter behind each change.",
     0},
    SWO_CATALOGUE_FLAGS,
    {0},
};

static void print(const struct swo_args *args, json_t *result)
{
    swo_json_set_text(json_object_get(result, "before"), "path", args->operands[0]);
    swo_json_set_text(json_object_get(result, "after"), "path", args->operands[1]);
    if (args->output == SWO_OUTPUT_JSON) {
        swo_print_json(stdout, result);
    } else if (args->output == SWO_OUTPUT_CSV) {
        swo_print_csv_table(stdout, json_object_get(result, "changes"));
        swo_print_notes(stderr, result);
    } else if (swo_args_switch(args, "markdown")) {
        swo_report_diff_markdown(stdout, result, swo_args_switch(args, "all"));
    } else {
        swo_report_diff(stdout, result, swo_args_switch(args, "all"));
    }
    json_decref(result);
}

static enum swo_status run(struct swo_args *args, struct swo_error *err)
{
    if (swo_args_switch(args, "markdown") && args->output != SWO_OUTPUT_TEXT)
        return swo_fail(err, SWO_BAD_INPUT, "usage",
                        "give only one of --markdown, --json and --csv");
    struct swo_catalogue before = {0}, after = {0};
    enum swo_status status = swo_args_open_catalogue(args, args->operands[0], true, &before, err);
    if (status == SWO_OK)
        status = swo_args_open_catalogue(args, args->operands[1], true, &after, err);
    if (status == SWO_OK)
        print(args, swo_diff((struct swo_pair){&before, &after}));
    swo_args_close_catalogue(&before);
    swo_args_close_catalogue(&after);
    return status;
}

const struct swo_command swo_command_diff = {
    .name = "diff",
    .summary = "Compare two recordings, and say which counter explains a change",
    .operands = "BEFORE AFTER",
    .about = "Compares load, IPC, counters, functions, interrupts, tasks and regions by name, so "
             "the two may be of different builds and lengths. A change is marked only when the "
             "two ranges do not overlap. It exits 0 either way: 'swoscope check' is the gate.",
    .example = "swoscope diff flash.swodb ram.swodb\n"
               "swoscope diff main.swodb branch.swodb --from 1s --csv\n"
               "swoscope diff main.swodb branch.swodb --markdown",
    .flags = flags,
    .traits = SWO_TAKES_CSV,
    .min_operands = 2,
    .max_operands = 2,
    .run = run,
};
