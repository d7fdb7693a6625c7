#include "timeline/clock.h"

#include "base/alloc.h"

enum {
    /* A stream with timestamps sends one this soon. */
    FIRST_STAMP_PATIENCE = 32,
    /* On a saturated pin, timestamps yield to everything else. */
    STAMP_PATIENCE = 2048,
    VAGUE = SWO_APPROXIMATE | SWO_UNBOUNDED,
};

static uint32_t saturate(uint64_t cycles)
{
    return (uint32_t)SWO_MIN(cycles, UINT32_MAX);
}

static uint64_t less(uint64_t cycles, uint64_t doubt)
{
    return cycles - SWO_MIN(cycles, doubt);
}

static void promote(struct swo_clock *clock, enum swo_time_base base)
{
    clock->time_base = SWO_MAX(clock->time_base, (uint64_t)base);
}

void swo_clock_date_now(const struct swo_clock *clock, struct swo_packet *packet)
{
    packet->cycle = clock->now;
    packet->slack = 0;
    packet->flags |= VAGUE | (clock->time_base == SWO_TIME_NONE ? SWO_UNTIMED : 0);
}

/* Lists the timestamps and the rare packets, without a branch. Returns how many timestamps. */
static size_t index_packets(const struct swo_packet *packets, size_t count,
                            struct swo_clock_scratch *scratch)
{
    const unsigned rare_kinds =
        1u << SWO_SYNC | 1u << SWO_EXTENSION | 1u << SWO_OVERFLOW | 1u << SWO_UNDECODED;
    size_t stamps = 0, rare = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned kind = packets[i].kind;
        scratch->stamps[stamps] = scratch->rare[rare] = (uint16_t)i;
        stamps += kind == SWO_LOCAL_TIMESTAMP;
        rare += (rare_kinds >> kind) & 1;
    }
    scratch->rare_count = rare;
    return stamps;
}

static void read_stamps(struct swo_clock *clock, const struct swo_timeline_options *options,
                        const struct swo_packet *packets, size_t stamps,
                        struct swo_clock_scratch *scratch)
{
    /* Host time has another origin; CYCCNT has the timestamps' own. */
    if (!clock->has_stamps && clock->time_base != SWO_TIME_CYCCNT)
        clock->stamp_time = clock->prompt_time = clock->has_beat ? 0 : clock->now;
    uint64_t time = clock->stamp_time, prompt = clock->prompt_time;
    const uint64_t now = clock->now, prescaler = options->prescaler, bias = options->bias;
    for (size_t k = 0; k < stamps; k++) {
        const struct swo_packet *stamp = &packets[scratch->stamps[k]];
        uint64_t delta = stamp->value * prescaler + bias;
        time += delta;
        /* TC 1: the packet came after the previous timestamp. TC 2 and 3: it had itself waited,
         * at most since the pin last kept up. */
        prompt = stamp->id ? prompt : time;
        uint64_t late = stamp->id == 1 ? delta : time - prompt;
        scratch->dates[k] = (struct swo_date){time, saturate(late + prescaler - 1), 0};
        if (__builtin_expect(time < now, 0)) {
            time = prompt = now;
            scratch->dates[k] = (struct swo_date){now, 0, VAGUE};
        }
    }
    clock->now = clock->stamp_time = time;
    clock->prompt_time = prompt;
    clock->has_stamps = true;
    clock->marks_lead = false;
    clock->unstamped = 0;
    promote(clock, SWO_TIME_TIMESTAMPS);
}

static void apply_stamps(struct swo_packet *packets, size_t count,
                         const struct swo_clock_scratch *scratch)
{
    const struct swo_date *date = scratch->dates;
    for (size_t i = 0; i < count; i++) {
        packets[i].cycle = date->cycle;
        packets[i].slack = date->slack;
        packets[i].flags |= (uint8_t)date->flags;
        date += packets[i].kind == SWO_LOCAL_TIMESTAMP;
    }
    /* Packets between a timestamp and a loss may have lost theirs. */
    for (size_t k = 0; k < scratch->rare_count && scratch->rare[k] < count; k++) {
        size_t i = scratch->rare[k];
        if (packets[i].kind != SWO_OVERFLOW && packets[i].kind != SWO_UNDECODED)
            continue;
        packets[i].flags |= VAGUE;
        while (i-- && packets[i].kind != SWO_LOCAL_TIMESTAMP && !(packets[i].flags & SWO_UNBOUNDED))
            packets[i].flags |= VAGUE;
    }
}

static unsigned beat_interval(const struct swo_timeline_options *options,
                              const struct swo_packet *packet)
{
    if (packet->kind == SWO_PC_SAMPLE)
        return options->pc_interval;
    bool cycle_event = packet->kind == SWO_EVENT_COUNTER && (packet->value >> SWO_CYC & 1);
    return cycle_event ? options->cycle_interval : 0;
}

/* Dates packets by the beat that follows them. Returns how many have one. */
static size_t apply_beats(struct swo_clock *clock, const struct swo_timeline_options *options,
                          struct swo_packet *packets, size_t count)
{
    size_t dated = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned interval = beat_interval(options, &packets[i]);
        if (!interval)
            continue;
        clock->now += interval;
        clock->has_beat = true;
        clock->marks_lead = false;
        promote(clock,
                packets[i].kind == SWO_PC_SAMPLE ? SWO_TIME_PC_SAMPLES : SWO_TIME_CYCLE_EVENTS);
        for (; dated <= i; dated++) {
            packets[dated].cycle = clock->now;
            packets[dated].slack = dated < i ? interval : 0;
            packets[dated].flags |= dated < i ? SWO_APPROXIMATE : 0;
        }
    }
    return dated;
}

/* Whether a timestamp is still expected for `waiting` packets. */
static bool expects_stamp(const struct swo_clock *clock, const struct swo_timeline_options *options,
                          size_t waiting)
{
    size_t patience = clock->has_stamps ? STAMP_PATIENCE : FIRST_STAMP_PATIENCE;
    return options->prescaler && !clock->marks_lead && clock->unstamped + waiting <= patience;
}

size_t swo_clock_date(struct swo_clock *clock, const struct swo_timeline_options *options,
                      struct swo_packet *packets, struct swo_sifted sifted, enum swo_push push,
                      struct swo_clock_scratch *scratch)
{
    size_t count = sifted.decided, stamps = index_packets(packets, count, scratch), dated = 0;
    if (stamps && options->prescaler) {
        dated = scratch->stamps[stamps - 1] + 1u;
        read_stamps(clock, options, packets, stamps, scratch);
        apply_stamps(packets, dated, scratch);
    }
    size_t stamped = dated;
    bool pressed = push >= SWO_PUSH_IDLE;
    bool may_wait = expects_stamp(clock, options, count - dated);
    if (!may_wait || (pressed && !clock->has_stamps)) {
        bool beats = options->pc_interval || options->cycle_interval;
        dated += beats ? apply_beats(clock, options, packets + dated, count - dated) : 0;
        may_wait = clock->has_beat && count - dated <= STAMP_PATIENCE;
    }
    size_t end = may_wait && !pressed ? SWO_MAX(dated, sifted.settled) : count;
    for (; dated < end; dated++)
        swo_clock_date_now(clock, &packets[dated]);
    clock->unstamped += end - stamped;
    clock->time_lost |= sifted.settled > 0;
    return end;
}

void swo_clock_restart(struct swo_clock *clock, uint64_t cycles)
{
    if (cycles != SWO_NO_CYCLES)
        clock->now = SWO_MAX(clock->now, cycles);
    clock->stamp_time = clock->prompt_time = clock->now;
}

/* Bytes reach us later than a reading of CYCCNT does, so a reading may move the pin's own time only
 * as far as an earlier reading, and only when that time has stalled or was lost. */
static void follow_cyccnt(struct swo_clock *clock)
{
    uint64_t surely_passed = less(clock->marks[1], clock->armed_doubt);
    if (clock->time_lost && clock->now < surely_passed)
        swo_clock_restart(clock, surely_passed);
    else if (clock->idle_marks >= 2)
        clock->now = SWO_MAX(clock->now, surely_passed);
}

uint32_t swo_clock_mark(struct swo_clock *clock, const struct swo_timeline_options *options,
                        const struct swo_sideband *mark, bool idle, size_t waiting)
{
    clock->idle_marks = idle ? clock->idle_marks + 1 : 0;
    if (mark->cycles == SWO_NO_CYCLES)
        return 0;
    bool host = mark->id == SWO_MARK_HOST, pin_tells_time = clock->has_stamps || clock->has_beat;
    if (!host)
        promote(clock, SWO_TIME_CYCCNT);
    if (mark->id == SWO_MARK_ARMED) {
        clock->armed_doubt = mark->value;
        return mark->value;
    }
    if (mark->id == SWO_MARK_FINAL) {
        uint64_t doubt = pin_tells_time ? clock->armed_doubt + mark->value : 0;
        clock->now = SWO_MAX(clock->now, less(mark->cycles, doubt));
        return pin_tells_time ? saturate(less(mark->cycles, clock->now)) : mark->value;
    }

    size_t undated = clock->unstamped + waiting;
    bool could_tell_time = options->prescaler || options->pc_interval || options->cycle_interval;
    if (!pin_tells_time &&
        (!could_tell_time || undated > FIRST_STAMP_PATIENCE || (idle && (host || undated))))
        clock->marks_lead = true;
    if (clock->marks_lead) {
        clock->now = SWO_MAX(clock->now, mark->cycles);
        promote(clock, SWO_TIME_HOST);
    } else if (!host) {
        follow_cyccnt(clock);
    }
    if (!host) {
        clock->marks[1] = clock->marks[0];
        clock->marks[0] = mark->cycles;
    }
    return saturate(less(mark->cycles, clock->now));
}

uint32_t swo_clock_overrun(const struct swo_clock *clock, const struct swo_sideband *mark)
{
    return saturate(less(clock->now, less(mark->cycles, clock->armed_doubt + mark->value)));
}

#define CLOCK_FIELDS(clock)                                                                      \
    {                                                                                            \
        &(clock)->now, &(clock)->stamp_time, &(clock)->prompt_time, &(clock)->unstamped,         \
            &(clock)->marks[0], &(clock)->marks[1], &(clock)->armed_doubt, &(clock)->idle_marks, \
            &(clock)->time_base, &(clock)->has_stamps, &(clock)->has_beat, &(clock)->marks_lead, \
            &(clock)->time_lost                                                                  \
    }

void swo_clock_save(const struct swo_clock *clock, struct swo_buffer *out)
{
    const uint64_t *const fields[] = CLOCK_FIELDS(clock);
    for (size_t i = 0; i < SWO_COUNT(fields); i++)
        swo_put_number(out, *fields[i]);
}

void swo_clock_load(struct swo_clock *clock, struct swo_fields *in)
{
    uint64_t *const fields[] = CLOCK_FIELDS(clock);
    for (size_t i = 0; i < SWO_COUNT(fields); i++)
        *fields[i] = swo_get_at_most(in, INT64_MAX);
    clock->time_base = SWO_MIN(clock->time_base, SWO_TIME_CYCCNT);
}
