/* --multiplex: shares the counters out among turns, each of which fits the pin. */
#include "base/alloc.h"
#include "chip/planning.h"

/* A counter alone may nearly fill the pin. Company, and more samples, must leave room for firmware
 * that stalls more than assumed. */
#define ALONE_LIMIT 0.95
#define COMPANY_LIMIT 0.5
#define SHORTEST_INTERVAL 1024
#define COARSEST_TIMESTAMPS 64

static double share_with(const struct swo_traffic_model *model, struct swo_sources sources,
                         unsigned turn)
{
    struct swo_budget budget;
    sources.counters = (sources.counters & ~SWO_FIVE_COUNTERS) | turn;
    sources.turn_count = 0;
    swo_budget_make(model, &sources, &budget);
    return budget.share;
}

/* The core queues only a few packets, so a turn must fit both while it works and while it sleeps,
 * and not just on average. */
static double peak_share(const struct swo_traffic_model *model, struct swo_sources sources,
                         unsigned turn)
{
    struct swo_traffic_model awake = *model, asleep = *model;
    double sleep = model->rates.counters[SWO_SLEEP].value;
    for (unsigned counter = 0; counter < SWO_CYC; counter++) {
        double rate = model->rates.counters[counter].value / SWO_MAX(1 - sleep, SWO_RARE_SLEEP);
        awake.rates.counters[counter].value = counter == SWO_SLEEP ? 0 : SWO_MIN(rate, 1);
        asleep.rates.counters[counter].value = counter == SWO_SLEEP && sleep > SWO_RARE_SLEEP;
    }
    return SWO_MAX(share_with(&awake, sources, turn), share_with(&asleep, sources, turn));
}

static bool has_company(unsigned turn)
{
    return turn & (turn - 1);
}

/* A sleeping core counts nothing else, so the sleep counter crowds no other. */
static bool turn_fits(const struct swo_traffic_model *model, struct swo_sources sources,
                      unsigned turn)
{
    unsigned awake = turn & ~(1u << SWO_SLEEP);
    return peak_share(model, sources, turn) <= ALONE_LIMIT &&
           (!has_company(awake) || peak_share(model, sources, awake) <= COMPANY_LIMIT);
}

static void share_out(const struct swo_traffic_model *model, struct swo_sources *sources,
                      unsigned wanted)
{
    sources->turn_count = 0;
    sources->unfit = 0;
    for (unsigned counter = 0; counter < SWO_CYC; counter++) {
        unsigned bit = wanted & 1u << counter, turn = 0;
        if (!bit || !turn_fits(model, *sources, bit)) {
            sources->unfit |= bit;
            continue;
        }
        while (turn < sources->turn_count &&
               !turn_fits(model, *sources, sources->turns[turn] | bit))
            turn++;
        if (turn == sources->turn_count)
            sources->turns[sources->turn_count++] = 0;
        sources->turns[turn] |= bit;
    }
    sources->counters = (sources->counters | wanted) & ~sources->unfit;
}

static bool all_have_room(const struct swo_traffic_model *model, struct swo_sources sources)
{
    bool room = peak_share(model, sources, 0) <= COMPANY_LIMIT;
    for (unsigned turn = 0; turn < sources.turn_count; turn++)
        room = room && peak_share(model, sources, sources.turns[turn]) <= COMPANY_LIMIT;
    return room;
}

static struct swo_sources in_turns(const struct swo_traffic_model *model,
                                   struct swo_sources sources, bool may_sample)
{
    unsigned wanted = sources.counters & SWO_FIVE_COUNTERS;
    share_out(model, &sources, wanted);
    if (!(sources.unfit >> SWO_SLEEP & 1) || !may_sample || sources.pc_interval)
        return sources;
    sources.pc_interval = SWO_LONGEST_INTERVAL;
    share_out(model, &sources, wanted);
    for (size_t i = SWO_INTERVAL_COUNT; swo_interval_at(--i) >= SHORTEST_INTERVAL;) {
        struct swo_sources denser = sources;
        denser.pc_interval = swo_interval_at(i);
        bool beats = denser.pc_interval % 3 == 0 || denser.pc_interval % 5 == 0; /* round periods */
        sources = !beats && all_have_room(model, denser) ? denser : sources;
    }
    return sources;
}

static int count_missing(struct swo_sources sources)
{
    return __builtin_popcount(sources.unfit & ~(sources.pc_interval ? 1u << SWO_SLEEP : 0));
}

struct swo_sources swo_plan_turns(const struct swo_plan *plan, const struct swo_settings *settings)
{
    struct swo_traffic_model model = swo_plan_traffic(plan, settings);
    struct swo_sources asked = plan->sources;
    bool may_sample = !plan->controls[SWO_CONTROL_PC_SAMPLING].code && !asked.cycle_interval &&
                      !swo_settings_given(settings, "pc-interval");
    struct swo_sources best = in_turns(&model, asked, may_sample);

    /* A wrap's timestamp is longer than the wrap, and turns are timed without it. */
    if (!swo_settings_given(settings, "timestamps") && !asked.exceptions && !asked.watch_count) {
        asked.timestamps = settings->trace.vary_interval ? COARSEST_TIMESTAMPS : 0;
        struct swo_sources lean = in_turns(&model, asked, may_sample);
        best = count_missing(lean) < count_missing(best) ? lean : best;
    }
    if (best.turn_count == 1)
        best.turn_count = 0;
    return best;
}
