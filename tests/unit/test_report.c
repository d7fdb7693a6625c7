/* Figures, tables, CSV and notes as people and spreadsheets get them. */
#include "report/compare.h"
#include "report/text.h"
#include "unit.h"

static char printed[4096];

static FILE *begin_printing(void)
{
    return fmemopen(printed, sizeof printed, "w");
}

/* With ' for ", to spare the escapes. */
static json_t *parse(const char *text)
{
    char *copy = swo_strdup(text);
    for (char *quote; (quote = strchr(copy, '\''));)
        *quote = '"';
    json_t *json = json_loads(copy, 0, NULL);
    assert_non_null(json);
    free(copy);
    return json;
}

TEST(a_printed_range_still_holds_the_truth)
{
    static const struct {
        struct swo_figure figure;
        enum swo_unit unit;
        const char *value, *range;
    } cases[] = {
        {{1200, 1200, 1200, SWO_EXACT, NULL}, SWO_UNIT_COUNT, "1,200", "exact"},
        {{1200, 1200, 1200, SWO_ESTIMATE, NULL}, SWO_UNIT_COUNT, "1,200", "on an assumption"},
        {{1024, 769, 1279, SWO_BOUNDED, NULL}, SWO_UNIT_COUNT, "1,024", "±255"},
        {{0.5, 0.41199, INFINITY, SWO_LOWER_BOUND, NULL},
         SWO_UNIT_SHARE,
         "at least 41.1 %",
         "41.1 % or more"},
        {{0.6, 0.5559, 0.6601, SWO_UPPER_BOUND, NULL},
         SWO_UNIT_RATIO,
         "at most 0.661",
         "0.555 to 0.661"},
        {{NAN, -INFINITY, INFINITY, SWO_UNAVAILABLE, NULL}, SWO_UNIT_COUNT, "unavailable", ""},
    };
    for (size_t i = 0; i < SWO_COUNT(cases); i++) {
        assert_string_equal(swo_show_figure(cases[i].figure, cases[i].unit).text, cases[i].value);
        assert_string_equal(swo_show_range(cases[i].figure, cases[i].unit).text, cases[i].range);
    }
}

TEST(a_table_takes_its_headings_and_units_from_the_declaration)
{
    json_t *rows = parse("[{'name': 'TIM2', 'enters': 1500, 'share': 0.125, 'max_cycles':"
                         " {'value': 300, 'low': 297, 'high': null, 'quality': 'lower_bound'}}]");
    FILE *out = begin_printing();
    swo_print_metric_rows(
        out, "Name", "exceptions", rows,
        (const char *const[]){"enters", "share", "max_cycles", "min_cycles", NULL});
    fclose(out);
    assert_string_equal(printed, "  Name  Entries     CPU    Max  Min\n"
                                 "  TIM2    1,500  12.5 %  >=297    -\n");
    json_decref(rows);
}

TEST(a_note_names_only_the_figures_that_are_bounds)
{
    json_t *summary =
        parse("{'cpu_load': {'value': 0.1, 'low': 0, 'high': 0.3, 'quality': 'estimate'},"
              " 'breakdown': {'cpi': {'value': 0, 'quality': 'lower_bound'}},"
              " 'counters': {'cpi': {'count': {'value': 0, 'quality': 'lower_bound'}}},"
              " 'ipc': {'value': 1, 'low': 0, 'high': 1, 'quality': 'upper_bound'}}");
    char *text = swo_metric_describe_bounds("", summary);
    assert_string_equal(text, "These read too low: CPI stalls. These read too high: IPC.");
    free(text);
    json_decref(summary);
}

TEST(csv_keeps_a_formula_as_text_and_a_figure_whole)
{
    json_t *rows = parse("[{'name': '=a,b', 'share': {'value': 0.5, 'low': 0.25, 'high': null,"
                         " 'quality': 'lower_bound'}}]");
    FILE *out = begin_printing();
    swo_print_csv_table(out, rows);
    fclose(out);
    assert_contains(printed, "name,share,share_low,share_high,share_quality");
    assert_contains(printed, "\"'=a,b\",0.5,0.25,,lower_bound");
    json_decref(rows);
}

TEST(an_incident_is_a_failure_in_junit_and_leads_a_diff)
{
    json_t *result = parse(
        "{'failed': 1, 'inconclusive': 0, 'after': {'incidents': [{'text': 'HardFault at 50 ms'}]},"
        " 'checks': [{'rule': 'no a<b>', 'verdict': 'fail', 'reason': 'it & more'}]}");
    FILE *out = begin_printing();
    swo_report_junit(out, result, "suite");
    fclose(out);
    assert_contains(printed, "name=\"no a&#60;b&#62;\"");
    assert_contains(printed, "<failure type=\"fail\" message=\"it &#38; more\">");
    out = begin_printing();
    swo_report_diff(out, result, false);
    fclose(out);
    assert_ptr_equal(strstr(printed, "The later firmware failed\n  HardFault at 50 ms\n"), printed);
    json_decref(result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_printed_range_still_holds_the_truth),
        cmocka_unit_test(a_table_takes_its_headings_and_units_from_the_declaration),
        cmocka_unit_test(a_note_names_only_the_figures_that_are_bounds),
        cmocka_unit_test(csv_keeps_a_formula_as_text_and_a_figure_whole),
        cmocka_unit_test(an_incident_is_a_failure_in_junit_and_leads_a_diff),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
