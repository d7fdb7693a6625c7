#include "base/alloc.h"
#include "cli/command.h"
#include "measure/stat.h"
#include "os/signals.h"
#include "report/counts.h"

#define START_TIMEOUT 10
#define END_TIMEOUT 30
#define MAX_STEPS 20000

static const struct swo_flag flags[] = {
    {"function", "NAME", "Measure a call: its first instruction through its return.", 0},
    {"start", "LOC", "Measure from this symbol, FILE:LINE or address, inclusive.", 0},
    {"stop", "LOC", "Measure up to this one, exclusive.", 0},
    {"repeat", "N", "Measure N runs, and give the minimum, median and maximum.", 0},
    {"mask-interrupts", NULL, "Hold interrupts off inside the region.", 0},
    {"timeout", "T", "How long to wait for the start (default: 10s), and for the end (30s).", 0},
    {"max-steps", "N", "The most instructions to count by stepping (default: 20000).", 0},
    {0},
};

static volatile sig_atomic_t cancelled;

static void cancel(int signal_number)
{
    (void)signal_number;
    cancelled = 1;
}

static enum swo_status read_request(const struct swo_args *args, struct swo_stat_request *request,
                                    struct swo_error *err)
{
    *request = (struct swo_stat_request){
        .settings = &args->settings,
        .function = swo_args_text(args, "function"),
        .start = swo_args_text(args, "start"),
        .stop = swo_args_text(args, "stop"),
        .start_timeout = START_TIMEOUT,
        .end_timeout = END_TIMEOUT,
        .max_steps = MAX_STEPS,
        .mask_interrupts = swo_args_switch(args, "mask-interrupts"),
        .cancel = &cancelled,
    };
    if (request->function ? request->start || request->stop : !request->start || !request->stop)
        return swo_fail_hint(err, SWO_BAD_INPUT, "usage", "'swoscope stat --help' has examples",
                             "give either --function, or both --start and --stop");
    uint64_t repeat = 1;
    SWO_TRY(swo_args_unsigned(args, "repeat", SWO_STAT_REPEAT_LIMIT, &repeat, err));
    SWO_TRY(swo_args_unsigned(args, "max-steps", UINT32_MAX, &request->max_steps, err));
    SWO_TRY(swo_args_duration(args, "timeout", &request->start_timeout, err));
    SWO_TRY(swo_args_duration(args, "timeout", &request->end_timeout, err));
    request->repeat = (unsigned)repeat;
    if (!repeat || !request->max_steps || request->start_timeout <= 0)
        return swo_fail(err, SWO_BAD_INPUT, "usage", "--%s must be above 0",
                        !repeat               ? "repeat"
                        : !request->max_steps ? "max-steps"
                                              : "timeout");
    return SWO_OK;
}

static enum swo_status run(struct swo_args *args, struct swo_error *err)
{
    struct swo_stat_request request;
    SWO_TRY(read_request(args, &request, err));
    swo_on_stop_request(cancel, 0);
    json_t *result = NULL;
    SWO_TRY(swo_stat(&request, &result, err));
    if (args->output == SWO_OUTPUT_JSON) {
        swo_print_json(stdout, result);
    } else if (args->output == SWO_OUTPUT_CSV) {
        swo_print_csv_table(stdout, json_object_get(result, "runs"));
        swo_print_notes(stderr, result);
    } else {
        swo_report_stat(stdout, result);
    }
    json_decref(result);
    return SWO_OK;
}

const struct swo_command swo_command_stat = {
    .name = "stat",
    .summary = "Count the cycles and instructions of a function, or between two places",
    .operands = "--function NAME | --start LOC --stop LOC",
    .about =
        "Halts the core at both ends of the region, and names its method: one pass, one counter "
        "a pass, stepping, or else a range. Code that runs only at start-up needs --reset. As "
        "CSV it prints a row for each run.",
    .example = "swoscope stat --probe stlink --elf app.elf --function fir --repeat 10\n"
               "swoscope stat --openocd localhost:6666 --elf app.elf --start main.c:40 --stop "
               "main.c:52",
    .flags = flags,
    .traits = SWO_TAKES_SETTINGS | SWO_TAKES_CONNECTION | SWO_TAKES_CSV,
    .run = run,
};
