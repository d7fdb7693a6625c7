/* Recordings of streams that a test spells out. */
#ifndef SWO_TESTS_RECORDING_FIXTURE_H
#define SWO_TESTS_RECORDING_FIXTURE_H

#include "streams.h"

#include "base/json.h"
#include "store/recording.h"
#include "store/writer.h"

#define assert_ok(call)                          \
    do {                                         \
        struct swo_error err = {0};              \
        if ((call) != SWO_OK)                    \
            fail_msg("failed: %s", err.message); \
    } while (0)

struct fixture {
    char folder[32], path[64];
    struct swo_settings settings;
    struct swo_writer *writer;
};

/* `settings` are names and values in turn, ending with NULL. */
static inline void fixture_begin(struct fixture *fixture, const char *const *settings)
{
    strcpy(fixture->folder, "/tmp/swoscope-test-XXXXXX");
    assert_non_null(mkdtemp(fixture->folder));
    snprintf(fixture->path, sizeof fixture->path, "%s/run.swodb", fixture->folder);
    swo_settings_init(&fixture->settings);
    for (; *settings; settings += 2)
        assert_ok(swo_settings_set(&fixture->settings, settings[0], settings[1], &err));
    struct swo_writer_options options = {
        .path = fixture->path, .framing = SWO_FRAMING_RAW, .settings = &fixture->settings};
    assert_ok(swo_writer_create(&options, &fixture->writer, &err));
}

static inline void fixture_write(struct fixture *fixture, struct swo_buffer *stream)
{
    struct swo_sink sink = swo_writer_sink(fixture->writer);
    assert_ok(sink.bytes(sink.context, stream->data, stream->size, &err));
    swo_buffer_free(stream);
}

static inline void fixture_hex(struct fixture *fixture, const char *hex)
{
    struct swo_buffer stream = {0};
    append_hex(&stream, hex);
    fixture_write(fixture, &stream);
}

/* Periods of 10,000 cycles, each of which ends with a run of SysTick. */
static inline void fixture_ticks(struct fixture *fixture, unsigned count, uint32_t cycles)
{
    struct swo_buffer stream = {0};
    for (unsigned i = 0; i < count; i++) {
        append_hex(&stream, "0E 0F 10");
        emit_continued(&stream, 0xc0, 10000 - cycles - 1);
        append_hex(&stream, "0E 0F 20 0E 00 30");
        emit_continued(&stream, 0xc0, cycles - 1);
    }
    fixture_write(fixture, &stream);
}

static inline void fixture_break(struct fixture *fixture, enum swo_break cause, uint64_t cycle,
                                 uint32_t clock_hz)
{
    struct swo_sink sink = swo_writer_sink(fixture->writer);
    struct swo_sideband record = {
        .kind = SWO_SIDEBAND_BREAK, .id = cause, .cycles = cycle, .value = clock_hz};
    assert_ok(sink.sideband(sink.context, &record, &err));
}

/* The file is gone once the recording is closed. */
static inline struct swo_recording *fixture_open(struct fixture *fixture)
{
    struct swo_recording *recording = NULL;
    assert_ok(swo_writer_close(fixture->writer, &err));
    assert_ok(swo_recording_open(fixture->path, &recording, &err));
    swo_settings_free(&fixture->settings);
    remove(fixture->path);
    remove(fixture->folder);
    return recording;
}

static const char *const at_4_mhz[] = {"clock", "4M", "timestamps", "1", NULL};

#endif
