#include "analysis/clean.h"

#include <string.h>

#include "analysis/counters.h"
#include "base/alloc.h"

static void *create(const struct swo_settings *settings)
{
    struct swo_clean *clean = swo_alloc(1, sizeof *clean);
    clean->step = SWO_MAX(settings->trace.timestamps, 1);
    return clean;
}

static void join(struct swo_clean_piece *piece, const struct swo_clean_piece *next)
{
    for (unsigned counter = 0; counter < SWO_CYC; counter++) {
        *(piece->dated ? &piece->after[counter] : &piece->before[counter]) += next->before[counter];
        if (next->dated) {
            piece->within[counter] += piece->after[counter] + next->within[counter];
            piece->after[counter] = next->after[counter];
        }
    }
    piece->from = piece->dated ? piece->from : next->from;
    piece->to = next->dated ? next->to : piece->to;
    piece->dated |= next->dated;
}

static void add_sum(struct swo_clean_sum *sum, const struct swo_clean_sum *more)
{
    sum->stretches += more->stretches;
    sum->cycles += more->cycles;
    for (unsigned counter = 0; counter < SWO_CYC; counter++)
        sum->wraps[counter] += more->wraps[counter];
    if (more->longest_to - more->longest_from > sum->longest_to - sum->longest_from) {
        sum->longest_from = more->longest_from;
        sum->longest_to = more->longest_to;
    }
}

static void add_piece(struct swo_clean_sum *sum, const struct swo_clean_piece *piece)
{
    if (!piece->dated || piece->to < piece->from + SWO_CLEAN_LEAST_CYCLES)
        return;
    struct swo_clean_sum one = {1, piece->to - piece->from, {0}, piece->from, piece->to};
    for (unsigned counter = 0; counter < SWO_CYC; counter++)
        one.wraps[counter] = piece->within[counter];
    add_sum(sum, &one);
}

struct swo_clean_sum swo_clean_sum_of(const struct swo_clean *clean)
{
    struct swo_clean_sum sum = clean->totals.between;
    add_piece(&sum, &clean->totals.first);
    add_piece(&sum, &clean->totals.last);
    return sum;
}

static struct swo_clean_piece *open_piece(struct swo_clean_totals *totals)
{
    return totals->cut ? &totals->last : &totals->first;
}

static void cut(struct swo_clean_totals *totals)
{
    add_piece(&totals->between, &totals->last);
    totals->last = (struct swo_clean_piece){0};
    totals->cut = true;
}

static bool is_certain(const struct swo_clean *clean, const struct swo_packet *packet)
{
    return !(packet->flags & (SWO_APPROXIMATE | SWO_UNBOUNDED | SWO_UNTIMED)) &&
           packet->slack < clean->step;
}

static struct swo_clean_piece piece_of(const struct swo_clean *clean,
                                       const struct swo_stretch *stretch)
{
    const struct swo_packet *packets = stretch->batch.packets;
    size_t first = 0, end = stretch->batch.count;
    while (first < end && !is_certain(clean, &packets[first]))
        first++;
    while (end > first && !is_certain(clean, &packets[end - 1]))
        end--;
    struct swo_clean_piece piece = {.dated = first < end};
    if (piece.dated) {
        piece.from = packets[first].cycle;
        piece.to = packets[end - 1].cycle;
    }
    const uint16_t *places = stretch->index[SWO_GROUP_COUNTERS];
    size_t count = stretch->count[SWO_GROUP_COUNTERS], early = 0, late = count;
    while (early < count && places[early] <= first)
        early++;
    while (late > early && places[late - 1] >= end)
        late--;
    swo_stretch_add_wraps(stretch, 0, early, piece.before);
    swo_stretch_add_wraps(stretch, early, late, piece.within);
    swo_stretch_add_wraps(stretch, late, count, piece.after);
    return piece;
}

static void feed(void *self, const struct swo_stretch *stretch)
{
    struct swo_clean *clean = self;
    const struct swo_packet *first = stretch->batch.packets;
    struct swo_clean_piece *last = &clean->totals.last;
    /* On a pin that overflows constantly, few stretches between losses are long enough to count. */
    if (stretch->loss && clean->totals.cut && !last->dated &&
        stretch->loss->cycle - first->cycle < SWO_CLEAN_LEAST_CYCLES) {
        memset(last->before, 0, sizeof last->before);
        return;
    }
    /* A mark makes up time that a loss took, which may lie anywhere before it. */
    bool jumped = first->kind == SWO_TIME_MARK && first->cycle > stretch->batch.since;
    struct swo_clean_piece piece = piece_of(clean, stretch);
    join(open_piece(&clean->totals), &piece);
    if (stretch->loss || jumped)
        cut(&clean->totals);
}

static void clear_totals(void *self)
{
    ((struct swo_clean *)self)->totals = (struct swo_clean_totals){0};
}

union saved {
    struct swo_clean_totals totals;
    uint64_t numbers[sizeof(struct swo_clean_totals) / sizeof(uint64_t)];
};

static void save_totals(const void *self, struct swo_buffer *out)
{
    union saved saved = {((const struct swo_clean *)self)->totals};
    swo_put_numbers(out, saved.numbers, SWO_COUNT(saved.numbers));
}

static void merge_totals(void *self, struct swo_fields *in)
{
    struct swo_clean_totals *totals = &((struct swo_clean *)self)->totals;
    union saved later = {0};
    swo_add_numbers(in, later.numbers, SWO_COUNT(later.numbers));
    join(open_piece(totals), &later.totals.first);
    if (!later.totals.cut)
        return;
    cut(totals);
    add_sum(&totals->between, &later.totals.between);
    totals->last = later.totals.last;
}

const struct swo_analysis swo_clean_analysis = {
    create, free, feed, clear_totals, save_totals, merge_totals, NULL, NULL,
};
