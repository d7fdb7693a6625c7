#include "streams.h"

static struct packet_list make_stream(struct swo_buffer *out, uint64_t *seed, size_t count,
                                      bool varied)
{
    struct packet_list sent = {0};
    while (sent.count < count)
        list_packet(&sent, emit_random(out, seed, varied));
    return sent;
}

static void assert_same_packets(struct packet_list got, struct packet_list sent, uint64_t seed)
{
    if (got.count != sent.count)
        fail_msg("seed %llu: %zu packets, not %zu", (unsigned long long)seed, got.count,
                 sent.count);
    uint64_t time = 0;
    for (size_t i = 0, dated = 0; i < sent.count; i++) {
        assert_int_equal(got.items[i].kind, sent.items[i].kind);
        assert_int_equal(got.items[i].value, sent.items[i].value);
        if (sent.items[i].kind != SWO_LOCAL_TIMESTAMP)
            continue;
        time += sent.items[i].value + 1;
        for (; dated <= i; dated++)
            assert_int_equal(got.items[dated].cycle, time);
    }
}

static size_t count_kind(struct packet_list list, enum swo_kind kind)
{
    size_t count = 0;
    for (size_t i = 0; i < list.count; i++)
        count += list.items[i].kind == kind;
    return count;
}

TEST(a_well_formed_stream_loses_nothing_however_it_is_split)
{
    for (uint64_t run = 0; run < 3000; run++) {
        uint64_t seed = run;
        struct swo_buffer stream = {0};
        struct packet_list sent =
            make_stream(&stream, &seed, run % 100 ? 1 + run % 40 : 9000, run % 3 > 0);
        struct packet_list got = decode_in_pieces(&stream, run % 7 * 3, run);
        assert_same_packets(got, sent, run);
        free(sent.items);
        free(got.items);
        swo_buffer_free(&stream);
    }
}

/* One source a frame, in turn the ITM's as 1, junk as 2, and padding. */
static void frame(const struct swo_buffer *itm, struct swo_buffer *out, uint64_t *seed, bool syncs)
{
    for (size_t at = 0; at < itm->size;) {
        unsigned source = next_random(seed) % 4 ? 1 : next_random(seed) % 2 * 2;
        uint8_t bytes[16] = {(uint8_t)(source << 1 | 1)};
        size_t left = source == 1 ? SWO_MIN(itm->size - at, 14) : 14;
        for (size_t i = 1; i <= left; i++) {
            uint8_t byte = source == 1 ? itm->data[at++] : source ? (uint8_t)next_random(seed) : 0;
            bytes[i] = i % 2 ? byte : byte & 0xfe;
            bytes[15] |= i % 2 ? 0 : (byte & 1) << i / 2;
        }
        if (left < 14 && left % 2) {
            bytes[left + 1] = 1; /* padding from here */
        } else if (left < 14) {
            bytes[left + 1] = itm->data[at - 1]; /* the last byte follows the switch */
            bytes[left] = 1;
            bytes[15] |= 1 << left / 2;
        }
        if (syncs && next_random(seed) % 5 == 0)
            append_hex(out, next_random(seed) % 2 ? "FF FF FF 7F" : "FF 7F");
        swo_buffer_append(out, bytes, 16);
    }
}

TEST(frames_are_found_at_any_alignment_with_or_without_syncs)
{
    for (uint64_t run = 0; run < 160; run++) {
        uint64_t seed = run;
        struct swo_buffer itm = {0}, stream = {0};
        struct packet_list sent = make_stream(&itm, &seed, run % 5 ? 60 : 6000, run % 3 > 0);
        memset(swo_buffer_extend(&stream, run % 16), 0, run % 16); /* the end of a cut frame */
        frame(&itm, &stream, &seed, run / 16 % 2);
        struct packet_list got = decode_in_pieces(&stream, run % 7 * 5, run);
        assert_same_packets(got, sent, run);
        free(sent.items);
        free(got.items);
        swo_buffer_free(&itm);
        swo_buffer_free(&stream);
    }
}

TEST(frames_are_found_again_after_a_lost_byte)
{
    for (uint64_t run = 0; run < 12; run++) {
        uint64_t seed = run;
        struct swo_buffer itm = {0}, stream = {0};
        struct packet_list sent = make_stream(&itm, &seed, 20000, false);
        frame(&itm, &stream, &seed, false);
        size_t lost = 1 + run % 4;
        memmove(stream.data + 20000, stream.data + 20000 + lost, stream.size - 20000 - lost);
        swo_buffer_truncate(&stream, stream.size - lost);
        struct packet_list got = decode_in_pieces(&stream, 0, 0);
        assert_true(count_kind(got, SWO_UNDECODED) > 0);
        /* Two blocks of 4 KiB hold under 2,400 of these packets. */
        assert_in_range(got.count, sent.count - 2400, sent.count);
        assert_int_equal(got.items[got.count - 1].value, sent.items[sent.count - 1].value);
        free(sent.items);
        free(got.items);
        swo_buffer_free(&itm);
        swo_buffer_free(&stream);
    }
}

static void append_noise(struct swo_buffer *out, uint64_t *seed, size_t size)
{
    while (size--)
        emit(out, (uint8_t)next_random(seed), 0, 0);
}

TEST(noise_alone_gives_next_to_nothing)
{
    size_t invented = 0;
    for (uint64_t run = 0; run < 100; run++) {
        uint64_t seed = run;
        struct swo_buffer stream = {0};
        append_noise(&stream, &seed, run ? 5000 : 1000000);
        struct packet_list got = decode_in_pieces(&stream, 0, 0);
        invented += got.count - count_kind(got, SWO_UNDECODED);
        free(got.items);
        swo_buffer_free(&stream);
    }
    /* Only the two ends of each stream can leave a packet behind. */
    assert_in_range(invented, 0, 10);
}

TEST(noise_inside_a_stream_adds_no_time_and_costs_few_packets)
{
    size_t spoiled = 0;
    for (uint64_t run = 0; run < 300; run++) {
        uint64_t seed = run, time = 0;
        struct swo_buffer stream = {0};
        struct packet_list before = make_stream(&stream, &seed, 500 + 13 * run, false);
        append_noise(&stream, &seed, 100 + 31 * run);
        struct packet_list after = make_stream(&stream, &seed, 500, false);
        struct packet_list got = decode_in_pieces(&stream, 0, 0);
        for (size_t i = 0; i < before.count + after.count; i++) {
            struct swo_packet packet =
                i < before.count ? before.items[i] : after.items[i - before.count];
            time += packet.kind == SWO_LOCAL_TIMESTAMP ? packet.value + 1 : 0;
        }
        size_t sent = before.count + after.count, kept = got.count - count_kind(got, SWO_UNDECODED);
        assert_in_range(kept, sent - 12, sent + 4);
        spoiled += kept > sent || got.items[got.count - 1].cycle > time;
        free(before.items);
        free(after.items);
        free(got.items);
        swo_buffer_free(&stream);
    }
    /* Noise that starts or ends with one of the stream's own 5 headers cannot be told from it: that
     * is 2 x 5 in 256 of the runs. */
    assert_in_range(spoiled, 0, 2 * 300 * 10 / 256);
}

TEST(a_packet_cut_off_by_the_start_is_not_noise)
{
    for (size_t cut = 1; cut < 5; cut++) {
        struct swo_buffer stream = {0};
        for (uint32_t i = 0; i < 50; i++)
            emit(&stream, 0x17, 0x08000218 + 2 * i, 4);
        swo_buffer_consume(&stream, cut);
        struct packet_list got = decode_in_pieces(&stream, 0, 0);
        assert_int_equal(count_kind(got, SWO_PC_SAMPLE), 49);
        assert_int_equal(count_kind(got, SWO_UNDECODED) + count_kind(got, SWO_STIMULUS), 0);
        free(got.items);
        swo_buffer_free(&stream);
    }
}

TEST(resuming_from_a_checkpoint_equals_decoding_from_the_start)
{
    for (uint64_t run = 0; run < 40; run++) {
        uint64_t seed = run;
        struct swo_buffer itm = {0}, framed = {0}, saved = {0};
        free(make_stream(&itm, &seed, 3000, run % 2).items);
        append_noise(&itm, &seed, 300);
        free(make_stream(&itm, &seed, 3000, run % 2).items);
        frame(&itm, &framed, &seed, true);
        const struct swo_buffer *stream = run % 4 < 2 ? &itm : &framed;
        struct packet_list whole = decode_in_pieces(stream, 0, 0), resumed = {0};

        struct swo_timeline *timeline =
            swo_timeline_create(&usual_options, collect_batch, &resumed);
        for (size_t at = 0, size; at < stream->size; at += size) {
            size = 1 + next_random(&seed) % 3000;
            size = SWO_MIN(size, stream->size - at);
            swo_timeline_feed(timeline, stream->data + at, size);
            swo_buffer_clear(&saved);
            swo_timeline_save(timeline, &saved);
            swo_timeline_destroy(timeline);
            timeline = swo_timeline_create(&usual_options, collect_batch, &resumed);
            swo_timeline_load(timeline, &(struct swo_fields){saved.data, saved.size, false});
        }
        swo_timeline_finish(timeline);
        swo_timeline_destroy(timeline);
        assert_int_equal(resumed.count, whole.count);
        assert_memory_equal(resumed.items, whole.items, whole.count * sizeof *whole.items);
        free(whole.items);
        free(resumed.items);
        swo_buffer_free(&itm);
        swo_buffer_free(&framed);
        swo_buffer_free(&saved);
    }
}

static void feed_hex(struct swo_timeline *timeline, const char *hex)
{
    struct swo_buffer bytes = {0};
    append_hex(&bytes, hex);
    swo_timeline_feed(timeline, bytes.data, bytes.size);
    swo_buffer_free(&bytes);
}

static void mark(struct swo_timeline *timeline, enum swo_mark id, uint64_t cycles)
{
    swo_timeline_sideband(
        timeline, &(struct swo_sideband){.kind = SWO_SIDEBAND_MARK, .id = id, .cycles = cycles});
}

static uint64_t time_of_letter(struct packet_list list, char letter)
{
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i].kind == SWO_STIMULUS && list.items[i].value == (uint32_t)letter)
            return list.items[i].cycle;
    return UINT64_MAX;
}

TEST(marks_never_move_packets_that_timestamps_date)
{
    for (enum swo_mark id = SWO_MARK_HOST; id <= SWO_MARK_CYCCNT; id++) {
        struct packet_list got = {0};
        struct swo_timeline *timeline = swo_timeline_create(&usual_options, collect_batch, &got);
        feed_hex(timeline, "01 41 C0");
        mark(timeline, id, 5000);
        feed_hex(timeline, "63 01 42");
        mark(timeline, id, 10000);
        feed_hex(timeline, "C0 63");
        mark(timeline, id, 15000);
        mark(timeline, id, 20000);
        assert_int_equal(time_of_letter(got, 'A'), 100);
        assert_int_equal(time_of_letter(got, 'B'), 200);
        swo_timeline_sideband(timeline,
                              &(struct swo_sideband){.kind = SWO_SIDEBAND_BREAK, .cycles = 30000});
        feed_hex(timeline, "01 43 C0 63");
        swo_timeline_finish(timeline);
        assert_int_equal(time_of_letter(got, 'C'), 30100);
        swo_timeline_destroy(timeline);
        free(got.items);
    }
}

TEST(marks_date_a_stream_that_has_no_time_of_its_own)
{
    struct packet_list got = {0};
    struct swo_timeline *timeline = swo_timeline_create(&usual_options, collect_batch, &got);
    mark(timeline, SWO_MARK_ARMED, 0);
    feed_hex(timeline, "01 41");
    for (uint64_t cycles = 1000; cycles <= 5000; cycles += 1000)
        mark(timeline, SWO_MARK_CYCCNT, cycles);
    feed_hex(timeline, "01 42");
    mark(timeline, SWO_MARK_CYCCNT, 6000);
    assert_int_equal(time_of_letter(got, 'B'), 6000);
    swo_timeline_destroy(timeline);
    free(got.items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_well_formed_stream_loses_nothing_however_it_is_split),
        cmocka_unit_test(frames_are_found_at_any_alignment_with_or_without_syncs),
        cmocka_unit_test(frames_are_found_again_after_a_lost_byte),
        cmocka_unit_test(noise_alone_gives_next_to_nothing),
        cmocka_unit_test(noise_inside_a_stream_adds_no_time_and_costs_few_packets),
        cmocka_unit_test(a_packet_cut_off_by_the_start_is_not_noise),
        cmocka_unit_test(resuming_from_a_checkpoint_equals_decoding_from_the_start),
        cmocka_unit_test(marks_never_move_packets_that_timestamps_date),
        cmocka_unit_test(marks_date_a_stream_that_has_no_time_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
