/* Counter windows as the pin carries them. 05 is a wrap packet, whose payload is a mask: 01 CPI,
 * 08 LSU and 20 the cycle event. 15 00 is a sleep sample, and 70 an overflow. */
#include "streams.h"
#include "timeline/counter_windows.h"
#include "wire/itm.h"

#define BYTES(text) (const uint8_t *)(text), sizeof(text) - 1
#define SAMPLE "\x15\x00"
#define CYC "\x05\x20"
#define CPI "\x05\x01"
#define LSU "\x05\x08"
#define OVERFLOW "\x70"

/* `want` has s for a sample, o for an overflow, and for a window its steps, as masks in hex. */
static const struct {
    const uint8_t *bytes;
    size_t size;
    const char *want;
} cases[] = {
    {BYTES(SAMPLE LSU CYC CPI CYC OVERFLOW CPI CYC OVERFLOW SAMPLE), "s[1 cut 0]s"},
    {BYTES(CYC CYC CPI LSU CYC LSU OVERFLOW SAMPLE CYC CYC SAMPLE SAMPLE),
     "[0 9 cut 8]s[0 cut 0]s"},
    /* A wrap in the cycle event's own packet ends the step, and is no way to begin a window. */
    {BYTES("\x05\x29" CPI CYC "\x05\x28" OVERFLOW), "[8 cut 0]"},
    /* No counter wraps twice in 256 cycles. */
    {BYTES(CYC CPI CPI CYC SAMPLE), "[cut 1]s"},
    {BYTES(CYC CYC CYC CYC CYC CYC CYC CPI CYC SAMPLE), "[0 0 0 0 0 0]s"},
    /* The window's last overflow may follow a sample. A later one is real loss. */
    {BYTES(CYC OVERFLOW SAMPLE OVERFLOW SAMPLE OVERFLOW SAMPLE), "[cut 0]ssos"},
    /* A window that opens on a full FIFO has no first packets. */
    {BYTES(SAMPLE OVERFLOW CYC CPI CYC SAMPLE), "so[cut 0]s"},
};

static void describe(const struct swo_packet *packet, struct swo_buffer *text)
{
    if (packet->kind != SWO_COUNTER_WINDOW) {
        swo_buffer_printf(text, "%s",
                          packet->kind == SWO_PC_SAMPLE  ? "s"
                          : packet->kind == SWO_OVERFLOW ? "o"
                                                         : "?");
        return;
    }
    swo_buffer_printf(text, "[");
    for (unsigned step = 0; step <= packet->size && step < SWO_WINDOW_STEPS; step++)
        swo_buffer_printf(text, "%s%s%x", step ? " " : "", step == packet->size ? "cut " : "",
                          swo_window_step(packet, step));
    swo_buffer_printf(text, "]");
}

TEST(only_the_first_packets_of_a_window_count_at_every_split)
{
    for (size_t i = 0; i < SWO_COUNT(cases); i++) {
        struct swo_packet packets[32];
        size_t count = swo_itm_decode(cases[i].bytes, cases[i].size, packets, 32).packets;
        for (size_t cut = 0; cut <= count; cut++) {
            struct swo_window_reader reader = {0};
            struct swo_buffer text = {0};
            swo_itm_decode(cases[i].bytes, cases[i].size, packets, 32);
            size_t kept = swo_window_reader_run(&reader, true, packets, cut);
            for (size_t k = 0; k < kept; k++)
                describe(&packets[k], &text);
            kept = swo_window_reader_run(&reader, true, packets + cut, count - cut);
            for (size_t k = 0; k < kept; k++)
                describe(&packets[cut + k], &text);
            assert_string_equal(swo_buffer_text(&text), cases[i].want);
            swo_buffer_free(&text);
        }
    }
}

static void send_mark(struct swo_timeline *timeline, enum swo_mark id, uint64_t cycles)
{
    swo_timeline_sideband(
        timeline, &(struct swo_sideband){.kind = SWO_SIDEBAND_MARK, .id = id, .cycles = cycles});
}

/* Four windows between marks. The bytes of those before mark `dropped` never arrive. */
static size_t count_losses(unsigned late_marks, unsigned dropped)
{
    const struct swo_timeline_options options = {.framing = SWO_FRAMING_RAW,
                                                 .counter_windows = true,
                                                 .keeps_samples = true,
                                                 .programmed = true};
    const unsigned marks = 40;
    struct packet_list got = {0};
    struct swo_timeline *timeline = swo_timeline_create(&options, collect_batch, &got);
    send_mark(timeline, SWO_MARK_ARMED, 0);
    for (unsigned i = 1; i <= marks + late_marks; i++) {
        for (unsigned k = 0; k < 4 && i > late_marks && i != dropped; k++)
            swo_timeline_feed(timeline, BYTES(SAMPLE SAMPLE CYC CPI CYC OVERFLOW CPI OVERFLOW));
        swo_timeline_sideband(timeline, &(struct swo_sideband){.kind = SWO_SIDEBAND_WINDOWS_OPENED,
                                                               .value = i <= marks ? 4 : 0});
        send_mark(timeline, i < marks + late_marks ? SWO_MARK_CYCCNT : SWO_MARK_FINAL,
                  UINT64_C(200000) * i);
    }
    swo_timeline_finish(timeline);
    swo_timeline_destroy(timeline);
    size_t losses = 0;
    for (size_t i = 0; i < got.count; i++)
        losses += got.items[i].kind == SWO_HOST_LOSS || got.items[i].kind == SWO_OVERFLOW;
    free(got.items);
    return losses;
}

TEST(windows_that_are_late_are_no_loss_and_those_that_never_come_are)
{
    assert_int_equal(count_losses(0, 0), 0);
    assert_int_equal(count_losses(4, 0), 0);
    for (unsigned dropped = 1; dropped <= 40; dropped++)
        assert_int_equal(count_losses(0, dropped), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_first_packets_of_a_window_count_at_every_split),
        cmocka_unit_test(windows_that_are_late_are_no_loss_and_those_that_never_come_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
