#include "timeline/note.h"

const char *swo_break_name(enum swo_break cause)
{
    static const char *const names[SWO_BREAK_COUNT] = {
        "reset", "clock_change", "overwritten", "probe_lost", "rate_change", "damage",
    };
    return cause < SWO_BREAK_COUNT ? names[cause] : "unknown";
}

void swo_note_save(const struct swo_note *note, struct swo_buffer *out)
{
    swo_put_number(out, note->kind);
    swo_put_number(out, note->id);
    swo_put_number(out, note->value);
    swo_put_number(out, note->cycles + 1); /* SWO_NO_CYCLES becomes one byte */
    swo_put_number(out, note->host_ns);
    swo_put_bytes(out, note->data, note->size);
}

struct swo_note swo_note_load(struct swo_fields *in)
{
    struct swo_note note;
    note.kind = (enum swo_note_kind)swo_get_at_most(in, UINT8_MAX);
    note.id = (unsigned)swo_get_at_most(in, UINT8_MAX);
    note.value = (uint32_t)swo_get_at_most(in, UINT32_MAX);
    note.cycles = swo_get_at_most(in, INT64_MAX / 2) - 1;
    note.host_ns = swo_get_number(in);
    struct swo_fields data = swo_get_bytes(in, SWO_NOTE_DATA_LIMIT);
    note.data = data.at;
    note.size = data.left;
    return note;
}
