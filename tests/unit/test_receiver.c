/* Pins drawn from the definitions of NRZ and Manchester, sampled, and received again. */
#include "import/receiver.h"
#include "unit.h"

/* Time is in samples, and an edge shows at the first sample after it. */
struct pin {
    const struct swo_coding *coding;
    struct swo_edge_decoder *receiver;
    double now;
    bool high;
    uint64_t seed;
    struct swo_buffer sent, got;
    size_t losses, breaks, break_at;
    struct swo_reception reception;
};

static enum swo_status take_bytes(void *context, const uint8_t *bytes, size_t size,
                                  struct swo_error *err __attribute__((unused)))
{
    swo_buffer_append(&((struct pin *)context)->got, bytes, size);
    return SWO_OK;
}

static enum swo_status take_note(void *context, const struct swo_sideband *sideband,
                                 struct swo_error *err __attribute__((unused)))
{
    struct pin *pin = context;
    pin->losses += sideband->kind == SWO_SIDEBAND_LOSS;
    if (sideband->kind == SWO_SIDEBAND_BREAK && sideband->id == SWO_BREAK_RATE_CHANGE) {
        pin->breaks++;
        pin->break_at = pin->got.size;
    }
    return SWO_OK;
}

static void start(struct pin *pin, const struct swo_coding *coding, uint64_t seed)
{
    *pin = (struct pin){.coding = coding, .high = coding->idles_high, .seed = seed, .now = 10.37};
    pin->receiver =
        swo_edge_decoder_create(coding, pin->high, (struct swo_sink){take_bytes, take_note, pin});
}

static void hold(struct pin *pin, bool high, double samples)
{
    if (high != pin->high)
        swo_edge_decoder_edge(pin->receiver, ceil(pin->now), NULL);
    pin->high = high;
    pin->now += samples;
}

static void send(struct pin *pin, const uint8_t *bytes, size_t size, double bit)
{
    swo_buffer_append(&pin->sent, bytes, size);
    for (size_t i = 0; i < size && pin->coding == &swo_nrz; i++)
        for (unsigned at = 0; at < 10; at++)
            hold(pin, (0x200 | bytes[i] << 1) >> at & 1, bit);
    for (size_t at = 0; at <= 8 * size && pin->coding == &swo_manchester; at++) {
        bool one = !at || bytes[(at - 1) / 8] >> (at - 1) % 8 & 1;
        hold(pin, one, bit / 2);
        hold(pin, !one, bit / 2);
    }
    hold(pin, pin->coding->idles_high, pin->coding == &swo_nrz ? 0 : bit);
}

/* Console writes and PC samples, some back to back. */
static void send_packets(struct pin *pin, size_t count, double bit)
{
    while (count--) {
        uint64_t random = next_random(&pin->seed);
        uint8_t letter[] = {0x01, ' ' + random % 90}, sample[] = {0x17, random >> 8, 3, 0, 8};
        send(pin, random >> 16 & 1 ? letter : sample, random >> 16 & 1 ? 2 : 5, bit);
        hold(pin, pin->coding->idles_high, random >> 17 & 1 ? (random >> 20) % 997 * bit / 31 : 0);
    }
}

static void finish(struct pin *pin)
{
    swo_edge_decoder_finish(pin->receiver, INFINITY, &pin->reception, NULL);
    swo_edge_decoder_destroy(pin->receiver);
}

static bool is_intact(struct pin *pin)
{
    bool same =
        pin->got.size == pin->sent.size && !memcmp(pin->got.data, pin->sent.data, pin->sent.size);
    swo_buffer_free(&pin->got);
    swo_buffer_free(&pin->sent);
    return same;
}

static const struct swo_coding *const codings[] = {&swo_nrz, &swo_manchester};

TEST(any_rate_from_three_samples_a_bit_is_found)
{
    for (unsigned round = 0; round < 600; round++) {
        struct pin pin;
        double bit = 3 + (round < 500 ? round * 0.005 : (round - 499) * 1.377);
        start(&pin, codings[round % 2], round);
        send_packets(&pin, round == 7 || round == 8 ? 20000 : 100, bit);
        finish(&pin);
        if (!is_intact(&pin) || pin.losses || pin.breaks)
            fail_msg("%s at %.3f samples a bit: %zu losses, %zu breaks", pin.coding->name, bit,
                     pin.losses, pin.breaks);
        assert_near(pin.reception.parts[0].hz * bit, 1, 0.01);
    }
}

/* The edges then keep their place among the samples for long, and now and then slip by one. */
TEST(a_busy_pin_near_a_simple_ratio_is_read)
{
    static const double ratios[] = {3, 3.2, 3.5, 3.9996, 4.0004, 4.5};
    for (unsigned round = 0; round < 120; round++) {
        struct pin pin;
        double bit = ratios[round / 2 % SWO_COUNT(ratios)];
        start(&pin, codings[round % 2], round);
        pin.now += round * 0.0083;
        for (int i = 0; i < 700; i++)
            send(&pin, (uint8_t[]){0x01, next_random(&pin.seed)}, 2, bit);
        finish(&pin);
        if (!is_intact(&pin) || pin.losses || pin.breaks)
            fail_msg("%s at %.4f samples a bit: %zu losses", pin.coding->name, bit, pin.losses);
    }
}

TEST(a_single_packet_is_enough)
{
    for (unsigned round = 0; round < 200; round++) {
        struct pin pin;
        start(&pin, codings[round % 2], round);
        send_packets(&pin, 1, 8 + round * 0.173);
        finish(&pin);
        if (!is_intact(&pin))
            fail_msg("%s, round %u", pin.coding->name, round);
    }
}

TEST(a_change_of_rate_is_placed_at_its_byte)
{
    static const double pairs[][2] = {{108, 12}, {12, 108}, {12, 24},    {24, 12},
                                      {12, 8},   {9, 8},    {8, 9},      {36, 4},
                                      {4, 36},   {45, 5},   {28.8, 3.2}, {4.2, 88.2}};
    for (unsigned round = 0; round < 40 * SWO_COUNT(pairs); round++) {
        struct pin pin;
        const double *bits = pairs[round / 40];
        start(&pin, codings[round % 2], round);
        send_packets(&pin, 8 + round % 50, bits[0]);
        size_t first_part = pin.sent.size;
        hold(&pin, pin.high, 5000);
        send_packets(&pin, 8 + round % 70, bits[1]);
        finish(&pin);
        if (!is_intact(&pin) || pin.losses || pin.breaks != 1 || pin.break_at != first_part)
            fail_msg("%s, %g to %g, round %u: %zu losses, %zu breaks, at %zu not %zu",
                     pin.coding->name, bits[0], bits[1], round, pin.losses, pin.breaks,
                     pin.break_at, first_part);
        assert_int_equal(pin.reception.parts[1].offset, first_part);
        assert_near(pin.reception.parts[1].hz * bits[1], 1, 0.1 / bits[1]);
    }
}

TEST(a_glitch_is_a_gap_and_no_change_of_rate)
{
    for (unsigned round = 0; round < 100; round++) {
        struct pin pin;
        start(&pin, codings[round % 2], round);
        send_packets(&pin, 50, 12.3);
        hold(&pin, pin.high, 500);
        hold(&pin, !pin.high, round % 4 < 2 ? 1 : 400);
        hold(&pin, !pin.high, 500);
        send_packets(&pin, 50, 12.3);
        finish(&pin);
        if (!is_intact(&pin) || pin.losses != 1 || pin.breaks)
            fail_msg("round %u: %zu losses, %zu breaks", round, pin.losses, pin.breaks);
    }
}

TEST(noise_gives_no_bytes_before_or_after_a_rate_is_found)
{
    for (unsigned round = 0; round < 4; round++) {
        struct pin pin;
        start(&pin, codings[round % 2], round);
        for (unsigned part = 0; part < 2; part++) {
            send_packets(&pin, round < 2 ? 0 : 50, 12.3);
            hold(&pin, pin.high, 500);
            for (unsigned i = 0; i < 10000 && !part; i++)
                hold(&pin, !pin.high, i < 2 || i > 9995 ? 1 : 1 + next_random(&pin.seed) % 200);
            hold(&pin, pin.high, 500);
        }
        finish(&pin);
        assert_int_equal(pin.got.size, pin.sent.size);
        assert_true(round < 2 || is_intact(&pin));
        if (pin.losses != 1 || pin.breaks)
            fail_msg("round %u: %zu losses, %zu breaks", round, pin.losses, pin.breaks);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_rate_from_three_samples_a_bit_is_found),
        cmocka_unit_test(a_busy_pin_near_a_simple_ratio_is_read),
        cmocka_unit_test(a_single_packet_is_enough),
        cmocka_unit_test(a_change_of_rate_is_placed_at_its_byte),
        cmocka_unit_test(a_glitch_is_a_gap_and_no_change_of_rate),
        cmocka_unit_test(noise_gives_no_bytes_before_or_after_a_rate_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
