/* The bytes as they came from the pin. */
#include "base/alloc.h"
#include "export/export.h"
#include "wire/itm.h"

/* A sync and an overflow packet: how ITM itself says that something is missing. */
static const uint8_t gap_mark[] = {0, 0, 0, 0, 0, 0x80, 0x70};

struct copier {
    FILE *out;
    struct swo_window window;
    uint64_t first, end; /* the offsets wanted */
    uint64_t offset;
    bool marks_gaps;
    struct swo_buffer unfinished; /* held back, since a gap may cut it short */
};

static bool find_edges(void *context, const struct swo_batch *batch)
{
    struct copier *copier = context;
    for (size_t i = 0; i < batch->count; i++) {
        const struct swo_packet *packet = &batch->packets[i];
        if (packet->kind > SWO_UNDECODED || (packet->flags & SWO_POLLED))
            continue;
        if (packet->cycle >= copier->window.from)
            copier->first = SWO_MIN(copier->first, batch->offset + packet->offset);
        if (packet->cycle >= copier->window.to) {
            copier->end = batch->offset + packet->offset;
            return false;
        }
    }
    return true;
}

static void put_whole_packets(struct copier *copier, const uint8_t *bytes, size_t size)
{
    struct swo_buffer *held = &copier->unfinished;
    swo_buffer_append(held, bytes, size);
    size_t whole = held->size - swo_itm_survey(held->data, held->size).cut_off;
    fwrite(held->data, 1, whole, copier->out);
    swo_buffer_consume(held, whole);
}

static enum swo_status take_bytes(void *context, const uint8_t *bytes, size_t size,
                                  struct swo_error *err)
{
    struct copier *copier = context;
    uint64_t start = copier->offset;
    uint64_t from = SWO_MAX(start, copier->first), to = SWO_MIN(start + size, copier->end);
    (void)err;
    copier->offset += size;
    if (from < to && copier->marks_gaps)
        put_whole_packets(copier, bytes + (from - start), to - from);
    else if (from < to)
        fwrite(bytes + (from - start), 1, to - from, copier->out);
    return SWO_OK;
}

static enum swo_status take_sideband(void *context, const struct swo_sideband *sideband,
                                     struct swo_error *err)
{
    struct copier *copier = context;
    (void)err;
    if (copier->marks_gaps &&
        (sideband->kind == SWO_SIDEBAND_LOSS || sideband->kind == SWO_SIDEBAND_BREAK) &&
        copier->offset >= copier->first && copier->offset <= copier->end) {
        swo_buffer_clear(&copier->unfinished);
        fwrite(gap_mark, 1, sizeof gap_mark, copier->out);
    }
    return SWO_OK;
}

static bool is_framed(const struct swo_timeline_status *status)
{
    bool framed = status->framing == SWO_FRAMING_TPIU;
    for (size_t id = 0; id < SWO_TRACE_ID_COUNT; id++)
        framed |= status->source_bytes[id] > 0;
    return framed;
}

static enum swo_status narrow(const struct swo_export *export, struct copier *copier,
                              struct swo_error *err)
{
    if (is_framed(swo_recording_status(export->recording)))
        return swo_fail_hint(err, SWO_BAD_INPUT, "framed", "leave out --from and --to",
                             "these bytes are in formatter frames, which cannot be cut at a time");
    copier->first = UINT64_MAX;
    struct swo_replay replay = {
        .window = {export->window.from, UINT64_MAX}, .visit = find_edges, .context = copier};
    return swo_recording_replay(export->recording, &replay, err);
}

static enum swo_status write_raw(const struct swo_export *export, struct swo_error *err)
{
    const struct swo_timeline_status *status = swo_recording_status(export->recording);
    if (!status->input_bytes)
        return swo_fail_hint(err, SWO_BAD_INPUT, "no_bytes",
                             "'swoscope query console --raw' gives the text from RTT",
                             "nothing in this recording came over the pin");
    struct swo_selection selection;
    SWO_TRY(swo_selection_open(&selection, export->recording, export->window, err));
    const struct swo_traffic *traffic = swo_selection_traffic(&selection);
    bool has_gaps = traffic->packets[SWO_HOST_LOSS] || traffic->packets[SWO_BREAK];
    struct copier copier = {.out = export->out,
                            .window = export->window,
                            .end = UINT64_MAX,
                            .marks_gaps = has_gaps && !is_framed(status)};
    if (!swo_window_is_whole(export->window))
        SWO_TRY(narrow(export, &copier, err));
    if (has_gaps)
        swo_json_note(
            export->result, "warning", copier.marks_gaps ? "gaps_marked" : "gaps_unmarked",
            copier.marks_gaps ? "A sync and an overflow packet were put in at each gap or break."
                              : "Formatter frames have no way to mark a gap or a break.");
    enum swo_status outcome = swo_recording_read_raw(
        export->recording, &(struct swo_sink){take_bytes, take_sideband, &copier}, err);
    fwrite(swo_buffer_text(&copier.unfinished), 1, copier.unfinished.size, export->out);
    swo_buffer_free(&copier.unfinished);
    return outcome;
}

const struct swo_export_format swo_export_raw = {
    "raw", "Any SWO decoder reads it, and so does swoscope import.", true, write_raw};
