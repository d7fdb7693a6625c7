#include "chip/plan.h"
#include "cli/command.h"
#include "query/rates.h"
#include "report/plan.h"
#include "report/print.h"

static const struct swo_flag flags[] = {
    {"like", "RECORDING", "Take the event rates, and the clock, from an earlier run.", 0},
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
                            bool lossy, struct swo_error *err)
{
    struct swo_plan plan;
    SWO_TRY(swo_plan_make(request, &plan, err));
    SWO_TRY(refuse_outside_controls(&plan, err));
    json_t *result = swo_plan_json(&plan);
    if (lossy)
        swo_json_note(result, "warning", "lossy_rates",
                      "The recording lost packets, so the rates taken from it may be too low.");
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

/* Whichever of the settings and the recording knows the clock tells the other. */
static enum swo_status share_clock(struct swo_settings *settings, struct swo_recording *earlier,
                                   struct swo_error *err)
{
    const struct swo_settings *recorded = swo_recording_settings(earlier);
    if (!settings->clock_hz && recorded->clock_hz)
        return swo_settings_set(settings, "clock", swo_settings_given(recorded, "clock"), err);
    if (settings->clock_hz && !recorded->clock_hz)
        return swo_recording_override(earlier, "clock", swo_settings_given(settings, "clock"), err);
    return SWO_OK;
}

static enum swo_status show_like(struct swo_args *args, struct swo_symbols *symbols,
                                 struct swo_recording *earlier, struct swo_error *err)
{
    SWO_TRY(share_clock(&args->settings, earlier, err));
    if (!symbols)
        symbols = swo_recording_symbols(earlier);
    struct swo_watch watches[SWO_WATCH_LIMIT];
    SWO_TRY(swo_watches_resolve(&args->settings, symbols, watches, err));
    struct swo_event_rates rates = swo_event_rates_assumed(symbols);
    bool lossy = false;
    SWO_TRY(
        swo_event_rates_measure(earlier, watches, args->settings.watch_count, &rates, &lossy, err));
    struct swo_plan_request request = {
        .settings = &args->settings, .symbols = symbols, .rates = &rates};
    return show(args, &request, lossy, err);
}

static enum swo_status run(struct swo_args *args, struct swo_error *err)
{
    struct swo_plan_request request = {.settings = &args->settings};
    struct swo_recording *earlier = NULL;
    const char *like = swo_args_text(args, "like");
    if (args->settings.elf)
        SWO_TRY(swo_symbols_open(args->settings.elf, NULL, &request.symbols, err));
    enum swo_status status =
        like ? swo_recording_open(like, &earlier, err) : show(args, &request, false, err);
    if (like && status == SWO_OK) {
        status = show_like(args, request.symbols, earlier, err);
        swo_recording_close(earlier);
    }
    swo_symbols_close(request.symbols);
    return status;
}

const struct swo_command swo_command_plan = {
    .name = "plan",
    .summary = "Says what a capture would do and cost, without touching a probe.",
    .operands = "",
    .about = "Lists what can run on the chip, and estimates each source's bytes against what the "
             "pin carries. --probe only sets the limits. As CSV it prints the sample intervals, or "
             "with --registers the register writes.",
    .example = "swoscope plan --device STM32G474RE --clock 170M --probe stlink --counters all",
    .flags = flags,
    .traits = SWO_TAKES_SETTINGS | SWO_TAKES_CONNECTION | SWO_TAKES_CSV,
    .run = run,
};
