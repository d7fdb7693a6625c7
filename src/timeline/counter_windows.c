#include "timeline/counter_windows.h"

#include "base/alloc.h"
#include "timeline/state.h"

enum stage {
    BETWEEN,  /* the next counter packet opens a window */
    CROWDED,  /* likewise, but the FIFO has just overflowed, so that window is of no use */
    OPENING,  /* before the first cycle event */
    COUNTING, /* after it */
    SPENT,    /* the rest of the window, up to the next PC sample */
    TRAILING, /* one sample on: the window's last overflow may still come */
};

static bool is_reading(const struct swo_window_reader *reader)
{
    return reader->stage == OPENING || reader->stage == COUNTING;
}

/* Turns `packet` into the window that has been read. */
static void conclude(struct swo_window_reader *reader, struct swo_packet *packet)
{
    packet->kind = SWO_COUNTER_WINDOW;
    packet->id = 0;
    packet->size = (uint8_t)reader->steps;
    packet->value = reader->wraps;
    reader->stage = SPENT;
}

/* Each of these returns whether the packet stays. */

static bool take_counters(struct swo_window_reader *reader, struct swo_packet *packet)
{
    unsigned wraps = packet->value & SWO_FIVE_COUNTERS, shift = SWO_CYC * reader->steps;
    bool cycle_event = packet->value >> SWO_CYC & 1;
    if (reader->stage == SPENT)
        return false;
    if (!is_reading(reader)) {
        bool crowded = reader->stage == CROWDED;
        reader->windows++;
        reader->steps = reader->wraps = 0;
        /* A chip might have held such a first packet back since before the window. */
        reader->stage = cycle_event && !wraps ? COUNTING : OPENING;
        if (crowded)
            conclude(reader, packet);
        return crowded;
    }
    if (reader->stage == OPENING) {
        reader->stage = cycle_event ? COUNTING : OPENING;
        return false;
    }
    bool lacks_cycle_event = reader->wraps >> shift & wraps;
    if (!lacks_cycle_event) {
        reader->wraps |= wraps << shift;
        reader->steps += cycle_event;
    }
    if (!lacks_cycle_event && reader->steps < SWO_WINDOW_STEPS)
        return false;
    conclude(reader, packet);
    return true;
}

static bool take_overflow(struct swo_window_reader *reader, bool keeps_samples,
                          struct swo_packet *packet)
{
    if (is_reading(reader)) {
        conclude(reader, packet);
        return true;
    }
    if (reader->stage == SPENT || reader->stage == TRAILING)
        return false;
    if (!keeps_samples && !reader->after_stimulus)
        return false;
    reader->stage = CROWDED;
    return true;
}

static bool take_sample(struct swo_window_reader *reader, bool keeps_samples,
                        struct swo_packet *packet)
{
    bool ends_window = is_reading(reader);
    if (ends_window)
        conclude(reader, packet);
    reader->stage = reader->stage == SPENT ? TRAILING : BETWEEN;
    return ends_window || keeps_samples;
}

size_t swo_window_reader_run(struct swo_window_reader *reader, bool keeps_samples,
                             struct swo_packet *packets, size_t count)
{
    size_t kept = 0;
    for (struct swo_packet *packet = packets; packet < packets + count; packet++) {
        bool stays = true;
        if (packet->kind == SWO_EVENT_COUNTER)
            stays = take_counters(reader, packet);
        else if (packet->kind == SWO_OVERFLOW)
            stays = take_overflow(reader, keeps_samples, packet);
        else if (packet->kind == SWO_PC_SAMPLE)
            stays = take_sample(reader, keeps_samples, packet);
        else if (packet->kind == SWO_UNDECODED)
            swo_window_reader_lose_place(reader);
        reader->after_stimulus = packet->kind == SWO_STIMULUS;
        if (stays)
            packets[kept++] = *packet;
    }
    return kept;
}

void swo_window_reader_lose_place(struct swo_window_reader *reader)
{
    reader->stage = SPENT;
}

#define ONE(name) SWO_MEMBER(struct swo_window_reader, name)

static const struct swo_state_member members[] = {
    ONE(stage), ONE(steps), ONE(wraps), ONE(after_stimulus), ONE(windows),
};

void swo_window_reader_save(const struct swo_window_reader *reader, struct swo_buffer *out)
{
    swo_members_save(reader, members, SWO_COUNT(members), out);
}

void swo_window_reader_load(struct swo_window_reader *reader, struct swo_fields *in)
{
    swo_members_load(reader, members, SWO_COUNT(members), in);
    if (reader->stage > TRAILING || (is_reading(reader) && reader->steps >= SWO_WINDOW_STEPS))
        reader->stage = SPENT;
    reader->steps = SWO_MIN(reader->steps, SWO_WINDOW_STEPS);
}
