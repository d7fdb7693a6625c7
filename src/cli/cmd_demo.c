#include "capture/demos.h"
#include "cli/live.h"

static const struct swo_flag flags[] = {
    {"firmware", "NAME", "Which demo to run. Default: motor.", 0},
    {"output", "FILE", "Record to this file, and exit.", 0},
    {"duration", "TIME", "Stop after this long, such as 2s. Default: at Ctrl-C.", 0},
    {"force", NULL, "Replace the recording if it exists.", SWO_FLAG_NEEDS_TRUST},
    {0},
};

static enum swo_status run(struct swo_args *args, struct swo_error *err)
{
    SWO_TRY(swo_demo_settings(swo_args_text(args, "firmware"), &args->settings, err));
    return swo_record_live(args, err);
}

const struct swo_command swo_command_demo = {
    .name = "demo",
    .summary = "Capture from the virtual board, with no hardware",
    .operands = "[-o FILE]",
    .about =
        "Runs demo firmware on the virtual board, behind a virtual probe and the real OpenOCD. "
        "Naming any source replaces the demo's own choice of sources.",
    .example = "swoscope demo -o demo.swodb --duration 2s",
    .flags = flags,
    .traits = SWO_TAKES_SETTINGS | SWO_TAKES_CONNECTION | SWO_BRINGS_ITS_BOARD,
    .run = run,
};
