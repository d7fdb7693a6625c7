/* Lanes of events, summed into buckets of a power of two cycles. Buckets start at multiples of
 * their length, so those of any grid add up exactly into those of a coarser one.
 *
 * A *growing* grid doubles its buckets' length until all that it is given fits: the timeline's
 * index is made of these. A *fixed* one covers a window, and is what a query fills. */
#ifndef SWO_ANALYSIS_GRID_H
#define SWO_ANALYSIS_GRID_H

#include <string.h>

#include "base/buffer.h"
#include "decoders/trace_event.h"
#include "timeline/variables.h"
#include "wire/packet.h"

#define SWO_GRID_DEPTHS 4 /* deeper handlers count as this deep */
#define SWO_GRID_PICKS 16

/* The first key of each kind of lane. The cache holds these numbers. */
enum swo_lane_key {
    /* Lanes of values. */
    SWO_LANE_WATCH = 0,                                         /* + 3 * comparator + log2(size) */
    SWO_LANE_VALUE = SWO_LANE_WATCH + 3 * SWO_COMPARATOR_COUNT, /* + 2 * id + whether a float */
    SWO_LANE_DEPTH = SWO_LANE_VALUE + 2 * SWO_LABEL_COUNT,      /* + 2 * object */
    SWO_LANE_POLLED = SWO_LANE_DEPTH + 2 * SWO_OBJECT_COUNT, /* + variable; see swo_ordered_bits */
    SWO_LANE_LAST_LOSS = SWO_LANE_POLLED + SWO_POLL_LIMIT,   /* breaks included */
    /* The only lane that keeps a draw of its PC samples: see `swo_picks`. */
    SWO_LANE_AWAKE,
    /* Lanes of counts and spans. */
    SWO_LANE_ASLEEP,
    SWO_LANE_LOSS,
    SWO_LANE_BREAK,
    SWO_LANE_HALT,
    SWO_LANE_TASK_GAP,
    SWO_LANE_WAIT_GAP,
    SWO_LANE_INVERSION,
    SWO_LANE_MESSAGE,
    SWO_LANE_COUNTER,                                         /* + enum swo_counter */
    SWO_LANE_MATCH = SWO_LANE_COUNTER + SWO_COUNTER_COUNT,    /* + comparator: PCs, addresses */
    SWO_LANE_CONSOLE = SWO_LANE_MATCH + SWO_COMPARATOR_COUNT, /* + port */
    SWO_LANE_TASK = SWO_LANE_CONSOLE + SWO_PORT_COUNT,        /* + id */
    SWO_LANE_READY = SWO_LANE_TASK + SWO_TASK_COUNT,          /* + id */
    SWO_LANE_BLOCKED = SWO_LANE_READY + SWO_TASK_COUNT,       /* + id */
    SWO_LANE_WAKE = SWO_LANE_BLOCKED + SWO_TASK_COUNT,        /* + id */
    SWO_LANE_SPAN = SWO_LANE_WAKE + SWO_TASK_COUNT,           /* + id */
    SWO_LANE_EXCEPTION = SWO_LANE_SPAN + SWO_LABEL_COUNT,     /* + DEPTHS * number + depth - 1 */
    SWO_LANE_REGION = SWO_LANE_EXCEPTION + SWO_GRID_DEPTHS * SWO_EXCEPTION_COUNT, /* + address */
};

/* What a lane holds in one bucket. */
struct swo_sum {
    uint64_t count;
    uint64_t cycles; /* that spans cover; in a lane of values, the time of the last */
};

/* Each of `most` is the largest of the values XORed with that one of swo_extreme_masks. Whether the
 * values prove to be signed, unsigned or floats, their least and greatest are among these four. */
struct swo_extremes {
    uint64_t most[4];
    uint64_t last;
};

static const uint64_t swo_extreme_masks[4] = {0, UINT64_MAX, 0x80000000, ~UINT64_C(0x80000000)};

/* A double as bits that rise with it, so that the first two of `most` give the greatest and the
 * least. Those of an empty bucket read as NAN. */
static inline uint64_t swo_ordered_bits(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits >> 63 ? ~bits : bits | UINT64_C(1) << 63;
}

static inline double swo_ordered_number(uint64_t ordered)
{
    uint64_t bits = ordered >> 63 ? ordered ^ UINT64_C(1) << 63 : ~ordered;
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

/* A bucket's PC samples: all of them, or a fair draw of SWO_GRID_PICKS. */
struct swo_picks {
    uint32_t addresses[SWO_GRID_PICKS];
};

struct swo_lane {
    uint64_t key;
    struct swo_extremes *extremes; /* by slot; NULL in other kinds of lane */
    struct swo_picks *picks;
    struct swo_sum buckets[]; /* by slot */
};

/* A span too long to spread over a growing grid's buckets. It may begin long before them. */
struct swo_long_span {
    uint64_t key, begin, end;
    bool counts;
};

struct swo_grid {
    bool fixed;
    unsigned shift;       /* a bucket is 1 << shift cycles */
    uint64_t first, used; /* the buckets covered */
    /* A power of two; a bucket's slot is its number modulo this. A fixed grid has two more slots,
     * for what comes before its window and after it. */
    size_t capacity;
    uint64_t seed;
    struct swo_lane **lanes;
    size_t lane_count, lane_capacity;
    struct swo_long_span *spans;
    size_t span_count, span_capacity;
    struct swo_lane *by_key[SWO_LANE_REGION];
};

struct swo_grid *swo_grid_create_growing(size_t capacity);
/* Its buckets cover cycles `first` to `last`. */
struct swo_grid *swo_grid_create_fixed(uint64_t first, uint64_t last, unsigned shift);
void swo_grid_destroy(struct swo_grid *grid);
/* Empties a growing grid, which starts again from `shift`. */
void swo_grid_reset(struct swo_grid *grid, unsigned shift);
/* The least shift at which cycles `first` to `last` fall in at most `buckets`. */
unsigned swo_grid_shift_for(uint64_t first, uint64_t last, uint64_t buckets);
/* Makes a growing grid's buckets at least this long. */
void swo_grid_coarsen(struct swo_grid *grid, unsigned shift);

/* NULL if it has none. */
struct swo_lane *swo_grid_find(const struct swo_grid *grid, uint64_t key);
struct swo_lane *swo_grid_make_lane(struct swo_grid *grid, uint64_t key);
size_t swo_grid_reach(struct swo_grid *grid, uint64_t cycle);

static inline struct swo_lane *swo_grid_lane(struct swo_grid *grid, uint64_t key)
{
    struct swo_lane *lane = key < SWO_LANE_REGION ? grid->by_key[key] : NULL;
    return __builtin_expect(lane != NULL, 1) ? lane : swo_grid_make_lane(grid, key);
}

/* Valid until the next call. */
static inline size_t swo_grid_slot(struct swo_grid *grid, uint64_t cycle)
{
    uint64_t bucket = cycle >> grid->shift;
    return __builtin_expect(bucket - grid->first < grid->used, 1) ? bucket & (grid->capacity - 1)
                                                                  : swo_grid_reach(grid, cycle);
}

/* The slot of the nth bucket covered. */
static inline size_t swo_grid_column(const struct swo_grid *grid, size_t n)
{
    return (grid->first + n) & (grid->capacity - 1);
}

static inline size_t swo_grid_before(const struct swo_grid *grid)
{
    return grid->capacity;
}

static inline void swo_grid_count(struct swo_grid *grid, uint64_t key, uint64_t cycle,
                                  uint64_t count)
{
    size_t slot = swo_grid_slot(grid, cycle);
    swo_grid_lane(grid, key)->buckets[slot].count += count;
}

/* Covers `begin` up to `end`. If it `counts`, it does so where it begins. */
void swo_grid_add_span(struct swo_grid *grid, uint64_t key, uint64_t begin, uint64_t end,
                       bool counts);

/* Adds a bucket that came no earlier in the stream. Only a lane that has them reads `extremes`, or
 * `addresses`: of those there are `more.count`, or if `drawn` no more than SWO_GRID_PICKS. */
void swo_grid_merge_bucket(struct swo_grid *grid, struct swo_lane *lane, size_t slot,
                           struct swo_sum more, const struct swo_extremes *extremes,
                           const uint32_t *addresses, bool drawn);

/* The cycles that a saved grid touches, both included; `first` is above `last` if there are none.
 */
struct swo_extent {
    uint64_t first, last;
};

/* Saves a growing grid. */
struct swo_extent swo_grid_save(struct swo_grid *grid, struct swo_buffer *out);
/* Adds a saved grid. For a fixed grid it must be no coarser, or have no bucket in the window. The
 * fields may be damaged. */
void swo_grid_merge(struct swo_grid *grid, struct swo_fields *in);

#endif
