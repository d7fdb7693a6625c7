/* pprof's gzipped protocol buffer. The field numbers are those of its proto/profile.proto. */
#include <string.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/names.h"
#include "base/text.h"
#include "export/samples.h"
#include "query/task_events.h"

/* clang-format off */
enum { SAMPLE_TYPE = 1, SAMPLE, MAPPING, LOCATION, FUNCTION, STRING_TABLE, DURATION_NANOS = 10,
       PERIOD_TYPE, PERIOD, COMMENT, DEFAULT_SAMPLE_TYPE };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { ID = 1 };
enum { MAPPING_LIMIT = 3, MAPPING_FILE = 5, HAS_FUNCTIONS = 7, HAS_INLINE_FRAMES = 10 };
enum { LOCATION_MAPPING = 2, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_NAME = 2, FUNCTION_SYSTEM_NAME, FUNCTION_FILE };
/* clang-format on */

#define GZIP_WINDOW_BITS (15 + 16)

struct pprof_writer {
    const struct swo_samples *samples;
    struct swo_buffer profile;
    struct swo_names strings, functions, locations;
    uint64_t interval; /* cycles; 0 if unknown */
};

static void put_field(struct swo_buffer *message, unsigned field, uint64_t number)
{
    swo_put_number(message, field << 3);
    swo_put_number(message, number);
}

/* Frees `inner`. */
static void put_message(struct swo_buffer *message, unsigned field, struct swo_buffer *inner)
{
    swo_put_number(message, field << 3 | 2);
    swo_put_bytes(message, swo_buffer_text(inner), inner->size);
    swo_buffer_free(inner);
}

static size_t string_index(struct pprof_writer *writer, const char *text)
{
    size_t known = writer->strings.count, place = swo_names_add(&writer->strings, text);
    if (place == known) {
        struct swo_buffer printable = {0};
        swo_text_append_printable(&printable, text, strlen(text));
        put_message(&writer->profile, STRING_TABLE, &printable);
    }
    return place;
}

/* A value type and a label are both two strings. */
static void put_pair(struct pprof_writer *writer, struct swo_buffer *message, unsigned field,
                     const char *first, const char *second)
{
    struct swo_buffer pair = {0};
    put_field(&pair, 1, string_index(writer, first));
    put_field(&pair, 2, string_index(writer, second));
    put_message(message, field, &pair);
}

/* `linkage` may be NULL. */
static size_t function_id(struct pprof_writer *writer, const struct swo_frame *frame,
                          const char *linkage)
{
    /* pprof tidies away the brackets of a name that equals its system name. */
    bool mangled = linkage && strcmp(linkage, frame->function) != 0;
    size_t name = string_index(writer, frame->function);
    size_t system_name = string_index(writer, mangled ? linkage : "");
    size_t file = string_index(writer, frame->file ? frame->file : "");
    char key[64];
    snprintf(key, sizeof key, "%zu %zu %zu", name, system_name, file);
    size_t known = writer->functions.count, id = swo_names_add(&writer->functions, key) + 1;
    if (id > known) {
        struct swo_buffer function = {0};
        put_field(&function, ID, id);
        put_field(&function, FUNCTION_NAME, name);
        put_field(&function, FUNCTION_SYSTEM_NAME, system_name);
        put_field(&function, FUNCTION_FILE, file);
        put_message(&writer->profile, FUNCTION, &function);
    }
    return id;
}

static size_t location_id(struct pprof_writer *writer, const struct swo_sample *sample)
{
    char key[32];
    snprintf(key, sizeof key, "%d %x", sample->kind, sample->address);
    size_t known = writer->locations.count, id = swo_names_add(&writer->locations, key) + 1;
    if (id <= known)
        return id;
    struct swo_buffer location = {0};
    put_field(&location, ID, id);
    put_field(&location, LOCATION_MAPPING, 1);
    put_field(&location, LOCATION_ADDRESS, sample->address);
    const struct swo_function *holder =
        sample->kind == SWO_SAMPLE_IS_CODE
            ? swo_symbols_function_at(swo_recording_symbols(writer->samples->recording),
                                      sample->address)
            : NULL;
    struct swo_frame frames[SWO_FRAME_LIMIT];
    for (size_t i = 0, depth = swo_sample_frames(writer->samples, sample, frames); i < depth; i++) {
        struct swo_buffer line = {0};
        const char *linkage = holder && i + 1 == depth ? holder->linkage : NULL;
        put_field(&line, LINE_FUNCTION, function_id(writer, &frames[i], linkage));
        put_field(&line, LINE_NUMBER, frames[i].line);
        put_message(&location, LOCATION_LINE, &line);
    }
    put_message(&writer->profile, LOCATION, &location);
    return id;
}

/* A caller stands for all its calls of one function, so it has no address or line. */
static size_t caller_id(struct pprof_writer *writer, const char *name)
{
    char *key = swo_format("caller %s", name);
    size_t known = writer->locations.count, id = swo_names_add(&writer->locations, key) + 1;
    free(key);
    if (id <= known)
        return id;
    struct swo_buffer location = {0}, line = {0};
    put_field(&location, ID, id);
    put_field(&location, LOCATION_MAPPING, 1);
    put_field(&line, LINE_FUNCTION,
              function_id(writer, &(struct swo_frame){.function = name}, NULL));
    put_message(&location, LOCATION_LINE, &line);
    put_message(&writer->profile, LOCATION, &location);
    return id;
}

static void put_sample(struct pprof_writer *writer, const struct swo_sample *sample)
{
    struct swo_recording *recording = writer->samples->recording;
    struct swo_buffer message = {0};
    put_field(&message, SAMPLE_LOCATION, location_id(writer, sample));
    for (size_t i = 0; i < sample->caller_count; i++)
        put_field(&message, SAMPLE_LOCATION, caller_id(writer, sample->callers[i].name));
    put_field(&message, SAMPLE_VALUE, sample->count);
    if (writer->interval)
        put_field(&message, SAMPLE_VALUE, sample->count * writer->interval);
    if (sample->task != SWO_NO_TASK)
        put_pair(writer, &message, SAMPLE_LABEL, "task",
                 swo_task_name(swo_recording_tasks(recording), sample->task).text);
    if (sample->exception)
        put_pair(writer, &message, SAMPLE_LABEL, "exception",
                 swo_symbols_exception(swo_recording_symbols(recording), sample->exception).name);
    put_message(&writer->profile, SAMPLE, &message);
}

static void put_heading(struct pprof_writer *writer)
{
    const struct swo_samples *samples = writer->samples;
    struct swo_buffer *profile = &writer->profile, mapping = {0};
    string_index(writer, "");
    put_pair(writer, profile, SAMPLE_TYPE, "samples", "count");
    if (writer->interval)
        put_pair(writer, profile, SAMPLE_TYPE, "cycles", "count");
    put_field(profile, DEFAULT_SAMPLE_TYPE, string_index(writer, "samples"));
    put_pair(writer, profile, PERIOD_TYPE, writer->interval ? "cycles" : "samples", "count");
    put_field(profile, PERIOD, SWO_MAX(writer->interval, 1));
    put_field(profile, COMMENT, string_index(writer, samples->description));
    double seconds = swo_json_get_number(samples->profile, "seconds");
    if (seconds > 0 && seconds < 1e9)
        put_field(profile, DURATION_NANOS, (uint64_t)(seconds * 1e9 + 0.5));

    const char *elf = swo_recording_settings(samples->recording)->presentation.elf;
    put_field(&mapping, ID, 1);
    put_field(&mapping, MAPPING_LIMIT, UINT64_C(1) << 32);
    put_field(&mapping, MAPPING_FILE, string_index(writer, elf ? elf : "firmware"));
    for (unsigned flag = HAS_FUNCTIONS; flag <= HAS_INLINE_FRAMES; flag++)
        put_field(&mapping, flag, true);
    put_message(profile, MAPPING, &mapping);
}

/* Empties `bytes`. */
static void compress_to(FILE *out, z_stream *stream, struct swo_buffer *bytes, int flush)
{
    uint8_t block[16384];
    stream->next_in = bytes->data;
    stream->avail_in = (uInt)bytes->size;
    do {
        stream->next_out = block;
        stream->avail_out = sizeof block;
        deflate(stream, flush);
        fwrite(block, 1, sizeof block - stream->avail_out, out);
    } while (!stream->avail_out);
    swo_buffer_clear(bytes);
}

static enum swo_status put_profile(FILE *out, const struct swo_samples *samples,
                                   struct swo_error *err)
{
    z_stream stream = {0};
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return swo_fail(err, SWO_SYSTEM, "system", "zlib cannot start");
    double interval = swo_json_get_number(samples->profile, "interval");
    struct pprof_writer writer = {.samples = samples,
                                  .interval = interval > 0 ? (uint64_t)interval : 0};
    put_heading(&writer);
    for (size_t i = 0; i < samples->count; i++) {
        put_sample(&writer, &samples->items[i]);
        compress_to(out, &stream, &writer.profile, Z_NO_FLUSH);
    }
    compress_to(out, &stream, &writer.profile, Z_FINISH);
    deflateEnd(&stream);
    swo_buffer_free(&writer.profile);
    swo_names_free(&writer.strings);
    swo_names_free(&writer.functions);
    swo_names_free(&writer.locations);
    return SWO_OK;
}

static enum swo_status write_pprof(const struct swo_export *export, struct swo_error *err)
{
    struct swo_samples samples;
    enum swo_status status = swo_samples_gather(export, SWO_SAMPLES_IN_CONTEXT, &samples, err);
    if (status == SWO_OK)
        status = put_profile(export->out, &samples, err);
    swo_samples_free(&samples);
    return status;
}

const struct swo_export_format swo_export_pprof = {"pprof", "Open it with pprof, or go tool pprof.",
                                                   true, write_pprof};
