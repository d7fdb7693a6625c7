#include "timeline/detect.h"

#include <limits.h>
#include <string.h>

#include "base/alloc.h"
#include "wire/itm.h"

enum {
    USUAL_ITM_ID = 1,
    /* Padding, ITM, ETM and triggers. A misaligned reading finds dozens. */
    USUAL_SOURCES = 4,
    /* A quarter of the packets in noise are invalid; a real source has almost none. */
    PACKETS_PER_FAULT = 16,
    /* A scrap of ETM can decode cleanly, so an unusual source needs this many packets. */
    CONVINCING_PACKETS = 32,
    SAMPLE_PACKETS = 4096,
    HELD_LOW_BYTES = 64, /* four frames of padding */
};

/* What one alignment makes of the bytes. */
struct alignment {
    struct swo_tpiu_tally tally;
    uint8_t usual[USUAL_SOURCES]; /* the sources switched to most often */
    size_t switches, stray_switches, slips, sources;
    unsigned trace_id;
    struct swo_itm_survey itm;
};

static size_t extract(struct swo_tpiu tpiu, const uint8_t *bytes, size_t size, unsigned id,
                      uint8_t *out, struct swo_tpiu_tally *tally, size_t *slips)
{
    size_t written = 0;
    for (size_t at = 0; at < size;) {
        struct swo_tpiu_result result =
            swo_tpiu_deframe(&tpiu, bytes + at, size - at, id, out + written, tally);
        at += result.used;
        written += result.written;
        *slips += result.slipped && tally->frames;
    }
    return written;
}

static struct swo_itm_survey survey_from_start(const uint8_t *bytes, size_t size)
{
    size_t cut = swo_itm_cut_start(bytes, size);
    return swo_itm_survey(bytes + cut, size - cut);
}

/* Whether the bytes are plain ITM but for stretches in which the line was held low. */
static bool is_raw_between_zeros(const uint8_t *bytes, size_t size)
{
    uint8_t rest[SWO_BLOCK];
    size_t length = 0, held = 0;
    for (size_t at = 0, zeros; at < size && length < sizeof rest; at += SWO_MAX(zeros, 1)) {
        for (zeros = 0; at + zeros < size && !bytes[at + zeros];)
            zeros++;
        held += zeros >= HELD_LOW_BYTES;
        for (size_t i = 0; zeros < HELD_LOW_BYTES && i < SWO_MAX(zeros, 1) && length < sizeof rest;
             i++)
            rest[length++] = bytes[at + i];
    }
    struct swo_itm_survey itm = survey_from_start(rest, length);
    return held && !itm.invalid && itm.packets >= CONVINCING_PACKETS * held;
}

static void rank_sources(struct alignment *reading)
{
    uint32_t left[SWO_TPIU_IDS];
    memcpy(left, reading->tally.switches, sizeof left);
    for (unsigned id = 0; id < SWO_TPIU_IDS; id++) {
        reading->switches += left[id];
        reading->sources += id && id != SWO_TPIU_NO_ID && reading->tally.bytes[id];
    }
    reading->stray_switches = reading->switches;
    for (unsigned rank = 0; rank < USUAL_SOURCES; rank++) {
        unsigned top = 0;
        for (unsigned id = 1; id < SWO_TPIU_IDS; id++)
            top = left[id] > left[top] ? id : top;
        reading->usual[rank] = (uint8_t)top;
        reading->stray_switches -= left[top];
        left[top] = 0;
    }
}

static long worth(struct swo_itm_survey itm)
{
    return (long)itm.packets - PACKETS_PER_FAULT * (long)itm.invalid;
}

static void try_source(struct alignment *reading, struct swo_tpiu tpiu, const uint8_t *bytes,
                       size_t size, unsigned id, bool named)
{
    if (!id || id == SWO_TPIU_NO_ID || !reading->tally.bytes[id] ||
        reading->trace_id == USUAL_ITM_ID)
        return;
    uint8_t source[SWO_BLOCK + 2 * SWO_TPIU_FRAME];
    struct swo_tpiu_tally unused = {0};
    size_t slips = 0, length = extract(tpiu, bytes, size, id, source, &unused, &slips);
    struct swo_itm_survey itm = survey_from_start(source, length);
    bool expected = named || id == USUAL_ITM_ID || (reading->sources == 1 && !itm.invalid);
    if (itm.packets >= (expected ? 1 : CONVINCING_PACKETS) && worth(itm) >= 0 &&
        (!reading->trace_id || worth(itm) > worth(reading->itm))) {
        reading->trace_id = id;
        reading->itm = itm;
    }
}

static void read_frames(struct alignment *reading, struct swo_tpiu tpiu, const uint8_t *bytes,
                        size_t size, unsigned trace_id)
{
    uint8_t unused[SWO_BLOCK + 2 * SWO_TPIU_FRAME];
    memset(reading, 0, sizeof *reading);
    extract(tpiu, bytes, size, SWO_TPIU_IDS, unused, &reading->tally, &reading->slips);
    rank_sources(reading);
    if (reading->stray_switches > reading->switches / 2)
        return;
    try_source(reading, tpiu, bytes, size, trace_id ? trace_id : USUAL_ITM_ID, trace_id);
    for (unsigned rank = 0; !trace_id && rank < USUAL_SOURCES; rank++)
        if (reading->usual[rank] != USUAL_ITM_ID)
            try_source(reading, tpiu, bytes, size, reading->usual[rank], false);
}

static size_t faults(const struct alignment *reading)
{
    return reading->itm.invalid + reading->stray_switches + reading->slips +
           reading->tally.dirty_padding;
}

static long score(const struct alignment *reading)
{
    /* Bytes that no source claims earn nothing, or an alignment that sees no switch would win. */
    long claimed = reading->switches ? 8 : 0;
    return claimed + 2 * (long)reading->itm.packets + (reading->trace_id ? 8 : 0) -
           8 * (long)faults(reading) - (long)reading->sources;
}

static bool is_framed(const struct alignment *reading, struct swo_itm_survey raw)
{
    /* A regular stream repeats its bytes at even places too, which can look like a few sources. */
    if (worth(raw) > CONVINCING_PACKETS && 2 * reading->itm.packets < raw.packets)
        return false;
    if (reading->trace_id)
        return raw.invalid > 2 * faults(reading) &&
               (reading->itm.packets >= 2 || reading->tally.full_syncs);
    if (worth(raw) >= 0)
        return false;
    if (reading->tally.full_syncs >= 2)
        return reading->slips < reading->tally.full_syncs / 2;
    return reading->switches >= 32 && reading->sources && reading->tally.bytes[0] &&
           32 * faults(reading) <= reading->switches;
}

struct swo_detection swo_detect_framing(const uint8_t *bytes, size_t size, unsigned trace_id,
                                        uint8_t current_id, bool framed)
{
    bool opens_with_sync = size >= 4 && memcmp(bytes, "\xff\xff\xff\x7f", 4) == 0;
    struct swo_itm_survey raw =
        opens_with_sync ? swo_itm_survey(bytes, size) : survey_from_start(bytes, size);
    if (!framed && (!raw.invalid || is_raw_between_zeros(bytes, size)))
        return (struct swo_detection){SWO_FRAMING_RAW, 0, 0};

    struct swo_detection found = {SWO_FRAMING_AUTO, 0, 0};
    long best = LONG_MIN;
    for (unsigned skip = 0; skip < SWO_MIN(size, SWO_TPIU_FRAME); skip++) {
        struct alignment reading;
        read_frames(&reading, (struct swo_tpiu){.id = current_id}, bytes + skip, size - skip,
                    trace_id);
        if (score(&reading) > best && (framed || is_framed(&reading, raw))) {
            best = score(&reading);
            found = (struct swo_detection){SWO_FRAMING_TPIU, skip, reading.trace_id};
        }
    }
    if (found.framing == SWO_FRAMING_AUTO && worth(raw) > 0)
        found.framing = SWO_FRAMING_RAW;
    return found;
}

unsigned swo_detect_source(struct swo_tpiu tpiu, const uint8_t *bytes, size_t size)
{
    struct alignment reading;
    read_frames(&reading, tpiu, bytes, size, 0);
    return reading.trace_id;
}

void swo_source_sample_add(struct swo_source_sample *sample, struct swo_tpiu tpiu,
                           const uint8_t *bytes, size_t size, unsigned id)
{
    if (sample->packets + sample->invalid >= SAMPLE_PACKETS)
        return;
    uint8_t source[SWO_BLOCK + 2 * SWO_TPIU_FRAME];
    struct swo_tpiu_tally unused = {0};
    size_t slips = 0, length = extract(tpiu, bytes, size, id, source, &unused, &slips);
    struct swo_itm_survey itm = survey_from_start(source, length);
    sample->packets += (uint32_t)itm.packets;
    sample->invalid += (uint32_t)itm.invalid;
}

bool swo_source_sample_is_itm(struct swo_source_sample sample)
{
    return sample.packets >= CONVINCING_PACKETS &&
           worth((struct swo_itm_survey){.packets = sample.packets, .invalid = sample.invalid}) >=
               0;
}
