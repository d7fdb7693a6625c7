#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "report/text.h"
#include "settings/settings.h"

/* Frames that repeat, as in runaway recursion, take one line. */
static void print_backtrace(FILE *out, const json_t *frames)
{
    struct swo_table *table = swo_table_create("Function|Line|Address|");
    for (size_t i = 0, repeats; i < json_array_size(frames); i += repeats) {
        const json_t *frame = json_array_get(frames, i);
        for (repeats = 1; json_equal(frame, json_array_get(frames, i + repeats));)
            repeats++;
        const char *file = swo_json_get_text(frame, "file"), *slash = strrchr(file, '/');
        const char *function = swo_json_get_text(frame, "function");
        const char *kind = swo_json_get_text(frame, "kind");
        double address = swo_json_get_number(frame, "address");
        swo_table_cell(table, "%s", function[0] ? function : "(unknown)");
        if (file[0])
            swo_table_cell(table, "%s:%.0f", slash ? slash + 1 : file,
                           swo_json_get_number(frame, "line"));
        else
            swo_table_cell(table, "%s", "");
        swo_table_cell(table, "%s", isfinite(address) ? swo_show_address(address).text : "");
        if (repeats > 1)
            swo_table_cell(table, "%zu times", repeats);
        else
            swo_table_cell(table, "%s", swo_is_listed(kind, "call unknown") || !i ? "" : kind);
    }
    swo_table_print(table, out);
}

static void print_before(FILE *out, const json_t *events)
{
    if (!json_array_size(events))
        return;
    struct swo_table *table = swo_table_create(">Time|Last events before it");
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        swo_table_cell(
            table, "%s",
            swo_show_number(swo_json_get_number(event, "seconds"), SWO_UNIT_SECONDS).text);
        swo_table_cell(table, "%s", swo_json_get_text(event, "description"));
    }
    fputc('\n', out);
    swo_table_print(table, out);
}

static void print_fault(FILE *out, const json_t *fault)
{
    double seconds = swo_json_get_number(fault, "seconds"), pc = swo_json_get_number(fault, "pc");
    swo_print_heading(out, "%s%s%s", swo_json_get_text(fault, "name"),
                      !isfinite(seconds)                        ? ""
                      : swo_json_get_bool(fault, "approximate") ? ", noticed at "
                                                                : " at ",
                      isfinite(seconds) ? swo_show_seconds(seconds).text : "");
    swo_print_field(out, "Cause", "%s", swo_json_get_text(fault, "explanation"));
    struct swo_buffer bits = {0};
    const json_t *causes = json_object_get(fault, "causes");
    for (size_t i = 0; i < json_array_size(causes); i++)
        swo_buffer_printf(&bits, "%s%s", i ? ", " : "",
                          json_string_value(json_array_get(causes, i)));
    if (bits.size)
        swo_print_field(out, "Status bits", "%s", swo_buffer_text(&bits));
    swo_buffer_free(&bits);
    if (isfinite(pc))
        swo_print_field(out, swo_json_get_bool(fault, "imprecise") ? "Near" : "Instruction",
                        "%s  %s", swo_show_address(pc).text,
                        swo_json_get_text(fault, "instruction"));
    if (swo_json_get_text(fault, "task")[0])
        swo_print_field(out, "Task", "%s", swo_json_get_text(fault, "task"));
    if (json_array_size(json_object_get(fault, "stack"))) {
        fputc('\n', out);
        print_backtrace(out, json_object_get(fault, "stack"));
    }
    print_before(out, json_object_get(fault, "before"));
}

void swo_print_faults(FILE *out, const json_t *summary)
{
    const json_t *faults = json_object_get(summary, "faults");
    if (!json_array_size(faults))
        fputs("No fault was seen.\n", out);
    for (size_t i = 0; i < json_array_size(faults); i++) {
        fputs(i ? "\n" : "", out);
        print_fault(out, json_array_get(faults, i));
    }
}
