/* The man page, from the tables that --help prints. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "cli/args.h"

static const char opening[] =
    ".nh\n"
    ".ad l\n"
    ".SH NAME\n"
    "swoscope \\- perf for microcontrollers\n"
    ".SH SYNOPSIS\n"
    ".B swoscope\n"
    ".I COMMAND\n"
    ".RI [ flags ]\n"
    ".SH DESCRIPTION\n"
    "Sets up a Cortex-M's trace through your probe, records its SWO pin, and tells the cycles,\n"
    "CPU load, IPC, profile, interrupts, watches and console.\n"
    "Every number says how far to trust it.\n"
    "With no hardware, try\n"
    ".BR \"swoscope demo\" .\n"
    ".PP\n"
    "Write a rate as 2000000, 2M or 170MHz, and a time as 10, 1.5s, 250ms or 2min.\n"
    "Results go to standard output; progress and warnings go to standard error.\n";

static const char closing[] =
    ".SH EXIT STATUS\n"
    ".TP\n0\nSuccess.\n"
    ".TP\n1\nA check failed, or doctor found a fault.\n"
    ".TP\n2\nWrong usage, a refused setting or unusable input.\n"
    ".TP\n3\nThe probe, target or system failed, or a capture got nothing.\n"
    ".TP\n4\nA check was inconclusive.\n"
    ".SH ENVIRONMENT\n"
    ".TP\n.B NO_COLOR\nTurns colour off.\n"
    ".SH FILES\n"
    ".TP\n.I swoscope.ini\n"
    "In the current folder: long flags as name = value, capture settings at the top and a\n"
    "command's own under [command].\n"
    ".TP\n.I PREFIX/share/swoscope/firmware\n"
    "Headers and sources for your firmware, and the demos.\n"
    ".TP\n.I PREFIX/share/doc/swoscope\n"
    "The full manual.\n"
    ".SH SEE ALSO\n"
    ".BR openocd (1),\n"
    ".B swoscope\\-board \\-\\-help\n";

/* So that nothing reads as a request, and dashes and quotes can be pasted into a shell. */
static void put_text(const char *text)
{
    for (const char *at = text; *at; at++) {
        if (*at == '.' && (at == text || at[-1] == '\n'))
            fputs("\\&", stdout);
        const char *escape = *at == '-'    ? "\\-"
                             : *at == '\\' ? "\\e"
                             : *at == '\'' ? "\\(aq"
                             : *at == '`'  ? "\\(ga"
                                           : NULL;
        if (escape)
            fputs(escape, stdout);
        else
            putchar(*at);
    }
}

static void put_line(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    put_text(text);
    puts(after);
}

static void put_flag(const struct swo_flag *flag)
{
    printf(".TP\n\\fB%s\\-\\-", strcmp(flag->name, "output") == 0 ? "\\-o\\fR, \\fB" : "");
    put_text(flag->name);
    put_line(flag->value ? "\\fR \\fI" : "", flag->value ? flag->value : "", "\\fR");
    put_line("", flag->help, "");
}

/* Those whose traits, under `mask`, are `traits`. */
static void put_flags(const struct swo_flag *flags, unsigned mask, unsigned traits)
{
    for (; flags && flags->name; flags++)
        if ((flags->traits & mask) == traits)
            put_flag(flags);
}

static void put_command(const struct swo_command *command)
{
    printf(".SS swoscope %s", command->name);
    put_line(command->operands[0] ? " " : "", command->operands, "");
    put_line("", command->summary,
             command->summary[strlen(command->summary) - 1] == '.' ? "" : ".");
    if (command->about)
        put_line("", command->about, "");
    if (command->traits & SWO_TAKES_SETTINGS)
        printf("It takes the CAPTURE SETTINGS%s.\n",
               command->traits & SWO_TAKES_CONNECTION ? " and the CONNECTION FLAGS" : "");
    if (command->traits & SWO_TAKES_QUERY)
        puts("It takes the QUERY FLAGS.");
    put_flags(command->flags, 0, 0);
    if (command->traits & SWO_TAKES_CSV)
        put_flag(&swo_csv_flag);
    put_line(".PP\n.RS 4\n.nf\n", command->example, "\n.fi\n.RE");
}

static void put_title(void)
{
    const char *epoch = getenv("SOURCE_DATE_EPOCH"); /* set for a reproducible build */
    time_t when = epoch ? strtoll(epoch, NULL, 10) : time(NULL);
    struct tm day = {0};
    gmtime_r(&when, &day);
    printf(".TH SWOSCOPE 1 %d-%02d-%02d \"swoscope " SWO_VERSION "\" \"User Commands\"\n",
           day.tm_year + 1900, day.tm_mon + 1, day.tm_mday);
}

static enum swo_status run(struct swo_args *args, struct swo_error *err)
{
    (void)args;
    (void)err;
    put_title();
    fputs(opening, stdout);
    puts(".SH COMMANDS\nEach takes these flags:");
    put_flags(swo_common_flags, 0, 0);
    for (const struct swo_command *const *command = swo_commands(); *command; command++)
        if (!((*command)->traits & SWO_HIDDEN))
            put_command(*command);
    puts(".SH CAPTURE SETTINGS\nWith a probe they are programmed into the core.\n"
         "For a stream that someone else configured, they describe it.");
    put_flags(swo_settings_flags(), SWO_FLAG_CONNECTION, 0);
    puts(".SH CONNECTION FLAGS");
    put_flags(swo_settings_flags(), SWO_FLAG_CONNECTION, SWO_FLAG_CONNECTION);
    puts(".SH VIEWS");
    for (const struct swo_view *const *view = swo_views(); *view; view++) {
        put_line(".TP\n.B ", (*view)->name, "");
        put_line("", (*view)->help, "");
    }
    puts(".SH QUERY FLAGS");
    put_flags(swo_query_flags(), 0, 0);
    fputs(closing, stdout);
    return SWO_OK;
}

const struct swo_command swo_command_manual = {
    .name = "manual",
    .summary = "Print the man page",
    .operands = "",
    .example = "swoscope manual | man -l -",
    .traits = SWO_HIDDEN,
    .run = run,
};
