/* The result of `check` as text and as JUnit XML, in the same words. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "report/compare.h"

static void append_figure(struct swo_buffer *text, struct swo_figure figure, enum swo_unit unit)
{
    swo_buffer_printf(text, "%s", swo_show_figure(figure, unit).text);
    if (swo_available(figure))
        swo_buffer_printf(text, " (%s)", swo_show_range(figure, unit).text);
}

/* "1,380 (exact), against 1,200 (exact) in the baseline: +15.0 %" */
static void describe(const json_t *row, struct swo_buffer *text)
{
    struct swo_figure figure = swo_json_get_figure(row, "figure");
    struct swo_figure baseline = swo_json_get_figure(row, "baseline");
    const char *reason = swo_json_get_text(row, "reason");
    if (!swo_json_get_text(row, "operator")[0]) {
        swo_buffer_printf(text, "%s", reason);
        return;
    }
    append_figure(text, figure, swo_unit_of(row));
    if (swo_available(baseline)) {
        double relative = (figure.value - baseline.value) / fabs(baseline.value);
        swo_buffer_printf(text, ", against ");
        append_figure(text, baseline, swo_unit_of(row));
        swo_buffer_printf(text, " in the baseline");
        if (isfinite(relative) && !reason[0])
            swo_buffer_printf(text, ": %s", swo_show_relative(relative).text);
    }
    if (json_object_get(row, "limit_seconds"))
        swo_buffer_printf(text, ", against a limit of %s cycles",
                          swo_show_count(swo_json_get_figure(row, "limit").value).text);
    if (reason[0])
        swo_buffer_printf(text, "; %s", reason);
    if (strcmp(swo_json_get_text(row, "verdict"), "fail") == 0 &&
        swo_json_get_text(row, "explanation")[0])
        swo_buffer_printf(text, ". %s", swo_json_get_text(row, "explanation"));
}

struct look {
    const char *verdict, *label, *element;
    enum swo_colour colour;
};

static const struct look *look_of(const json_t *row)
{
    static const struct look looks[] = {
        {"pass", "PASS", NULL, SWO_GREEN},
        {"fail", "FAIL", "failure", SWO_RED},
        {NULL, "INCONCLUSIVE", "error", SWO_AMBER},
    };
    const struct look *look = looks;
    while (look->verdict && strcmp(look->verdict, swo_json_get_text(row, "verdict")) != 0)
        look++;
    return look;
}

static void print_verdict(FILE *out, const json_t *row, int width)
{
    const struct look *look = look_of(row);
    fprintf(out, "%s%-*s%s", swo_colour(out, look->colour), width, look->label,
            swo_colour(out, SWO_PLAIN));
}

void swo_report_check(FILE *out, const json_t *result)
{
    const json_t *checks = json_object_get(result, "checks");
    double undecided = swo_json_get_number(result, "inconclusive");
    int indent = undecided > 0 ? 14 : 6;
    for (size_t i = 0; i < json_array_size(checks); i++) {
        const json_t *row = json_array_get(checks, i);
        struct swo_buffer text = {0};
        describe(row, &text);
        print_verdict(out, row, indent);
        swo_text_print(out, swo_json_get_text(row, "rule"));
        fprintf(out, "\n%*s", indent + 2, "");
        swo_print_wrapped(out, (size_t)indent + 2, (size_t)indent + 2, swo_buffer_text(&text));
        swo_buffer_free(&text);
    }
    swo_print_notes(out, result);
    fputc('\n', out);
    print_verdict(out, result, 0);
    fprintf(out, ": %.0f passed, %.0f failed, %.0f inconclusive\n",
            swo_json_get_number(result, "passed"), swo_json_get_number(result, "failed"),
            undecided);
}

/* XML has no way to spell control characters, U+FFFE or U+FFFF. */
static void print_xml(FILE *out, const char *text)
{
    struct swo_buffer safe = {0};
    swo_text_append_printable(&safe, text, strlen(text));
    for (const char *at = swo_buffer_text(&safe); *at; at++) {
        if (strncmp(at, "\xef\xbf\xbe", 3) == 0 || strncmp(at, "\xef\xbf\xbf", 3) == 0) {
            fputs("\xef\xbf\xbd", out);
            at += 2;
        } else if (strchr("<>&\"\t", *at)) {
            fprintf(out, "&#%d;", *at);
        } else {
            fputc(*at, out);
        }
    }
    swo_buffer_free(&safe);
}

static void print_case(FILE *out, const json_t *row, const char *suite)
{
    const char *element = look_of(row)->element;
    struct swo_buffer text = {0};
    describe(row, &text);
    fputs("    <testcase classname=\"", out);
    print_xml(out, suite);
    fputs("\" name=\"", out);
    print_xml(out, swo_json_get_text(row, "rule"));
    fputs("\" time=\"0\">\n", out);
    if (element) {
        fprintf(out, "      <%s type=\"%s\" message=\"", element,
                swo_json_get_text(row, "verdict"));
        print_xml(out, swo_buffer_text(&text));
        fputs("\">", out);
    } else {
        fputs("      <system-out>", out);
    }
    print_xml(out, swo_buffer_text(&text));
    fprintf(out, "</%s>\n    </testcase>\n", element ? element : "system-out");
    swo_buffer_free(&text);
}

void swo_report_junit(FILE *out, const json_t *result, const char *suite)
{
    const json_t *checks = json_object_get(result, "checks");
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"", out);
    print_xml(out, suite);
    fprintf(out, "\" tests=\"%zu\" failures=\"%.0f\" errors=\"%.0f\" skipped=\"0\" time=\"0\">\n",
            json_array_size(checks), swo_json_get_number(result, "failed"),
            swo_json_get_number(result, "inconclusive"));
    for (size_t i = 0; i < json_array_size(checks); i++)
        print_case(out, json_array_get(checks, i), suite);
    fputs("  </testsuite>\n</testsuites>\n", out);
}
