/* --multiplex: shares the counters out among turns, each of which fits the pin, or else samples
 * them in windows. */
#include "base/alloc.h"
#include "chip/planning.h"

/* A counter alone may nearly fill the pin. Company, and more samples, must leave room for firmware
 * that stalls more than assumed. */
#define ALONE_LIMIT 0.95
#define COMPANY_LIMIT 0.5
#define SPARING_LIMIT 0.7 /* past this, windows are the safer */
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

/* The shortest interval that leaves room. */
static struct swo_sources with_denser_samples(const struct swo_traffic_model *model,
                                              struct swo_sources sources)
{
    for (size_t i = SWO_INTERVAL_COUNT; swo_interval_at(--i) >= SHORTEST_INTERVAL;) {
        struct swo_sources denser = sources;
        denser.pc_interval = swo_interval_at(i);
        bool beats = denser.pc_interval % 3 == 0 || denser.pc_interval % 5 == 0; /* round periods */
        sources = !beats && all_have_room(model, denser) ? denser : sources;
    }
    return sources;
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
    return with_denser_samples(model, sources);
}

static int count_missing(struct swo_sources sources)
{
    return __builtin_popcount(sources.unfit & ~(sources.pc_interval ? 1u << SWO_SLEEP : 0));
}

struct swo_sources swo_plan_turns(const struct swo_plan *plan, const struct swo_settings *settings,
                                  struct swo_sources asked)
{
    struct swo_traffic_model model = swo_plan_traffic(plan, settings);
    bool may_sample = !plan->controls[SWO_CONTROL_PC_SAMPLING].code && !asked.cycle_interval &&
                      !swo_settings_given(settings, "pc-interval");
    struct swo_sources best = in_turns(&model, asked, may_sample);

    /* A wrap's timestamp is longer than the wrap, and turns are timed without it. */
    if (!swo_settings_given(settings, "timestamps") && !asked.exceptions && !asked.watch_count) {
        asked.timestamps = settings->trace.vary_interval ? COARSEST_TIMESTAMPS : 0;
        struct swo_sources lean = in_turns(&model, asked, may_sample);
        bool makes_room = swo_turns_suffice(&model, lean) && !swo_turns_suffice(&model, best);
        best = makes_room || count_missing(lean) < count_missing(best) ? lean : best;
    }
    if (best.turn_count == 1)
        best.turn_count = 0;
    return best;
}

bool swo_turns_suffice(const struct swo_traffic_model *model, struct swo_sources turns)
{
    struct swo_budget budget;
    swo_budget_make(model, &turns, &budget);
    bool suffice = !count_missing(turns) && !budget.will_overflow;
    for (unsigned counter = 0; counter < SWO_CYC; counter++) {
        if (!(turns.counters >> counter & 1))
            continue;
        /* The sleep counter cannot count faster than was allowed for. */
        suffice =
            suffice && model->rates.counters[counter].origin != SWO_RATE_OVERFLOWED &&
            (counter == SWO_SLEEP || peak_share(model, turns, 1u << counter) <= SPARING_LIMIT);
    }
    return suffice;
}

const char *swo_windows_obstacle(const struct swo_plan *plan, const struct swo_settings *settings,
                                 struct swo_sources sources)
{
    const struct swo_family *family = plan->capabilities.family;
    if (plan->controls[SWO_CONTROL_PC_SAMPLING].code || (family && family->stops_in_sleep))
        return "they are timed by CYCCNT, which this chip lacks or stops in sleep";
    if (sources.exceptions || sources.watch_count)
        return "they would interrupt --exceptions, --watch and --tasks";
    if (sources.cycle_interval || settings->trace.vary_interval)
        return "they need the timer that the cycle event and --vary-interval use";
    if (settings->trace.timestamps && swo_settings_given(settings, "timestamps"))
        return "they leave no room for --timestamps";
    return NULL;
}

struct swo_sources swo_plan_windows(const struct swo_plan *plan,
                                    const struct swo_settings *settings, struct swo_sources asked)
{
    struct swo_traffic_model model = swo_plan_traffic(plan, settings);
    asked.counter_windows = true;
    asked.timestamps = 0;
    if (swo_settings_given(settings, "pc-interval"))
        return asked;
    asked.pc_interval = SWO_LONGEST_INTERVAL;
    if (share_with(&model, asked, 0) <= SPARING_LIMIT)
        return with_denser_samples(&model, asked);
    asked.pc_interval = 0;
    return asked;
}

struct swo_sources swo_plan_multiplex(const struct swo_plan *plan,
                                      const struct swo_settings *settings, struct swo_sources asked)
{
    struct swo_traffic_model model = swo_plan_traffic(plan, settings);
    struct swo_sources turns = swo_plan_turns(plan, settings, asked);
    if (!(asked.counters & SWO_FIVE_COUNTERS) || swo_windows_obstacle(plan, settings, asked) ||
        (swo_turns_suffice(&model, turns) && !settings->trace.counter_windows))
        return turns;
    return swo_plan_windows(plan, settings, asked);
}
