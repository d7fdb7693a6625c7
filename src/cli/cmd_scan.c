#include "cli/command.h"
#include "report/plan.h"
#include "report/print.h"
#include "target/scan.h"

static void print_controls_csv(const json_t *result)
{
    json_t *rows = json_array(), *control;
    const char *name;
    json_object_foreach (json_object_get(result, "controls"), name, control) {
        json_t *row = swo_json_append_object(rows);
        swo_json_set_text(row, "control", name);
        json_object_update(row, control);
    }
    swo_print_csv_table(stdout, rows);
    json_decref(rows);
}

static enum swo_status run(struct swo_args *args, struct swo_error *err)
{
    struct swo_scan scan;
    SWO_TRY(swo_scan(&args->settings, &scan, err));
    json_t *result = swo_scan_json(&args->settings, &scan);
    if (args->output == SWO_OUTPUT_JSON)
        swo_print_json(stdout, result);
    else if (args->output == SWO_OUTPUT_CSV)
        print_controls_csv(result);
    else
        swo_report_scan(stdout, result);
    json_decref(result);
    return SWO_OK;
}

const struct swo_command swo_command_scan = {
    .name = "scan",
    .summary = "Read what the core and the probe can do",
    .operands = "",
    .about = "Asks the chip for its core, family, comparators and trace units, without halting it, "
             "and lists every control with the reason if it cannot run.",
    .example = "swoscope scan --probe stlink",
    .traits = SWO_TAKES_SETTINGS | SWO_TAKES_CONNECTION | SWO_TAKES_CSV,
    .run = run,
};
