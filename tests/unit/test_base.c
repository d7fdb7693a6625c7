#include "unit.h"

#include "base/figure.h"
#include "base/tally.h"
#include "base/text.h"
#include "base/unicode.h"
#include "base/units.h"

TEST(reads_rates_and_durations_as_people_type_them)
{
    static const char *const two_megahertz[] = {"2000000", "2M", "2MHz", "2000kHz", " 2 mhz "};
    double value;
    for (size_t i = 0; i < SWO_COUNT(two_megahertz); i++) {
        assert_true(swo_parse_rate(two_megahertz[i], &value));
        assert_near(value, 2e6, 0);
    }
    static const char *const wrong[] = {"", "fast", "-2M", "0", "inf", "0x10", "2 MHz x", "1e999"};
    for (size_t i = 0; i < SWO_COUNT(wrong); i++)
        assert_false(swo_parse_rate(wrong[i], &value));
    assert_true(swo_parse_duration("250ms", &value));
    assert_near(value, 0.25, 1e-15);
    assert_true(swo_parse_duration("2min", &value));
    assert_near(value, 120, 0);
    assert_string_equal(swo_show_count(843776).text, "843,776");
    assert_string_equal(swo_show_count(-1000).text, "-1,000");
}

/* The widths are those of Unicode's EastAsianWidth.txt. */
TEST(wide_characters_take_two_columns_and_marks_none)
{
    assert_int_equal(swo_text_width("a\u901a\u9053"), 5);
    assert_int_equal(swo_text_width("e\u0301\u00e9"), 2);
    size_t columns = 4;
    assert_int_equal(swo_text_fit("a\u901a\u9053", &columns), 4);
    assert_int_equal(columns, 3);
}

TEST(utf16_may_be_split_anywhere)
{
    static const char file[] = "\xff\xfe"
                               "A\0\x1a\x90\x3d\xd8\x00\xde";
    for (size_t cut = 0; cut < sizeof file; cut++) {
        struct swo_buffer text = {0};
        struct swo_unicode *unicode = swo_unicode_open(file, sizeof file - 1);
        swo_unicode_convert(unicode, file, cut, false, &text);
        swo_unicode_convert(unicode, file + cut, sizeof file - 1 - cut, true, &text);
        assert_string_equal(swo_buffer_text(&text), "A\u901a\U0001f600");
        swo_unicode_close(unicode);
        swo_buffer_free(&text);
    }
}

TEST(text_cannot_drive_a_terminal)
{
    static const char hostile[] = "a\033[2J\xc2\x9b\xff\xc3\xa9";
    struct swo_buffer out = {0};
    swo_text_append_printable(&out, hostile, sizeof hostile - 1);
    assert_string_equal(swo_buffer_text(&out), "a\\x1b[2J\\xc2\\x9b\\xff\xc3\xa9");
    swo_buffer_clear(&out);
    swo_text_append_utf8(&out, "\xed\xa0z", 3); /* the start of a surrogate */
    assert_string_equal(swo_buffer_text(&out), "\xef\xbf\xbd\xef\xbf\xbdz");
    swo_buffer_free(&out);
}

TEST(subtracting_a_lower_bound_gives_an_upper_bound)
{
    struct swo_figure sleep = swo_ranged(SWO_LOWER_BOUND, 400, 300, INFINITY, "lost");
    struct swo_figure load = swo_subtract(swo_exact(1), swo_divide(sleep, swo_exact(1000)));
    load = swo_clamp(load, 0, 1);
    assert_int_equal(load.quality, SWO_UPPER_BOUND);
    assert_near(load.value, 0.6, 1e-12);
    assert_near(load.high, 0.7, 1e-12);
    assert_near(load.low, 0, 0);
    assert_false(swo_available(swo_add(load, swo_unavailable("off"))));
}

TEST(proportion_matches_wilsons_published_example)
{
    /* Newcombe (1998), table II: 81 of 263. */
    struct swo_figure share = swo_proportion(81, 263);
    assert_near(share.low, 0.2553, 5e-5);
    assert_near(share.high, 0.3662, 5e-5);
}

TEST(tally_keeps_its_total_past_its_limit)
{
    struct swo_tally tally = {0};
    for (uint32_t i = 0; i < SWO_TALLY_LIMIT + 100; i++)
        swo_tally_add(&tally, 0x08000000 + 2 * i, 3);
    swo_tally_add(&tally, 0x08000000, 1);
    assert_int_equal(tally.used, SWO_TALLY_LIMIT);
    assert_int_equal(tally.spilled, 300);
    assert_int_equal(swo_tally_get(&tally, 0x08000000), 4);
    swo_tally_free(&tally);
}

TEST(damaged_fields_read_as_zero)
{
    struct swo_fields fields = {(const uint8_t *)"\x05\x41", 2, false};
    assert_int_equal(swo_get_bytes(&fields, 100).left, 0);
    assert_true(fields.damaged);
    assert_int_equal(swo_get_number(&fields), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_rates_and_durations_as_people_type_them),
        cmocka_unit_test(wide_characters_take_two_columns_and_marks_none),
        cmocka_unit_test(utf16_may_be_split_anywhere),
        cmocka_unit_test(text_cannot_drive_a_terminal),
        cmocka_unit_test(subtracting_a_lower_bound_gives_an_upper_bound),
        cmocka_unit_test(proportion_matches_wilsons_published_example),
        cmocka_unit_test(tally_keeps_its_total_past_its_limit),
        cmocka_unit_test(damaged_fields_read_as_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
