#include "wire/tpiu.h"

struct frame_output {
    uint8_t *at;
    unsigned wanted;
    struct swo_tpiu_tally *tally;
};

static inline void put(struct frame_output *out, unsigned id, uint8_t byte)
{
    *out->at = byte;
    out->at += id == out->wanted;
    out->tally->bytes[id]++;
    out->tally->dirty_padding += !id && byte;
}

static inline uint8_t unpack(const uint8_t *frame, unsigned id, struct frame_output *out)
{
    for (unsigned pair = 0; pair < 8; pair++) {
        uint8_t even = frame[2 * pair], flag = (frame[15] >> pair) & 1;
        unsigned odd_id = id;
        if (even & 1) {
            id = even >> 1;
            odd_id = flag ? odd_id : id;
            out->tally->switches[id]++;
        } else {
            put(out, id, even | flag);
        }
        if (pair < 7)
            put(out, odd_id, frame[2 * pair + 1]);
    }
    out->tally->frames++;
    return (uint8_t)id;
}

/* 0xFF at an even place would name source 0x7F, which is illegal, so it always starts a sync. */
static bool holds_sync(const uint8_t *frame)
{
    bool found = false;
    for (unsigned i = 0; i < SWO_TPIU_FRAME; i += 2)
        found |= frame[i] == 0xff;
    return found;
}

/* Returns how many bytes of a frame a full sync cut short. */
static size_t take_byte(struct swo_tpiu *tpiu, uint8_t byte, struct frame_output *out)
{
    bool full_sync = byte == 0x7f && tpiu->ones == 3;
    bool ends_sync = tpiu->in_sync && byte == 0x7f;
    tpiu->ones = byte == 0xff ? (uint8_t)(tpiu->ones + (tpiu->ones < 3)) : 0;
    tpiu->in_sync = byte == 0xff && tpiu->fill % 2 == 0;
    if (full_sync) {
        size_t slipped = tpiu->fill;
        tpiu->fill = 0;
        out->tally->full_syncs++;
        return slipped;
    }
    if (tpiu->in_sync || ends_sync)
        return 0;
    tpiu->frame[tpiu->fill++] = byte;
    if (tpiu->fill == SWO_TPIU_FRAME) {
        tpiu->id = unpack(tpiu->frame, tpiu->id, out);
        tpiu->fill = 0;
    }
    return 0;
}

struct swo_tpiu_result swo_tpiu_deframe(struct swo_tpiu *tpiu, const uint8_t *bytes, size_t size,
                                        unsigned wanted, uint8_t *out, struct swo_tpiu_tally *tally)
{
    struct frame_output output = {out, wanted, tally};
    size_t at = 0, slipped = 0;
    while (at < size && !slipped) {
        if (!tpiu->fill && !tpiu->in_sync && size - at >= SWO_TPIU_FRAME &&
            !holds_sync(bytes + at)) {
            tpiu->id = unpack(bytes + at, tpiu->id, &output);
            at += SWO_TPIU_FRAME;
            tpiu->ones = bytes[at - 1] == 0xff;
        } else {
            slipped = take_byte(tpiu, bytes[at++], &output);
        }
    }
    return (struct swo_tpiu_result){at, (size_t)(output.at - out), slipped};
}
