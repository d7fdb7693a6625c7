/* Expected values are from the packet formats in the Armv7-M and Armv8-M manuals. */
#include "streams.h"

#include "wire/itm.h"

static const struct {
    const char *hex;
    enum swo_kind kind;
    unsigned id, size, flags;
    uint32_t value;
} packets[] = {
    {"00 00 00 00 00 80", SWO_SYNC, 0, 0, 0, 0},
    {"70", SWO_OVERFLOW, 0, 0, 0, 0},
    {"60", SWO_LOCAL_TIMESTAMP, 0, 0, 0, 6},
    {"C0 E8 07", SWO_LOCAL_TIMESTAMP, 0, 0, 0, 1000},
    {"F0 FF FF FF 7F", SWO_LOCAL_TIMESTAMP, 3, 0, 0, 0xfffffff},
    {"94 81 82 83 64", SWO_GLOBAL_TIMESTAMP, 1, 4, 0, 1 | 2 << 7 | 3 << 14 | 0x64 << 21},
    {"B4 81 80 80 01", SWO_GLOBAL_TIMESTAMP, 2, 0, 0, 1 | 1 << 21},
    {"B4 80 80 80 80 F0 07", SWO_GLOBAL_TIMESTAMP, 2, 0x3f, 0, 0},
    {"38", SWO_EXTENSION, 0, 0, 0, 3},
    {"9C 01", SWO_EXTENSION, 1, 1, 0, 1 | 1 << 3},
    {"F8 FF FF FF FF", SWO_EXTENSION, 0, 4, 0, 0xffffffff},
    {"F9 43", SWO_STIMULUS, 31, 1, 0, 'C'},
    {"0A 34 12", SWO_STIMULUS, 1, 2, 0, 0x1234},
    {"03 FF FF FF 7F", SWO_STIMULUS, 0, 4, 0, 0x7fffffff},
    {"05 10", SWO_EVENT_COUNTER, 0, 1, 0, 1 << SWO_FOLD},
    {"0E 2C 11", SWO_EXCEPTION, 0, 2, 0, 0x1000 | 300},
    {"17 34 12 00 08", SWO_PC_SAMPLE, 0, 4, 0, 0x08001234},
    {"15 00", SWO_PC_SAMPLE, 0, 1, 0, SWO_SAMPLE_ASLEEP},
    {"15 FF", SWO_PC_SAMPLE, 0, 1, 0, SWO_SAMPLE_PROHIBITED},
    {"1D 81", SWO_PMU_OVERFLOW, 0, 1, 0, 0x81},
    {"77 00 01 00 08", SWO_DATA_PC, 3, 4, 0, 0x08000100},
    {"55 01", SWO_DATA_PC, 1, 1, 0, 1},
    {"6E 04 10", SWO_DATA_ADDRESS, 2, 2, 0, 0x1004},
    {"4F 04 10 00 20", SWO_DATA_ADDRESS, 0, 4, 0, 0x20001004},
    {"95 07", SWO_DATA_VALUE, 1, 1, 0, 7},
    {"BF 01 00 00 00", SWO_DATA_VALUE, 3, 4, SWO_WRITE, 1},
    {"0E 0F 00", SWO_UNDECODED, 0, 0, 0, 3},
    {"27 01 02 03 04", SWO_UNDECODED, 0, 0, 0, 5},
    {"15 01", SWO_UNDECODED, 0, 0, 0, 2},
};

TEST(decodes_every_packet_alone_and_in_company)
{
    for (size_t i = 0; i < 2 * SWO_COUNT(packets); i++) {
        struct swo_buffer bytes = {0};
        struct swo_packet out[16];
        append_hex(&bytes, packets[i / 2].hex);
        size_t length = bytes.size;
        for (size_t cut = 0; cut < length; cut++)
            assert_int_equal(swo_itm_decode(bytes.data, cut, out, 16).used, 0);
        if (i % 2)
            append_hex(&bytes, "70 70 70 70 70 70 70 70");
        struct swo_itm_result result = swo_itm_decode(bytes.data, bytes.size, out, 16);
        assert_int_equal(result.packets, 1 + bytes.size - length);
        if (out[0].kind != packets[i / 2].kind || out[0].id != packets[i / 2].id ||
            out[0].size != packets[i / 2].size || out[0].flags != packets[i / 2].flags ||
            out[0].value != packets[i / 2].value)
            fail_msg("%s gave kind %u, id %u, size %u, value 0x%x", packets[i / 2].hex, out[0].kind,
                     out[0].id, out[0].size, out[0].value);
        swo_buffer_free(&bytes);
    }
}

TEST(refuses_the_eighteen_reserved_headers)
{
    struct swo_buffer headers = {0};
    append_hex(&headers, "04 14 24 34 44 54 64 74 84 A4 C4 D4 E4 F4 80 90 A0 B0");
    struct swo_itm_survey survey = swo_itm_survey(headers.data, headers.size);
    assert_int_equal(survey.invalid, 18);
    assert_int_equal(survey.packets, 0);
    swo_buffer_free(&headers);
}

TEST(a_sync_realigns_from_inside_any_packet)
{
    for (unsigned header = 1; header < 256; header++) {
        const uint8_t bytes[] = {0x70, (uint8_t)header, 0, 0, 0, 0, 0, 0x80, 0x01, 'A'};
        struct swo_packet out[8];
        struct swo_itm_result result = swo_itm_decode(bytes, sizeof bytes, out, 8);
        assert_int_equal(result.packets, 4);
        assert_int_equal(out[2].kind, SWO_SYNC);
        assert_int_equal(out[3].value, 'A');
        if (header & 3)
            assert_int_equal(out[1].kind, SWO_UNDECODED);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decodes_every_packet_alone_and_in_company),
        cmocka_unit_test(refuses_the_eighteen_reserved_headers),
        cmocka_unit_test(a_sync_realigns_from_inside_any_packet),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
