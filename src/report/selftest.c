#include "report/selftest.h"

#include <math.h>

#include "base/units.h"
#include "report/print.h"

#define TEXT swo_json_get_text
#define TEXT_COLUMN 33

static void print_rate(FILE *out, const char *label, double hz)
{
    swo_print_field(out, label, "%s", isnan(hz) ? "none known" : swo_show_rate(hz).text);
}

static void print_line(FILE *out, enum swo_colour colour, const char *mark, const char *id,
                       const char *text)
{
    fprintf(out, "  %s%-9s%s%-22s", swo_colour(out, colour), mark, swo_colour(out, SWO_PLAIN), id);
    swo_print_wrapped(out, TEXT_COLUMN, TEXT_COLUMN, text);
}

void swo_report_selftest(FILE *out, const json_t *result)
{
    const char *family = TEXT(result, "family");
    swo_print_heading(out, "swoscope %s selftest", TEXT(result, "version"));
    swo_print_field(out, "Chip", "%s%s%s (CPUID 0x%08X)", family, family[0] ? ", " : "",
                    TEXT(result, "core"), (unsigned)swo_json_get_number(result, "cpuid"));
    swo_print_field(out, "Probe", "%s", TEXT(result, "probe"));
    print_rate(out, "Clock", swo_json_get_number(result, "clock_hz"));
    print_rate(out, "Pin", swo_json_get_number(result, "swo_hz"));
    fputc('\n', out);

    size_t i, passed = 0, failed = 0;
    const json_t *checks = json_object_get(result, "checks"), *check;
    json_array_foreach (checks, i, check) {
        const json_t *ok = json_object_get(check, "ok");
        const char *id = TEXT(check, "id"), *measured = TEXT(check, "measured");
        passed += json_is_true(ok);
        failed += json_is_false(ok);
        if (json_is_false(ok)) {
            print_line(out, SWO_RED, "FAILED", id, measured);
            print_line(out, SWO_PLAIN, "", "  expected", TEXT(check, "expected"));
        } else {
            print_line(out, json_is_true(ok) ? SWO_GREEN : SWO_DIM,
                       json_is_true(ok) ? "ok" : "untried", id, measured);
        }
    }
    fprintf(out, "\n%zu passed, %zu failed, %zu could not be tried.\n", passed, failed,
            json_array_size(checks) - passed - failed);
    if (failed)
        fputs("Please paste this into a bug report. It holds no serial number or path.\n", out);
}
