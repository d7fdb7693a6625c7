#include "timeline/prescaler.h"

#include "base/alloc.h"
#include "timeline/periodic.h"
#include "timeline/state.h"

enum {
    SLEEP_WRAP = 256,
    INTERVAL_STEP = 64,
    LEAST_VOTES = 4,
    /* A stream that has not shown its prescaler in this many packets is not asked again. */
    EXAMINED_LIMIT = 1 << 16,
};

static unsigned prescaler_at(unsigned place)
{
    return 1u << 2 * place;
}

static bool is_near(uint64_t cycles, uint64_t goal, uint64_t tolerance)
{
    return cycles + tolerance - goal <= 2 * tolerance;
}

/* A core that sleeps on wraps the counter every 256 cycles, and nothing wraps it sooner. */
static void vote_by_sleep(struct swo_prescaler_votes *votes, unsigned bias)
{
    for (unsigned place = 0; place < SWO_PRESCALER_COUNT; place++) {
        uint64_t cycles = votes->sleep.ticks * prescaler_at(place) + votes->sleep.stamps * bias;
        votes->by_sleep[place] += is_near(cycles, SLEEP_WRAP, prescaler_at(place));
    }
}

static void vote_by_periodic(struct swo_prescaler_votes *votes,
                             const struct swo_timeline_options *options)
{
    const struct swo_tick_count *gap = &votes->periodic;
    unsigned interval = options->pc_interval ? options->pc_interval : options->cycle_interval;
    for (unsigned place = 0; interval && place < SWO_PRESCALER_COUNT; place++)
        votes->by_interval[place] += is_near(
            gap->ticks * prescaler_at(place) + gap->stamps * options->bias, interval, interval / 4);
    /* Prescaled, a lone timestamp could make a whole interval too, unless it is too long for that.
     * Several add up to one only if each counts single cycles. */
    uint64_t cycles = gap->ticks + gap->stamps * options->bias;
    if (cycles > SWO_LONGEST_INTERVAL ||
        (gap->stamps == 1 && 4 * gap->ticks <= SWO_LONGEST_INTERVAL))
        return;
    votes->on_grid += cycles % INTERVAL_STEP == 0;
    votes->off_grid += cycles % INTERVAL_STEP != 0;
}

/* Whether the timestamp ends a gap between two packets of the kind. */
static bool ends_gap(struct swo_tick_count *count, const struct swo_packet *stamp)
{
    count->ticks += stamp->value;
    count->stamps++;
    return count->running && count->due == 1 && !stamp->id;
}

static void start_gap(struct swo_tick_count *count, const struct swo_packet *stamp)
{
    if (count->due)
        *count = (struct swo_tick_count){.running = !stamp->id};
}

static void examine(struct swo_prescaler_votes *votes, const struct swo_timeline_options *options,
                    const struct swo_packet *packet)
{
    votes->periodic.due += swo_is_periodic(packet);
    votes->sleep.due += packet->kind == SWO_EVENT_COUNTER && (packet->value >> SWO_SLEEP & 1);
    if (packet->kind == SWO_OVERFLOW || packet->kind == SWO_UNDECODED)
        votes->sleep = votes->periodic = (struct swo_tick_count){0};
    if (packet->kind != SWO_LOCAL_TIMESTAMP)
        return;
    if (ends_gap(&votes->sleep, packet))
        vote_by_sleep(votes, options->bias);
    if (ends_gap(&votes->periodic, packet))
        vote_by_periodic(votes, options);
    start_gap(&votes->sleep, packet);
    start_gap(&votes->periodic, packet);
}

/* The prescaler with three quarters of the votes, or 0. */
static unsigned winner_of(const unsigned votes[SWO_PRESCALER_COUNT])
{
    uint64_t all = 0;
    for (unsigned place = 0; place < SWO_PRESCALER_COUNT; place++)
        all += votes[place];
    for (unsigned place = 0; place < SWO_PRESCALER_COUNT; place++)
        if (votes[place] >= LEAST_VOTES && 4 * (uint64_t)votes[place] >= 3 * all)
            return prescaler_at(place);
    return 0;
}

unsigned swo_prescaler_choose(struct swo_prescaler_votes *votes,
                              const struct swo_timeline_options *options, unsigned used,
                              const struct swo_packet *packets, size_t count)
{
    if (!options->programmed && !votes->shown && votes->examined < EXAMINED_LIMIT) {
        for (size_t i = 0; i < count; i++)
            examine(votes, options, &packets[i]);
        votes->examined += (unsigned)count;
        /* What the stream shows by itself comes before an interval that may be misstated. */
        bool on_grid = votes->on_grid >= LEAST_VOTES && votes->on_grid / 3 >= votes->off_grid;
        votes->shown = winner_of(votes->by_sleep) ? winner_of(votes->by_sleep)
                       : on_grid                  ? 1
                                                  : winner_of(votes->by_interval);
    }
    if (!used)
        used = votes->shown && !options->prescaler_given ? votes->shown : options->prescaler;
    votes->contradicted = votes->shown && votes->shown != used;
    return used;
}

enum swo_prescaler_basis swo_prescaler_basis(const struct swo_prescaler_votes *votes,
                                             const struct swo_timeline_options *options)
{
    if (votes->contradicted)
        return SWO_PRESCALER_CONTRADICTED;
    if (options->programmed || options->prescaler_given)
        return SWO_PRESCALER_GIVEN;
    return votes->shown ? SWO_PRESCALER_SHOWN : SWO_PRESCALER_ASSUMED;
}

#define ONE(name) SWO_MEMBER(struct swo_prescaler_votes, name)
#define ALL(name) SWO_MEMBERS(struct swo_prescaler_votes, name)

static const struct swo_state_member members[] = {
    ONE(sleep.running),    ONE(sleep.due),    ONE(sleep.ticks),    ONE(sleep.stamps),
    ONE(periodic.running), ONE(periodic.due), ONE(periodic.ticks), ONE(periodic.stamps),
    ALL(by_sleep),         ALL(by_interval),  ONE(on_grid),        ONE(off_grid),
    ONE(examined),         ONE(shown),        ONE(contradicted),
};

void swo_prescaler_save(const struct swo_prescaler_votes *votes, struct swo_buffer *out)
{
    swo_members_save(votes, members, SWO_COUNT(members), out);
}

void swo_prescaler_load(struct swo_prescaler_votes *votes, struct swo_fields *in)
{
    swo_members_load(votes, members, SWO_COUNT(members), in);
}
