#include "timeline/clock.h"

#include "base/alloc.h"
#include "timeline/periodic.h"
#include "timeline/state.h"

enum {
    /* A stream with timestamps sends one this soon. */
    FIRST_STAMP_PATIENCE = 32,
    /* On a saturated pin, timestamps yield to everything else. */
    STAMP_PATIENCE = 2048,
    /* Packets this near to undecoded bytes may be noise too. */
    NOISE_REACH = 8,
    VAGUE = SWO_APPROXIMATE | SWO_UNBOUNDED,
};

static uint32_t saturate(uint64_t cycles)
{
    return (uint32_t)SWO_MIN(cycles, UINT32_MAX);
}

static void promote(struct swo_clock *clock, enum swo_time_base base)
{
    clock->time_base = SWO_MAX(clock->time_base, base);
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
    uint64_t seen = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        unsigned kind = packets[i].kind;
        scratch->stamps[stamps] = (uint16_t)i;
        stamps += kind == SWO_LOCAL_TIMESTAMP;
        seen |= UINT64_C(1) << kind;
    }
    for (size_t i = 0; seen & rare_kinds && i < count; i++) {
        scratch->rare[rare] = (uint16_t)i;
        rare += (rare_kinds >> packets[i].kind) & 1;
    }
    scratch->rare_count = rare;
    return stamps;
}

/* Dates a timestamp and the packets from `from` up to it. There is usually one, or none. */
static inline void date_up_to(struct swo_packet *stamp, struct swo_packet *from, uint64_t cycle,
                              uint32_t slack)
{
    struct swo_packet *before = stamp - (stamp > from);
    stamp->cycle = before->cycle = cycle;
    stamp->slack = before->slack = slack;
    for (; __builtin_expect(from < before, 0); from++) {
        from->cycle = cycle;
        from->slack = slack;
    }
}

static void read_stamps(struct swo_clock *clock, const struct swo_timeline_options *options,
                        struct swo_packet *packets, size_t stamps,
                        struct swo_clock_scratch *scratch)
{
    /* Host time has another origin; CYCCNT has the timestamps' own. */
    if (!clock->has_stamps && (clock->has_periodic || clock->time_base != SWO_TIME_CYCCNT))
        clock->pin_time = clock->prompt_time = clock->has_periodic ? 0 : clock->now;
    clock->prescaler = swo_prescaler_choose(&clock->scale, options, clock->prescaler, packets,
                                            scratch->stamps[stamps - 1] + 1u);
    uint64_t time = clock->pin_time, prompt = clock->prompt_time, longest = clock->longest_stamp;
    const uint64_t now = clock->now, prescaler = clock->prescaler, bias = options->bias;
    struct swo_packet *undated = packets;
    for (size_t k = 0; k < stamps; k++) {
        struct swo_packet *stamp = &packets[scratch->stamps[k]];
        uint64_t delta = stamp->value * prescaler + bias;
        time += delta;
        longest = SWO_MAX(longest, delta);
        /* TC 1: the packet came after the previous timestamp. TC 2 and 3: it had itself waited,
         * at most since the pin last kept up. */
        prompt = stamp->id ? prompt : time;
        uint64_t late = stamp->id == 1 ? delta : time - prompt;
        date_up_to(stamp, undated, time, saturate(late + prescaler - 1));
        if (__builtin_expect(time < now, 0)) {
            /* After a wait the bytes may only be late. If time is missing, a witness adds it. */
            time = prompt = clock->waited ? time : now;
            date_up_to(stamp, undated, now, 0);
            for (; undated <= stamp; undated++)
                undated->flags |= VAGUE;
        }
        undated = stamp + 1;
    }
    clock->waited = clock->waited && time < now;
    clock->now = SWO_MAX(now, time);
    clock->pin_time = time;
    clock->stamps += stamps;
    clock->longest_stamp = clock->has_stamps ? longest : 0; /* the first ones span the arming */
    clock->prompt_time = prompt;
    clock->has_stamps = true;
    clock->marks_lead = false;
    clock->unstamped = 0;
    promote(clock, SWO_TIME_TIMESTAMPS);
}

/* Packets between a timestamp and a loss may have lost theirs. `since`: the time before the first
 * packet. */
static void doubt_before_losses(struct swo_packet *packets, size_t count, uint64_t since,
                                const struct swo_clock_scratch *scratch)
{
    for (size_t k = 0; k < scratch->rare_count && scratch->rare[k] < count; k++) {
        size_t i = scratch->rare[k];
        if (packets[i].kind != SWO_OVERFLOW && packets[i].kind != SWO_UNDECODED)
            continue;
        packets[i].flags |= VAGUE;
        if (packets[i].kind == SWO_UNDECODED)
            packets[i].slack = saturate(packets[SWO_MIN(i + NOISE_REACH, count - 1)].cycle -
                                        (i > NOISE_REACH ? packets[i - NOISE_REACH].cycle : since));
        if (packets[i].kind == SWO_UNDECODED && i && packets[i - 1].kind == SWO_STIMULUS)
            packets[i - 1].flags |= SWO_BEFORE_NOISE;
        while (i-- && packets[i].kind != SWO_LOCAL_TIMESTAMP && !(packets[i].flags & SWO_UNBOUNDED))
            packets[i].flags |= VAGUE;
    }
}

static unsigned interval_of(const struct swo_timeline_options *options,
                            const struct swo_packet *packet)
{
    if (!swo_is_periodic(packet))
        return 0;
    return packet->kind == SWO_PC_SAMPLE ? options->pc_interval : options->cycle_interval;
}

bool swo_clock_next_time(const struct swo_clock *clock, const struct swo_timeline_options *options,
                         const struct swo_packet *packets, size_t count, uint64_t *time)
{
    for (const struct swo_packet *packet = packets; packet < packets + count; packet++) {
        bool stamp = packet->kind == SWO_LOCAL_TIMESTAMP;
        if (clock->has_stamps ? !stamp : !interval_of(options, packet))
            continue;
        *time =
            clock->pin_time + (stamp ? (uint64_t)packet->value * clock->prescaler + options->bias
                                     : interval_of(options, packet));
        return true;
    }
    return false;
}

/* Dates packets by the periodic packet that follows them. Returns how many have one. */
static size_t apply_periodic(struct swo_clock *clock, const struct swo_timeline_options *options,
                             struct swo_packet *packets, size_t count)
{
    size_t dated = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned interval = interval_of(options, &packets[i]);
        if (!interval)
            continue;
        if (clock->has_stamps) { /* they have yielded to other packets, and will catch up */
            clock->now += interval;
        } else {
            clock->pin_time = (clock->has_periodic ? clock->pin_time : clock->now) + interval;
            clock->now = SWO_MAX(clock->now, clock->pin_time);
        }
        clock->has_periodic = true;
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
        uint64_t since = clock->now;
        read_stamps(clock, options, packets, stamps, scratch);
        doubt_before_losses(packets, dated, since, scratch);
    }
    size_t stamped = dated;
    bool pressed = push >= SWO_PUSH_IDLE;
    bool may_wait = expects_stamp(clock, options, count - dated);
    if (!may_wait || (pressed && !clock->has_stamps)) {
        bool periodic = options->pc_interval || options->cycle_interval;
        dated += periodic ? apply_periodic(clock, options, packets + dated, count - dated) : 0;
        may_wait = clock->has_periodic && count - dated <= STAMP_PATIENCE;
    }
    size_t end = may_wait && !pressed ? SWO_MAX(dated, sifted.settled) : count;
    for (; dated < end; dated++)
        swo_clock_date_now(clock, &packets[dated]);
    clock->unstamped += end - stamped;
    return end;
}

void swo_clock_restart(struct swo_clock *clock)
{
    clock->pin_time = clock->prompt_time = clock->now;
    clock->waited = false;
}

void swo_clock_skip(struct swo_clock *clock, uint64_t cycles)
{
    clock->pin_time += cycles;
    clock->prompt_time += cycles;
    clock->now = SWO_MAX(clock->now, clock->pin_time);
}

uint32_t swo_clock_halt(struct swo_clock *clock, uint64_t reading)
{
    uint32_t beyond = clock->has_stamps ? saturate(swo_less(clock->pin_time, reading)) : 0;
    clock->ran_on += beyond;
    return beyond;
}

/* What comes through the probe still needs a time while the pin is silent. Bytes reach us later
 * than a reading of CYCCNT does, so the time moves only as far as an earlier reading. */
static void follow_cyccnt(struct swo_clock *clock)
{
    uint64_t surely_passed = swo_less(clock->readings[1], clock->armed_doubt);
    if (clock->idle_marks < 2 || clock->now >= surely_passed)
        return;
    clock->now = surely_passed;
    clock->waited = swo_clock_is_on_pin(clock);
}

uint32_t swo_clock_mark(struct swo_clock *clock, const struct swo_timeline_options *options,
                        const struct swo_sideband *mark, bool idle, size_t waiting)
{
    clock->idle_marks = idle ? clock->idle_marks + 1 : 0;
    if (mark->cycles == SWO_NO_CYCLES)
        return 0;
    bool host = mark->id == SWO_MARK_HOST, pin_tells_time = swo_clock_is_on_pin(clock);
    if (!host)
        promote(clock, SWO_TIME_CYCCNT);
    if (mark->id == SWO_MARK_ARMED) {
        /* A count that went backwards was written by the firmware, and says nothing. */
        clock->armed_doubt = mark->value <= INT32_MAX ? mark->value : 0;
        return (uint32_t)clock->armed_doubt;
    }
    if (mark->id == SWO_MARK_REARMED) {
        clock->now = SWO_MAX(clock->now, mark->cycles);
        swo_clock_restart(clock);
        clock->ran_on += clock->has_stamps ? clock->now - mark->cycles : 0;
        return 0;
    }
    if (mark->id == SWO_MARK_FINAL) {
        uint64_t doubt = pin_tells_time ? clock->armed_doubt + mark->value : 0;
        clock->now = SWO_MAX(clock->now, swo_less(mark->cycles, doubt));
        return pin_tells_time ? saturate(swo_less(mark->cycles, clock->now)) : mark->value;
    }

    size_t undated = clock->unstamped + waiting;
    bool could_tell_time = options->prescaler || options->pc_interval || options->cycle_interval;
    if (!pin_tells_time &&
        (!could_tell_time || undated > FIRST_STAMP_PATIENCE || (idle && (host || undated))))
        clock->marks_lead = true;
    if (clock->marks_lead) {
        clock->now = SWO_MAX(clock->now, mark->cycles);
        promote(clock, SWO_TIME_HOST);
    } else if (clock->time_base == SWO_TIME_CYCCNT) {
        follow_cyccnt(clock);
    }
    /* Should CYCCNT fail, the host's marks carry on from its last reading. */
    if (clock->time_base == SWO_TIME_CYCCNT) {
        clock->readings[1] = clock->readings[0];
        clock->readings[0] = mark->cycles;
    }
    return saturate(swo_less(mark->cycles, clock->now));
}

uint32_t swo_clock_overrun(const struct swo_clock *clock, const struct swo_sideband *mark)
{
    return saturate(swo_less(clock->now, swo_less(mark->cycles, clock->armed_doubt + mark->value)));
}

#define ONE(name) SWO_MEMBER(struct swo_clock, name)

static const struct swo_state_member members[] = {
    ONE(now),           ONE(pin_time),
    ONE(prompt_time),   ONE(stamps),
    ONE(longest_stamp), ONE(unstamped),
    ONE(prescaler),     SWO_MEMBERS(struct swo_clock, readings),
    ONE(armed_doubt),   ONE(ran_on),
    ONE(idle_marks),    ONE(time_base),
    ONE(has_stamps),    ONE(has_periodic),
    ONE(marks_lead),    ONE(waited),
};

void swo_clock_save(const struct swo_clock *clock, struct swo_buffer *out)
{
    swo_members_save(clock, members, SWO_COUNT(members), out);
    swo_prescaler_save(&clock->scale, out);
}

void swo_clock_load(struct swo_clock *clock, struct swo_fields *in)
{
    swo_members_load(clock, members, SWO_COUNT(members), in);
    swo_prescaler_load(&clock->scale, in);
    clock->time_base = SWO_MIN(clock->time_base, SWO_TIME_CYCCNT);
}
