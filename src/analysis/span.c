#include "analysis/span.h"

#include <math.h>

#include "base/alloc.h"

static const char *const doubts[SWO_DOUBT_COUNT] = {
    [SWO_DOUBT_UNHEARD] = "the 8-bit counters may have wrapped, and only the SWO pin tells",
    [SWO_DOUBT_LOST] = "wrap packets were lost",
    [SWO_DOUBT_UNORDERED] = "the pin was too busy to keep a marker and the wrap packets in order",
    [SWO_DOUBT_NESTED] = "it includes the markers of other regions",
    [SWO_DOUBT_HALTS] = "halting this core adds to its counters",
    [SWO_DOUBT_FORMULA] = "Arm documents the instruction formula for the Cortex-M3 and M4 only",
    [SWO_DOUBT_ASLEEP] = "CYCCNT stopped while the core slept, or firmware wrote to a counter",
    [SWO_DOUBT_NO_CYCLES] = "it needs the cycle counter, which is absent or off",
    [SWO_DOUBT_NO_COUNTERS] = "it needs the profiling counters, which are absent or off",
};

const char *swo_doubt_text(enum swo_doubt doubt)
{
    return doubts[doubt];
}

enum swo_formula swo_formula_of_cpuid(uint32_t cpuid)
{
    const unsigned m3 = 0xc23, m4 = 0xc24, part = cpuid >> 4 & 0xfff, variant = cpuid >> 20 & 0xf;
    if (part == m3 && variant < 2)
        return SWO_FORMULA_EARLY_M3;
    return part == m3 || part == m4 ? SWO_FORMULA_DOCUMENTED : SWO_FORMULA_UNDOCUMENTED;
}

static int64_t low_bits(int64_t count)
{
    return (int64_t)((uint64_t)count % SWO_SMALL_WRAP);
}

/* Drops the negative candidates, and takes sleep out of an early M3's CPI. */
static struct swo_span normalise(struct swo_span span)
{
    const unsigned both = 1u << SWO_CPI | 1u << SWO_SLEEP;
    if (span.formula == SWO_FORMULA_EARLY_M3 && (span.counters & both) == both) {
        int64_t asleep = SWO_MAX(span.least[SWO_SLEEP], low_bits(span.least[SWO_SLEEP]));
        span.least[SWO_CPI] = span.most[SWO_SLEEP] == SWO_NO_CEILING
                                  ? low_bits(span.least[SWO_CPI] - asleep)
                                  : span.least[SWO_CPI] - span.most[SWO_SLEEP];
        if (span.most[SWO_CPI] != SWO_NO_CEILING)
            span.most[SWO_CPI] -= asleep;
    }
    for (int i = 0; i < SWO_SMALL_COUNTERS; i++) {
        if (span.least[i] < 0)
            span.least[i] = low_bits(span.least[i]);
        if (span.most[i] < span.least[i])
            span.most[i] = SWO_NO_CEILING;
        if (!(span.counters >> i & 1))
            span.least[i] = span.most[i] = 0;
    }
    return span;
}

static struct swo_figure between(int64_t low, int64_t high, enum swo_quality leaning,
                                 enum swo_doubt doubt)
{
    if (low == high)
        return swo_exact((double)low);
    double top = high == SWO_NO_CEILING ? INFINITY : (double)high;
    if (doubt == SWO_DOUBT_UNORDERED && high != SWO_NO_CEILING)
        leaning = SWO_BOUNDED;
    return swo_ranged(leaning, leaning == SWO_UPPER_BOUND ? top : (double)low, (double)low, top,
                      doubts[doubt]);
}

static int64_t whole_wraps(int64_t room)
{
    return room < 0 ? 0 : room - room % SWO_SMALL_WRAP;
}

/* `issuing` is the most cycles that can have issued an instruction; each folds at most one more. */
static struct swo_figure count_instructions(struct swo_span *span, int64_t issuing)
{
    int64_t room = whole_wraps(issuing), unseen = 0;
    for (int i = SWO_CPI; i < SWO_FOLD; i++) {
        span->most[i] = SWO_MIN(span->most[i], span->least[i] + room);
        unseen += span->most[i] - span->least[i];
    }
    int64_t folded = span->least[SWO_FOLD];
    span->most[SWO_FOLD] = SWO_MIN(span->most[SWO_FOLD], folded + whole_wraps(issuing - folded));
    if (span->counters != SWO_FIVE_COUNTERS)
        return swo_unavailable(doubts[SWO_DOUBT_NO_COUNTERS]);
    struct swo_figure count = between(issuing - SWO_MIN(unseen, room) + folded,
                                      issuing + span->most[SWO_FOLD], SWO_UPPER_BOUND, span->doubt);
    if (count.quality == SWO_UPPER_BOUND)
        count.value = (double)(issuing + folded);
    if (span->formula == SWO_FORMULA_UNDOCUMENTED && count.quality == SWO_EXACT) {
        count.quality = SWO_ESTIMATE;
        count.reason = doubts[SWO_DOUBT_FORMULA];
    }
    return count;
}

struct swo_counts swo_span_solve(const struct swo_span *given)
{
    struct swo_span span = normalise(*given);
    struct swo_counts counts;
    int64_t issuing = span.cycles = SWO_MAX(span.cycles, 0);
    for (int i = SWO_CPI; i < SWO_FOLD; i++)
        issuing -= span.least[i];
    if (!span.has_cycles) {
        counts.cycles = counts.instructions = swo_unavailable(doubts[SWO_DOUBT_NO_CYCLES]);
    } else if (issuing < 0 || (span.cycles_skip_sleep && span.least[SWO_SLEEP])) {
        counts.cycles = between(span.cycles, SWO_NO_CEILING, SWO_LOWER_BOUND, SWO_DOUBT_ASLEEP);
        counts.instructions = swo_unavailable(doubts[SWO_DOUBT_ASLEEP]);
    } else {
        counts.cycles = swo_exact((double)span.cycles);
        counts.instructions = count_instructions(&span, issuing);
    }
    for (int i = 0; i < SWO_SMALL_COUNTERS; i++)
        counts.counters[i] = span.counters >> i & 1
                                 ? between(span.least[i], span.most[i], SWO_LOWER_BOUND, span.doubt)
                                 : swo_unavailable(doubts[SWO_DOUBT_NO_COUNTERS]);
    return counts;
}

struct swo_figure *swo_counts_figure(struct swo_counts *counts, unsigned index)
{
    return index == 0   ? &counts->cycles
           : index == 1 ? &counts->instructions
                        : &counts->counters[index - 2];
}

void swo_counts_overstate(struct swo_counts *counts, enum swo_doubt doubt)
{
    for (unsigned i = 0; i < SWO_COUNTS_FIGURES; i++) {
        struct swo_figure *figure = swo_counts_figure(counts, i);
        if (swo_available(*figure) && figure->high > 0)
            *figure = swo_ranged(SWO_UPPER_BOUND, figure->value, 0, figure->high, doubts[doubt]);
    }
}

void swo_counts_add(struct swo_counts *total, struct swo_counts more)
{
    for (unsigned i = 0; i < SWO_COUNTS_FIGURES; i++)
        *swo_counts_figure(total, i) =
            swo_add(*swo_counts_figure(total, i), *swo_counts_figure(&more, i));
}

void swo_counts_json(const struct swo_counts *counts, json_t *object)
{
    swo_json_set_figure(object, "cycles", counts->cycles);
    swo_json_set_figure(object, "instructions", counts->instructions);
    swo_json_set_figure(object, "ipc",
                        swo_clamp(swo_divide(counts->instructions, counts->cycles), 0, 2));
    json_t *counters = swo_json_add_object(object, "counters");
    for (int i = 0; i < SWO_SMALL_COUNTERS; i++) {
        json_t *counter = swo_json_add_object(counters, swo_counter_name((enum swo_counter)i));
        swo_json_set_figure(counter, "count", counts->counters[i]);
        swo_json_set_figure(counter, "share",
                            swo_clamp(swo_divide(counts->counters[i], counts->cycles), 0, 1));
    }
}

struct swo_counts swo_counts_of_json(const json_t *object)
{
    const json_t *counters = json_object_get(object, "counters");
    struct swo_counts counts = {.cycles = swo_json_get_figure(object, "cycles"),
                                .instructions = swo_json_get_figure(object, "instructions")};
    for (int i = 0; i < SWO_SMALL_COUNTERS; i++)
        counts.counters[i] = swo_json_get_figure(
            json_object_get(counters, swo_counter_name((enum swo_counter)i)), "count");
    return counts;
}

struct swo_figure swo_figure_extreme(struct swo_figure a, struct swo_figure b, bool larger)
{
    double (*pick)(double, double) = larger ? fmax : fmin;
    struct swo_figure extreme = swo_add(a, b); /* for its quality and reason */
    if (!swo_available(extreme))
        return extreme;
    extreme.value = pick(a.value, b.value);
    extreme.low = pick(a.low, b.low);
    extreme.high = pick(a.high, b.high);
    bool settled = extreme.low == extreme.high && extreme.quality != SWO_ESTIMATE;
    return settled ? swo_exact(extreme.low) : extreme;
}

/* A saved real must be finite, and a figure's parts need not be. */
static void put_known(struct swo_buffer *out, double number)
{
    swo_put_number(out, isfinite(number) != 0);
    if (isfinite(number))
        swo_put_real(out, number);
}

static double get_known(struct swo_fields *in, double otherwise)
{
    return swo_get_at_most(in, 1) ? swo_get_real(in) : otherwise;
}

void swo_figure_save(struct swo_figure figure, struct swo_buffer *out)
{
    unsigned doubt = 0;
    while (doubt < SWO_DOUBT_COUNT && doubts[doubt] != figure.reason)
        doubt++;
    swo_put_number(out, figure.quality);
    swo_put_number(out, doubt);
    put_known(out, figure.value);
    put_known(out, figure.low);
    put_known(out, figure.high);
}

struct swo_figure swo_figure_load(struct swo_fields *in)
{
    struct swo_figure figure = {.quality = (enum swo_quality)swo_get_at_most(in, SWO_ESTIMATE)};
    uint64_t doubt = swo_get_at_most(in, SWO_DOUBT_COUNT);
    figure.reason = doubt < SWO_DOUBT_COUNT ? doubts[doubt] : NULL;
    figure.value = get_known(in, NAN);
    figure.low = get_known(in, -INFINITY);
    figure.high = get_known(in, INFINITY);
    return figure;
}
