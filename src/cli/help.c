#include <string.h>

#include "base/alloc.h"
#include "cli/args.h"
#include "report/print.h"

enum {
    HELP_COLUMN = 30
};

void swo_print_overall_help(FILE *out)
{
    fputs("swoscope: perf for microcontrollers. Cycles, CPU load, IPC, profile, interrupts,\n"
          "watches and console from a Cortex-M's SWO pin.\n\n"
          "Usage: swoscope COMMAND [flags]\n\n",
          out);
    for (const struct swo_command *const *command = swo_commands(); *command; command++)
        if (!((*command)->traits & SWO_HIDDEN))
            fprintf(out, "  %-12s %s\n", (*command)->name, (*command)->summary);
    fputs(
        "\n'swoscope COMMAND --help' explains every flag. With no hardware, try 'swoscope demo'.\n",
        out);
}

static void print_flag(FILE *out, const struct swo_flag *flag)
{
    int used = fprintf(out, "  %s--%s%s%s", strcmp(flag->name, "output") == 0 ? "-o, " : "",
                       flag->name, flag->value ? " " : "", flag->value ? flag->value : "");
    if (used > HELP_COLUMN - 2) {
        fputc('\n', out);
        used = 0;
    }
    fprintf(out, "%*s", HELP_COLUMN - used, "");
    swo_print_wrapped(out, HELP_COLUMN, HELP_COLUMN, flag->help);
}

void swo_print_command_help(FILE *out, const struct swo_command *command)
{
    fprintf(out, "%s\n\nUsage: swoscope %s %s%s[flags]\n", command->summary, command->name,
            command->operands, command->operands[0] ? " " : "");
    if (command->about) {
        fputc('\n', out);
        swo_print_wrapped(out, 0, 0, command->about);
    }
    if (strcmp(command->name, "query") == 0) {
        fputs("\nViews:\n", out);
        for (const struct swo_view *const *view = swo_views(); *view; view++)
            fprintf(out, "  %-14s %s\n", (*view)->name, (*view)->help);
    }

    const struct swo_flag *flags[SWO_COMMAND_FLAG_LIMIT];
    size_t count = swo_command_flags(command, flags);
    fputs("\nFlags:\n", out);
    for (size_t i = 0; i < count; i++) {
        if (flags[i] == swo_settings_flags())
            fputs("\nCapture settings:\n", out);
        else if (i && (flags[i]->traits & ~flags[i - 1]->traits & SWO_FLAG_CONNECTION))
            fputs("\nWhere the bytes come from:\n", out);
        print_flag(out, flags[i]);
    }

    fputs("\nExample:\n", out);
    for (const char *line = command->example; *line;) {
        int length = (int)strcspn(line, "\n");
        fprintf(out, "  %.*s\n", length, line);
        line += length + (line[length] == '\n');
    }
}
