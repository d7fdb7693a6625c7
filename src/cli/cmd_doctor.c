#include "cli/command.h"
#include "doctor/doctor.h"
#include "report/plan.h"
#include "report/print.h"

static enum swo_status run(struct swo_args *args, struct swo_error *err)
{
    json_t *result = NULL;
    if (args->operand_count)
        SWO_TRY(swo_doctor_file(args->operands[0], &args->settings, &result, err));
    else
        SWO_TRY(swo_doctor(&args->settings, &result, err));
    if (args->output == SWO_OUTPUT_JSON)
        swo_print_json(stdout, result);
    else if (args->output == SWO_OUTPUT_CSV)
        swo_print_csv_table(stdout, json_object_get(result, "checks"));
    else
        swo_report_doctor(stdout, result);
    bool ok = swo_json_get_bool(result, "ok");
    json_decref(result);
    err->message[0] = '\0';
    return ok ? SWO_OK : SWO_FAULT_FOUND;
}

const struct swo_command swo_command_doctor = {
    .name = "doctor",
    .summary = "Find out why the pin, or a saved stream, is silent or garbled",
    .operands = "[FILE]",
    .about = "Give it the flags of the capture that failed. It checks OpenOCD, the probe, the "
             "target and the set-up that it finds there, measures the clock, and sends a test word "
             "through the pin. It undoes its writes, and exits 1 if it finds a fault.",
    .example = "swoscope doctor --probe stlink --clock 170M\nswoscope doctor capture.bin",
    .traits = SWO_TAKES_SETTINGS | SWO_TAKES_CONNECTION | SWO_TAKES_CSV,
    .max_operands = 1,
    .run = run,
};
