/* A function's figures, from the wraps near its samples. Looking further from each sample finds
 * more wraps, but more of them are other code's; how far to look depends on how often it is left.
 */
#include <math.h>
#include <string.h>

#include "analysis/counters.h"
#include "analysis/profile.h"
#include "base/alloc.h"
#include "base/stats.h"
#include "estimate/sampling.h"
#include "estimate/stall_rates.h"
#include "symbols/disassembly.h"

/* Each visit spends at least this long on the instructions that begin and end it. */
#define EDGE_CYCLES 3.0
/* To choose a level by, without looking at the wraps. */
#define USUAL_RATE 0.25
#define USUAL_CONTRAST 0.5

static const char few_samples[] = "too sparse to tell: too few samples fell in it for how briefly "
                                  "it runs at a time; record for longer, or sample more often";
static const char few_points[] = "too sparse to tell: the samples keep step with it and see only a "
                                 "few of its instructions; record with --vary-interval";

struct evidence {
    const struct swo_surroundings *surroundings;
    double places;     /* in the function, that were sampled independently */
    double departures; /* from it, for each of its cycles */
    double cycles;     /* the least that it ran for */
    bool repeats;      /* its samples keep step with it */
    double unseen;     /* the share of its time that may have been lost */
    unsigned level;
};

static bool begins_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool leaves(const struct swo_instruction *code)
{
    const char *text = code->text;
    return code->callee || begins_with(text, "bx") || begins_with(text, "blx") ||
           begins_with(text, "wf") || begins_with(text, "svc") || strstr(text, "pc}") ||
           strstr(text, " pc, ");
}

/* Its samples, and those of them on its entry, on a call or return, or just after one. */
static void count_samples(const struct swo_selection *selection,
                          const struct swo_function *function, double *all, double *edges)
{
    const struct swo_profile *profile = swo_summary_part(selection->summary, SWO_ANALYSIS_PROFILE);
    size_t count;
    struct swo_instruction *code =
        swo_disassemble(swo_selection_symbols(selection), function, &count);
    *all = *edges = 0;
    for (uint32_t at = 0; at < SWO_MIN(function->size, SWO_DISASSEMBLY_LIMIT); at += 2)
        *all += (double)swo_tally_get(&profile->addresses, function->address + at);
    for (size_t i = 0; i < count; i++) {
        bool resumes = !i || (leaves(&code[i - 1]) && !strstr(code[i - 1].text, "pc") &&
                              !begins_with(code[i - 1].text, "bx"));
        if (resumes || leaves(&code[i]))
            *edges += (double)swo_tally_get(&profile->addresses, code[i].address);
    }
    *edges = count ? *edges : *all;
    free(code);
}

static struct swo_exposure total_at(const struct swo_surroundings *surroundings, unsigned level)
{
    struct swo_exposure total = {0};
    for (size_t slice = 0; slice < SWO_SLICES; slice++) {
        total.cycles += surroundings->slices[slice][level].cycles;
        for (unsigned counter = 0; counter < SWO_CYC; counter++)
            total.wraps[counter] += surroundings->slices[slice][level].wraps[counter];
    }
    return total;
}

/* The most of the surroundings that is other code's. */
static double foreign_share(const struct swo_stall_basis *basis, const struct evidence *evidence,
                            double cycles)
{
    const struct swo_stall_tally *tally = &basis->tally;
    double length = cycles / evidence->surroundings->samples;
    double distance = tally->stamped ? length / 4 : tally->interval / 3.0;
    struct swo_figure overhead =
        swo_divide(basis->breakdown.shares[SWO_EXC], basis->breakdown.cpu_load);
    bool cut_out = tally->stamped && tally->traced;
    return evidence->departures * distance +
           (!cut_out && swo_available(overhead) ? overhead.value : 0);
}

/* Samples that repeat see the same few cycles of it, which may be unlike the rest. */
static double places_doubt(const struct evidence *evidence, double cycles)
{
    double length = cycles / evidence->surroundings->samples, places = evidence->places;
    return evidence->repeats
               ? hypot(SWO_Z95 * sqrt(USUAL_RATE * 3 / (places * length)), USUAL_RATE / places)
               : 0;
}

/* In wraps. Where the wraps keep step with the samples too, seeing one again adds nothing. */
static double chance_doubt(const struct evidence *evidence, enum swo_counter counter, double wraps)
{
    const struct swo_surroundings *surroundings = evidence->surroundings;
    double fresh = evidence->repeats ? surroundings->distinct[counter] / surroundings->samples : 1;
    return swo_wraps_doubt(wraps * fresh, surroundings->samples * fresh) / fresh;
}

static unsigned best_level(const struct swo_stall_basis *basis, const struct evidence *evidence)
{
    const struct swo_surroundings *surroundings = evidence->surroundings;
    unsigned best = basis->tally.first_level;
    double least = INFINITY;
    for (unsigned level = best; level < SWO_LEVELS; level++) {
        double cycles = total_at(surroundings, level).cycles;
        double chance = fmax(chance_doubt(evidence, SWO_CPI, USUAL_RATE * cycles / SWO_WRAP),
                             chance_doubt(evidence, SWO_LSU, USUAL_RATE * cycles / SWO_WRAP));
        double late =
            surroundings->doubtful[level][SWO_CPI] + surroundings->doubtful[level][SWO_LSU];
        double doubt = hypot(hypot(SWO_WRAP * chance / cycles, places_doubt(evidence, cycles)),
                             USUAL_CONTRAST * foreign_share(basis, evidence, cycles)) +
                       SWO_WRAP * late / cycles;
        best = doubt < least ? level : best;
        least = fmin(least, doubt);
    }
    return best;
}

static struct swo_figure rate_of(const struct swo_stall_basis *basis,
                                 const struct evidence *evidence, struct swo_stall_sum sum)
{
    const struct swo_surroundings *surroundings = evidence->surroundings;
    struct swo_exposure total = total_at(surroundings, evidence->level);
    struct swo_ratio batches = {0};
    for (size_t slice = 0; slice < SWO_SLICES; slice++) {
        const struct swo_exposure *exposure = &surroundings->slices[slice][evidence->level];
        swo_ratio_add(&batches, swo_stall_sum_wraps(&sum, exposure), exposure->cycles);
    }
    double per_wrap = SWO_WRAP / total.cycles, value = sum.constant + batches.count * per_wrap;
    double chance = 0, late = 0;
    for (unsigned counter = 0; counter < SWO_CYC; counter++) {
        if (!sum.weights[counter])
            continue;
        double most = basis->breakdown.counts[counter].high / evidence->cycles;
        chance =
            hypot(chance, fmin(chance_doubt(evidence, counter, total.wraps[counter]) * per_wrap,
                               fmax(most, total.wraps[counter] * per_wrap)));
        late += surroundings->doubtful[evidence->level][counter];
    }
    chance = fmax(chance, SWO_WRAP * swo_ratio_doubt(&batches));
    chance = hypot(chance, places_doubt(evidence, total.cycles));
    double foreign = foreign_share(basis, evidence, total.cycles);
    double pull = foreign < 1 ? foreign / (1 - foreign) : INFINITY;
    return swo_stall_rate(
        basis, &sum, value, hypot(chance, pull * fmax(sum.highest - value, 0.1)) + late * per_wrap,
        hypot(chance, pull * fmax(value, 0.1)) + late * per_wrap, evidence->unseen,
        2 * evidence->places < surroundings->samples ? few_points : few_samples);
}

/* The product of two estimates whose errors are independent. */
static struct swo_figure multiply(struct swo_figure a, struct swo_figure b)
{
    if (!swo_available(a) || !swo_available(b))
        return swo_available(a) ? b : a;
    double value = a.value * b.value;
    return swo_ranged(
        SWO_ESTIMATE, value,
        fmax(value - hypot((a.value - a.low) * b.value, (b.value - b.low) * a.value), 0),
        value + hypot((a.high - a.value) * b.high, (b.high - b.value) * a.value), a.reason);
}

struct swo_stall_row swo_stalls_of_function(const struct swo_stall_basis *basis,
                                            const struct swo_surroundings *surroundings)
{
    const struct swo_selection *selection = basis->selection;
    struct swo_stall_row row = {0};
    double edges;
    count_samples(selection, surroundings->function, &row.samples, &edges);
    struct swo_sampling sampling = basis->shares.sampling;
    row.share = swo_aliasing_function(
        &basis->shares.aliasing, surroundings->function,
        swo_sampled_share(sampling, fmax(row.samples - surroundings->overhead, 0)));

    struct evidence evidence = {.surroundings = surroundings};
    double points = swo_aliasing_points(&basis->shares.aliasing, surroundings->function);
    evidence.places = fmin(row.samples, points * row.samples / sampling.samples);
    evidence.repeats = evidence.places < row.samples;
    edges *= evidence.places / row.samples;
    evidence.departures =
        basis->interruptions + fmax((edges + sqrt(edges) + 1) / evidence.places / EDGE_CYCLES,
                                    surroundings->departures / row.samples / basis->tally.interval);
    struct swo_figure cycles = multiply(row.share, basis->breakdown.cycles);
    evidence.cycles = cycles.low;
    double lost = basis->breakdown.cycles.high - basis->tally.clean_cycles;
    if (swo_selection_is_lossy(selection) && lost > 0)
        evidence.unseen = 1 / (1 + cycles.value / lost);
    evidence.level = best_level(basis, &evidence);

    row.ipc = rate_of(basis, &evidence, swo_stall_sum_of_ipc(basis));
    for (unsigned kind = 0; kind < SWO_STALL_KINDS; kind++) {
        row.per_cycle[kind] = rate_of(basis, &evidence, swo_stall_sum_of_kind(kind));
        row.shares[kind] = swo_stall_share(basis, kind, multiply(row.per_cycle[kind], cycles));
    }
    return row;
}
