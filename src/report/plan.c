#include "report/plan.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "chip/capabilities.h"
#include "report/print.h"

#define TEXT swo_json_get_text
#define NUMBER swo_json_get_number

/* A coloured mark, then wrapped text under a hanging indent. */
static void print_marked(FILE *out, enum swo_colour colour, const char *mark, const char *text)
{
    fprintf(out, "  %s%-7s%s", swo_colour(out, colour), mark, swo_colour(out, SWO_PLAIN));
    swo_print_wrapped(out, 9, 9, text);
}

static void print_chip(FILE *out, const json_t *result)
{
    const char *device = TEXT(result, "device"), *pin = TEXT(result, "swo_pin");
    swo_print_heading(out, "%s%s%s", device, device[0] ? ": " : "", TEXT(result, "core"));
    swo_print_field(out, "Capabilities", "%s", TEXT(result, "capability_line"));
    if (json_object_get(result, "cpuid"))
        swo_print_field(out, "Core", "%s %s, %s (CPUID 0x%08X)", TEXT(result, "core"),
                        TEXT(result, "revision"), TEXT(result, "architecture"),
                        (unsigned)NUMBER(result, "cpuid"));
    swo_print_field(out, "Comparators", "%.0f", NUMBER(result, "comparators"));
    if (pin[0])
        swo_print_field(out, "SWO pin", "%s", pin);
}

static void print_controls(FILE *out, const json_t *result)
{
    fputc('\n', out);
    struct swo_table *table = swo_table_create("Control|Available|Why not");
    for (unsigned id = 0; id < SWO_CONTROL_COUNT; id++) {
        const json_t *control =
            json_object_get(json_object_get(result, "controls"), swo_control_name(id));
        swo_table_cell(table, "%s", swo_control_label(id));
        swo_table_cell(table, "%s", swo_json_get_bool(control, "available") ? "yes" : "no");
        swo_table_cell(table, "%s", TEXT(control, "reason"));
    }
    swo_table_print(table, out);
}

static void print_budget(FILE *out, const json_t *budget)
{
    fputc('\n', out);
    struct swo_table *table = swo_table_create("Source|>Bytes/s|>Of the pin|From");
    size_t i;
    const json_t *row;
    json_array_foreach (json_object_get(budget, "sources"), i, row) {
        swo_table_cell(table, "%s", TEXT(row, "source"));
        swo_table_cell(table, "%s", swo_show_count(round(NUMBER(row, "bytes_per_second"))).text);
        swo_table_cell(table, "%s", swo_show_share(NUMBER(row, "share")).text);
        swo_table_cell(table, "%s", TEXT(row, "assumption"));
    }
    swo_table_print(table, out);
    double share = NUMBER(budget, "share");
    fprintf(out, "\n  %sPin budget: %s/s of %s/s, %s%s%s\n",
            swo_colour(out, swo_load_colour(share)),
            swo_show_bytes(NUMBER(budget, "bytes_per_second")).text,
            swo_show_bytes(NUMBER(budget, "capacity")).text, swo_show_share(share).text,
            swo_json_get_bool(budget, "will_overflow") ? ": the pin will overflow" : "",
            swo_colour(out, SWO_PLAIN));
}

static void print_intervals(FILE *out, const json_t *intervals)
{
    size_t count = json_array_size(intervals), first = 0;
    while (first < count && !swo_json_get_bool(json_array_get(intervals, first), "fits"))
        first++;
    if (first == 0)
        fputs("  The pin can carry PC samples at any interval.\n", out);
    else if (first == count)
        fputs("  The pin cannot carry PC samples at any interval, from 64 to 16384 cycles.\n", out);
    else
        fprintf(out,
                "  The pin cannot carry PC samples at intervals of 64 to %.0f cycles; %.0f is the "
                "shortest that fits.\n",
                NUMBER(json_array_get(intervals, first - 1), "cycles"),
                NUMBER(json_array_get(intervals, first), "cycles"));
}

static void print_proposals(FILE *out, const json_t *proposals)
{
    if (!json_array_size(proposals))
        return;
    fputc('\n', out);
    struct swo_table *table = swo_table_create("Settings that fit|>Of the pin|Gives");
    size_t i;
    const json_t *row;
    json_array_foreach (proposals, i, row) {
        swo_table_cell(table, "%s", TEXT(row, "flags"));
        swo_table_cell(table, "%s", swo_show_share(NUMBER(row, "share")).text);
        swo_table_cell(table, "%s", TEXT(row, "effect"));
    }
    swo_table_print(table, out);
}

static void print_registers(FILE *out, const json_t *registers)
{
    fputc('\n', out);
    struct swo_table *table = swo_table_create("Register|Address|Value|Mask|Purpose");
    size_t i;
    const json_t *row;
    json_array_foreach (registers, i, row) {
        swo_table_cell(table, "%s", TEXT(row, "name"));
        swo_table_cell(table, "0x%08X", (unsigned)NUMBER(row, "address"));
        swo_table_cell(table, "0x%08X", (unsigned)NUMBER(row, "value"));
        swo_table_cell(table, "0x%08X", (unsigned)NUMBER(row, "mask"));
        swo_table_cell(table, "%s", TEXT(row, "purpose"));
    }
    swo_table_print(table, out);
}

static void print_refusals(FILE *out, const json_t *refusals)
{
    size_t i;
    const json_t *row;
    json_array_foreach (refusals, i, row) {
        fputs(i ? "" : "\nA capture would refuse these settings:\n", out);
        print_marked(out, SWO_RED, "no", TEXT(row, "message"));
        print_marked(out, SWO_PLAIN, "fix", TEXT(row, "hint"));
    }
}

void swo_report_plan(FILE *out, const json_t *plan, bool registers)
{
    double pin_hz = NUMBER(plan, "swo_hz");
    print_chip(out, plan);
    swo_print_field(out, "Level", "%s", TEXT(plan, "level"));
    swo_print_field(out, "Profile", "%s", TEXT(plan, "profile_line"));
    if (pin_hz > 0)
        swo_print_field(out, "Pin rate", "%s, %s, from a trace clock of %s",
                        swo_show_rate(pin_hz).text,
                        strcmp(TEXT(plan, "protocol"), "nrz") == 0 ? "NRZ" : "Manchester",
                        swo_show_rate(NUMBER(plan, "trace_clock_hz")).text);
    print_controls(out, plan);
    if (pin_hz > 0) {
        print_budget(out, json_object_get(plan, "budget"));
        print_intervals(out, json_object_get(plan, "intervals"));
    }
    print_proposals(out, json_object_get(plan, "proposals"));
    if (registers)
        print_registers(out, json_object_get(plan, "registers"));
    swo_print_notes(out, plan);
    print_refusals(out, json_object_get(plan, "refusals"));
}

void swo_report_scan(FILE *out, const json_t *scan)
{
    print_chip(out, scan);
    swo_print_field(out, "Probe", "%s", TEXT(scan, "probe"));
    print_controls(out, scan);
    swo_print_notes(out, scan);
}

void swo_report_doctor(FILE *out, const json_t *result)
{
    size_t i, faults = 0;
    const json_t *check;
    json_array_foreach (json_object_get(result, "checks"), i, check) {
        bool ok = swo_json_get_bool(check, "ok");
        faults += !ok;
        print_marked(out, ok ? SWO_GREEN : SWO_RED, ok ? "ok" : "FAULT", TEXT(check, "finding"));
        if (TEXT(check, "fix")[0])
            print_marked(out, ok ? SWO_DIM : SWO_BOLD, ok ? "" : "fix", TEXT(check, "fix"));
    }
    if (faults)
        fprintf(out, "\n%zu %s found.\n", faults, faults == 1 ? "fault" : "faults");
    else
        fputs("\nNo fault found.\n", out);
}
