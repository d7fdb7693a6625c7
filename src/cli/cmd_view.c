#include "cli/browse.h"

static enum swo_status run(struct swo_args *args, struct swo_error *err)
{
    struct swo_serve_options options = {
        .recording = args->operand_count ? args->operands[0] : NULL,
        .settings = &args->settings,
    };
    return swo_browse(args, options, err);
}

static const struct swo_flag flags[] = {SWO_BROWSE_FLAGS, {0}};

const struct swo_command swo_command_view = {
    .name = "view",
    .summary = "Explore a recording, or capture one, in the browser",
    .operands = "[FILE]",
    .about = "Serves the web interface to this computer only, and prints its address. The address "
             "holds a token: whoever has it can drive your probe and read your files. With no FILE "
             "the page starts at the capture panel, which the capture settings fill in.",
    .example = "swoscope view run.swodb\n"
               "swoscope view --probe stlink --elf app.elf",
    .flags = flags,
    .traits = SWO_TAKES_SETTINGS | SWO_TAKES_CONNECTION,
    .max_operands = 1,
    .run = run,
};
