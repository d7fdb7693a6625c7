#include "chip/plan.h"
#include "cli/command.h"
#include "report/plan.h"
#include "report/print.h"
#include "target/scan.h"
#include "views/rates.h"

static const struct swo_flag flags[] = {
    {"like", "RECORDING", "Take the event rates, and the clock, from an earlier run.", 0},
    {"measure", NULL, "Attach to the chip, and measure the clock and the event rates.", 0},
    {"registers", NULL, "List the register writes too.", 0},
    {0},
};

/* What no control explains is an error here too. */
static enum swo_status refuse_outside_controls(const struct swo_plan *plan, struct swo_error *err)
{
    for (const struct swo_refusal *refusal = plan->refusals;
         refusal < plan->refusals + plan->refusal_count; refusal++)
        if (!refusal->in_controls)
            return swo_fail_hint(err, SWO_BAD_INPUT, refusal->code, refusal->hint, "%s",
                                 refusal->message);
    return SWO_OK;
}

static enum swo_status show(const struct swo_args *args, const struct swo_plan_request *request,
                            const struct swo_likeness *like, struct swo_error *err)
{
    struct swo_plan plan;
    SWO_TRY(swo_plan_make(request, &plan, err));
    SWO_TRY(refuse_outside_controls(&plan, err));
    json_t *result = like ? swo_plan_like_json(&plan, like) : swo_plan_json(&plan);
    if (args->output == SWO_OUTPUT_JSON)
        swo_print_json(stdout, result);
    else if (args->output == SWO_OUTPUT_CSV)
        swo_print_csv_table(stdout, json_object_get(result, swo_args_switch(args, "registers")
                                                                ? "registers"
                                                                : "intervals"));
    else
        swo_report_plan(stdout, result, swo_args_switch(args, "registers"));
    json_decref(result);
    return SWO_OK;
}

static enum swo_status show_like(struct swo_args *args, struct swo_plan_request request,
                                 struct swo_recording *earlier, struct swo_error *err)
{
    struct swo_settings *settings = &args->settings;
    if (settings->trace.clock_hz && !swo_recording_settings(earlier)->trace.clock_hz)
        SWO_TRY(
            swo_recording_override(earlier, "clock", swo_settings_given(settings, "clock"), err));
    struct swo_likeness like;
    SWO_TRY(swo_plan_request_like(earlier, settings, &request, &like, err));
    return show(args, &request, &like, err);
}

static enum swo_status show_measured(struct swo_args *args, struct swo_plan_request request,
                                     struct swo_error *err)
{
    struct swo_scan scan;
    SWO_TRY(swo_scan(&args->settings, &scan, err));
    SWO_TRY(swo_scan_rates(&args->settings, true, &scan, err));
    swo_plan_request_scanned(&scan, &args->settings, &request);
    return show(args, &request, NULL, err);
}

static enum swo_status run(struct swo_args *args, struct swo_error *err)
{
    struct swo_plan_request request = {.settings = &args->settings};
    struct swo_recording *earlier = NULL;
    const char *like = swo_args_text(args, "like");
    bool measure = swo_args_switch(args, "measure");
    if (like && measure)
        return swo_fail_hint(err, SWO_BAD_INPUT, "usage", "give one of them",
                             "--like and --measure each give the rates");
    if (args->settings.presentation.elf || args->settings.presentation.svd)
        SWO_TRY(swo_settings_open_symbols(&args->settings, &request.symbols, err));
    enum swo_status status = like      ? swo_recording_open(like, &earlier, err)
                             : measure ? show_measured(args, request, err)
                                       : show(args, &request, NULL, err);
    if (like && status == SWO_OK) {
        status = show_like(args, request, earlier, err);
        swo_recording_close(earlier);
    }
    swo_symbols_close(request.symbols);
    return status;
}

const struct swo_command swo_command_plan = {
    .name = "plan",
    .summary = "Say what a capture would do and cost",
    .operands = "",
    .about = "Lists what can run on the chip, and estimates each source's bytes against what the "
             "pin carries. Without --measure it touches no probe, and --probe only sets the "
             "limits. As CSV it prints the sample intervals, or "
             "with --registers the register writes.",
    .example = "swoscope plan --device STM32G474RE --clock 170M --probe stlink --counters all",
    .flags = flags,
    .traits = SWO_TAKES_SETTINGS | SWO_TAKES_CONNECTION | SWO_TAKES_CSV,
    .run = run,
};
