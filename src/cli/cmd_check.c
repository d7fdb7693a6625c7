#include <string.h>

#include "analysis/sources.h"
#include "base/alloc.h"
#include "cli/catalogue_args.h"
#include "compare/check.h"
#include "export/destination.h"
#include "report/compare.h"
#include "views/incidents.h"

static const struct swo_flag flags[] = {
    {"recording", "FILE", "The recording to check.", 0},
    {"require", "RULE",
     "NAME OPERATOR LIMIT, such as 'cpu_load < 60%'. * in a name stands for any text. Repeatable.",
     SWO_FLAG_REPEATS},
    {"baseline", "RECORDING", "Fail if the load, a handler, a region or a task is worse than here.",
     0},
    {"tolerance", "SHARE", "How much worse than the baseline still passes. Default 5%.", 0},
    {"compare", "NAME", "Compare these figures with the baseline, not the usual ones. Repeatable.",
     SWO_FLAG_REPEATS},
    {"ignore", "NAME", "Do not compare these figures with the baseline. Repeatable.",
     SWO_FLAG_REPEATS},
    {"allow", "INCIDENT",
     "Do not fail on this incident, such as reset, hang or UsageFault. Repeatable.",
     SWO_FLAG_REPEATS},
    {"max-loss", "SHARE", "Nothing passes if more of the trace than this was lost. Default 1%.", 0},
    {"junit", "FILE", "Also write the result as JUnit XML.", 0},
    {"force", NULL, "Replace the JUnit file if it exists.", SWO_FLAG_NEEDS_TRUST},
    {"list", NULL, "List the figures' names and values, and check nothing.", 0},
    {"elf", "FILE",
     "Use this ELF, not those in the recording. The baseline keeps its own. Repeatable.",
     SWO_FLAG_REPEATS},
    SWO_CATALOGUE_FLAGS,
    {0},
};

/* Free its `items`. */
static struct swo_texts texts_of(const struct swo_args *args, const char *name)
{
    struct swo_texts texts = {swo_alloc(args->own_count + args->operand_count + 1, sizeof(char *)),
                              0};
    for (size_t i = 0; i < args->own_count; i++)
        if (strcmp(args->own[i].name, name) == 0)
            texts.items[texts.count++] = args->own[i].value;
    /* One --require may be followed by several rules. */
    for (size_t i = 0; strcmp(name, "require") == 0 && i < args->operand_count; i++)
        texts.items[texts.count++] = args->operands[i];
    return texts;
}

static enum swo_status read_flags(const struct swo_args *args, struct swo_check *check,
                                  struct swo_error *err)
{
    const char *tolerance = swo_args_text(args, "tolerance");
    const char *max_loss = swo_args_text(args, "max-loss");
    bool baseline = swo_args_text(args, "baseline") != NULL;
    if (args->operand_count && !swo_args_text(args, "require"))
        return swo_fail_hint(err, SWO_BAD_INPUT, "usage",
                             "name a recording with --recording, and a rule with --require",
                             "check does not expect '%s'", args->operands[0]);
    SWO_TRY(swo_parse_share("tolerance", tolerance ? tolerance : "5%", &check->tolerance, err));
    SWO_TRY(swo_parse_share("max-loss", max_loss ? max_loss : "1%", &check->max_loss, err));
    if (swo_args_switch(args, "list"))
        return SWO_OK;
    if (!baseline && (tolerance || check->compare.count || check->ignore.count))
        return swo_fail_hint(err, SWO_BAD_INPUT, "usage", "add --baseline RECORDING",
                             "--tolerance, --compare and --ignore need a baseline");
    return SWO_OK;
}

static enum swo_status write_junit(const struct swo_args *args, const json_t *result,
                                   struct swo_error *err)
{
    const char *path = swo_args_text(args, "junit");
    if (!path)
        return SWO_OK;
    SWO_TRY(swo_args_spare_inputs(args, "--junit", path, err));
    struct swo_destination destination;
    enum swo_status status =
        swo_destination_open(&destination, path, swo_args_switch(args, "force"), err);
    if (status == SWO_OK) {
        swo_report_junit(destination.out, result, "swoscope");
        status = swo_destination_publish(&destination, err);
    }
    swo_destination_close(&destination);
    return status;
}

static void print(const struct swo_args *args, const json_t *result, const char *table,
                  void (*as_text)(FILE *, const json_t *))
{
    if (args->output == SWO_OUTPUT_JSON) {
        swo_print_json(stdout, result);
    } else if (args->output == SWO_OUTPUT_CSV) {
        swo_print_csv_table(stdout, json_object_get(result, table));
        swo_print_notes(stderr, result);
    } else {
        as_text(stdout, result);
    }
}

static enum swo_status judge(const struct swo_args *args, const struct swo_check *check,
                             struct swo_error *err)
{
    json_t *result = NULL;
    if (swo_args_switch(args, "list")) {
        result = swo_check_list(check->pair.after);
        print(args, result, "figures", swo_report_figure_list);
        json_decref(result);
        return SWO_OK;
    }
    SWO_TRY(swo_check_run(check, &result, err));
    enum swo_status status = write_junit(args, result, err);
    if (status == SWO_OK) {
        print(args, result, "checks", swo_report_check);
        status = swo_check_status(result);
        err->message[0] = '\0';
    }
    json_decref(result);
    return status;
}

static enum swo_status add_incidents_of_core(const struct swo_args *args, const char *path,
                                             unsigned core, json_t *rows, struct swo_error *err)
{
    struct swo_recording *recording = NULL;
    struct swo_query query;
    struct swo_selection selection;
    char index[16];
    snprintf(index, sizeof index, "%u", core);
    SWO_TRY(swo_args_open_path(args, path, false, &recording, &query, err));
    enum swo_status status = swo_recording_override(recording, "core-index", index, err);
    if (status == SWO_OK)
        status = swo_selection_open(&selection, recording, query.window, err);
    json_t *incidents = status == SWO_OK ? swo_incidents_of(&selection) : NULL;
    for (size_t i = 0; i < json_array_size(incidents); i++) {
        json_t *row = json_array_get(incidents, i);
        swo_json_set_count(row, "core_index", core);
        swo_json_set(row, "text",
                     swo_json_printf("On core %u, %s", core, swo_json_get_text(row, "text")));
        json_array_append(rows, row);
    }
    json_decref(incidents);
    swo_recording_close(recording);
    return status;
}

/* Rules are about one core, but unless one was chosen, a crash of any fails. */
static enum swo_status add_other_incidents(const struct swo_args *args, const char *path,
                                           struct swo_check *check, struct swo_error *err)
{
    const struct swo_recording *recording = check->pair.after->recording;
    const struct swo_traced_cores *cores = swo_recording_cores(recording);
    check->other_incidents = json_array();
    for (size_t i = 0; i < cores->count && !swo_recording_core_was_chosen(recording); i++)
        if (cores->all[i].index != swo_recording_settings(recording)->connection.core_index)
            SWO_TRY(add_incidents_of_core(args, path, cores->all[i].index, check->other_incidents,
                                          err));
    return SWO_OK;
}

static enum swo_status run(struct swo_args *args, struct swo_error *err)
{
    const char *path = NULL, *baseline_path = swo_args_text(args, "baseline");
    SWO_TRY(swo_args_require(args, "recording", &path, err));
    struct swo_catalogue baseline = {0}, recording = {0};
    struct swo_check check = {.pair = {baseline_path ? &baseline : NULL, &recording},
                              .rules = texts_of(args, "require"),
                              .compare = texts_of(args, "compare"),
                              .ignore = texts_of(args, "ignore"),
                              .allow = texts_of(args, "allow")};
    enum swo_status status = read_flags(args, &check, err);
    if (status == SWO_OK)
        status = swo_args_open_catalogue(args, path, false, &recording, err);
    if (status == SWO_OK && baseline_path)
        status = swo_args_open_catalogue(args, baseline_path, true, &baseline, err);
    if (status == SWO_OK)
        status = add_other_incidents(args, path, &check, err);
    if (status == SWO_OK)
        status = judge(args, &check, err);
    swo_args_close_catalogue(&recording);
    swo_args_close_catalogue(&baseline);
    json_decref(check.other_incidents);
    free(check.rules.items);
    free(check.compare.items);
    free(check.ignore.items);
    free(check.allow.items);
    return status;
}

const struct swo_command swo_command_check = {
    .name = "check",
    .summary = "Gate a merge on a recording's figures",
    .operands = "--recording FILE [--require RULE]... [--baseline RECORDING]",
    .about =
        "A fault, a lock-up, a hung handler or a reset fails with no rule written. A rule passes "
        "when the figure's whole range satisfies it, and fails when none of it does. Otherwise it "
        "is inconclusive, as it is after a silent pin, heavy loss or a capture cut short. Exits "
        "0 if all pass, 1 if any fails, and else 4.",
    .example = "swoscope check --recording run.swodb --list\n"
               "swoscope check --recording run.swodb --require 'cpu_load < 0.6' --require "
               "'exceptions.SysTick.max_cycles <= 1500'\n"
               "swoscope check --recording run.swodb --baseline main.swodb --tolerance 5% --junit "
               "swoscope.xml",
    .flags = flags,
    .traits = SWO_TAKES_CSV,
    .max_operands = SIZE_MAX,
    .run = run,
};
