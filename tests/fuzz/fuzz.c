#include "fuzz.h"

#include <ftw.h>

#include "report/report.h"
#include "store/writer.h"

#define END_OF_PART "\xfd\xfd\xfd"
/* Several of the timeline's blocks, and more packets than one batch holds. */
#define STREAM_LIMIT 20000

void fail_at(const char *file, int line, const char *what)
{
    fprintf(stderr, "%s:%d: not true: %s\n", file, line, what);
    abort();
}

bool succeeded(enum swo_status status, const struct swo_error *err)
{
    require(status == SWO_OK || (err->status == status && err->code[0] && err->message[0]));
    return status == SWO_OK;
}

bool same_bytes(const struct swo_buffer *a, const struct swo_buffer *b)
{
    return a->size == b->size && memcmp(swo_buffer_text(a), swo_buffer_text(b), a->size) == 0;
}

struct swo_fields fields_of(const struct swo_buffer *buffer)
{
    return (struct swo_fields){(const uint8_t *)swo_buffer_text(buffer), buffer->size, false};
}

struct swo_fields take_until(struct swo_fields *input, const char *separator)
{
    const uint8_t *end = memmem(input->at, input->left, separator, strlen(separator));
    struct swo_fields part = {input->at, end ? (size_t)(end - input->at) : input->left, false};
    size_t taken = part.left + (end ? strlen(separator) : 0);
    input->at += taken;
    input->left -= taken;
    return part;
}

char *take_text(struct swo_fields *input, const char *separator)
{
    struct swo_fields part = take_until(input, separator);
    return swo_format("%.*s", (int)part.left, part.left ? (const char *)part.at : "");
}

uint8_t take_byte(struct swo_fields *input)
{
    if (!input->left)
        return 0;
    input->left--;
    return *input->at++;
}

size_t next_piece(uint32_t *seed, size_t left)
{
    *seed = *seed * 1664525 + 1013904223;
    size_t size = 1 + (*seed >> 8) % (*seed >> 29 ? 40 : 5000);
    return SWO_MIN(size, left);
}

static enum swo_status keep_bytes(void *context, const uint8_t *bytes, size_t size,
                                  struct swo_error *err)
{
    (void)err;
    swo_buffer_append(&((struct swo_chunk *)context)->bytes, bytes, size);
    return SWO_OK;
}

static enum swo_status keep_note(void *chunk, const struct swo_sideband *sideband,
                                 struct swo_error *err)
{
    (void)err;
    require(sideband->size <= SWO_SIDEBAND_DATA_LIMIT);
    swo_chunk_add_sideband(chunk, sideband);
    return SWO_OK;
}

struct swo_sink chunk_sink(struct swo_chunk *chunk)
{
    return (struct swo_sink){keep_bytes, keep_note, chunk};
}

static void take_settings(struct swo_fields *input, struct swo_settings *settings)
{
    swo_settings_init(settings);
    for (struct swo_fields line = take_until(input, "\n"); line.left;) {
        char *name = take_text(&line, "="), *value = take_text(&line, " ");
        /* These would name files on this machine. */
        if (!swo_is_listed(name, "elf svd"))
            swo_settings_set(settings, name, value, NULL);
        free(name);
        free(value);
    }
}

static void repeat(struct swo_buffer *bytes, size_t size, uint32_t times)
{
    for (; size && size <= bytes->size && times && bytes->size < STREAM_LIMIT; times--) {
        uint8_t *copy = swo_buffer_extend(bytes, size);
        memcpy(copy, copy - size, size);
    }
}

void take_stream(struct swo_fields *input, struct swo_settings *settings, struct swo_chunk *chunk)
{
    take_settings(input, settings);
    *chunk = (struct swo_chunk){0};
    for (struct swo_fields rest = take_until(input, END_OF_PART); rest.left;) {
        struct swo_fields bytes = take_until(&rest, "\xfe\xfe"), after = rest;
        swo_buffer_append(&chunk->bytes, bytes.at, bytes.left);
        struct swo_sideband sideband = swo_sideband_load(&after);
        if (after.damaged)
            continue;
        rest = after;
        if (sideband.kind)
            swo_chunk_add_sideband(chunk, &sideband);
        else
            repeat(&chunk->bytes, sideband.id, sideband.value);
    }
}

void take_edits(struct swo_fields *input, struct swo_buffer *edited)
{
    for (struct swo_fields edits = take_until(input, END_OF_PART); edits.left;) {
        size_t place = swo_get_number(&edits) % (edited->size + 1);
        size_t after = place + take_byte(&edits) % (edited->size - place + 1);
        struct swo_fields added = swo_get_bytes(&edits, edits.left);
        struct swo_buffer result = {0};
        swo_buffer_append(&result, edited->data, place);
        swo_buffer_append(&result, added.at, added.left);
        swo_buffer_append(&result, swo_buffer_text(edited) + after, edited->size - after);
        swo_buffer_free(edited);
        *edited = result;
    }
}

static char *folder;

static int remove_entry(const char *path, const struct stat *about, int type, struct FTW *place)
{
    (void)about, (void)type, (void)place;
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name)
{
    static char *path;
    if (!folder) {
        const char *parent = getenv("TMPDIR");
        folder = swo_format("%s/swoscope-fuzz-XXXXXX", parent ? parent : "/tmp");
        require(mkdtemp(folder));
        atexit(remove_folder);
    }
    free(path);
    return path = swo_format("%s/%s", folder, name);
}

const char *write_recording(const struct swo_settings *settings, const struct swo_chunk *chunk)
{
    struct swo_writer_options options = {.path = scratch_path("run.swodb"), .settings = settings};
    struct swo_writer *writer;
    remove(options.path);
    require(swo_writer_create(&options, &writer, NULL) == SWO_OK);
    struct swo_sink sink = swo_writer_sink(writer);
    require(swo_chunk_play(chunk, &sink, NULL) == SWO_OK);
    require(swo_writer_close(writer, NULL) == SWO_OK);
    return options.path;
}

struct swo_recording *small_recording(void)
{
    static struct swo_recording *recording;
    if (recording)
        return recording;
    /* Text, an exception, a PC sample, a counter wrap and a watched write, between timestamps. */
    static const char stream[] =
        "clock=1M counters=all watch=v@0x20000000\n"
        "\x01h\x01\n\xc0\x7f\x0e\x0f\x10\x30\x17\x02\x01\x01\x08\x20\x05\x01"
        "\x0e\x0f\x20\x30\x8f\x01\x02\x03\x04\xc0\x7f";
    struct swo_settings settings;
    struct swo_chunk chunk;
    take_stream(&(struct swo_fields){(const uint8_t *)stream, sizeof stream - 1, false}, &settings,
                &chunk);
    require(swo_recording_open(write_recording(&settings, &chunk), &recording, NULL) == SWO_OK);
    swo_chunk_free(&chunk);
    swo_settings_free(&settings);
    return recording;
}

void check_view(struct swo_recording *recording, const struct swo_view *view,
                const struct swo_query *query)
{
    for (enum swo_output output = SWO_OUTPUT_TEXT; output <= SWO_OUTPUT_CSV; output++) {
        char *text = NULL;
        size_t size = 0;
        struct swo_error err = {0};
        FILE *out = open_memstream(&text, &size);
        enum swo_status status = swo_report_view(out, output, recording, view, query, &err);
        fclose(out);
        require(size || status == SWO_OK || !succeeded(status, &err));
        if (output == SWO_OUTPUT_JSON && size) {
            json_t *parsed = json_loadb(text, size, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
            require(swo_json_get_number(parsed, "schema") == 1);
            json_decref(parsed);
        }
        require(output != SWO_OUTPUT_TEXT ||
                (strlen(text) == size && !strpbrk(text, "\a\b\r\033")));
        free(text);
    }
}
