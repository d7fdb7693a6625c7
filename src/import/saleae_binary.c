/* Logic 2's binary export of one digital channel: a header, then chunks, each with the time of
 * every transition. Version 0 has one chunk. In version 1, data is missing between chunks. */
#include <math.h>
#include <string.h>

#include "import/format.h"
#include "import/logic.h"

#define MAGIC "<SALEAE>"

/* Gathers a little-endian field, which may lie across two blocks. */
struct field_cursor {
    struct swo_input *input;
    size_t at;
    enum swo_status status;
};

static uint64_t get_integer(struct field_cursor *cursor, unsigned size, struct swo_error *err)
{
    struct swo_input *input = cursor->input;
    uint64_t value = 0;
    for (unsigned i = 0; i < size && cursor->status == SWO_OK; i++) {
        if (cursor->at == input->size) {
            cursor->status = swo_input_next(input, err);
            cursor->at = 0;
        }
        if (cursor->status == SWO_OK && !input->size)
            cursor->status = swo_fail_hint(err, SWO_BAD_INPUT, "bad_input", "export it again",
                                           "%s is truncated", input->name);
        if (cursor->status == SWO_OK)
            value |= (uint64_t)input->bytes[cursor->at++] << 8 * i;
    }
    return value;
}

static double get_real(struct field_cursor *cursor, struct swo_error *err)
{
    uint64_t bits = get_integer(cursor, 8, err);
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

static bool recognise(const struct swo_input *input)
{
    return swo_input_starts_with(input, MAGIC);
}

static enum swo_status damaged(const struct swo_input *input, double after, struct swo_error *err)
{
    return swo_fail_hint(err, SWO_BAD_INPUT, "bad_input", "export it again",
                         "%s is damaged: time goes backwards after %.9g s", input->name, after);
}

/* `*now` is where the chunk before ended, or -INFINITY. */
static enum swo_status read_chunk(struct field_cursor *cursor, unsigned version,
                                  struct swo_logic *logic, double *now, struct swo_error *err)
{
    bool high = get_integer(cursor, 4, err);
    double sample_hz = version ? get_real(cursor, err) : 0;
    double begin = get_real(cursor, err), end = get_real(cursor, err);
    uint64_t count = get_integer(cursor, 8, err);
    SWO_TRY(cursor->status);
    if (!isfinite(begin) || !isfinite(end) || begin < *now)
        return damaged(cursor->input, *now, err);
    if (sample_hz > 0)
        swo_logic_set_sample_rate(logic, sample_hz);
    if (isfinite(*now) && begin > *now) {
        swo_logic_set_unknown(logic, 1);
        SWO_TRY(swo_logic_levels(logic, *now, 0, err));
        swo_logic_set_unknown(logic, 0);
    }
    SWO_TRY(swo_logic_levels(logic, begin, high, err));
    for (uint64_t i = 0; i < count; i++) {
        double seconds = get_real(cursor, err);
        SWO_TRY(cursor->status);
        if (!isfinite(seconds) || seconds < *now)
            return damaged(cursor->input, *now, err);
        *now = seconds;
        high = !high;
        SWO_TRY(swo_logic_levels(logic, seconds, high, err));
    }
    *now = fmax(*now, fmax(begin, end));
    return swo_logic_levels(logic, *now, high, err);
}

static enum swo_status scan(struct swo_input *input, struct swo_logic *logic, struct swo_error *err)
{
    if (!recognise(input))
        return swo_fail(err, SWO_BAD_INPUT, "bad_input", "%s does not start with " MAGIC,
                        input->name);
    struct field_cursor cursor = {.input = input, .at = strlen(MAGIC)};
    unsigned version = get_integer(&cursor, 4, err), type = get_integer(&cursor, 4, err);
    if (version > 1 || type)
        return swo_fail_hint(err, SWO_BAD_INPUT, "bad_input", "export the digital channel as CSV",
                             "%s is a Saleae %s export of version %u; only digital ones of "
                             "versions 0 and 1 are read",
                             input->name, type ? "analog" : "digital", version);
    swo_logic_name(logic, 0, "0");
    double now = -INFINITY;
    for (uint64_t chunks = version ? get_integer(&cursor, 8, err) : 1; chunks; chunks--)
        SWO_TRY(read_chunk(&cursor, version, logic, &now, err));
    return cursor.status;
}

static enum swo_status read_file(struct swo_import *import, struct swo_error *err)
{
    return swo_logic_import(import, scan, err);
}

const struct swo_format swo_format_saleae_binary = {"saleae-binary", "a Saleae binary export",
                                                    recognise, read_file};
