/* The recorder's words into slices. Words are spelled out from docs/internals/recorder-format.md.
 */
#include "unit.h"

#include "decoders/decoder.h"

#include "analysis/summary.h"
#include "analysis/tasks.h"

#define PORT 24
#define LIMIT 8000
enum {
    ATTACH,
    STATE,
    RESUME,
    NAME,
    SPAN_BEGIN,
    SPAN_END,
    INTEGER,
    REAL,
    MESSAGE
};

struct script {
    struct swo_packet packets[LIMIT];
    size_t count;
    unsigned sequence;
    uint64_t cycle;  /* of the packets that are added */
    uint32_t origin; /* the recorder's clock at cycle 0 */
    uint32_t clock;  /* of the last record */
    enum swo_kind carrier;
    uint8_t flags;
};

struct outcome {
    struct swo_task_event events[LIMIT];
    size_t count;
    struct swo_task_totals totals;
    size_t claimed;
};

static struct script script;
static struct outcome got;

static void add(enum swo_kind kind, uint32_t value)
{
    assert_true(script.count < LIMIT);
    script.packets[script.count++] = (struct swo_packet){.cycle = script.cycle,
                                                         .kind = kind,
                                                         .id = PORT,
                                                         .size = 4,
                                                         .value = value,
                                                         .flags = script.flags};
}

static void word(uint32_t value)
{
    add(script.carrier, value | (script.sequence++ & 7) << 26);
}

static uint32_t stamp(uint64_t at, bool in_full)
{
    uint32_t now = script.origin + (uint32_t)at, elapsed = now - script.clock;
    script.cycle = SWO_MAX(script.cycle, at);
    script.clock = now;
    if (in_full || elapsed >> 20)
        word(0xc2000000 | (now >> 20) << 12 | elapsed >> 20);
    return now & 0xfffff;
}

static void record(uint64_t at, unsigned kind, unsigned id, const void *payload, size_t size)
{
    uint8_t bytes[260] = {id, size};
    memcpy(bytes + 2, payload, size);
    word(0xc0000000 | kind << 20 | stamp(at, kind <= RESUME));
    for (size_t i = 0; i < size + 2; i += 3)
        word(0xc1000000 | bytes[i] | bytes[i + 1] << 8 | bytes[i + 2] << 16);
}

static void announce(uint64_t at, unsigned kind, unsigned task, uint8_t dropped)
{
    word(0xc3315753);
    record(at, kind, task, (uint8_t[]){dropped, 0, 0, 0, 1, 0, 0}, 7);
}

static void switch_to(uint64_t at, unsigned task)
{
    bool queued = script.cycle > at;
    word(0x80000000 | queued << 29 | task << 20 | stamp(at, false));
}

static void exception(uint64_t at, enum swo_action action, unsigned number)
{
    script.cycle = at;
    add(SWO_EXCEPTION, action << 12 | number);
}

static void begin(uint32_t origin)
{
    script = (struct script){.origin = origin, .clock = origin, .carrier = SWO_STIMULUS};
}

static void keep(void *context, const struct swo_task_event *event)
{
    (void)context;
    assert_true(got.count < LIMIT);
    got.events[got.count++] = *event;
}

static void count_claims(void *context, const struct swo_stretch *stretch)
{
    (void)context;
    for (size_t i = 0; i < stretch->count[SWO_GROUP_PORTS]; i++)
        got.claimed += stretch->claimed[i];
}

/* Every `piece` packets, a new summary carries on from a checkpoint. */
static void run_in_pieces(size_t piece)
{
    struct swo_settings settings;
    swo_settings_init(&settings);
    struct swo_summary *whole = swo_summary_create(&settings);
    struct swo_buffer saved = {0};
    memset(&got, 0, sizeof got);
    for (size_t at = 0; at < script.count; at += piece) {
        struct swo_summary *part = swo_summary_create(&settings);
        struct swo_fields fields = {saved.data, saved.size, false};
        if (at)
            swo_summary_load_state(part, &fields);
        assert_false(fields.damaged || fields.left);
        swo_tasks_listen(swo_summary_part(part, SWO_ANALYSIS_TASKS), keep, NULL);
        swo_summary_observe(part, count_claims, NULL);
        swo_summary_feed(part, &(struct swo_batch){.packets = script.packets + at,
                                                   .count = SWO_MIN(piece, script.count - at),
                                                   .sequence = at});
        swo_buffer_clear(&saved);
        swo_summary_save_state(part, &saved);
        swo_summary_add(whole, part);
        swo_summary_destroy(part);
    }
    got.totals = *swo_tasks_totals(swo_summary_part(whole, SWO_ANALYSIS_TASKS));
    swo_buffer_free(&saved);
    swo_summary_destroy(whole);
    swo_settings_free(&settings);
}

/* "2@100+50": task 2 ran from cycle 100 for 50; "-7" after it is handler time, and "?" spoils it.
 */
static void expect(const char *want)
{
    static const char *const prefixes[] = {"", "gap", "span", "value", "message"};
    const size_t pieces[] = {1, 3, LIMIT};
    for (size_t k = 0; k < SWO_COUNT(pieces); k++) {
        struct swo_buffer text = {0};
        run_in_pieces(pieces[k]);
        for (const struct swo_task_event *e = got.events; e < got.events + got.count; e++) {
            swo_buffer_printf(&text, "%s%s", text.size ? " " : "", prefixes[e->kind]);
            if (e->id)
                swo_buffer_printf(&text, "%u", e->id);
            swo_buffer_printf(&text, "@%lld+%lld", (long long)e->begin, (long long)e->cycles);
            if (e->interrupts)
                swo_buffer_printf(&text, "-%lld", (long long)e->interrupts);
            if (e->spoiled)
                swo_buffer_printf(&text, "?");
        }
        assert_string_equal(swo_buffer_text(&text), want);
        swo_buffer_free(&text);
    }
}

TEST(reads_the_example_of_the_specification)
{
    static const uint32_t words[] = {0xc3315753, 0xc6000000, 0xc80003e8, 0xcd000701,
                                     0xd1000000, 0xd5000001, 0x982007d0, 0x9c100bb8};
    begin(0);
    for (size_t i = 0; i < SWO_COUNT(words); i++) {
        script.cycle = i < 6 ? 1000 : i == 6 ? 2000 : 3000;
        add(SWO_STIMULUS, words[i]);
    }
    expect("1@1000+1000 2@2000+1000");
    assert_int_equal(got.totals.clock_step, 1);
}

TEST(times_slices_across_wraps_of_the_clock_and_long_sleeps)
{
    begin(0xffffff00);
    announce(0, ATTACH, SWO_NO_TASK, 0);
    switch_to(100, 2);
    switch_to(1100, 1);
    switch_to(3000001100, 63);
    announce(3000001500, STATE, 63, 0);
    switch_to(3000002000, 2);
    expect("2@100+1000 1@1100+3000000000 63@3000001100+400 63@3000001500+500");
    assert_int_equal(got.totals.tasks[63].switches, 1);
    assert_int_equal(got.totals.tasks[63].longest, 900);
}

TEST(takes_names_spans_values_and_messages)
{
    begin(77);
    announce(0, ATTACH, 2, 0);
    record(10, SPAN_END, 9, "", 0);
    record(20, SPAN_BEGIN, 9, "", 0);
    record(50, SPAN_END, 9, "", 0);
    record(60, INTEGER, 8, "\xfe\xff\xff\xff", 4);
    record(70, REAL, 8, "\x00\x00\xc0\x3f", 4);
    record(80, MESSAGE, 0, "hello", 5);
    record(85, 15, 1, "from a later recorder", 21);
    record(90, NAME, 2, "motor", 5);
    switch_to(100, 1);
    expect("span9@20+30 value8@60+0 value8@70+0 message@80+0 2@0+100");
    assert_string_equal(swo_task_name(&got.totals, 2).text, "motor");
    assert_string_equal(swo_task_name(&got.totals, 9).text, "#9");
    assert_near(got.totals.labels[8].lowest, -2, 0);
    assert_near(got.totals.labels[8].last, 1.5, 0);
}

TEST(leaves_other_data_to_the_console)
{
    begin(0);
    add(SWO_STIMULUS, 0x80200064); /* like a switch, but no recorder has spoken */
    announce(0, ATTACH, 2, 0);
    add(SWO_STIMULUS, 0x21646362); /* text */
    add(SWO_STIMULUS, 0xffffffff);
    add(SWO_STIMULUS, 0xe3000000); /* only the host may say this */
    add(SWO_STIMULUS, 0x80);
    script.packets[script.count - 1].size = 1;
    switch_to(100, 1);
    expect("2@0+100");
    assert_int_equal(got.claimed, 7);
}

TEST(dropped_records_make_a_measured_gap_and_are_counted)
{
    begin(0);
    announce(0, ATTACH, 2, 0);
    switch_to(100, 3);
    record(150, SPAN_BEGIN, 9, "", 0);
    announce(900, RESUME, 2, 12);
    record(950, SPAN_END, 9, "", 0);
    switch_to(1000, 1);
    expect("2@0+100 3@100+50 gap@150+750 2@900+100");
    assert_int_equal(got.totals.dropped, 12);
    assert_int_equal(got.totals.unmeasured_gaps, 0);
}

TEST(an_overflow_makes_a_gap_only_if_it_took_a_word)
{
    begin(0);
    announce(0, ATTACH, 2, 0);
    add(SWO_OVERFLOW, 0);
    switch_to(100, 3);
    switch_to(200, 4);
    script.packets[script.count - 1].kind = SWO_OVERFLOW;
    switch_to(300, 5);
    switch_to(400, 1);
    expect("2@0+100 3@100+0 gap@100+200 5@300+100");
}

TEST(nothing_is_timed_across_a_break_or_host_loss)
{
    const enum swo_kind losses[] = {SWO_BREAK, SWO_HOST_LOSS, SWO_UNDECODED};
    for (size_t i = 0; i < SWO_COUNT(losses); i++) {
        begin(0);
        announce(0, ATTACH, 2, 0);
        switch_to(100, 3);
        add(losses[i], 0);
        switch_to(300, 5);
        switch_to(400, 1);
        expect("2@0+100 3@100+0 gap@100+200 5@300+100");
    }
}

TEST(a_clock_that_jumps_makes_a_gap)
{
    begin(0);
    announce(0, ATTACH, SWO_NO_TASK, 0);
    switch_to(100, 3);
    script.origin -= 5000000; /* someone wrote to CYCCNT */
    switch_to(300, 5);
    switch_to(400, 1);
    expect("3@100+0 gap@100+200 5@300+100");
}

static void tick(uint64_t at, uint64_t cycles)
{
    exception(at, SWO_ENTER, 15);
    exception(at + cycles, SWO_EXIT, 15);
    exception(at + cycles, SWO_RETURN, 0);
}

static void pend_switch(uint64_t at, unsigned task)
{
    exception(at - 30, SWO_ENTER, 14);
    switch_to(at, task);
    exception(at + 20, SWO_EXIT, 14);
    exception(at + 20, SWO_RETURN, 0);
}

TEST(takes_out_handlers_even_for_a_word_that_was_queued)
{
    begin(12345);
    announce(0, ATTACH, SWO_NO_TASK, 0);
    pend_switch(100, 2);
    tick(500, 200);
    pend_switch(1000, 3);
    struct swo_packet *queued = &script.packets[script.count - 3], moved = *queued;
    memmove(queued, queued + 1, 2 * sizeof *queued);
    script.count--;
    tick(1500, 7);
    add(SWO_STIMULUS, moved.value | 1u << 29);
    pend_switch(2000, 2);
    add(SWO_OVERFLOW, 0);
    pend_switch(3000, 3);
    expect("2@100+900-250 3@1000+1000-57 2@2000+1000?");
}

TEST(places_words_from_memory_by_the_hosts_offset)
{
    begin(0xfffffe00);
    script.carrier = SWO_CHANNEL_DATA;
    script.flags = SWO_APPROXIMATE | SWO_UNBOUNDED;
    add(SWO_CHANNEL_DATA, 0xe0000200);
    add(SWO_CHANNEL_DATA, 0xe1000000);
    announce(5000000000, ATTACH, 2, 0);
    switch_to(5000000700, 1);
    switch_to(5000000900, 2);
    for (size_t i = 0; i < script.count; i++)
        script.packets[i].cycle = 4999000000;
    expect("2@5000000000+700 1@5000000700+200");
    assert_int_equal(got.events[0].slack, 0);
}

/* However words are lost, each slice is a part of a real run of its task. */
TEST(loss_never_invents_a_slice)
{
    enum {
        SWITCHES = 1500
    };
    static uint64_t times[SWITCHES];
    static unsigned tasks[SWITCHES];
    for (uint64_t round = 0, seed = 7; round < 20; round++) {
        begin(next_random(&seed));
        announce(0, ATTACH, SWO_NO_TASK, 0);
        size_t first = script.count, kept = first;
        for (size_t i = 0; i < SWITCHES; i++) {
            times[i] = script.cycle + 100 + next_random(&seed) % (i % 9 ? 5000 : 5000000);
            switch_to(times[i], tasks[i] = 1 + i % 5);
            if (i % 4 == 0)
                record(times[i] + 50, MESSAGE, 0, "some text", next_random(&seed) % 10);
        }
        for (size_t i = first; i < script.count; i++) {
            script.packets[kept++] = script.packets[i];
            if (next_random(&seed) % 40)
                continue;
            /* Sequence numbers show up to seven missing words; the host reports a longer loss. */
            size_t more = next_random(&seed) % 30;
            if (more >= 7)
                script.packets[kept - 1].kind = SWO_HOST_LOSS;
            else
                script.packets[kept - 1].kind = SWO_SYNC;
            i += more;
            if (more < 7 && i + 1 < script.count)
                script.packets[kept++] = script.packets[++i];
        }
        script.count = kept;
        run_in_pieces(500);
        size_t run = 0, slices = 0;
        for (const struct swo_task_event *e = got.events; e < got.events + got.count; e++) {
            if (e->kind != SWO_TASK_SLICE)
                continue;
            while (run + 1 < SWITCHES && times[run + 1] <= e->begin)
                run++;
            assert_int_equal(e->begin, times[run]);
            assert_int_equal(e->id, tasks[run]);
            assert_true(e->cycles == 0 || e->cycles == 50 ||
                        (run + 1 < SWITCHES && e->cycles == times[run + 1] - times[run]));
            slices++;
        }
        assert_true(got.totals.gaps > 20 && slices > SWITCHES / 2);
    }
}

TEST(survives_noise_and_damaged_checkpoints)
{
    uint64_t seed = 11;
    begin(0);
    script.carrier = SWO_CHANNEL_DATA;
    announce(0, ATTACH, 2, 0);
    while (script.count < LIMIT) {
        uint32_t noise = next_random(&seed);
        word((noise & 3 ? 0xc1000000 | noise >> 8 : noise | 0x80000000) & 0xe3ffffff);
    }
    run_in_pieces(97);
    assert_true(got.totals.gaps > 0);

    struct swo_settings settings;
    swo_settings_init(&settings);
    for (unsigned round = 0; round < 200; round++) {
        uint8_t junk[400];
        for (size_t i = 0; i < sizeof junk; i++)
            junk[i] = next_random(&seed) % (i < 40 || round % 2 ? 2 : 256);
        void *tasks = swo_tasks_analysis.create(&settings);
        swo_tasks_analysis.load_state(tasks, &(struct swo_fields){junk, sizeof junk, false});
        swo_tasks_analysis.merge_totals(tasks, &(struct swo_fields){junk, sizeof junk, false});
        assert_true(swo_tasks_totals(tasks)->ending.task_1 <= SWO_TASK_COUNT);
        swo_tasks_analysis.destroy(tasks);
        void *decoding = swo_alloc(1, swo_decoders[0]->state_size);
        swo_decoders[0]->load(decoding, &(struct swo_fields){junk, sizeof junk, false});
        free(decoding);
    }
    swo_settings_free(&settings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_the_example_of_the_specification),
        cmocka_unit_test(times_slices_across_wraps_of_the_clock_and_long_sleeps),
        cmocka_unit_test(takes_names_spans_values_and_messages),
        cmocka_unit_test(leaves_other_data_to_the_console),
        cmocka_unit_test(dropped_records_make_a_measured_gap_and_are_counted),
        cmocka_unit_test(an_overflow_makes_a_gap_only_if_it_took_a_word),
        cmocka_unit_test(nothing_is_timed_across_a_break_or_host_loss),
        cmocka_unit_test(a_clock_that_jumps_makes_a_gap),
        cmocka_unit_test(takes_out_handlers_even_for_a_word_that_was_queued),
        cmocka_unit_test(places_words_from_memory_by_the_hosts_offset),
        cmocka_unit_test(loss_never_invents_a_slice),
        cmocka_unit_test(survives_noise_and_damaged_checkpoints),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
