/* libswoscope, through its public header. Expected values are worked from Arm's manual. */
#include <inttypes.h>
#include <unistd.h>

#include "store/writer.h"
#include "swoscope/swoscope.h"
#include "unit.h"

struct log {
    char text[512];
    unsigned left; /* events still wanted */
};

static bool describe(void *context, const swoscope_event *event)
{
    struct log *log = context;
    size_t used = strlen(log->text);
    if (event->kind == SWOSCOPE_LOCAL_TIMESTAMP)
        return true;
    uint32_t meaning = event->flags & (SWOSCOPE_WRITE | SWOSCOPE_ASLEEP | SWOSCOPE_PROHIBITED);
    snprintf(log->text + used, sizeof log->text - used, "%s %u %" PRIx64 " f%x @%" PRId64 "; ",
             swoscope_kind_name(event->kind), event->id, event->value, meaning,
             event->flags & SWOSCOPE_UNTIMED ? -1 : (int64_t)event->cycle);
    return --log->left > 0;
}

#define BYTES(text) text, sizeof(text) - 1

static const struct {
    const char *setting, *bytes;
    size_t size;
    const char *want;
} cases[] = {
    {NULL, BYTES("\x01\x41\xc0\xbf\xb8\x02"), "stimulus 0 41 f0 @40000; "},
    {"timestamps=4", BYTES("\xf9\x43\x30"), "stimulus 31 43 f0 @13; "},
    {NULL, BYTES("\x0e\x2c\x11\x10"), "exception 300 1 f0 @2; "},
    {NULL, BYTES("\x15\x00\x15\xff\x17\x00\x00\x00\x00\x70"),
     "pc_sample 0 0 f10 @-1; pc_sample 0 0 f20 @-1; pc_sample 0 0 f0 @-1; overflow 0 0 f0 @-1; "},
    {NULL, BYTES("\x47\x00\x01\x00\x08\x8f\x00\x00\x00\x00\x10"),
     "data_pc 0 8000100 f0 @2; data_value 0 0 f8 @2; "},
    {NULL, BYTES("\xff\xff\xff\x7f\x03\x01\x40\x01\x42\x01\x01\x0a\0\0\0\0\0\0\0\x0a"),
     "stimulus 0 41 f0 @-1; stimulus 0 42 f0 @-1; stimulus 0 a f0 @-1; "},
};

TEST(decodes_the_same_at_every_split)
{
    for (size_t i = 0; i < SWO_COUNT(cases); i++) {
        for (size_t cut = 0; cut <= cases[i].size; cut++) {
            struct log log = {.left = 99};
            const char *const settings[] = {cases[i].setting, NULL};
            swoscope_decoder *decoder = swoscope_decoder_new(settings, describe, &log, NULL);
            swoscope_decoder_feed(decoder, cases[i].bytes, cut);
            swoscope_decoder_feed(decoder, cases[i].bytes + cut, cases[i].size - cut);
            swoscope_decoder_finish(decoder);
            swoscope_decoder_feed(decoder, BYTES("\x01\x5a"));
            swoscope_decoder_finish(decoder);
            swoscope_decoder_free(decoder);
            assert_string_equal(log.text, cases[i].want);
        }
    }
}

TEST(ticks_bring_out_what_a_quiet_pin_sent)
{
    struct log log = {.left = 1};
    swoscope_decoder *decoder = swoscope_decoder_new(NULL, describe, &log, NULL);
    swoscope_decoder_feed(decoder, BYTES("\x01\x41\x30\x01\x42\x10"));
    swoscope_decoder_tick(decoder);
    swoscope_decoder_tick(decoder);
    swoscope_decoder_free(decoder);
    assert_string_equal(log.text, "stimulus 0 41 f0 @4; ");
}

static void assert_failed(const void *handle, swoscope_error **error, const char *words)
{
    assert_null(handle);
    assert_contains(swoscope_error_message(*error), words);
    assert_true(swoscope_error_code(*error)[0]);
    swoscope_error_free(*error);
}

/* A live recording, read as it grows. */
TEST(reads_a_recording)
{
    char path[] = "/tmp/swoscope-api-XXXXXX";
    close(mkstemp(path));
    unlink(path); /* a file that is there is replaced only once trace has come */
    struct swo_settings settings;
    struct swo_writer *writer = NULL;
    struct swo_error err = {0};
    swo_settings_init(&settings);
    struct swo_writer_options options = {
        .path = path, .force = true, .live = true, .settings = &settings};
    assert_int_equal(swo_writer_create(&options, &writer, &err), SWO_OK);
    struct swo_sink sink = swo_writer_sink(writer);
    sink.bytes(sink.context, (const uint8_t *)"\x01\x41\xc0\xe7\x07", 5, &err);
    assert_int_equal(swo_writer_commit(writer, &err), SWO_OK);

    swoscope_error *error = NULL;
    const char *const bad_clock[] = {"clock=fast", NULL}, *const clock[] = {"clock=1M", NULL};
    assert_failed(swoscope_recording_open(path, bad_clock, &error), &error, "'fast'");
    swoscope_recording *recording = swoscope_recording_open(path, clock, NULL);
    sink.bytes(sink.context, (const uint8_t *)"\x05\x04\xc0\xe7\x07\x01\x0a\xc0\xe7\x07", 10, &err);
    assert_int_equal(swo_writer_close(writer, &err), SWO_OK);
    assert_true(swoscope_recording_refresh(recording, NULL));

    struct log log = {.left = 99};
    assert_true(swoscope_recording_events(recording, 2000, 3000, describe, &log, NULL));
    assert_string_equal(log.text, "event_counter 0 4 f0 @2000; ");
    assert_near(swoscope_recording_seconds(recording, 2000), 0.002, 1e-12);

    const char *const sql[] = {"sql=SELECT 6 * 7", NULL}, *const typo[] = {"limt=1", NULL};
    assert_failed(swoscope_recording_query(recording, "consol", NULL, &error), &error, "'console'");
    assert_failed(swoscope_recording_query(recording, "console", typo, &error), &error, "'limit'");
    swoscope_result *counters = swoscope_recording_query(recording, "dwt-counters", NULL, NULL);
    swoscope_result *console = swoscope_recording_query(recording, "console", NULL, NULL);
    swoscope_result *rows = swoscope_recording_query(recording, "sql", sql, NULL);
    swoscope_recording_close(recording);
    unlink(path);

    swoscope_figure sleep = swoscope_result_figure(counters, "counters.sleep.count");
    assert_true(sleep.value == 256 && sleep.low == 1 && sleep.high == 511);
    assert_int_equal(sleep.quality, SWOSCOPE_BOUNDED);
    assert_true(swoscope_result_figure(counters, "reliable").value == 1);
    swoscope_figure cpi = swoscope_result_figure(counters, "counters.cpi.count");
    assert_true(isnan(cpi.value) && strstr(cpi.reason, "--counters"));
    assert_int_equal(swoscope_result_figure(console, "lines.x.y").quality, SWOSCOPE_UNAVAILABLE);
    assert_int_equal(swoscope_result_length(console, "lines"), 1);
    assert_string_equal(swoscope_result_text(console, "lines.0.text"), "A");
    assert_null(swoscope_result_text(console, "lines.1.text"));
    assert_non_null(strstr(swoscope_result_json(console), "\"text\": \"A\""));
    assert_true(swoscope_result_figure(rows, "rows.0.0").value == 42);
    swoscope_result_free(counters);
    swoscope_result_free(console);
    swoscope_result_free(rows);
    swo_settings_free(&settings);
}

TEST(failures_say_why)
{
    swoscope_error *error = NULL;
    const char *const settings[] = {"timestamps=3", NULL};
    assert_failed(swoscope_decoder_new(settings, describe, NULL, &error), &error, "'3'");
    assert_failed(swoscope_recording_open("LICENSE", NULL, &error), &error, "LICENSE");
    assert_null(swoscope_recording_open("LICENSE", NULL, NULL));
    assert_null(swoscope_kind_name(0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decodes_the_same_at_every_split),
        cmocka_unit_test(ticks_bring_out_what_a_quiet_pin_sent),
        cmocka_unit_test(reads_a_recording),
        cmocka_unit_test(failures_say_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
