/* The readers on damaged input, OFLOW as it arrives over TCP, and the diagnosis of a stream. */
#include <unistd.h>

#include "import/diagnose.h"
#include "import/import.h"
#include "import/oflow.h"
#include "unit.h"

/* Notes show among the bytes as '!' for a loss and '.' for any other. */
static enum swo_status keep_bytes(void *context, const uint8_t *bytes, size_t size,
                                  struct swo_error *err __attribute__((unused)))
{
    swo_buffer_append(context, bytes, size);
    return SWO_OK;
}

static enum swo_status keep_sideband(void *context, const struct swo_sideband *sideband,
                                     struct swo_error *err __attribute__((unused)))
{
    swo_buffer_append(context, sideband->kind == SWO_SIDEBAND_LOSS ? "!" : ".", 1);
    return SWO_OK;
}

static enum swo_status keep_all_but_marks(void *context, const struct swo_sideband *sideband,
                                          struct swo_error *err)
{
    return sideband->kind == SWO_SIDEBAND_MARK ? SWO_OK : keep_sideband(context, sideband, err);
}

static enum swo_status import_memory(const void *bytes, size_t size, const char *format,
                                     struct swo_buffer *out)
{
    struct swo_settings settings;
    swo_settings_init(&settings);
    struct swo_input input = swo_input_from_memory("input", bytes, size);
    struct swo_import import = {.input = &input,
                                .format = format,
                                .settings = &settings,
                                .sink = {keep_bytes, keep_all_but_marks, out},
                                .result = json_object()};
    struct swo_error err = {0};
    swo_buffer_clear(out);
    enum swo_status status = swo_import_run(&import, &err);
    assert_true(status == SWO_OK || (status == SWO_BAD_INPUT && err.message[0]));
    json_decref(import.result);
    swo_settings_free(&settings);
    return status;
}

/* Each holds 01 41. */
static const char *const samples[][2] = {
    {"hex", "unsigned char trace[] = {\n  0x01, 0x41\n};\nunsigned int trace_len = 2;\n"},
    {"hex", "00000000  01 41                                             |.A|\n00000002\n"},
    {"hex", "b'\\x01A'\n"},
    {"hex", "0-9 uart-1: 01\n10-19 uart-1: 41\n"},
    {"saleae-serial", "name,type,start_time,duration,\"data\"\n\"A\",\"data\",1,1,\"\\x01\"\n"
                      "\"A\",\"data\",2,1,\"A\"\n"},
    {"saleae-digital",
     "Time [s],D\n0,1\n10,0\n11,1\n12,0\n19,1\n20,0\n21,1\n22,0\n27,1\n28,0\n29,1\n"},
    {"vcd", "$timescale 1 us $end $var wire 1 ! D $end $enddefinitions $end\n$dumpvars 1! $end "
            "#10 0! #11 b1 ! #12 0! #19 1! #20 0! #21 1! #22 0! #27 1! #28 0! #29 1! #40\n"},
};

TEST(damaged_text_is_read_or_refused)
{
    static const char telling[] = "\",;\n\r *#$\\x0189Ff:{}'\0\xff\xfe";
    struct swo_buffer out = {0};
    uint64_t seed = 1;
    for (size_t i = 0; i < SWO_COUNT(samples); i++) {
        size_t whole = strlen(samples[i][1]), refused = 0;
        assert_int_equal(import_memory(samples[i][1], whole, NULL, &out), SWO_OK);
        assert_string_equal(swo_buffer_text(&out), "\001A");
        for (unsigned round = 0; round < 1000; round++) {
            size_t size = round % 4 ? whole : 1 + next_random(&seed) % whole;
            char *copy = memcpy(swo_alloc(size, 1), samples[i][1], size);
            for (unsigned left = 1 + round % 5; left; left--)
                copy[next_random(&seed) % size] = telling[next_random(&seed) % sizeof telling];
            refused += import_memory(copy, size, round % 2 ? samples[i][0] : NULL, &out) != SWO_OK;
            free(copy);
        }
        assert_in_range(refused, 50, 999);
    }
    swo_buffer_free(&out);
}

/* Sends hex `step` bytes at a time, with a mark at each '|'. */
static void assert_filtered(const char *hex, size_t step, const char *want_hex)
{
    struct swo_buffer got = {0}, want = {0}, part = {0};
    struct swo_oflow *oflow =
        swo_oflow_create((struct swo_sink){keep_bytes, keep_sideband, &got}, 0);
    struct swo_sink sink = swo_oflow_sink(oflow);
    struct swo_sideband mark = {.kind = SWO_SIDEBAND_MARK, .id = SWO_MARK_HOST};
    for (; hex; hex = strchr(hex, '|')) {
        if (*hex == '|')
            sink.sideband(sink.context, &mark, NULL);
        hex += *hex == '|';
        swo_buffer_clear(&part);
        append_hex(&part, hex);
        for (size_t at = 0; at < part.size; at += step)
            sink.bytes(sink.context, part.data + at, SWO_MIN(step, part.size - at), NULL);
    }
    swo_oflow_finish(oflow, NULL);
    append_hex(&want, want_hex);
    assert_int_equal(got.size, want.size);
    assert_memory_equal(got.data, want.data, want.size);
    swo_oflow_destroy(oflow);
    swo_buffer_free(&got);
    swo_buffer_free(&want);
    swo_buffer_free(&part);
}

#define FRAME " 05 01 01 41 BD 00 "

TEST(the_oflow_filter_unframes_only_oflow)
{
    for (size_t step = 1; step < 20; step++) {
        assert_filtered(FRAME, step, "01 41");
        assert_filtered("41 BD 00" FRAME FRAME "05 01 01 42 BD 00" FRAME, step,
                        "01 41 01 41 21 01 41");
        assert_filtered("| 05 01 01 | 41 BD 00 |", step, "2E 01 41 2E");
        assert_filtered("01 41 | | 01 42", step, "01 41 2E 01 42");
        assert_filtered("00 00 00 00 00 80 17 00 01 00 08", step,
                        "00 00 00 00 00 80 17 00 01 00 08");
        assert_filtered("03 01 FF 00 00", step, "03 01 FF 00 00");
    }
}

/* Returns the failed checks, as "id: finding fix", until the next call. */
static const char *faults_of(const void *bytes, size_t size)
{
    static struct swo_buffer faults;
    char path[] = "/tmp/swoscope-test-XXXXXX";
    int file = mkstemp(path);
    assert_int_equal(write(file, bytes, size), size);
    close(file);
    struct swo_settings settings;
    swo_settings_init(&settings);
    swo_settings_set(&settings, "swo-freq", "6M", NULL);
    json_t *result, *check;
    assert_int_equal(swo_import_diagnose(path, &settings, &result, NULL), SWO_OK);
    unlink(path);
    size_t i;
    swo_buffer_clear(&faults);
    json_array_foreach (json_object_get(result, "checks"), i, check)
        if (!swo_json_get_bool(check, "ok"))
            swo_buffer_printf(&faults, "%s: %s %s\n", swo_json_get_text(check, "id"),
                              swo_json_get_text(check, "finding"), swo_json_get_text(check, "fix"));
    json_decref(result);
    swo_settings_free(&settings);
    return swo_buffer_text(&faults);
}

/* The level of a UART's pin, `time` bits after it began to send `bytes` back to back. */
static bool level_at(const struct swo_buffer *bytes, double time)
{
    size_t bit = (size_t)time;
    return bit / 10 >= bytes->size || (0x200 | bytes->data[bit / 10] << 1) >> bit % 10 & 1;
}

/* What a UART makes of them at `ratio` times their rate. */
static const char *faults_when_received_at(const struct swo_buffer *bytes, double ratio)
{
    struct swo_buffer got = {0};
    for (size_t bit = 0; bit < 10 * bytes->size; bit++) {
        if (level_at(bytes, bit) || (bit && !level_at(bytes, bit - 1)))
            continue;
        uint8_t byte = 0;
        for (unsigned i = 0; i < 8; i++)
            byte |= level_at(bytes, bit + (i + 1.499) / ratio) << i;
        swo_buffer_append(&got, &byte, 1);
        bit += (size_t)(9.499 / ratio);
    }
    const char *faults = faults_of(got.data, got.size);
    swo_buffer_free(&got);
    return faults;
}

TEST(a_wrong_baud_rate_is_found_with_its_ratio)
{
    struct swo_buffer stream = {0};
    for (uint64_t seed = 1; stream.size < 4000;) {
        uint64_t random = next_random(&seed);
        uint8_t letter_and_sample[] = {0x01, ' ' + random % 95, 0x17, random >> 8 & 0xfe, 3, 0, 8};
        swo_buffer_append(&stream, letter_and_sample, random >> 16 & 3 ? 2 : 7);
    }
    assert_string_equal(faults_when_received_at(&stream, 1), "");
    assert_contains(faults_when_received_at(&stream, 1.5), "receive at 4 MHz");
    assert_contains(faults_when_received_at(&stream, 2), "receive at 3 MHz");
    assert_contains(faults_when_received_at(&stream, 3), "about 3 times");
    assert_contains(faults_when_received_at(&stream, 4), "about 4 times");
    assert_contains(faults_when_received_at(&stream, 6), "about 6 times");
    assert_contains(faults_when_received_at(&stream, 10.5), "9 or more");
    static const double others[] = {1 / 9.0, 0.25, 0.5, 2 / 3.0, 0.8, 1.25};
    for (size_t i = 0; i < SWO_COUNT(others); i++)
        if (!strstr(faults_when_received_at(&stream, others[i]), "baud_rate: probably"))
            fail_msg("a ratio of %g passed, or was given a value", others[i]);
    swo_buffer_free(&stream);
}

static const char *faults_of_repeated(const char *hex)
{
    struct swo_buffer stream = {0};
    for (unsigned i = 0; i < 100; i++)
        append_hex(&stream, hex);
    const char *faults = faults_of(stream.data, stream.size);
    swo_buffer_free(&stream);
    return faults;
}

TEST(a_run_of_zeros_before_clean_packets_is_no_wrong_rate)
{
    struct swo_buffer stream = {0};
    memset(swo_buffer_extend(&stream, 1500), 0, 1500);
    for (unsigned i = 0; i < 300; i++)
        append_hex(&stream, "17 34 12 00 08 C0 E7 07 01 41");
    const char *faults = faults_of(stream.data, stream.size);
    assert_contains(faults, "a run of 1,500 zero bytes starts at byte 0");
    assert_null(strstr(faults, "baud"));
    swo_buffer_free(&stream);
}

TEST(other_faults_are_named)
{
    assert_contains(faults_of("boot ok\n", 8), "already_decoded: ");
    assert_contains(faults_of("", 0), "stream_empty: ");
    assert_contains(faults_of_repeated("17 00 01 00 08 70"), "overflow: heavy loss: 100 overflows");
    assert_contains(faults_of_repeated("00 00 00 00 00 80"), "itm_source: ");
    assert_string_equal(faults_of_repeated("15 00"), "");
    assert_string_equal(faults_of_repeated("C0 80 7E"), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(damaged_text_is_read_or_refused),
        cmocka_unit_test(the_oflow_filter_unframes_only_oflow),
        cmocka_unit_test(a_wrong_baud_rate_is_found_with_its_ratio),
        cmocka_unit_test(a_run_of_zeros_before_clean_packets_is_no_wrong_rate),
        cmocka_unit_test(other_faults_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
