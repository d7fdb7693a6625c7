#include <math.h>

#include "base/text.h"
#include "base/units.h"
#include "report/text.h"

static void print_samples(FILE *out, const json_t *row)
{
    double samples = swo_json_get_number(row, "samples");
    fprintf(out, "  %9s", samples > 0 ? swo_show_count(samples).text : "");
}

static void print_line(FILE *out, const json_t *row)
{
    print_samples(out, row);
    fprintf(out, "  %5.0f  ", swo_json_get_number(row, "line"));
    swo_text_print(out, swo_json_get_text(row, "text"));
    fputc('\n', out);
}

static void print_instruction(FILE *out, const json_t *row)
{
    double line = swo_json_get_number(row, "line");
    const char *callee = swo_json_get_text(row, "callee");
    const char *inlined = swo_json_get_text(row, "inlined");
    print_samples(out, row);
    if (isfinite(line))
        fprintf(out, "  %5.0f", line);
    else
        fprintf(out, "  %5s", "");
    fprintf(out, "  0x%08x  ", (unsigned)swo_json_get_number(row, "address"));
    swo_text_print(out, swo_json_get_text(row, "text"));
    fputs(callee[0] ? "  ; " : inlined[0] ? "  ; in " : "", out);
    swo_text_print(out, callee[0] ? callee : inlined);
    fputc('\n', out);
}

void swo_print_annotation(FILE *out, const json_t *summary)
{
    const json_t *lines = json_object_get(summary, "lines");
    const json_t *instructions = json_object_get(summary, "instructions");
    swo_print_heading(out, "%s: %s samples", swo_json_get_text(summary, "name"),
                      swo_show_count(swo_json_get_number(summary, "samples")).text);
    if (json_array_size(lines)) {
        fprintf(out, "\n  %9s  %5s  ", "samples", "line");
        swo_text_print(out, swo_json_get_text(summary, "file"));
        fputc('\n', out);
    }
    for (size_t i = 0; i < json_array_size(lines); i++)
        print_line(out, json_array_get(lines, i));
    fprintf(out, "\n  %9s  %5s  %-10s  %s\n", "samples", "line", "address", "instruction");
    for (size_t i = 0; i < json_array_size(instructions); i++)
        print_instruction(out, json_array_get(instructions, i));
}
