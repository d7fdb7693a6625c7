#include "capture/demos.h"
#include "cli/browse.h"
#include "cli/live.h"

/* So that a forgotten page does not fill the disk. */
#define BROWSER_SECONDS 600

static const struct swo_flag flags[] = {
    {"firmware", "NAME", "Which demo to run. Default: motor.", 0},
    {"output", "FILE", "Record to this file, and exit.", 0},
    {"duration", "TIME",
     "Stop after this long, such as 2s. Default: at Ctrl-C, or 10min in the browser.", 0},
    {"force", NULL, "Replace the recording if it exists.", SWO_FLAG_NEEDS_TRUST},
    SWO_BROWSE_FLAGS,
    {0},
};

static enum swo_status run(struct swo_args *args, struct swo_error *err)
{
    SWO_TRY(swo_demo_settings(swo_args_text(args, "firmware"), &args->settings, err));
    if (swo_args_text(args, "output"))
        return swo_record_live(args, err);
    struct swo_serve_options options = {
        .settings = &args->settings,
        .record = true,
        .duration = BROWSER_SECONDS,
        .scratch = true,
    };
    SWO_TRY(swo_args_duration(args, "duration", &options.duration, err));
    return swo_browse(args, options, err);
}

const struct swo_command swo_command_demo = {
    .name = "demo",
    .summary = "Capture from the virtual board, with no hardware",
    .operands = "[-o FILE]",
    .about = "Runs demo firmware on the virtual board, behind a virtual probe and the real "
             "OpenOCD, and shows it live in the browser. "
             "Naming any source replaces the demo's own choice of sources.",
    .example = "swoscope demo\n"
               "swoscope demo -o demo.swodb --duration 2s",
    .flags = flags,
    .traits = SWO_TAKES_SETTINGS | SWO_TAKES_CONNECTION | SWO_IGNORES_FOUND_SETTINGS,
    .run = run,
};
