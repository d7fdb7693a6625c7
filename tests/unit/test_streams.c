/* Streams, the decoders' interface, and what the analyses and views make of trace events. The
 * decoder is this file's own: its table takes the place of the program's. */
#include <unistd.h>

#include "analysis/exceptions.h"
#include "query/streams.h"
#include "query/task_map.h"
#include "store/writer.h"
#include "unit.h"
#include "views/console.h"

/* Each byte is an event, ten cycles after the one before: a digit switches to that task, "(" and
 * ")" enter and leave SysTick, "?" is a gap, and a letter is a log frame. */
struct toy {
    uint64_t cycle;
};

static void add_exception(struct swo_trace_events *out, struct swo_trace_event event, unsigned id,
                          enum swo_action action)
{
    event.kind = SWO_TRACE_EXCEPTION;
    event.id = id;
    event.count = action;
    swo_trace_events_add(out, &event);
}

static bool take(void *state, const struct swo_packet *packet, struct swo_trace_events *out)
{
    struct toy *toy = state;
    for (unsigned i = 0; i < packet->size; i++) {
        uint8_t byte = (uint8_t)(packet->value >> 8 * i);
        if (byte >= 'a') {
            swo_trace_events_add(
                out, &(struct swo_trace_event){.kind = SWO_TRACE_LOG, .data = &byte, .size = 1});
            continue;
        }
        struct swo_trace_event event = {.kind = byte == '?' ? SWO_TRACE_GAP : SWO_TRACE_SWITCH,
                                        .id = byte - '0',
                                        .cycle = toy->cycle += 10,
                                        .elapsed = 10};
        if (byte == '(') {
            add_exception(out, event, 15, SWO_ENTER);
        } else if (byte == ')') {
            add_exception(out, event, 15, SWO_EXIT);
            event.elapsed = 0;
            add_exception(out, event, 0, SWO_RETURN);
        } else {
            swo_trace_events_add(out, &event);
        }
    }
    return true;
}

static void lose(void *state, const struct swo_packet *loss, struct swo_trace_events *out)
{
    (void)loss;
    swo_trace_events_add(out, &(struct swo_trace_event){.kind = SWO_TRACE_GAP,
                                                        .cycle = ((struct toy *)state)->cycle});
}

static void save(const void *state, struct swo_buffer *out)
{
    swo_put_number(out, ((const struct toy *)state)->cycle);
}

static void load(void *state, struct swo_fields *in)
{
    ((struct toy *)state)->cycle = swo_get_number(in);
}

static void render(struct swo_symbols *symbols, const uint8_t *data, size_t size,
                   struct swo_log_line *line)
{
    (void)symbols;
    swo_buffer_printf(&line->text, "frame %.*s", (int)size, data);
    strcpy(line->level, "info");
}

static const struct swo_decoder toy_decoder = {.format = "toy",
                                               .stream_name = "Toy",
                                               .state_size = sizeof(struct toy),
                                               .take = take,
                                               .lose = lose,
                                               .save = save,
                                               .load = load,
                                               .render = render};
const struct swo_decoder *const swo_decoders[] = {&toy_decoder, NULL};

static char path[64];
static struct swo_writer *writer;
static struct swo_sink sink;

static void begin(void)
{
    struct swo_settings settings;
    swo_settings_init(&settings);
    snprintf(path, sizeof path, "/tmp/swoscope-test-streams-%d", getpid());
    struct swo_writer_options options = {
        .path = path, .force = true, .framing = SWO_FRAMING_RAW, .settings = &settings};
    assert_int_equal(swo_writer_create(&options, &writer, NULL), SWO_OK);
    sink = swo_writer_sink(writer);
}

static void declare(struct swo_stream_identity stream)
{
    assert_int_equal(swo_stream_declare(&stream, &sink, NULL), SWO_OK);
}

static void channel(unsigned number, const char *text)
{
    struct swo_sideband bytes = {.kind = SWO_SIDEBAND_CHANNEL,
                                 .id = number,
                                 .cycles = SWO_NO_CYCLES,
                                 .data = (const uint8_t *)text,
                                 .size = strlen(text)};
    assert_int_equal(sink.sideband(sink.context, &bytes, NULL), SWO_OK);
}

/* A mark after them pushes the bytes through. */
static void pin(const char *hex)
{
    struct swo_buffer bytes = {0};
    struct swo_sideband mark = {.kind = SWO_SIDEBAND_MARK, .cycles = SWO_NO_CYCLES};
    append_hex(&bytes, hex);
    assert_int_equal(sink.bytes(sink.context, bytes.data, bytes.size, NULL), SWO_OK);
    for (int i = 0; i < 2; i++)
        assert_int_equal(sink.sideband(sink.context, &mark, NULL), SWO_OK);
    swo_buffer_free(&bytes);
}

static struct swo_recording *finish(void)
{
    struct swo_recording *recording;
    assert_int_equal(swo_writer_close(writer, NULL), SWO_OK);
    assert_int_equal(swo_recording_open(path, &recording, NULL), SWO_OK);
    unlink(path);
    return recording;
}

struct listing {
    const char *const *columns;
    size_t count;
    struct swo_buffer text;
};

static void begin_rows(void *context, const char *const *columns, size_t count)
{
    *(struct listing *)context = (struct listing){.columns = columns, .count = count};
}

static bool add_row(void *context, const struct swo_cell *cells)
{
    struct listing *listing = context;
    for (size_t i = 0; i < listing->count; i++) {
        if (cells[i].type == SWO_CELL_TEXT)
            swo_buffer_printf(&listing->text, "%.*s,", (int)cells[i].size, cells[i].text);
        else if (!strcmp(listing->columns[i], "lossy") && cells[i].integer)
            swo_buffer_printf(&listing->text, "lossy,");
    }
    swo_buffer_printf(&listing->text, "|");
    return true;
}

static void assert_lines(struct swo_recording *recording, const struct swo_query *query,
                         const char *wanted)
{
    struct listing listing;
    struct swo_rows rows = {begin_rows, add_row, &listing};
    assert_int_equal(swo_list_run(&swo_console_lines, recording, query, &rows, NULL, NULL), SWO_OK);
    assert_string_equal(swo_buffer_text(&listing.text), wanted);
    swo_buffer_free(&listing.text);
}

TEST(a_port_and_a_channel_of_one_number_keep_their_lines_apart)
{
    begin();
    declare((struct swo_stream_identity){SWO_STREAM_CHANNEL, SWO_CARRIER_RTT, "", "Terminal"});
    channel(0, "rt");
    pin("00 00 00 00 00 80 01 70 70");
    pin("01 69 01 0a");
    channel(0, "t\n");
    struct swo_recording *recording = finish();
    struct swo_query query = swo_query_all();
    assert_lines(recording, &query, "rtt,rtt,Terminal,|pi,lossy,itm,|");
    query.port = 0;
    assert_lines(recording, &query, "pi,lossy,itm,|");
    query.channel = 0;
    assert_lines(recording, &query, "rtt,rtt,Terminal,|");
    swo_recording_close(recording);
}

TEST(a_decoder_gets_the_channel_of_its_name_and_its_events_reach_every_analysis)
{
    begin();
    declare((struct swo_stream_identity){SWO_STREAM_CHANNEL + 1, SWO_CARRIER_RTT, "", "Toy"});
    declare((struct swo_stream_identity){SWO_STREAM_CHANNEL + 2, SWO_CARRIER_RTT, "later", ""});
    channel(1, "()2ab(");
    pin("00 00 00 00 00 80 70"); /* takes nothing from a channel */
    channel(1, ")32(?)");
    channel(2, "not text\n");
    struct swo_recording *recording = finish();
    struct swo_query query = swo_query_all();
    assert_lines(recording, &query, "frame a,rtt,info,Toy,|frame b,rtt,info,Toy,|");

    const struct swo_task_totals *tasks = swo_recording_tasks(recording);
    assert_int_equal(tasks->tasks[2].interrupts, 10);
    assert_int_equal(tasks->tasks[3].cycles, 10);
    assert_int_equal(tasks->gaps, 1);
    const struct swo_exceptions *exceptions =
        swo_summary_part(swo_recording_summary(recording), SWO_ANALYSIS_EXCEPTIONS);
    assert_int_equal(exceptions->totals[15]->actions[SWO_ENTER], 3);
    assert_int_equal(exceptions->totals[15]->total.count, 2); /* the gap spoils the third */
    assert_int_equal(exceptions->totals[15]->total.sum.value, 20);

    json_t *overview;
    assert_int_equal(swo_view_summary(recording, "overview", &query, &overview, NULL), SWO_OK);
    char *text = json_dumps(overview, JSON_COMPACT);
    assert_contains(
        text,
        "{\"carrier\":\"rtt\",\"number\":1,\"name\":\"Toy\",\"format\":\"toy\",\"bytes\":12}");
    assert_contains(text, "9 bytes are in the format 'later'");
    free(text);
    json_decref(overview);
    swo_recording_close(recording);
}

TEST(a_comparators_values_are_a_stream_too)
{
    begin();
    declare(
        (struct swo_stream_identity){SWO_STREAM_COMPARATOR + 1, SWO_CARRIER_COMPARATOR, "toy", ""});
    /* One-byte writes, seen by comparators 1, 0, 1 and 1. */
    pin("00 00 00 00 00 80 9d 34 8d 36 9d 35 9d 34");
    struct swo_recording *recording = finish();
    const struct swo_task_totals *tasks = swo_recording_tasks(recording);
    assert_int_equal(tasks->tasks[4].cycles, 10);
    assert_int_equal(tasks->tasks[5].cycles, 10);
    assert_int_equal(tasks->tasks[6].slices, 0);
    swo_recording_close(recording);
}

TEST(declarations_and_a_decoders_state_survive_a_checkpoint)
{
    enum {
        PAIRS = 1000,
        ROUNDS = 300
    }; /* over two chunks, and many pages of the task map */
    static char switches[2 * PAIRS + 1];
    for (size_t i = 0; i < 2 * PAIRS; i++)
        switches[i] = i % 2 ? '3' : '2';
    begin();
    declare((struct swo_stream_identity){SWO_STREAM_CHANNEL + 1, SWO_CARRIER_RAM, "toy", ""});
    for (unsigned round = 0; round < ROUNDS; round++) {
        struct swo_sideband mark = {.kind = SWO_SIDEBAND_MARK, .cycles = 20ull * PAIRS * round};
        assert_int_equal(sink.sideband(sink.context, &mark, NULL), SWO_OK);
        channel(1, switches);
    }
    struct swo_recording *recording = finish();
    const uint64_t end = 20ull * PAIRS * ROUNDS;
    struct swo_task_map map;
    assert_int_equal(
        swo_task_map_load(recording, (struct swo_window){end - 200000, end}, &map, NULL), SWO_OK);
    assert_int_equal(map.count, 20000);
    for (uint64_t back = 5; back < 200000; back += 9973)
        assert_int_equal(swo_task_map_at(&map, end - back, 0), (end - back) / 10 % 2 ? 2 : 3);
    swo_task_map_free(&map);
    swo_recording_close(recording);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_port_and_a_channel_of_one_number_keep_their_lines_apart),
        cmocka_unit_test(
            a_decoder_gets_the_channel_of_its_name_and_its_events_reach_every_analysis),
        cmocka_unit_test(a_comparators_values_are_a_stream_too),
        cmocka_unit_test(declarations_and_a_decoders_state_survive_a_checkpoint),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
