#include "analysis/counters.h"

#include <math.h>

#include "base/alloc.h"
#include "chip/budget.h"

/* Half the finest step between intervals. */
#define INTERVAL_TOLERANCE 32u

uint64_t swo_counters_wraps(const struct swo_counters *counters, enum swo_counter counter)
{
    uint64_t wraps = 0;
    for (unsigned mask = 0; mask < SWO_COUNT(counters->totals.by_mask); mask++)
        wraps += (mask >> counter & 1) ? counters->totals.by_mask[mask] : 0;
    return wraps;
}

void swo_stretch_add_wraps(const struct swo_stretch *stretch, size_t from, size_t to,
                           uint64_t wraps[SWO_CYC])
{
    _Static_assert(SWO_BATCH_LIMIT <= UINT16_MAX, "a stretch's wraps must fit in 16 bits");
    uint64_t four = 0; /* the first four counters, in 16 bits each */
    uint64_t folded = 0;
    for (size_t i = from; i < to; i++) {
        uint64_t mask = swo_stretch_at(stretch, SWO_GROUP_COUNTERS, i)->value;
        four += (mask & 15) * 0x0000200040008001u & 0x0001000100010001u;
        folded += mask >> SWO_FOLD & 1;
    }
    wraps[SWO_FOLD] += folded;
    for (unsigned counter = 0; counter < SWO_FOLD; counter++)
        wraps[counter] += four >> 16 * counter & UINT16_MAX;
}

static size_t place_of(uint64_t cycles)
{
    if (cycles < 1024 + 512)
        return SWO_MIN(SWO_MAX((cycles + 32) / 64, 1), 16) - 1;
    return SWO_MIN((cycles + 512) / 1024, 16) + 14;
}

unsigned swo_nearest_interval(double cycles)
{
    return swo_interval_at(place_of((uint64_t)fmin(fmax(cycles, 0), 1e9)));
}

unsigned swo_counters_cycle_interval(const struct swo_counters *counters)
{
    const uint64_t *votes = counters->totals.interval_votes;
    uint64_t all = votes[SWO_INTERVAL_COUNT];
    size_t best = 0;
    for (size_t place = 0; place < SWO_INTERVAL_COUNT; place++) {
        all += votes[place];
        best = votes[place] > votes[best] ? place : best;
    }
    return 2 * votes[best] > all ? swo_interval_at(best) : 0;
}

static void *create(const struct swo_settings *settings)
{
    (void)settings;
    return swo_alloc(1, sizeof(struct swo_counters));
}

static void time_cycle_event(struct swo_counters *counters, const struct swo_packet *packet)
{
    bool prompt = !(packet->flags & SWO_APPROXIMATE) && packet->slack < 2 * INTERVAL_TOLERANCE;
    if (prompt && counters->last_cycle_event) {
        uint64_t gap = packet->cycle + 1 - counters->last_cycle_event;
        size_t place = place_of(gap);
        uint64_t tolerance = INTERVAL_TOLERANCE + packet->slack;
        bool matches = gap + tolerance - swo_interval_at(place) <= 2 * tolerance;
        counters->totals.interval_votes[matches ? place : SWO_INTERVAL_COUNT]++;
    }
    counters->last_cycle_event = prompt ? packet->cycle + 1 : 0;
}

static void span_wraps(struct swo_counter_totals *totals, uint64_t first, uint64_t last)
{
    /* Time never falls, so until `last_wrap` is set the first can only have been at 0. */
    if (!totals->last_wrap)
        totals->first_wrap = first;
    totals->last_wrap = SWO_MAX(totals->last_wrap, last);
}

static void feed(void *self, const struct swo_stretch *stretch)
{
    struct swo_counters *counters = self;
    size_t count = stretch->count[SWO_GROUP_COUNTERS];
    uint16_t cycle_events[SWO_BATCH_LIMIT + 1];
    size_t cycle_event_count = 0;
    for (size_t i = 0; i < count; i++) {
        uint16_t at = stretch->index[SWO_GROUP_COUNTERS][i];
        unsigned mask = stretch->batch.packets[at].value % SWO_COUNT(counters->totals.by_mask);
        counters->totals.by_mask[mask]++;
        cycle_events[cycle_event_count] = at;
        cycle_event_count += mask >> SWO_CYC;
    }
    for (size_t i = 0; i < cycle_event_count; i++)
        // NOLINTNEXTLINE(*.ArraySubscript): the count above steps by 0 or 1, so each is set
        time_cycle_event(counters, &stretch->batch.packets[cycle_events[i]]);
    if (count) {
        const struct swo_packet *first = swo_stretch_at(stretch, SWO_GROUP_COUNTERS, 0);
        span_wraps(&counters->totals, first->cycle - SWO_MIN(first->cycle, first->slack),
                   swo_stretch_at(stretch, SWO_GROUP_COUNTERS, count - 1)->cycle);
    }
    if (stretch->loss)
        counters->last_cycle_event = 0;
}

static void clear_totals(void *self)
{
    ((struct swo_counters *)self)->totals = (struct swo_counter_totals){0};
}

static void save_totals(const void *self, struct swo_buffer *out)
{
    const struct swo_counter_totals *totals = &((const struct swo_counters *)self)->totals;
    swo_put_numbers(out, totals->by_mask, SWO_COUNT(totals->by_mask));
    swo_put_numbers(out, totals->interval_votes, SWO_COUNT(totals->interval_votes));
    swo_put_number(out, totals->first_wrap);
    swo_put_number(out, totals->last_wrap);
}

static void merge_totals(void *self, struct swo_fields *in)
{
    struct swo_counter_totals *totals = &((struct swo_counters *)self)->totals;
    swo_add_numbers(in, totals->by_mask, SWO_COUNT(totals->by_mask));
    swo_add_numbers(in, totals->interval_votes, SWO_COUNT(totals->interval_votes));
    uint64_t first = swo_get_number(in);
    span_wraps(totals, first, swo_get_number(in));
}

static void save_state(const void *self, struct swo_buffer *out)
{
    swo_put_number(out, ((const struct swo_counters *)self)->last_cycle_event);
}

static void load_state(void *self, struct swo_fields *in)
{
    ((struct swo_counters *)self)->last_cycle_event = swo_get_number(in);
}

const struct swo_analysis swo_counters_analysis = {
    create, free, feed, clear_totals, save_totals, merge_totals, save_state, load_state,
};
