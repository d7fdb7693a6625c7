/* From readings to counts. Each true count is drawn first, and the readings are made from it. */
#include "unit.h"

#include "measure/meter.h"

#define TRIALS 20000

struct truth {
    int64_t cycles, instructions, counts[SWO_SMALL_COUNTERS];
};

static int64_t below(uint64_t *seed, int64_t limit)
{
    return (int64_t)(next_random(seed) % (uint64_t)limit);
}

/* Of any size from nothing to millions, and often zero. */
static int64_t any_count(uint64_t *seed)
{
    return below(seed, 3) ? below(seed, INT64_C(1) << below(seed, 24)) : 0;
}

static struct truth draw(uint64_t *seed)
{
    struct truth truth = {.cycles = 1 + any_count(seed)};
    truth.counts[SWO_FOLD] = below(seed, truth.cycles + 1);
    truth.instructions = truth.cycles + truth.counts[SWO_FOLD];
    for (int i = SWO_CPI; i < SWO_FOLD; i++)
        truth.cycles += truth.counts[i] = any_count(seed);
    return truth;
}

/* The registers start anywhere. Unless `whole`, any number of wrap packets goes missing. */
static struct swo_span observe(struct truth counted, bool whole, uint64_t *seed)
{
    struct swo_span span = {
        .has_cycles = true, .cycles = counted.cycles, .counters = SWO_FIVE_COUNTERS};
    struct swo_wrap_totals first = {0}, last = {.overflows = !whole};
    for (int i = 0; i < SWO_SMALL_COUNTERS; i++) {
        int64_t start = below(seed, 256), end = start + counted.counts[i];
        span.least[i] = end % 256 - start;
        last.wraps[i] = (uint64_t)(whole ? end / 256 : below(seed, end / 256 + 1));
    }
    swo_meter_add_wraps(&span, &first, &last);
    return span;
}

static void check(struct swo_counts counts, struct truth truth, bool exact)
{
    for (unsigned i = 0; i < SWO_COUNTS_FIGURES; i++) {
        struct swo_figure got = *swo_counts_figure(&counts, i);
        double want = (double)(i == 0   ? truth.cycles
                               : i == 1 ? truth.instructions
                                        : truth.counts[i - 2]);
        bool honest = (got.quality == SWO_EXACT) == (got.low == got.high);
        if (!(got.low <= want && want <= got.high) || !honest ||
            (exact && got.quality != SWO_EXACT))
            fail_msg("figure %u is %s, %.0f to %.0f, and the truth is %.0f", i,
                     swo_quality_name(got.quality), got.low, got.high, want);
    }
}

TEST(every_wrap_makes_it_exact_and_loss_never_excludes_the_truth)
{
    for (uint64_t seed = 1, trial = 0; trial < TRIALS; trial++) {
        struct truth truth = draw(&seed), counted = truth;
        bool whole = trial & 1, early = trial & 2;
        counted.counts[SWO_CPI] += early ? truth.counts[SWO_SLEEP] : 0;
        struct swo_span span = observe(counted, whole, &seed);
        span.formula = early ? SWO_FORMULA_EARLY_M3 : SWO_FORMULA_DOCUMENTED;
        check(swo_span_solve(&span), truth, whole || truth.cycles < 256);
    }
}

TEST(a_halt_is_subtracted_and_one_that_varies_widens_the_range)
{
    for (uint64_t seed = 2, trial = 0; trial < TRIALS; trial++) {
        struct truth truth = draw(&seed), counted = truth;
        const uint32_t least = (uint32_t)below(&seed, 8), spread = (uint32_t)below(&seed, 3);
        struct swo_halt_cost cost = {.least = {.cycles = least, .low[SWO_CPI] = least}};
        cost.most.cycles = cost.most.low[SWO_CPI] = least + spread;
        const int64_t halts = 1 + below(&seed, 40);
        for (int64_t i = 0; i < halts; i++) {
            int64_t added = least + below(&seed, spread + 1);
            counted.cycles += added;
            counted.counts[SWO_CPI] += added;
        }
        struct swo_span span = observe(counted, trial & 1, &seed);
        struct swo_counts counts = swo_meter_solve(span, &cost, (uint64_t)halts);
        check(counts, truth, (trial & 1) && !spread);
        assert_true(counts.cycles.high - counts.cycles.low <= (double)(halts * spread));
    }
}

TEST(a_figure_with_unknown_parts_survives_saving)
{
    const char *reason = swo_doubt_text(SWO_DOUBT_ASLEEP);
    struct swo_buffer saved = {0};
    swo_figure_save(swo_unavailable(reason), &saved);
    swo_figure_save(swo_ranged(SWO_LOWER_BOUND, 7, 7, INFINITY, reason), &saved);
    struct swo_fields in = {saved.data, saved.size, false};
    struct swo_figure missing = swo_figure_load(&in), open_ended = swo_figure_load(&in);
    assert_false(in.damaged || in.left);
    assert_true(!swo_available(missing) && isnan(missing.value) && missing.reason == reason);
    assert_true(open_ended.value == 7 && open_ended.low == 7 && open_ended.high == INFINITY);
    swo_buffer_free(&saved);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_wrap_makes_it_exact_and_loss_never_excludes_the_truth),
        cmocka_unit_test(a_halt_is_subtracted_and_one_that_varies_widens_the_range),
        cmocka_unit_test(a_figure_with_unknown_parts_survives_saving),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
