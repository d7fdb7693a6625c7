#include "cli/live.h"

static const struct swo_flag flags[] = {
    {"output", "FILE", "The recording to write.", 0},
    {"duration", "TIME", "Stop after this long, such as 10s or 2min. Default: at Ctrl-C.", 0},
    {"force", NULL, "Replace the recording if it exists.", SWO_FLAG_NEEDS_TRUST},
    {0},
};

const struct swo_command swo_command_record = {
    .name = "record",
    .summary = "Capture live, from a probe or a stream",
    .operands = "-o FILE",
    .about = "With a probe, it attaches without halting or resetting, sets the core up, records, "
             "and undoes its writes. With --swo alone it only listens. It ends when the duration "
             "or the stream does, or at Ctrl-C.",
    .example = "swoscope record --probe stlink --elf app.elf -o run.swodb\n"
               "swoscope record --openocd 127.0.0.1:6666 --exceptions --duration 10s -o run.swodb\n"
               "swoscope record --swo tcp://127.0.0.1:3344 --clock 72MHz -o run.swodb",
    .flags = flags,
    .traits = SWO_TAKES_SETTINGS | SWO_TAKES_CONNECTION,
    .run = swo_record_live,
};
