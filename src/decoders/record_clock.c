#include "decoders/record_clock.h"

#include "base/alloc.h"

/* Cycles by which the two clocks may differ between records and still agree. */
#define TOLERANCE 1024

static uint64_t back_from(uint64_t cycle, uint64_t by)
{
    return cycle > by ? cycle - by : 0;
}

/* The word left as the switch happened, so it lies where the packet does. */
static bool follow_itm(struct swo_record_clock *clock, uint32_t elapsed,
                       const struct swo_packet *packet)
{
    uint64_t expected = clock->cycle;
    uint64_t earliest = back_from(packet->cycle, packet->slack);
    clock->cycle = SWO_MIN(SWO_MAX(expected, earliest), packet->cycle);
    uint64_t moved = SWO_MAX(expected, clock->cycle) - SWO_MIN(expected, clock->cycle);
    bool agrees = !clock->placed || (packet->flags & SWO_APPROXIMATE) ||
                  moved <= clock->slack + TOLERANCE + elapsed / 8;
    clock->slack = clock->placed && !moved ? SWO_MIN(clock->slack, packet->slack) : packet->slack;
    clock->placed = true;
    return agrees;
}

/* A record cannot be from after its own arrival. One seems so when firmware has set CYCCNT back,
 * which reads as nearly 2^32 cycles. */
static bool is_premature(const struct swo_record_clock *clock, uint32_t elapsed,
                         const struct swo_packet *packet)
{
    if (clock->history || (packet->flags & SWO_UNTIMED))
        return false;
    uint64_t most = back_from(packet->cycle, clock->cycle);
    if ((packet->flags & SWO_BEFORE_NOISE) ||
        (clock->placed && !clock->has_offset && !(packet->flags & SWO_APPROXIMATE)))
        return elapsed > most + clock->slack + TOLERANCE + most / 8;
    return elapsed > INT32_MAX && elapsed / 2 > most;
}

/* Two switches cannot fall in one cycle, so firmware has stopped CYCCNT. */
static bool stands_still(struct swo_record_clock *clock, const struct swo_record *record)
{
    if (record->kind <= SWO_RECORD_RESUME)
        clock->counts_cycles = swo_record_number(record, 4, 3) == 1;
    bool still = clock->at_switch && !record->elapsed && !record->after_loss;
    bool is_switch = record->kind == SWO_RECORD_SWITCH;
    clock->at_switch = still || is_switch;
    return still && is_switch && clock->counts_cycles;
}

bool swo_record_clock_advance(struct swo_record_clock *clock, const struct swo_record *record,
                              const struct swo_packet *packet)
{
    uint64_t before = clock->cycle;
    bool agrees = true, bounded = !(packet->flags & (SWO_UNBOUNDED | SWO_UNTIMED));
    if (stands_still(clock, record) ||
        (!record->after_loss && is_premature(clock, record->elapsed, packet))) {
        clock->cycle = SWO_MAX(back_from(packet->cycle, packet->slack), before);
        clock->placed = clock->has_offset = false;
        return false;
    }
    clock->cycle += record->elapsed;
    clock->placed &= !record->after_loss;

    if (clock->history) {
        clock->placed = true;
        clock->slack = 0;
    } else if (clock->has_offset && record->has_clock) {
        /* The packet's own time is rough, and says only how often CYCCNT has wrapped. */
        int64_t ahead = (int32_t)(record->clock + clock->offset - (uint32_t)packet->cycle);
        clock->cycle = ahead < 0 ? back_from(packet->cycle, -ahead) : packet->cycle + ahead;
        clock->placed = true;
        clock->slack = 0;
    } else if (record->prompt && bounded) {
        agrees = follow_itm(clock, record->elapsed, packet);
    } else if (record->after_loss) {
        clock->cycle = back_from(packet->cycle, packet->slack);
    } else if (!clock->placed && bounded) {
        clock->cycle = SWO_MIN(clock->cycle, packet->cycle);
    }
    clock->cycle = SWO_MAX(clock->cycle, before);
    return agrees;
}

void swo_record_clock_save(const struct swo_record_clock *clock, struct swo_buffer *out)
{
    const uint64_t numbers[] = {clock->cycle,         clock->slack,      clock->placed,
                                clock->history,       clock->has_offset, clock->offset,
                                clock->counts_cycles, clock->at_switch};
    for (size_t i = 0; i < SWO_COUNT(numbers); i++)
        swo_put_number(out, numbers[i]);
}

void swo_record_clock_load(struct swo_record_clock *clock, struct swo_fields *in)
{
    clock->cycle = swo_get_number(in);
    clock->slack = swo_get_at_most(in, UINT32_MAX);
    clock->placed = swo_get_at_most(in, 1);
    clock->history = swo_get_at_most(in, 1);
    clock->has_offset = swo_get_at_most(in, 1);
    clock->offset = swo_get_at_most(in, UINT32_MAX);
    clock->counts_cycles = swo_get_at_most(in, 1);
    clock->at_switch = swo_get_at_most(in, 1);
}
