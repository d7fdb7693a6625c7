/* Rules, and the gate on streams whose figures are known by arithmetic. */
#include "compare/check.h"
#include "recording_fixture.h"

static const struct swo_figure ten_to_twenty = {15, 10, 20, SWO_BOUNDED, NULL};

TEST(a_rule_is_decided_by_both_whole_ranges)
{
    static const struct {
        const char *rule;
        enum swo_outcome outcome;
    } cases[] = {
        {"x < 21", SWO_PASS},         {"x < 20", SWO_UNDECIDED},  {"x < 10", SWO_FAIL},
        {"x <= 20", SWO_PASS},        {"x <= 10", SWO_UNDECIDED}, {"x > 20", SWO_FAIL},
        {"x >= 1000%", SWO_PASS},     {"x == 15", SWO_UNDECIDED}, {"x != 9", SWO_PASS},
        {"f<a, 8>::g = 9", SWO_FAIL},
    };
    for (size_t i = 0; i < SWO_COUNT(cases); i++) {
        struct swo_rule rule;
        assert_ok(swo_rule_parse(cases[i].rule, &rule, &err));
        if (swo_rule_decide(ten_to_twenty, rule.relation, swo_exact(rule.limit)) !=
            cases[i].outcome)
            fail_msg("%s", cases[i].rule);
        free(rule.name);
    }
    assert_int_equal(swo_rule_decide(swo_unavailable(""), SWO_UNEQUAL, swo_exact(1)),
                     SWO_UNDECIDED);
}

TEST(loss_opens_the_side_that_the_declaration_names)
{
    struct swo_figure most =
        swo_metric_after_loss(swo_metric("exceptions", "max_cycles"), ten_to_twenty, "");
    assert_true(most.quality == SWO_LOWER_BOUND && most.low == 10 && isinf(most.high));
    struct swo_figure least =
        swo_metric_after_loss(swo_metric("exceptions", "min_cycles"), ten_to_twenty, "");
    assert_true(least.quality == SWO_UPPER_BOUND && least.low == 0 && least.high == 20);
    assert_int_equal(
        swo_metric_after_loss(swo_metric("", "packets.overflow"), swo_exact(3), "").quality,
        SWO_EXACT);
    assert_int_equal(
        swo_metric_after_loss(swo_metric("", "packets.sync"), swo_exact(3), "").quality,
        SWO_LOWER_BOUND);
}

/* Judges one rule, or none, and returns the first row until the next call. */
static const json_t *judge(struct swo_recording *recording, struct swo_window window,
                           const char *rule, enum swo_status expected)
{
    static json_t *result;
    json_decref(result);
    struct swo_catalogue catalogue;
    assert_ok(swo_catalogue_load(&catalogue, recording, window, &err));
    struct swo_check check = {
        .pair.after = &catalogue, .rules = {&rule, rule != NULL}, .max_loss = 0.01};
    assert_ok(swo_check_run(&check, &result, &err));
    swo_catalogue_free(&catalogue);
    if (swo_check_status(result) != expected)
        fail_msg("%s", json_dumps(result, 0));
    return json_array_get(json_object_get(result, "checks"), 0);
}

TEST(a_limit_in_time_uses_the_clock_of_each_run)
{
    struct fixture fixture;
    fixture_begin(&fixture, at_4_mhz);
    fixture_ticks(&fixture, 50, 380); /* 95 us */
    fixture_break(&fixture, SWO_BREAK_CLOCK_CHANGE, 501000, 2000000);
    fixture_ticks(&fixture, 50, 297); /* 148.5 us */
    struct swo_recording *recording = fixture_open(&fixture);
    const char *rule = "exceptions.SysTick.max_cycles < 100us";
    assert_near(
        swo_json_get_figure(judge(recording, SWO_WHOLE, rule, SWO_FAULT_FOUND), "figure").low,
        148.5e-6, 1e-9);
    judge(recording, (struct swo_window){0, 400000}, rule, SWO_OK);
    judge(recording, (struct swo_window){600000, UINT64_MAX}, rule, SWO_FAULT_FOUND);
    judge(recording, (struct swo_window){600000, UINT64_MAX},
          "exceptions.SysTick.max_cycles < 149us", SWO_OK);
    swo_recording_close(recording);
}

TEST(a_reset_fails_where_it_falls)
{
    struct fixture fixture;
    fixture_begin(&fixture, at_4_mhz);
    fixture_ticks(&fixture, 40, 300);
    fixture_break(&fixture, SWO_BREAK_RESET, 420000, 0);
    fixture_ticks(&fixture, 40, 300);
    struct swo_recording *recording = fixture_open(&fixture);
    const json_t *row = judge(recording, SWO_WHOLE, NULL, SWO_FAULT_FOUND);
    assert_string_equal(swo_json_get_text(row, "name"), "incidents.reset");
    assert_contains(swo_json_get_text(row, "reason"), "between 100 ms and 105 ms");
    judge(recording, (struct swo_window){500000, UINT64_MAX}, NULL, SWO_OK);
    judge(recording, (struct swo_window){0, 390000}, NULL, SWO_OK);
    judge(recording, (struct swo_window){0, 415000}, NULL, SWO_INCONCLUSIVE);
    swo_recording_close(recording);
}

TEST(no_more_samples_are_lost_in_a_break_than_were_due)
{
    struct fixture fixture;
    fixture_begin(&fixture,
                  (const char *[]){"clock", "4M", "timestamps", "1", "pc-interval", "1024", NULL});
    for (int run = 0; run < 2; run++) {
        for (int i = 0; i < 100; i++)
            fixture_hex(&fixture, "17 00 01 00 08 C0 FF 07"); /* a sample, 1,024 cycles on */
        if (!run)
            fixture_break(&fixture, SWO_BREAK_RESET, 400 * 1024, 0);
    }
    struct swo_recording *recording = fixture_open(&fixture);
    struct swo_catalogue catalogue;
    assert_ok(swo_catalogue_load(&catalogue, recording, SWO_WHOLE, &err));
    const json_t *overview = swo_catalogue_view(&catalogue, "overview");
    assert_near(swo_json_get_number(json_object_get(overview, "pc_samples"), "lost"), 300, 2);
    swo_catalogue_free(&catalogue);
    swo_recording_close(recording);
}

TEST(a_lone_fault_packet_among_noise_is_inconclusive)
{
    struct fixture fixture;
    fixture_begin(&fixture, at_4_mhz);
    fixture_ticks(&fixture, 40, 300);
    fixture_hex(&fixture, "0E 03 10");
    fixture_ticks(&fixture, 40, 300);
    struct swo_sink sink = swo_writer_sink(fixture.writer);
    assert_ok(sink.sideband(
        sink.context, &(struct swo_sideband){.kind = SWO_SIDEBAND_LOSS, .cycles = SWO_NO_CYCLES},
        &err));
    fixture_ticks(&fixture, 40, 300);
    struct swo_recording *recording = fixture_open(&fixture);
    assert_string_equal(
        swo_json_get_text(judge(recording, SWO_WHOLE, NULL, SWO_INCONCLUSIVE), "name"),
        "incidents.HardFault");
    swo_recording_close(recording);
}

TEST(a_capture_that_was_cut_short_passes_only_in_a_window_that_it_covers)
{
    struct fixture fixture;
    fixture_begin(&fixture, at_4_mhz);
    fixture_ticks(&fixture, 240, 300);
    assert_ok(swo_writer_set_fact(fixture.writer, "ended", "the probe was unplugged", &err));
    struct swo_recording *recording = fixture_open(&fixture);
    const char *rule = "exceptions.SysTick.max_cycles < 400";
    assert_contains(
        swo_json_get_text(judge(recording, SWO_WHOLE, rule, SWO_INCONCLUSIVE), "reason"),
        "cut short after 600 ms: the probe was unplugged");
    judge(recording, (struct swo_window){0, 2000000}, rule, SWO_OK);
    judge(recording, SWO_WHOLE, "exceptions.SysTick.max_cycles < 200", SWO_FAULT_FOUND);
    swo_recording_close(recording);
}

TEST(one_overflow_is_dated_and_the_window_that_is_offered_passes)
{
    struct fixture fixture;
    fixture_begin(&fixture, at_4_mhz);
    fixture_ticks(&fixture, 1, 300);
    fixture_hex(&fixture, "70");
    fixture_ticks(&fixture, 200, 300);
    struct swo_recording *recording = fixture_open(&fixture);
    const char *rule = "exceptions.SysTick.max_cycles < 400";
    const char *reason =
        swo_json_get_text(judge(recording, SWO_WHOLE, rule, SWO_INCONCLUSIVE), "reason");
    assert_contains(reason, "between 2.5ms and");
    char from[32];
    assert_int_equal(sscanf(strstr(reason, "--from"), "--from %31s", from), 1);
    struct swo_query query = swo_query_all();
    assert_ok(swo_query_set(&query, recording, "from", from, &err));
    judge(recording, query.window, rule, SWO_OK);
    swo_recording_close(recording);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rule_is_decided_by_both_whole_ranges),
        cmocka_unit_test(loss_opens_the_side_that_the_declaration_names),
        cmocka_unit_test(a_limit_in_time_uses_the_clock_of_each_run),
        cmocka_unit_test(a_reset_fails_where_it_falls),
        cmocka_unit_test(no_more_samples_are_lost_in_a_break_than_were_due),
        cmocka_unit_test(a_lone_fault_packet_among_noise_is_inconclusive),
        cmocka_unit_test(a_capture_that_was_cut_short_passes_only_in_a_window_that_it_covers),
        cmocka_unit_test(one_overflow_is_dated_and_the_window_that_is_offered_passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
