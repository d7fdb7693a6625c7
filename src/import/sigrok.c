/* A sigrok session: a ZIP archive of "metadata" and chunks of samples. */
#include <ini.h>
#include <string.h>
#include <zip.h>

#include "base/bytes.h"
#include "base/units.h"
#include "import/format.h"
#include "import/logic.h"
#include "os/descriptor.h"
#include "os/file.h"

#define METADATA_LIMIT 65536
#define BLOCK_SAMPLES 65536
#define UNIT_LIMIT 128
/* Deflate expands 1,032 times at most, and an idle pin comes close to that. */
#define EXPANSION_LIMIT 1100
#define SAMPLE_BYTES_LIMIT ((uint64_t)256 << 30)

struct session {
    struct swo_input *input;
    struct swo_logic *logic;
    zip_t *zip;
    char capture_file[64];
    double sample_hz;
    uint64_t unit_size;
    uint64_t total, done; /* bytes of samples */
    uint64_t samples, levels;
    uint8_t *block;
    size_t carried; /* bytes of a sample that the last block split */
};

static enum swo_status damaged(const struct session *session, const char *cause,
                               struct swo_error *err)
{
    return swo_fail_hint(err, SWO_BAD_INPUT, "bad_input", "save or copy the capture again",
                         "%s is damaged: %s", session->input->name, cause);
}

static enum swo_status open_archive(struct session *session, struct swo_error *err)
{
    const struct swo_input *input = session->input;
    if (input->fd >= 0) {
        int copy = swo_file_duplicate(input->fd);
        session->zip = zip_fdopen(copy, 0, NULL);
        if (!session->zip && copy >= 0)
            swo_descriptor_close(copy);
    } else {
        zip_source_t *source = zip_source_buffer_create(input->bytes, input->size, 0, NULL);
        session->zip = source ? zip_open_from_source(source, ZIP_RDONLY, NULL) : NULL;
        if (!session->zip)
            zip_source_free(source);
    }
    if (!session->zip)
        return damaged(session, "it is not a whole ZIP archive", err);
    if (zip_name_locate(session->zip, "metadata", 0) >= 0)
        return SWO_OK;
    if (zip_name_locate(session->zip, "meta.json", 0) >= 0)
        return swo_fail_hint(err, SWO_BAD_INPUT, "not_a_stream",
                             "in Logic 2, choose File > Export Raw Data, as binary or CSV",
                             "%s is a Saleae .sal session, whose format is not public",
                             input->name);
    return swo_fail_hint(err, SWO_BAD_INPUT, "not_a_stream",
                         "unpack it and import the capture inside",
                         "%s is a ZIP archive, but not a sigrok capture", input->name);
}

static int take_setting(void *context, const char *section, const char *name, const char *value)
{
    struct session *session = context;
    uint64_t probe;
    if (!value || strcmp(section, "device 1") != 0)
        return true;
    if (!strcmp(name, "capturefile"))
        snprintf(session->capture_file, sizeof session->capture_file, "%s", value);
    else if (!strcmp(name, "samplerate"))
        swo_parse_rate(value, &session->sample_hz);
    else if (!strcmp(name, "unitsize"))
        swo_parse_unsigned(value, UNIT_LIMIT, &session->unit_size);
    else if (!strncmp(name, "probe", 5) &&
             swo_parse_unsigned(name + 5, SWO_CHANNEL_LIMIT, &probe) && probe)
        swo_logic_name(session->logic, probe - 1, value);
    return true;
}

static enum swo_status read_metadata(struct session *session, struct swo_error *err)
{
    char *text = swo_alloc(METADATA_LIMIT + 1, 1);
    zip_file_t *file = zip_fopen(session->zip, "metadata", 0);
    bool readable = file && zip_fread(file, text, METADATA_LIMIT) >= 0;
    if (file)
        zip_fclose(file);
    ini_parse_string(text, take_setting, session);
    free(text);
    if (!readable)
        return damaged(session, "its metadata cannot be read", err);
    if (!*session->capture_file || !session->unit_size)
        return swo_fail_hint(err, SWO_BAD_INPUT, "no_itm", "capture SWO on a logic channel",
                             "%s holds no logic samples", session->input->name);
    if (!session->sample_hz)
        return damaged(session, "it gives no sample rate", err);
    swo_logic_set_sample_rate(session->logic, session->sample_hz);
    return SWO_OK;
}

/* Chunks count from 1; an old file has just one, without a number. Negative past the last. */
static zip_int64_t find_chunk(const struct session *session, unsigned number)
{
    char name[sizeof session->capture_file + 16];
    snprintf(name, sizeof name, "%s-%u", session->capture_file, number);
    zip_int64_t index = zip_name_locate(session->zip, name, 0);
    return index < 0 && number == 1 ? zip_name_locate(session->zip, session->capture_file, 0)
                                    : index;
}

static enum swo_status measure(struct session *session, struct swo_error *err)
{
    uint64_t limit = SWO_MIN(session->input->total * EXPANSION_LIMIT, SAMPLE_BYTES_LIMIT);
    unsigned number = 1;
    for (zip_int64_t index; (index = find_chunk(session, number)) >= 0; number++) {
        zip_stat_t about;
        if (zip_stat_index(session->zip, index, 0, &about) != 0)
            return damaged(session, zip_strerror(session->zip), err);
        if (about.size > limit - session->total)
            return swo_fail_hint(err, SWO_BAD_INPUT, "too_large", "save a part of the capture",
                                 "%s expands past the limit of %d times its size, or 256 GiB",
                                 session->input->name, EXPANSION_LIMIT);
        session->total += about.size;
    }
    if (find_chunk(session, number + 1) >= 0)
        return damaged(session, "a chunk of its samples is missing", err);
    return SWO_OK;
}

/* How many of the bytes repeat the sample before them, in whole samples. */
static size_t unchanged(const uint8_t *bytes, size_t size, size_t unit)
{
    size_t at = 0;
    while (at + 8 <= size && !memcmp(bytes + at, bytes + at - unit, 8))
        at += 8;
    return unit == 1 ? at : at / unit * unit;
}

static enum swo_status scan_block(struct session *session, size_t size, struct swo_error *err)
{
    size_t unit = session->unit_size, whole = size / unit * unit;
    const uint8_t *block = session->block;
    for (size_t at = 0; at < whole;) {
        uint64_t levels = swo_little_endian64(block + at, SWO_MIN(unit, 8));
        if (levels != session->levels || !at) {
            uint64_t sample = session->samples + at / unit;
            SWO_TRY(swo_logic_levels(session->logic, sample / session->sample_hz, levels, err));
            session->levels = levels;
        }
        at += unit;
        at += unchanged(block + at, whole - at, unit);
    }
    session->samples += whole / unit;
    session->carried = size - whole;
    memmove(session->block, block + whole, session->carried);
    return SWO_OK;
}

static enum swo_status scan_chunk(struct session *session, zip_file_t *file, struct swo_error *err)
{
    for (;;) {
        size_t room = BLOCK_SAMPLES * session->unit_size - session->carried;
        zip_int64_t got = zip_fread(file, session->block + session->carried, room);
        if (got <= 0)
            return got ? damaged(session, zip_file_strerror(file), err) : SWO_OK;
        session->done += got;
        if (session->done > session->total)
            return damaged(session, "it expands to more than it declares", err);
        SWO_TRY(scan_block(session, session->carried + got, err));
        SWO_TRY(swo_input_report(session->input, session->done, session->total, err));
    }
}

static enum swo_status scan_session(struct session *session, struct swo_error *err)
{
    SWO_TRY(open_archive(session, err));
    SWO_TRY(read_metadata(session, err));
    SWO_TRY(measure(session, err));
    session->block = swo_alloc(BLOCK_SAMPLES, session->unit_size);
    zip_int64_t index;
    for (unsigned number = 1; (index = find_chunk(session, number)) >= 0; number++) {
        zip_file_t *file = zip_fopen_index(session->zip, index, 0);
        if (!file)
            return damaged(session, zip_strerror(session->zip), err);
        enum swo_status status = scan_chunk(session, file, err);
        zip_fclose(file);
        SWO_TRY(status);
    }
    return swo_logic_levels(session->logic, session->samples / session->sample_hz, session->levels,
                            err);
}

static enum swo_status scan(struct swo_input *input, struct swo_logic *logic, struct swo_error *err)
{
    struct session session = {.input = input, .logic = logic};
    enum swo_status status = scan_session(&session, err);
    if (session.zip)
        zip_discard(session.zip);
    free(session.block);
    return status;
}

static bool recognise(const struct swo_input *input)
{
    return swo_input_starts_with(input, "PK\3\4");
}

static enum swo_status read_file(struct swo_import *import, struct swo_error *err)
{
    return swo_logic_import(import, scan, err);
}

const struct swo_format swo_format_sigrok = {"sigrok", "a sigrok capture", recognise, read_file};
