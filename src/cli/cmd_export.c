#include <signal.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "cli/recording_args.h"
#include "export/destination.h"
#include "export/export.h"
#include "os/path.h"
#include "os/signals.h"
#include "os/terminal.h"
#include "report/print.h"

static const char *volatile unfinished_path;

static void remove_unfinished(int number)
{
    if (unfinished_path)
        swo_path_remove(unfinished_path);
    raise(number);
}

static enum swo_status check_usage(const struct swo_args *args,
                                   const struct swo_export_format *format, const char *path,
                                   struct swo_error *err)
{
    SWO_TRY(swo_args_spare_inputs(args, "-o", path, err));
    const char *vcd_flag = swo_args_text(args, "timescale")      ? "timescale"
                           : swo_args_switch(args, "wires-only") ? "wires-only"
                                                                 : NULL;
    if (vcd_flag && strcmp(format->name, "vcd") != 0)
        return swo_fail_hint(err, SWO_BAD_INPUT, "usage", "leave it out",
                             "--%s is for --format vcd", vcd_flag);
    if (strcmp(path, "-") == 0 && args->output == SWO_OUTPUT_JSON)
        return swo_fail_hint(err, SWO_BAD_INPUT, "usage", "leave out --json, or give -o a file",
                             "--json and -o - would both write to the standard output");
    return SWO_OK;
}

static void print_result(const struct swo_args *args, const struct swo_export_format *format,
                         const char *path, const struct swo_export *export)
{
    long bytes = export->out == stdout ? -1 : ftell(export->out);
    swo_json_set_text(export->result, "output", path);
    swo_json_set_text(export->result, "format", format->name);
    swo_json_set(export->result, "bytes", bytes < 0 ? json_null() : json_integer(bytes));
    if (args->output == SWO_OUTPUT_JSON) {
        swo_print_json(stdout, export->result);
        return;
    }
    swo_print_notes(stderr, export->result);
    if (bytes > 0) {
        swo_print_heading(stdout, "Wrote %s: %s", path, swo_show_bytes((double)bytes).text);
        puts(format->reader);
    }
}

static enum swo_status write_to(const struct swo_args *args, const struct swo_export_format *format,
                                const char *path, struct swo_export *export, struct swo_error *err)
{
    struct swo_destination destination;
    swo_on_stop_request(remove_unfinished, SWO_STOP_ONCE);
    enum swo_status status =
        swo_destination_open(&destination, path, swo_args_switch(args, "force"), err);
    unfinished_path = destination.draft.partial_path;
    export->out = destination.out;
    if (status == SWO_OK && format->binary && swo_is_terminal(export->out))
        status = swo_fail_hint(err, SWO_BAD_INPUT, "usage", "give -o a file, or use a pipe",
                               "%s is binary, and would garble the terminal", format->name);
    if (status == SWO_OK)
        status = swo_export_run(export, format, err);
    unfinished_path = NULL;
    if (status == SWO_OK)
        status = swo_destination_publish(&destination, err);
    if (status == SWO_OK)
        print_result(args, format, path, export);
    swo_destination_close(&destination);
    return status;
}

static enum swo_status run(struct swo_args *args, struct swo_error *err)
{
    const char *name, *path;
    const struct swo_export_format *format = NULL;
    SWO_TRY(swo_args_require(args, "format", &name, err));
    SWO_TRY(swo_export_format_find(name, &format, err));
    SWO_TRY(swo_args_require(args, "output", &path, err));
    SWO_TRY(check_usage(args, format, path, err));
    struct swo_export export = {.timescale = swo_args_text(args, "timescale"),
                                .wires_only = swo_args_switch(args, "wires-only")};
    struct swo_query query;
    SWO_TRY(swo_args_open_recording(args, &export.recording, &query, err));
    export.window = query.window;
    export.title = swo_path_name(swo_args_text(args, "recording"));
    export.result = swo_json_result();
    enum swo_status status = write_to(args, format, path, &export, err);
    json_decref(export.result);
    swo_recording_close(export.recording);
    return status;
}

static const struct swo_flag flags[] = {
    {"format", "perfetto|speedscope|pprof|callgrind|folded|vcd|html|raw",
     "perfetto or vcd for a timeline; speedscope, pprof, callgrind or folded for a profile; html "
     "for a report; raw for the pin's bytes.",
     0},
    {"output", "FILE", "The file to write. '-' is the standard output.", 0},
    {"force", NULL, "Replace the file if it exists.", SWO_FLAG_NEEDS_TRUST},
    {"from", "TIME", "Start of the window, such as 1.5s, 250ms or 40000cycles.", 0},
    {"to", "TIME", "End of the window, which it leaves out.", 0},
    {"timescale", "TICK", "vcd: such as 1us or 10ns. Default: fine enough for a cycle.", 0},
    {"wires-only", NULL, "vcd: leave out values and counts, which PulseView cannot read.", 0},
    SWO_RECORDING_FLAGS,
    {0},
};

const struct swo_command swo_command_export = {
    .name = "export",
    .summary = "Write a recording for another tool, or as a report",
    .operands = "--recording FILE --format NAME -o FILE",
    .about = "Totals equal those of query, and nothing is drawn across a gap. A file appears whole "
             "or not at all.",
    .example =
        "swoscope export --recording run.swodb --format html -o report.html\n"
        "swoscope export --recording run.swodb --format perfetto --from 1s --to 2s -o "
        "run.json\n"
        "swoscope export --recording run.swodb --format folded -o - | flamegraph.pl >run.svg",
    .flags = flags,
    .run = run,
};
