/* defmt, Rust's usual logger, on the RTT channel of that name or on ITM port 0. Its frames come
 * bare ("raw"), or in rzCOBS, where a zero ends each. */
#include <string.h>

#include "base/alloc.h"
#include "decoders/defmt_frame.h"

enum {
    LONGEST_RUN = 134,
    GROUP = 7,
    SHORTEST_PLAIN_LINE = 4,
};

static bool is_raw(const struct swo_defmt_table *table)
{
    return strcmp(table->encoding, "raw") == 0;
}

static bool is_in(struct swo_symbols *symbols)
{
    return swo_symbols_defmt(symbols);
}

static bool carries(struct swo_symbols *symbols, const struct swo_stream_identity *stream)
{
    if (swo_stream_number(stream->id) != 0 || stream->carrier == SWO_CARRIER_RTT)
        return false;
    const struct swo_defmt_table *table = swo_symbols_defmt(symbols);
    return table && (stream->carrier == SWO_CARRIER_MEMORY || !table->uses_rtt);
}

static enum swo_status check(struct swo_symbols *symbols, struct swo_error *err)
{
    const struct swo_defmt_table *table = swo_symbols_defmt(symbols);
    if (!table)
        return swo_fail_hint(err, SWO_BAD_INPUT, "no_defmt_table",
                             "give --elf the firmware as it was linked, with its symbols",
                             "the firmware logs with defmt, whose strings are only in its ELF");
    if (!swo_is_listed(table->version, "3 4"))
        return swo_fail_hint(err, SWO_BAD_INPUT, "defmt_version",
                             "use defmt 0.3 or 1, or a later swoscope; `query console --raw` gives "
                             "the bytes for another decoder",
                             "the firmware uses defmt wire format version %.40s, and we read only "
                             "versions 3 and 4",
                             table->version);
    if (!swo_is_listed(table->encoding, "rzcobs raw"))
        return swo_fail_hint(
            err, SWO_BAD_INPUT, "defmt_version", "build with defmt's feature encoding-rzcobs",
            "the firmware uses the defmt encoding '%.40s', and we read only rzcobs "
            "and raw",
            table->encoding);
    return SWO_OK;
}

/* Each code follows the bytes that it describes, so this works backwards. */
static bool undo_rzcobs(const uint8_t *bytes, size_t size, struct swo_buffer *out)
{
    while (size) {
        unsigned code = bytes[--size];
        unsigned count = code < 0x80 ? GROUP : code < 0xff ? code - 0x80 + GROUP + 1 : LONGEST_RUN;
        uint8_t *room = swo_buffer_extend(out, count);
        for (unsigned i = 0; i < count; i++) {
            bool zero = code < 0x80 ? code >> (GROUP - 1 - i) & 1 : code < 0xff && i == 0;
            if (!zero && !size)
                return false;
            room[i] = zero ? 0 : bytes[--size];
        }
    }
    for (size_t i = 0; i < out->size / 2; i++) {
        uint8_t byte = out->data[i];
        out->data[i] = out->data[out->size - 1 - i];
        out->data[out->size - 1 - i] = byte;
    }
    return true;
}

/* Only the zeros that fill the last group may follow the frame: anything else shows damage. */
static bool read_rzcobs(const struct swo_defmt_table *table, const uint8_t *bytes, size_t size,
                        struct swo_log_line *line)
{
    struct swo_buffer frame = {0};
    size_t length = undo_rzcobs(bytes, size, &frame)
                        ? swo_defmt_read_frame(table, frame.data, frame.size, line)
                        : 0;
    bool sound = length && length <= frame.size && frame.size - length <= GROUP;
    for (size_t i = length; sound && i < frame.size; i++)
        sound = !frame.data[i];
    swo_buffer_free(&frame);
    return sound;
}

static bool is_plain_line(const uint8_t *bytes, size_t size)
{
    if (size < SHORTEST_PLAIN_LINE || bytes[size - 1] != '\n')
        return false;
    for (size_t i = 0; i < size; i++)
        if (bytes[i] < ' ' ? !bytes[i] || !strchr("\t\r\n\033", bytes[i]) : bytes[i] >= 0x7f)
            return false;
    return true;
}

static struct swo_cut cut(struct swo_symbols *symbols, const uint8_t *bytes, size_t size,
                          struct swo_log_line *line)
{
    const struct swo_defmt_table *table = swo_symbols_defmt(symbols);
    if (!is_raw(table)) {
        if (bytes[size - 1])
            return (struct swo_cut){is_plain_line(bytes, size) ? SWO_CUT_TEXT : SWO_CUT_MORE,
                                    size + 1};
        return (struct swo_cut){size == 1                                   ? SWO_CUT_PADDING
                                : read_rzcobs(table, bytes, size - 1, line) ? SWO_CUT_LINE
                                                                            : SWO_CUT_DAMAGE,
                                size};
    }
    /* Nothing marks a raw frame's start, so after damage each byte is tried as one. */
    size_t length = swo_defmt_read_frame(table, bytes, size, NULL);
    if (length > size)
        return (struct swo_cut){SWO_CUT_MORE, length};
    if (!length || swo_defmt_read_frame(table, bytes, size, line) != length)
        return (struct swo_cut){SWO_CUT_NO_START, 1};
    return (struct swo_cut){SWO_CUT_LINE, length};
}

static bool is_unframed(struct swo_symbols *symbols)
{
    const struct swo_defmt_table *table = swo_symbols_defmt(symbols);
    return table && is_raw(table);
}

static const struct swo_log_reader reader = {is_in, carries, check, is_unframed, cut};

const struct swo_decoder swo_defmt_decoder = {
    .format = "defmt", .stream_name = "defmt", .log = &reader};
