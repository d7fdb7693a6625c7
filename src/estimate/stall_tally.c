#include "estimate/stall_tally.h"

#include "analysis/context.h"
#include "analysis/counters.h"
#include "analysis/profile.h"
#include "base/alloc.h"
#include "estimate/sampling.h"
#include "query/task_map.h"

enum {
    ENTRY_CYCLES = 12, /* of stacking, ahead of an entry's packet */
    /* Between two samples; only damaged input has more. */
    WRAP_LIMIT = 2 * SWO_SAMPLING_INTERVAL / 256 * SWO_CYC,
    FUNCTION_LIMIT = 1 << 13,
    /* Unlike SWO_UNKNOWN_CONTEXT, which follows a loss, it is taken for thread mode. */
    AT_START = SWO_BETWEEN_HANDLERS - 1,
};

struct late_time {
    uint64_t cycle;
    uint32_t late; /* it may have been this much earlier */
};

struct stall_walk {
    struct swo_stall_tally *tally;
    const struct swo_selection *selection;
    struct swo_window window;
    unsigned step;                    /* of the timestamps */
    struct swo_tally function_places; /* by address; each plus 1 */
    size_t function_capacity;
    struct swo_task_map map;
    size_t next_run;
    double all_wraps[SWO_CYC];
    uint64_t last_wraps[SWO_CYC]; /* cycles */
    struct swo_tally sights;      /* hashes of what makes a sample distinct */

    bool clean; /* nothing was lost since `began` */
    uint64_t now;
    int context;
    unsigned task;
    struct late_time began; /* the open stay */
    struct swo_exposure stay;
    double stay_samples, stay_asleep;

    /* The latest sample of the open stay, and the wraps since then or since it began. */
    bool sampled;
    struct late_time sample;
    struct swo_surroundings *owner, *last_owner; /* NULL outside functions */
    size_t wrap_count;
    struct wrap {
        struct late_time at;
        unsigned mask;
    } wraps[WRAP_LIMIT];
};

static size_t slice_of(const struct stall_walk *walk, uint64_t cycle)
{
    const struct swo_selection *selection = walk->selection;
    double share = (double)(cycle - SWO_MIN(cycle, selection->from)) /
                   (double)(selection->to - selection->from + 1);
    return (size_t)SWO_MIN(share * SWO_SLICES, SWO_SLICES - 1);
}

static struct swo_surroundings *owner_of(struct stall_walk *walk, const struct swo_packet *sample)
{
    struct swo_stall_tally *tally = walk->tally;
    const struct swo_function *function =
        sample->size == 4
            ? swo_symbols_function_at(swo_selection_symbols(walk->selection), sample->value & ~1u)
            : NULL;
    uint64_t place = function ? swo_tally_get(&walk->function_places, function->address) : 0;
    if (place || !function || tally->function_count == FUNCTION_LIMIT)
        return place ? tally->functions[place - 1] : NULL;
    tally->functions = swo_grow(tally->functions, &walk->function_capacity,
                                tally->function_count + 1, sizeof(struct swo_surroundings *));
    struct swo_surroundings *added = swo_alloc(1, sizeof *added);
    added->function = function;
    tally->functions[tally->function_count++] = added;
    swo_tally_add(&walk->function_places, function->address, tally->function_count);
    return added;
}

/* Half a wrap at the least distance that it can have had, and half at the most. */
static void place_half(struct swo_surroundings *owner, struct swo_exposure *levels, unsigned mask,
                       int64_t distance, int64_t reach, double doubt)
{
    if (distance > reach)
        return;
    for (unsigned counter = 0; counter < SWO_CYC; counter++) {
        for (unsigned level = 0; (mask >> counter & 1) && level < SWO_LEVELS; level++) {
            bool within = distance <= SWO_NEAREST << level;
            levels[level].wraps[counter] += within ? 0.5 : 0;
            owner->doubtful[level][counter] += within ? doubt : 0;
        }
    }
}

/* Gives a sample the waiting wraps on one side of it, as far as `reach` cycles. */
static void look(struct stall_walk *walk, struct swo_surroundings *owner, struct late_time sample,
                 int64_t reach, bool ahead)
{
    if (!owner)
        return;
    struct swo_exposure *levels = owner->slices[slice_of(walk, sample.cycle)];
    reach = SWO_MIN(reach, walk->tally->interval / 2);
    /* Coarse timestamps round down, which takes half a step from a limit that they must judge. */
    for (unsigned level = 0; level < SWO_LEVELS; level++)
        levels[level].cycles += reach <= SWO_NEAREST << level
                                    ? (double)reach
                                    : (SWO_NEAREST << level) - (walk->step - 1) / 2.0;
    for (const struct wrap *wrap = walk->wraps; wrap < walk->wraps + walk->wrap_count; wrap++) {
        if (!walk->tally->stamped) {
            place_half(owner, levels, wrap->mask, reach, reach, 0);
            continue;
        }
        /* A sample's own cycle is the first of those ahead. */
        int64_t distance = ahead ? (int64_t)(wrap->at.cycle - sample.cycle) + 1
                                 : (int64_t)(sample.cycle - wrap->at.cycle);
        place_half(owner, levels, wrap->mask, distance - (ahead ? wrap->at.late : sample.late),
                   reach, 0.5);
        place_half(owner, levels, wrap->mask, distance + (ahead ? sample.late : wrap->at.late),
                   reach, -0.5);
    }
}

static void count_distinct(struct stall_walk *walk, struct swo_surroundings *owner,
                           const struct swo_packet *sample)
{
    static const enum swo_counter counters[] = {SWO_CPI, SWO_LSU, SWO_FOLD};
    for (size_t i = 0; i < SWO_COUNT(counters); i++) {
        uint64_t since = (sample->cycle - walk->last_wraps[counters[i]]) / walk->step;
        uint32_t hash =
            (uint32_t)(((since << 34 | i << 32 | sample->value) * 0x9e3779b97f4a7c15u) >> 32);
        owner->distinct[counters[i]] += !swo_tally_get(&walk->sights, hash);
        swo_tally_add(&walk->sights, hash, 1);
    }
}

static void take_sample(struct stall_walk *walk, const struct swo_packet *packet,
                        struct late_time at)
{
    struct swo_surroundings *owner = owner_of(walk, packet);
    if (walk->last_owner && walk->last_owner != owner)
        walk->last_owner->departures++;
    walk->last_owner = owner;
    if (walk->context == SWO_BETWEEN_HANDLERS && walk->tally->stamped) {
        if (owner)
            owner->overhead++;
        return;
    }
    walk->stay_samples++;
    walk->stay_asleep += packet->size == 1 && packet->value == SWO_SAMPLE_ASLEEP;

    /* Wraps of the sample's own cycle belong ahead of it, whichever packet came first. */
    size_t count = walk->wrap_count;
    while (walk->tally->stamped && walk->wrap_count &&
           walk->wraps[walk->wrap_count - 1].at.cycle == at.cycle && !at.late)
        walk->wrap_count--;
    if (walk->sampled)
        look(walk, walk->owner, walk->sample, (int64_t)(at.cycle - walk->sample.cycle), true);
    if (walk->sampled || walk->tally->stamped)
        look(walk, owner, at, (int64_t)(at.cycle - walk->began.cycle), false);
    for (size_t i = walk->wrap_count; i < count; i++)
        walk->wraps[i - walk->wrap_count] = walk->wraps[i];
    walk->wrap_count = count - walk->wrap_count;
    walk->sampled = true;
    walk->sample = at;
    walk->owner = owner;
    if (!owner)
        return;
    owner->samples++;
    count_distinct(walk, owner, packet);
}

static void take_wrap(struct stall_walk *walk, unsigned mask, struct late_time at)
{
    for (unsigned counter = 0; counter < SWO_CYC; counter++) {
        walk->stay.wraps[counter] += mask >> counter & 1;
        walk->all_wraps[counter] += mask >> counter & 1;
        walk->last_wraps[counter] = mask >> counter & 1 ? at.cycle : walk->last_wraps[counter];
    }
    if (walk->wrap_count == WRAP_LIMIT) { /* a long wait for a sample: only the latest matter */
        for (size_t i = 0; i < WRAP_LIMIT / 2; i++)
            walk->wraps[i] = walk->wraps[i + WRAP_LIMIT / 2];
        walk->wrap_count = WRAP_LIMIT / 2;
    }
    if (mask & (1u << SWO_CPI | 1u << SWO_LSU | 1u << SWO_FOLD))
        walk->wraps[walk->wrap_count++] = (struct wrap){at, mask};
}

static void end_surroundings(struct stall_walk *walk, uint64_t end)
{
    if (walk->sampled && walk->tally->stamped && end >= walk->sample.cycle)
        look(walk, walk->owner, walk->sample, (int64_t)(end - walk->sample.cycle) + 1, true);
    else if (walk->sampled && walk->tally->stamped && walk->owner)
        walk->owner->overhead++;
    walk->sampled = false;
    walk->wrap_count = 0;
}

static struct swo_context_time *context_time_of(struct swo_context_time **context_time)
{
    return *context_time = *context_time ? *context_time : swo_alloc(1, sizeof **context_time);
}

static void add_stay(const struct stall_walk *walk, struct swo_context_time *context_time,
                     struct late_time end)
{
    struct swo_exposure *slice = &context_time->slices[slice_of(walk, end.cycle)];
    slice->cycles += walk->stay.cycles;
    for (unsigned counter = 0; counter < SWO_CYC; counter++)
        slice->wraps[counter] += walk->stay.wraps[counter];
    context_time->count++;
    context_time->samples += walk->stay_samples;
    context_time->asleep += walk->stay_asleep;
    context_time->doubt += SWO_MAX(walk->began.late, end.late);
}

/* The last `overhead` cycles were not the stay's own. The next one begins at `end`. */
static void end_stay(struct stall_walk *walk, struct late_time end, unsigned overhead)
{
    struct swo_stall_tally *tally = walk->tally;
    uint64_t length = end.cycle - walk->began.cycle;
    walk->stay.cycles = (double)(length - SWO_MIN(length, overhead));
    walk->context = walk->context == AT_START ? 0 : walk->context;
    tally->clean_cycles += (double)length;
    tally->known_cycles += walk->context == SWO_UNKNOWN_CONTEXT ? 0 : (double)length;
    if (walk->context >= 0 && tally->traced)
        add_stay(walk, context_time_of(&tally->exceptions[walk->context]), end);
    if (walk->context == 0 && walk->task != SWO_NO_TASK)
        add_stay(walk, context_time_of(&tally->tasks[walk->task]), end);
    walk->began = end;
    walk->stay = (struct swo_exposure){0};
    walk->stay_samples = walk->stay_asleep = 0;
}

static void take_exception(struct stall_walk *walk, const struct swo_packet *packet,
                           struct late_time at)
{
    unsigned number = swo_exception_number(packet);
    bool enters = swo_exception_action(packet) == SWO_ENTER && number;
    if (swo_exception_action(packet) == SWO_EXIT)
        walk->context = (int)number;
    unsigned overhead = enters ? ENTRY_CYCLES : 0;
    if (walk->tally->stamped)
        end_surroundings(walk, at.cycle - SWO_MIN(at.cycle, overhead));
    end_stay(walk, at, overhead);
    walk->context = swo_running_after(packet);
    if (!enters)
        return;
    struct swo_context_time *context_time = context_time_of(&walk->tally->exceptions[number]);
    for (unsigned counter = 0; counter < SWO_CYC; counter++) {
        if (!context_time->entries)
            context_time->wraps_at_first[counter] = walk->all_wraps[counter];
        context_time->wraps_at_last[counter] = walk->all_wraps[counter];
    }
    context_time->entries++;
}

/* Ends the stay in thread mode at each change of task up to `cycle`. */
static void follow_tasks(struct stall_walk *walk, uint64_t cycle)
{
    while (walk->next_run < walk->map.count) {
        const struct swo_task_run *run = swo_task_map_run(&walk->map, walk->next_run);
        bool inside = walk->task != SWO_NO_TASK;
        struct late_time edge = {inside ? run->end : run->begin, run->slack};
        if (edge.cycle >= cycle)
            return;
        if (walk->clean && walk->context <= 0 && walk->context != SWO_BETWEEN_HANDLERS &&
            edge.cycle > walk->began.cycle)
            end_stay(walk, edge, 0);
        walk->task = inside ? SWO_NO_TASK : run->task;
        walk->next_run += inside;
    }
}

static void lose(struct stall_walk *walk)
{
    if (walk->clean) {
        /* A sample fills the FIFO, so the wraps nearest to it are the likeliest to be lost. */
        for (unsigned level = 0; walk->sampled && walk->owner && level < SWO_LEVELS; level++)
            for (unsigned counter = 0; counter < SWO_CYC; counter++)
                walk->owner->doubtful[level][counter] += walk->now == walk->sample.cycle;
        end_surroundings(walk, walk->now);
        end_stay(walk, (struct late_time){walk->now, 0}, 0);
    }
    walk->clean = false;
    walk->context = walk->tally->traced ? SWO_UNKNOWN_CONTEXT : 0;
}

static void take(struct stall_walk *walk, const struct swo_packet *packet)
{
    bool stamped = walk->tally->stamped;
    struct late_time at = {packet->cycle,
                           stamped ? packet->slack - SWO_MIN(packet->slack, walk->step - 1) : 0};
    if (swo_is_loss(packet) || (stamped && (packet->flags & SWO_APPROXIMATE))) {
        lose(walk);
        return;
    }
    follow_tasks(walk, at.cycle);
    if (!walk->clean)
        walk->began = at;
    walk->clean = true;
    walk->now = at.cycle;
    if (packet->kind == SWO_EXCEPTION)
        take_exception(walk, packet, at);
    else if (packet->kind == SWO_EVENT_COUNTER)
        take_wrap(walk, packet->value, at);
    else if (walk->tally->interval && !(packet->flags & SWO_UNBOUNDED))
        take_sample(walk, packet, at);
}

static bool visit(void *context, const struct swo_batch *batch)
{
    const unsigned wanted = 1u << SWO_EXCEPTION | 1u << SWO_EVENT_COUNTER | 1u << SWO_PC_SAMPLE;
    struct stall_walk *walk = context;
    for (const struct swo_packet *packet = batch->packets; packet < batch->packets + batch->count;
         packet++) {
        if (packet->cycle >= walk->window.to)
            return false;
        if (packet->cycle < walk->window.from && packet->kind == SWO_EXCEPTION)
            walk->context = swo_running_after(packet);
        else if (packet->cycle >= walk->window.from && !(packet->flags & SWO_POLLED) &&
                 ((wanted >> packet->kind & 1) || swo_is_loss(packet)))
            take(walk, packet);
    }
    return true;
}

/* As stated, or as the timestamps show it. */
static unsigned interval_of(const struct swo_selection *selection, bool stamped)
{
    const struct swo_profile *profile = swo_summary_part(selection->whole, SWO_ANALYSIS_PROFILE);
    const struct swo_traffic *traffic = swo_summary_part(selection->whole, SWO_ANALYSIS_TRAFFIC);
    unsigned stated = swo_sampling_interval(selection);
    if (!profile->samples || profile->polled ||
        (!stamped && selection->settings->trace.vary_interval))
        return 0;
    return stated || !stamped
               ? stated
               : swo_nearest_interval((double)traffic->end / (double)profile->samples);
}

enum swo_status swo_stall_tally_make(const struct swo_selection *selection,
                                     struct swo_stall_tally *tally, struct swo_error *err)
{
    const struct swo_traffic *whole = swo_summary_part(selection->whole, SWO_ANALYSIS_TRAFFIC);
    unsigned step = selection->settings->trace.timestamps;
    *tally = (struct swo_stall_tally){.stamped = step && whole->packets[SWO_LOCAL_TIMESTAMP],
                                      .traced = whole->packets[SWO_EXCEPTION]};
    tally->interval = interval_of(selection, tally->stamped);
    while (tally->first_level + 1 < SWO_LEVELS &&
           (!tally->stamped || SWO_NEAREST << tally->first_level < 4 * step))
        tally->first_level++;

    struct stall_walk *walk = swo_alloc(1, sizeof *walk);
    walk->tally = tally;
    walk->selection = selection;
    walk->window =
        (struct swo_window){selection->from, selection->reaches_end ? UINT64_MAX : selection->to};
    walk->step = SWO_MAX(step, 1);
    walk->context = AT_START;
    walk->task = SWO_NO_TASK;
    struct swo_replay replay = {.window = walk->window, .visit = visit, .context = walk};
    enum swo_status status =
        tally->stamped ? swo_task_map_load(selection->recording, walk->window, &walk->map, err)
                       : SWO_OK;
    if (status == SWO_OK)
        status = swo_recording_replay(selection->recording, &replay, err);
    end_surroundings(walk, walk->now);
    if (walk->clean)
        end_stay(walk, (struct late_time){walk->now, 0}, 0);
    swo_task_map_free(&walk->map);
    swo_tally_free(&walk->function_places);
    swo_tally_free(&walk->sights);
    free(walk);
    return status;
}

void swo_stall_tally_free(struct swo_stall_tally *tally)
{
    for (size_t i = 0; i < tally->function_count; i++)
        free(tally->functions[i]);
    free(tally->functions);
    for (size_t i = 0; i < SWO_EXCEPTION_COUNT; i++)
        free(tally->exceptions[i]);
    for (size_t i = 0; i < SWO_TASK_COUNT; i++)
        free(tally->tasks[i]);
}
