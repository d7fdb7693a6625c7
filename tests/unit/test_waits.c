/* Trace events into waits. Each story is short enough to work out by hand. */
#include "unit.h"

#include "analysis/waits.h"
#include "decoders/decoder.h"

enum {
    IDLE = 1,
    HIGH,
    MIDDLE,
    LOW,
    LOWEST
};
enum {
    LOCK = 1,
    SECOND
};
#define TICK 15

static struct swo_trace_event story[400];
static size_t length;
static struct swo_wait_totals got;

static struct swo_trace_event *add(uint64_t at, enum swo_trace_kind kind, unsigned id)
{
    assert_true(length < SWO_COUNT(story));
    uint64_t before = length ? story[length - 1].cycle : 0;
    story[length] =
        (struct swo_trace_event){.kind = kind, .id = id, .cycle = at, .elapsed = at - before};
    return &story[length++];
}

static void run(uint64_t at, unsigned task)
{
    add(at, SWO_TRACE_SWITCH, task);
}

static void wake(uint64_t at, unsigned task, unsigned exception)
{
    add(at, SWO_TRACE_READY, task)->count = exception;
}

static void rest(uint64_t at, unsigned task)
{
    add(at, SWO_TRACE_BLOCKED, task)->count = SWO_BLOCK_SLEEP;
}

static struct swo_trace_event *use(uint64_t at, enum swo_trace_kind kind, unsigned object)
{
    struct swo_trace_event *event = add(at, kind, SWO_NO_TASK);
    event->object = object;
    event->value = kind == SWO_TRACE_GIVE;
    event->count = kind == SWO_TRACE_BLOCKED ? SWO_BLOCK_TO_TAKE : 0;
    return event;
}

#define take(at, object) use(at, SWO_TRACE_TAKE, object)
#define give(at, object) use(at, SWO_TRACE_GIVE, object)
#define wait_for(at, object) use(at, SWO_TRACE_BLOCKED, object)

static void lend(uint64_t at, unsigned task, int priority)
{
    struct swo_trace_event *event = add(at, SWO_TRACE_PRIORITY, task);
    event->value = priority;
    event->count = SWO_PRIORITY_INHERITED;
}

/* Four sleeping tasks of priorities 4 to 1, or with `low_is_urgent` -4 to -1, and two objects. */
static void begin(enum swo_object_kind kind, bool low_is_urgent)
{
    length = 0;
    run(0, IDLE);
    for (unsigned task = HIGH; task <= LOWEST; task++) {
        struct swo_trace_event *priority = add(0, SWO_TRACE_PRIORITY, task);
        priority->value = (low_is_urgent ? -1 : 1) * (6.0 - task);
        priority->count = low_is_urgent ? SWO_PRIORITY_LOW_IS_URGENT : 0;
        rest(0, task);
    }
    use(0, SWO_TRACE_OBJECT, LOCK)->count = kind;
    use(0, SWO_TRACE_OBJECT, SECOND)->count = kind;
}

static void feed(void *waits, size_t from, size_t to)
{
    struct swo_trace_events events = {.all = story + from, .count = to - from};
    swo_waits_analysis.feed(waits, &(struct swo_stretch){.events = &events});
}

static void move(void (*save)(const void *, struct swo_buffer *), const void *from,
                 void (*load)(void *, struct swo_fields *), void *to)
{
    struct swo_buffer saved = {0};
    save(from, &saved);
    struct swo_fields fields = {saved.data, saved.size, false};
    load(to, &fields);
    assert_false(fields.damaged || fields.left);
    swo_buffer_free(&saved);
}

/* Goes through a checkpoint at `cut`, merges the totals of both sides, and adds what is open. */
static void tell_across(size_t cut, struct swo_buffer *saved)
{
    const struct swo_analysis *it = &swo_waits_analysis;
    void *first = it->create(NULL), *second = it->create(NULL), *whole = it->create(NULL);
    feed(first, 0, cut);
    move(it->save_state, first, it->load_state, second);
    feed(second, cut, length);
    move(it->save_totals, first, it->merge_totals, whole);
    move(it->save_totals, second, it->merge_totals, whole);
    swo_wait_totals_clear(&got);
    swo_wait_totals_save(swo_waits_totals(whole), saved);
    swo_wait_totals_merge(&got, &(struct swo_fields){saved->data, saved->size, false});
    swo_wait_tell_open(swo_waits_ending(whole), swo_wait_totals_add, &got);
    swo_wait_totals_save(&got, saved);
    it->destroy(first);
    it->destroy(second);
    it->destroy(whole);
}

static void tell(void)
{
    struct swo_buffer uncut = {0}, split = {0};
    tell_across(0, &uncut);
    for (size_t cut = 1; cut <= length; cut++) {
        swo_buffer_clear(&split);
        tell_across(cut, &split);
        assert_int_equal(split.size, uncut.size);
        assert_memory_equal(split.data, uncut.data, uncut.size);
    }
    swo_buffer_free(&uncut);
    swo_buffer_free(&split);
}

static void low_takes_and_high_waits(void)
{
    wake(100, LOW, TICK);
    run(110, LOW);
    take(120, LOCK);
    wake(200, HIGH, TICK);
    wake(205, MIDDLE, TICK);
    run(210, HIGH);
    wait_for(230, LOCK);
}

static void middle_runs_and_low_gives(void)
{
    run(240, MIDDLE);
    rest(1230, MIDDLE);
    run(1240, LOW);
    give(1300, LOCK);
    wake(1305, HIGH, 0);
    run(1320, HIGH);
    take(1330, LOCK);
    give(1350, LOCK);
    rest(1400, HIGH);
    run(1410, LOW);
}

static void a_semaphore_used_as_a_lock_inverts(void **state)
{
    (void)state;
    for (int low_is_urgent = 0; low_is_urgent < 2; low_is_urgent++) {
        begin(SWO_OBJECT_SEMAPHORE, low_is_urgent);
        low_takes_and_high_waits();
        middle_runs_and_low_gives();
        tell();
        assert_int_equal(got.inversion_count, 1);
        const struct swo_wait_event *found = got.inversions;
        assert_true(found->task == HIGH && found->other == LOW && found->object == LOCK);
        assert_true(found->begin == 230 && found->cycles == 1305 - 230);
        assert_true(found->instead.tasks[0] == MIDDLE && found->instead.total == 1000);

        const struct swo_task_wait_total *high = got.tasks[HIGH];
        assert_true(high->response.count == 1 && high->response.longest.cycles == 1400 - 200);
        assert_true(high->latency.count == 2 && high->latency.sum == 10 + 15);
        assert_int_equal(high->latency.longest.other, LOW);
        assert_int_equal(high->cycles[SWO_STATE_READY], 25);
        assert_int_equal(high->cycles[SWO_STATE_RUNNING], 30 + 90);
        assert_int_equal(high->cycles[SWO_STATE_BLOCKED], 200 + 1305 - 240);
        assert_int_equal(got.tasks[LOW]->cycles[SWO_STATE_READY], 10 + 1030 + 90);
        assert_int_equal(got.objects[LOCK]->hold.longest.cycles, 1300 - 120);
    }
}

static void inheritance_leaves_only_a_wait(void **state)
{
    (void)state;
    begin(SWO_OBJECT_MUTEX, false);
    low_takes_and_high_waits();
    lend(232, LOW, 4);
    run(240, MIDDLE); /* for the moment that the scheduler needs to see it */
    run(250, LOW);
    give(300, LOCK);
    lend(302, LOW, 2);
    wake(305, HIGH, 0);
    tell();
    assert_int_equal(got.inversion_count, 0);
    assert_int_equal(got.tasks[HIGH]->lock_wait.longest.cycles, 75);
}

static void a_signal_is_no_lock(void **state)
{
    (void)state;
    begin(SWO_OBJECT_SEMAPHORE, false);
    low_takes_and_high_waits();
    run(240, MIDDLE);
    rest(1230, MIDDLE);
    run(1240, LOW);
    give(1300, LOCK)->count = TICK; /* by a handler, while the last taker happens to run */
    wake(1305, HIGH, TICK);
    tell();
    assert_int_equal(got.inversion_count, 0);
    assert_false(swo_wait_times_any(&got.objects[LOCK]->hold));
    assert_int_equal(got.tasks[HIGH]->response.longest.cycles, 30);
}

static void a_holder_that_sleeps_is_not_kept_from_running(void **state)
{
    (void)state;
    begin(SWO_OBJECT_MUTEX, false);
    low_takes_and_high_waits();
    run(240, LOW);
    rest(250, LOW);
    run(260, MIDDLE);
    add(900, SWO_TRACE_TIME, 0);
    tell();
    assert_int_equal(got.inversion_count, 0);
    assert_true(got.tasks[HIGH]->response.longest.unfinished);
    assert_int_equal(got.tasks[HIGH]->response.longest.cycles, 700);
}

static void an_inversion_is_found_along_a_chain(void **state)
{
    (void)state;
    begin(SWO_OBJECT_MUTEX, false);
    wake(10, LOWEST, TICK);
    run(20, LOWEST);
    take(30, SECOND);
    wake(100, LOW, TICK);
    run(110, LOW);
    take(120, LOCK);
    wait_for(130, SECOND);
    lend(131, LOWEST, 2);
    wake(200, HIGH, TICK);
    run(210, HIGH);
    wait_for(230, LOCK);
    lend(231, LOW, 4); /* and no further, as in FreeRTOS */
    wake(235, MIDDLE, TICK);
    run(240, MIDDLE);
    add(740, SWO_TRACE_TIME, 0);
    tell();
    assert_true(got.inversions[0].task == HIGH && got.inversions[0].unfinished);
    assert_int_equal(got.inversions[0].instead.total, 500);
}

static void a_deadlock_is_told_once_whether_it_ends_or_not(void **state)
{
    (void)state;
    for (int times_out = 0; times_out < 2; times_out++) {
        begin(SWO_OBJECT_MUTEX, false);
        low_takes_and_high_waits();
        story[length - 1] = (struct swo_trace_event){.kind = SWO_TRACE_TAKE,
                                                     .id = SWO_NO_TASK,
                                                     .object = SECOND,
                                                     .cycle = 230,
                                                     .elapsed = 20};
        wait_for(235, LOCK);
        run(240, LOW);
        wait_for(300, SECOND);
        run(310, IDLE);
        add(5300, times_out ? SWO_TRACE_READY : SWO_TRACE_TIME, HIGH)->count = TICK;
        tell();
        const struct swo_wait_event *found = got.deadlocks;
        assert_int_equal(got.deadlocks_kept, 1);
        assert_true(found->begin == 300 && found->cycles == 5000 &&
                    found->unfinished == !times_out);
        assert_int_equal(found->circle.count, 2);
        assert_memory_equal(found->circle.tasks, ((uint8_t[]){HIGH, LOW}), 2);
        assert_memory_equal(found->circle.objects, ((uint8_t[]){LOCK, SECOND}), 2);
    }
}

/* Whatever is lost, all that is called whole is one of the story's own durations. */
static void a_loss_makes_no_duration_up(void **state)
{
    (void)state;
    begin(SWO_OBJECT_SEMAPHORE, false);
    size_t prologue = length;
    low_takes_and_high_waits();
    middle_runs_and_low_gives();
    struct swo_trace_event whole[SWO_COUNT(story)];
    size_t count = length;
    memcpy(whole, story, sizeof whole);
    for (size_t from = prologue; from < count; from++) {
        for (size_t to = from + 1; to < count; to++) {
            length = from;
            add(whole[to].cycle, SWO_TRACE_GAP, 0);
            memcpy(story + length, whole + to, (count - to) * sizeof *story);
            story[length].elapsed = 0;
            length += count - to;
            struct swo_buffer saved = {0};
            tell_across(0, &saved);
            swo_buffer_free(&saved);
            const struct swo_wait_times *response = &got.tasks[HIGH]->response;
            assert_int_equal(got.losses, 1);
            assert_int_equal(response->sum, 1200 * response->count);
            assert_true(response->longest.cycles <= 1200);
            assert_true(got.inversion_count <= 1 && got.inversions[0].instead.total <= 1000);
        }
    }
}

/* The words are spelled out from docs/internals/recorder-format.md. */
static void decodes_both_forms_of_event(void **state)
{
    (void)state;
    static const uint32_t words[] = {0xc3325753, 0x842007d0, 0xc8a00bb8, 0xcd007803,
                                     0xf8c14bcc, 0xffffffff, 0xd4a01000, 0xd9802405};
    static const struct swo_trace_event wanted[] = {
        {.kind = SWO_TRACE_READY, .id = 3, .count = 15, .cycle = 1000},
        {.kind = SWO_TRACE_TAKE, .id = SWO_NO_TASK, .object = 5, .cycle = 1020},
        {.kind = SWO_TRACE_GIVE,
         .id = SWO_NO_TASK,
         .object = 5,
         .count = 1,
         .value = 5,
         .cycle = 2096},
    };
    const struct swo_decoder *decoder = swo_decoders[0];
    void *stream = swo_alloc(1, decoder->state_size);
    struct swo_trace_events events = {0};
    for (size_t i = 0; i < SWO_COUNT(words); i++) {
        struct swo_packet packet = {
            .kind = SWO_STIMULUS, .size = 4, .value = words[i], .flags = SWO_UNTIMED};
        assert_int_equal((decoder->take)(stream, &packet, &events), words[i] != 0xffffffff);
    }
    size_t found = 0;
    for (const struct swo_trace_event *at = events.all; at < events.all + events.count; at++) {
        if (at->kind < SWO_TRACE_PRIORITY)
            continue;
        assert_true(found < SWO_COUNT(wanted));
        const struct swo_trace_event *want = &wanted[found++];
        assert_true(at->kind == want->kind && at->id == want->id && at->object == want->object);
        assert_true(at->count == want->count && at->value == want->value);
        assert_int_equal(at->cycle, want->cycle);
    }
    assert_int_equal(found, SWO_COUNT(wanted));
    swo_trace_events_free(&events);
    free(stream);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_semaphore_used_as_a_lock_inverts),
        cmocka_unit_test(inheritance_leaves_only_a_wait),
        cmocka_unit_test(a_signal_is_no_lock),
        cmocka_unit_test(a_holder_that_sleeps_is_not_kept_from_running),
        cmocka_unit_test(an_inversion_is_found_along_a_chain),
        cmocka_unit_test(a_deadlock_is_told_once_whether_it_ends_or_not),
        cmocka_unit_test(a_loss_makes_no_duration_up),
        cmocka_unit_test(decodes_both_forms_of_event),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    swo_wait_totals_clear(&got);
    return failed;
}
