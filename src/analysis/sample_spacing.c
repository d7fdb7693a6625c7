#include "analysis/sample_spacing.h"

#include <string.h>

#include "base/alloc.h"
#include "chip/budget.h"

enum {
    GAPS_PER_STRETCH = 32,
    LEAST_GAPS = 8,
    JUDGED_GAPS = 251,
    PROMPT_SLACK = 63, /* the coarsest prescaler's */
    JITTER = 4,        /* cycles by which a real core's samples stray from their interval */
};

struct swo_sample_spacing {
    uint64_t last_1, last_slack; /* the cycle of the last prompt sample, plus 1; or 0 */
    struct {
        uint64_t gaps;
        /* By interval, the gaps that equal it, and those that are a multiple of it. */
        uint64_t equal[SWO_INTERVAL_COUNT], multiples[SWO_INTERVAL_COUNT];
    } totals;
    /* Gaps repeat, and judging one takes a division for each interval. */
    struct judged_gap {
        uint32_t gap, doubt;
        uint32_t multiples, equal; /* bit n: the interval at place n */
    } judged[JUDGED_GAPS];
};

_Static_assert(SWO_INTERVAL_COUNT <= 32, "an interval needs a bit of a mask");

static void *create(const struct swo_settings *settings)
{
    (void)settings;
    return swo_alloc(1, sizeof(struct swo_sample_spacing));
}

static struct judged_gap judge(uint32_t gap, uint32_t doubt)
{
    struct judged_gap judged = {gap, doubt, 0, 0};
    for (unsigned place = 0; place < SWO_INTERVAL_COUNT; place++) {
        uint32_t interval = swo_interval_at(place);
        bool multiple = 4 * doubt < interval && (gap + doubt) % interval <= 2 * doubt;
        judged.multiples |= (uint32_t)multiple << place;
        judged.equal |= (uint32_t)(multiple && (gap + doubt) / interval == 1) << place;
    }
    return judged;
}

static void count_gap(struct swo_sample_spacing *spacing, uint32_t gap, uint32_t doubt)
{
    struct judged_gap *judged = &spacing->judged[(gap + 17 * doubt) % JUDGED_GAPS];
    if (judged->gap != gap || judged->doubt != doubt)
        *judged = judge(gap, doubt);
    spacing->totals.gaps++;
    for (uint32_t left = judged->multiples; left; left &= left - 1) {
        unsigned place = (unsigned)__builtin_ctz(left);
        spacing->totals.multiples[place]++;
        spacing->totals.equal[place] += judged->equal >> place & 1;
    }
}

/* A few gaps from each stretch are enough, and keep an import fast. */
static void feed(void *self, const struct swo_stretch *stretch)
{
    struct swo_sample_spacing *spacing = self;
    size_t gaps = 0;
    for (size_t i = 0; i < stretch->count[SWO_GROUP_SAMPLES]; i++) {
        const struct swo_packet *sample = swo_stretch_at(stretch, SWO_GROUP_SAMPLES, i);
        if (sample->flags || gaps == GAPS_PER_STRETCH) {
            spacing->last_1 = 0;
            if (gaps == GAPS_PER_STRETCH)
                break;
        }
        if (sample->flags || sample->slack > PROMPT_SLACK)
            continue;
        uint64_t gap = sample->cycle + 1 - spacing->last_1;
        if (spacing->last_1 && gap && gap <= INT32_MAX) {
            count_gap(spacing, (uint32_t)gap,
                      JITTER + (uint32_t)SWO_MAX(sample->slack, spacing->last_slack));
            gaps++;
        }
        spacing->last_1 = sample->cycle + 1;
        spacing->last_slack = sample->slack;
    }
}

static void clear_totals(void *self)
{
    struct swo_sample_spacing *spacing = self;
    memset(&spacing->totals, 0, sizeof spacing->totals);
}

static void save_totals(const void *self, struct swo_buffer *out)
{
    const struct swo_sample_spacing *spacing = self;
    swo_put_number(out, spacing->totals.gaps);
    swo_put_numbers(out, spacing->totals.equal, SWO_INTERVAL_COUNT);
    swo_put_numbers(out, spacing->totals.multiples, SWO_INTERVAL_COUNT);
}

static void merge_totals(void *self, struct swo_fields *in)
{
    struct swo_sample_spacing *spacing = self;
    spacing->totals.gaps += swo_get_number(in);
    swo_add_numbers(in, spacing->totals.equal, SWO_INTERVAL_COUNT);
    swo_add_numbers(in, spacing->totals.multiples, SWO_INTERVAL_COUNT);
}

static void save_state(const void *self, struct swo_buffer *out)
{
    const struct swo_sample_spacing *spacing = self;
    swo_put_number(out, spacing->last_1);
    swo_put_number(out, spacing->last_slack);
}

static void load_state(void *self, struct swo_fields *in)
{
    struct swo_sample_spacing *spacing = self;
    spacing->last_1 = swo_get_number(in);
    spacing->last_slack = swo_get_at_most(in, PROMPT_SLACK);
}

const struct swo_analysis swo_sample_spacing_analysis = {
    create, free, feed, clear_totals, save_totals, merge_totals, save_state, load_state,
};

bool swo_sample_spacing_is_known(const struct swo_sample_spacing *spacing)
{
    return spacing->totals.gaps >= LEAST_GAPS;
}

unsigned swo_sample_spacing_interval(const struct swo_sample_spacing *spacing)
{
    uint64_t gaps = spacing->totals.gaps;
    if (!swo_sample_spacing_is_known(spacing))
        return 0;
    /* Lost samples leave multiples of the interval, and nothing else does. */
    for (unsigned place = SWO_INTERVAL_COUNT; place--;)
        if (spacing->totals.multiples[place] * 50 >= gaps * 49)
            return swo_interval_at(place);
    /* Where CYCCNT stops or is written, only neighbours keep the interval. */
    for (unsigned place = 0; place < SWO_INTERVAL_COUNT; place++)
        if (spacing->totals.equal[place] >= SWO_MAX(gaps / 10, LEAST_GAPS))
            return swo_interval_at(place);
    return 0;
}
