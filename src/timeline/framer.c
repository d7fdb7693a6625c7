#include "timeline/framer.h"

#include <string.h>

#include "wire/itm.h"

enum {
    /* Examining a block costs far more than decoding it, so endless noise is only sampled. */
    REST_BLOCKS = 3,
    /* One new source may simply have started; this many at once are misread data. */
    STRAY_SOURCES = 3,
};

void swo_framer_init(struct swo_framer *framer, const struct swo_timeline_options *options)
{
    *framer = (struct swo_framer){
        .required = options->framing,
        .framing = options->framing == SWO_FRAMING_RAW ? SWO_FRAMING_RAW : SWO_FRAMING_AUTO,
        .trace_id = options->trace_id,
        .tpiu.id = SWO_TPIU_NO_ID,
    };
    swo_framer_doubt(framer);
}

void swo_framer_doubt(struct swo_framer *framer)
{
    framer->in_doubt = framer->required != SWO_FRAMING_RAW;
}

static size_t adopt(struct swo_framer *framer, struct swo_detection found, bool *shifted)
{
    bool aligned = framer->framing == SWO_FRAMING_TPIU &&
                   (framer->tpiu.fill + found.skip) % SWO_TPIU_FRAME == 0;
    bool same = found.framing == SWO_FRAMING_TPIU ? aligned : found.framing == framer->framing;
    if (!framer->trace_id)
        framer->trace_id = found.trace_id;
    if (same)
        return 0;
    *shifted = framer->framing != SWO_FRAMING_AUTO;
    framer->framing = found.framing;
    framer->tpiu = (struct swo_tpiu){.id = SWO_TPIU_NO_ID};
    framer->has_frames = false;
    return found.skip;
}

size_t swo_framer_examine(struct swo_framer *framer, const uint8_t *block, size_t size,
                          bool *shifted)
{
    *shifted = false;
    if (framer->in_doubt && framer->resting) {
        framer->resting--;
    } else if (framer->in_doubt) {
        bool first = framer->framing == SWO_FRAMING_AUTO;
        bool framed = framer->required == SWO_FRAMING_TPIU;
        struct swo_detection found =
            swo_detect_framing(block, size, framer->trace_id, framer->tpiu.id, framed && first);
        framer->in_doubt = false;
        if (found.framing == SWO_FRAMING_AUTO) {
            framer->resting = first || size < SWO_BLOCK ? 0 : REST_BLOCKS;
            found.framing = SWO_FRAMING_RAW;
            return first ? adopt(framer, found, shifted) : 0;
        }
        /* A few bytes of frames can pass for raw ITM. */
        bool leaves_frames =
            framer->framing == SWO_FRAMING_TPIU && found.framing == SWO_FRAMING_RAW;
        if (!leaves_frames || (!framed && size >= 256))
            return adopt(framer, found, shifted);
    }
    if (framer->framing == SWO_FRAMING_TPIU && !framer->trace_id)
        framer->trace_id = swo_detect_source(framer->tpiu, block, size);
    return 0;
}

/* Returns how many bytes went to sources that cannot be real. */
static size_t count_sources(struct swo_framer *framer, const struct swo_tpiu_tally *tally)
{
    size_t fresh_sources = 0, fresh_bytes = 0;
    for (unsigned id = 1; id < SWO_TPIU_NO_ID; id++) {
        bool fresh = tally->switches[id] && !framer->source_bytes[id] && id != framer->trace_id;
        fresh_sources += fresh;
        fresh_bytes += fresh ? tally->bytes[id] : 0;
    }
    bool stray = framer->has_frames ? fresh_sources >= STRAY_SOURCES : fresh_sources > 8;
    for (unsigned id = 0; id < SWO_TPIU_NO_ID; id++)
        if (!stray || framer->source_bytes[id] || id == framer->trace_id)
            framer->source_bytes[id] += tally->bytes[id];
    if (stray || tally->dirty_padding > SWO_TPIU_FRAME)
        swo_framer_doubt(framer);
    return stray ? fresh_bytes : 0;
}

struct swo_framer_step swo_framer_step(struct swo_framer *framer, const uint8_t *bytes, size_t size,
                                       struct swo_buffer *out)
{
    if (framer->framing != SWO_FRAMING_TPIU) {
        swo_buffer_append(out, bytes, size);
        return (struct swo_framer_step){size, 0};
    }
    struct swo_tpiu_tally tally = {0};
    const struct swo_tpiu before = framer->tpiu;
    size_t start = out->size;
    struct swo_tpiu_result result = swo_tpiu_deframe(
        &framer->tpiu, bytes, size, framer->trace_id ? framer->trace_id : SWO_TPIU_IDS,
        swo_buffer_extend(out, size + SWO_TPIU_FRAME), &tally);
    swo_buffer_truncate(out, start + result.written);
    size_t lost = count_sources(framer, &tally);
    for (unsigned id = 1; id <= SWO_TPIU_LAST_SOURCE; id++)
        if (tally.bytes[id] && framer->source_bytes[id] && id != framer->trace_id)
            swo_source_sample_add(&framer->samples[id], before, bytes, result.used, id);
    /* A raw stream can pass for frames that never name the ITM's source. */
    if (!result.written && result.used == SWO_BLOCK && swo_itm_survey(bytes, size).invalid <= 1)
        swo_framer_doubt(framer);
    framer->has_frames |= tally.frames > 0;
    return (struct swo_framer_step){result.used, lost + (framer->has_frames ? result.slipped : 0)};
}

bool swo_framer_holds_itm(const struct swo_framer *framer, unsigned id)
{
    return id == framer->trace_id ? id && framer->source_bytes[id]
                                  : swo_source_sample_is_itm(framer->samples[id]);
}

void swo_framer_save(const struct swo_framer *framer, struct swo_buffer *out)
{
    const unsigned numbers[] = {
        framer->framing,      framer->trace_id, framer->tpiu.id,    framer->tpiu.ones,
        framer->tpiu.in_sync, framer->in_doubt, framer->has_frames, framer->resting,
    };
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        swo_put_number(out, numbers[i]);
    swo_put_bytes(out, framer->tpiu.frame, framer->tpiu.fill);
    for (unsigned id = 0; id < SWO_TPIU_IDS; id++) {
        swo_put_number(out, framer->source_bytes[id]);
        if (framer->source_bytes[id]) {
            swo_put_number(out, framer->samples[id].packets);
            swo_put_number(out, framer->samples[id].invalid);
        }
    }
}

void swo_framer_load(struct swo_framer *framer, struct swo_fields *in)
{
    framer->framing = (enum swo_framing)swo_get_at_most(in, SWO_FRAMING_TPIU);
    framer->trace_id = (unsigned)swo_get_at_most(in, SWO_TPIU_NO_ID);
    framer->tpiu.id = (uint8_t)swo_get_at_most(in, SWO_TPIU_NO_ID);
    framer->tpiu.ones = (uint8_t)swo_get_at_most(in, 3);
    framer->tpiu.in_sync = swo_get_number(in);
    framer->in_doubt = swo_get_number(in);
    framer->has_frames = swo_get_number(in);
    framer->resting = (unsigned)swo_get_at_most(in, REST_BLOCKS);
    struct swo_fields frame = swo_get_bytes(in, SWO_TPIU_FRAME - 1);
    framer->tpiu.fill = (uint8_t)frame.left;
    if (frame.left)
        memcpy(framer->tpiu.frame, frame.at, frame.left);
    for (unsigned id = 0; id < SWO_TPIU_IDS; id++) {
        framer->source_bytes[id] = swo_get_number(in);
        framer->samples[id].packets = framer->source_bytes[id] ? swo_get_at_most(in, INT32_MAX) : 0;
        framer->samples[id].invalid = framer->source_bytes[id] ? swo_get_at_most(in, INT32_MAX) : 0;
    }
}
