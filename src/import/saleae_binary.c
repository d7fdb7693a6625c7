/* Logic 2's binary export of one digital channel: a header, then the time of each transition. */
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

static double get_time(struct field_cursor *cursor, struct swo_error *err)
{
    uint64_t bits = get_integer(cursor, 8, err);
    double seconds;
    memcpy(&seconds, &bits, sizeof seconds);
    return seconds;
}

static bool recognise(const struct swo_input *input)
{
    return swo_input_starts_with(input, MAGIC);
}

static enum swo_status scan(struct swo_input *input, struct swo_logic *logic, struct swo_error *err)
{
    if (!recognise(input))
        return swo_fail(err, SWO_BAD_INPUT, "bad_input", "%s does not start with " MAGIC,
                        input->name);
    struct field_cursor cursor = {.input = input, .at = strlen(MAGIC)};
    unsigned version = get_integer(&cursor, 4, err), type = get_integer(&cursor, 4, err);
    if (version || type)
        return swo_fail_hint(err, SWO_BAD_INPUT, "bad_input", "export the digital channel as CSV",
                             "%s is a Saleae %s export of version %u; only digital ones of "
                             "version 0 are read",
                             input->name, type ? "analog" : "digital", version);
    bool high = get_integer(&cursor, 4, err);
    double now = get_time(&cursor, err), end = get_time(&cursor, err);
    uint64_t count = get_integer(&cursor, 8, err);
    SWO_TRY(cursor.status);

    swo_logic_name(logic, 0, "0");
    SWO_TRY(swo_logic_levels(logic, now, high, err));
    for (uint64_t i = 0; i < count; i++) {
        double seconds = get_time(&cursor, err);
        SWO_TRY(cursor.status);
        if (!isfinite(seconds) || (i && seconds < now))
            return swo_fail_hint(err, SWO_BAD_INPUT, "bad_input", "export it again",
                                 "%s is damaged: time goes backwards at transition %llu",
                                 input->name, (unsigned long long)i + 1);
        now = seconds;
        high = !high;
        SWO_TRY(swo_logic_levels(logic, now, high, err));
    }
    return swo_logic_levels(logic, fmax(now, end), high, err);
}

static enum swo_status read_file(struct swo_import *import, struct swo_error *err)
{
    return swo_logic_import(import, scan, err);
}

const struct swo_format swo_format_saleae_binary = {"saleae-binary", "a Saleae binary export",
                                                    recognise, read_file};
