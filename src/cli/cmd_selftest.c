#include <string.h>

#include "cli/command.h"
#include "link/link.h"
#include "os/signals.h"
#include "report/print.h"
#include "report/selftest.h"
#include "selftest/selftest.h"

static const struct swo_flag flags[] = {
    {"yes", NULL, "Do not ask before overwriting RAM and resetting the chip.", 0},
    {"ram", "ADDRESS", "The KiB of RAM to run code in (default: 0x20000000).", 0},
    {0},
};

static _Atomic bool stop_requested;

static void request_stop(int signal_number)
{
    (void)signal_number;
    stop_requested = true;
}

static bool interrupted(void)
{
    return stop_requested;
}

/* A config file that came with a project cannot agree for the user. */
static bool typed_yes(const struct swo_args *args)
{
    for (size_t i = 0; i < args->typed_count; i++)
        if (strcmp(args->own[i].name, "yes") == 0)
            return swo_args_switch(args, "yes");
    return false;
}

static enum swo_status ask(uint32_t ram, struct swo_error *err)
{
    char answer[16] = "";
    fprintf(stderr,
            "This resets the chip and overwrites 1 KiB of its RAM at 0x%08x. It does not "
            "write flash.\nMake safe whatever the firmware controls. Go on? [y/N] ",
            ram);
    if (!fgets(answer, sizeof answer, stdin))
        fputc('\n', stderr);
    answer[strcspn(answer, "\r\n")] = '\0';
    if (strcasecmp(answer, "y") == 0 || strcasecmp(answer, "yes") == 0)
        return SWO_OK;
    return swo_fail_hint(err, SWO_BAD_INPUT, "not_confirmed", "answer y, or give --yes",
                         "the chip was left alone");
}

static enum swo_status run(struct swo_args *args, struct swo_error *err)
{
    uint64_t ram = SWO_SELFTEST_RAM;
    SWO_TRY(swo_args_unsigned(args, "ram", UINT32_MAX, &ram, err));
    if (!swo_link_wanted(&args->settings))
        return swo_fail_hint(err, SWO_BAD_INPUT, "usage", "give --probe, --openocd or --gdb",
                             "there is no chip to test");
    if (!typed_yes(args))
        SWO_TRY(ask((uint32_t)ram, err));

    json_t *result = NULL;
    swo_on_stop_request(request_stop, SWO_STOP_ONCE);
    SWO_TRY(swo_selftest(&args->settings,
                         &(struct swo_selftest_options){(uint32_t)ram, interrupted}, &result, err));
    if (args->output == SWO_OUTPUT_JSON)
        swo_print_json(stdout, result);
    else if (args->output == SWO_OUTPUT_CSV)
        swo_print_csv_table(stdout, json_object_get(result, "checks"));
    else
        swo_report_selftest(stdout, result);
    bool ok = swo_json_get_bool(result, "ok");
    json_decref(result);
    err->message[0] = '\0';
    return ok ? SWO_OK : SWO_FAULT_FOUND;
}

const struct swo_command swo_command_selftest = {
    .name = "selftest",
    .summary = "Test on your chip what swoscope's numbers rest on",
    .operands = "",
    .about =
        "Runs small routines in RAM, and checks the counters, the packets, the timestamps, the "
        "FIFO and the probe. It resets the chip and overwrites RAM, so it asks first. It never "
        "writes flash. It exits 1 if a check fails; its report is for a bug report.",
    .example = "swoscope selftest --probe stlink",
    .flags = flags,
    .traits = SWO_TAKES_SETTINGS | SWO_TAKES_CONNECTION | SWO_TAKES_CSV,
    .run = run,
};
