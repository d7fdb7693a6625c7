#include <string.h>

#include "base/alloc.h"
#include "cli/command.h"
#include "measure/gdb_script.h"
#include "measure/perfcount.h"
#include "report/print.h"

static enum swo_status run_gdbinit(struct swo_args *args, struct swo_error *err)
{
    char *path = NULL;
    enum swo_status status = swo_gdb_script_write(&path, err);
    if (status == SWO_OK && args->output == SWO_OUTPUT_JSON) {
        json_t *result = swo_json_result();
        swo_json_set_text(result, "path", path);
        swo_print_json(stdout, result);
        json_decref(result);
    } else if (status == SWO_OK) {
        puts(path);
    }
    free(path);
    return status;
}

const struct swo_command swo_command_gdbinit = {
    .name = "gdbinit",
    .summary = "Print the path of the script that gives GDB its perfcount command",
    .operands = "",
    .about = "The script works in GDB 10 or later, with or without Python, for Cortex-M and ST40 "
             "(SH-4) targets. In GDB, 'help perfcount' explains the rest.",
    .example = "gdb-multiarch firmware.elf -ex \"source $(swoscope gdbinit)\"\n"
               "echo \"source $(swoscope gdbinit)\" >> ~/.gdbinit",
    .run = run_gdbinit,
};

static enum swo_status run_agent(struct swo_args *args, struct swo_error *err)
{
    int exit_status = 0;
    SWO_TRY(swo_gdb_relay(args->operands[0], strcmp(args->operands[1], "command") == 0,
                          swo_perfcount_serve, &exit_status, err));
    exit(exit_status);
}

const struct swo_command swo_command_gdb_agent = {
    .name = "gdb-agent",
    .summary = "Serves the script that gdbinit writes.",
    .operands = "FOLDER command|answer",
    .example = "swoscope gdb-agent FOLDER command",
    .traits = SWO_HIDDEN,
    .min_operands = 2,
    .max_operands = 2,
    .run = run_agent,
};
