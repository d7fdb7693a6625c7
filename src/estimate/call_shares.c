/* The intervals of shares that rest on both PC samples and stacks. Each function's Wilson interval
 * for "how many of its stacks count" is weighed by its own time; the distances to the limits add in
 * squares, with that of the PC samples (Zou and Donner's MOVER, 2008). Time whose callers are
 * unknown is added whole to the upper limit. */
#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "estimate/call_stacks.h"

/* Some functions' PC samples, and how many of their stacks count. */
struct stack_pool {
    double samples, stacks, hits;
};

/* In PC samples. Zero-initialise. */
struct share_sum {
    double samples, unknown;
    double below_squared, above_squared;
    double aliasing; /* as a share */
    /* Functions whose stacks all agree are pooled, or each would add the doubt of a small count. */
    struct stack_pool none, all;
};

double swo_call_path_samples(const struct swo_call_stacks *stacks, const struct swo_call_path *path)
{
    const struct swo_call_leaf *leaf = &stacks->leaves[path->leaf];
    return leaf->stacks ? leaf->samples * path->count / leaf->stacks : path->count;
}

size_t swo_call_path_find(const struct swo_call_path *path, const char *name)
{
    size_t at = 0;
    while (at < path->depth && strcmp(path->frames[at].name, name) != 0)
        at++;
    return at;
}

/* `doubtful` more of the stacks may count. */
static void add_pool(struct share_sum *sum, struct stack_pool pool, double doubtful)
{
    if (!pool.stacks)
        return;
    struct swo_figure least = swo_proportion(pool.hits, pool.stacks);
    struct swo_figure most = swo_proportion(pool.hits + doubtful, pool.stacks);
    sum->samples += pool.samples * least.value;
    sum->unknown += pool.samples * (most.value - least.value);
    sum->below_squared += pow(pool.samples * (least.value - least.low), 2);
    sum->above_squared += pow(pool.samples * (most.high - most.value), 2);
}

/* `hits` and `doubtful` add up the paths' counts. */
static void add_leaf(struct share_sum *sum, const struct swo_call_stacks *stacks,
                     const struct swo_call_leaf *leaf, double hits, double doubtful, bool certain)
{
    double all = leaf->stacks ? leaf->stacks : leaf->samples;
    if (hits) {
        struct swo_figure own = swo_sampled_share(stacks->shares.sampling, leaf->samples);
        const struct swo_aliasing *aliasing = &stacks->shares.aliasing;
        struct swo_figure wide = strcmp(leaf->name, SWO_SLEEP_ROW) == 0
                                     ? swo_aliasing_sleep(aliasing, own)
                                     : swo_aliasing_function(aliasing, leaf->function, own);
        sum->aliasing += hits / all * fmax(own.low - wide.low, wide.high - own.high);
    }
    if (certain || !leaf->stacks) {
        sum->samples += certain ? leaf->samples : hits;
        sum->unknown += certain ? 0 : doubtful;
    } else if (hits == all || hits + doubtful == 0) {
        struct stack_pool *pool = hits ? &sum->all : &sum->none;
        *pool = (struct stack_pool){pool->samples + leaf->samples, pool->stacks + all,
                                    pool->hits + hits};
    } else {
        add_pool(sum, (struct stack_pool){leaf->samples, all, hits}, doubtful);
    }
}

static struct swo_figure share_of(const struct swo_call_stacks *stacks, struct share_sum sum)
{
    add_pool(&sum, sum.none, 0);
    add_pool(&sum, sum.all, 0);
    struct swo_sampling sampling = stacks->shares.sampling;
    struct swo_figure least = swo_sampled_share(sampling, fmin(sum.samples, sampling.samples));
    struct swo_figure most =
        swo_sampled_share(sampling, fmin(sum.samples + sum.unknown, sampling.samples));
    if (!swo_available(least))
        return least;
    double below = hypot(least.value - least.low, sqrt(sum.below_squared) / sampling.samples);
    double above = hypot(most.high - most.value, sqrt(sum.above_squared) / sampling.samples);
    return swo_ranged(SWO_ESTIMATE, least.value, fmax(least.value - below - sum.aliasing, 0),
                      fmin(most.value + above + sum.aliasing, 1),
                      sum.unknown ? "sampled; a 95 % interval, widened for unknown callers"
                                  : least.reason);
}

/* Whether the unknown frames of `open` could make it `path`. */
static bool may_become(const struct swo_call_path *open, const struct swo_call_path *path)
{
    size_t at = 0;
    while (at < open->depth && at < path->depth && !open->frames[at].unknown &&
           strcmp(open->frames[at].name, path->frames[at].name) == 0)
        at++;
    return open != path && at < open->depth && open->frames[at].unknown;
}

struct swo_figure swo_call_path_share(const struct swo_call_stacks *stacks,
                                      const struct swo_call_path *path)
{
    const struct swo_call_leaf *leaf = &stacks->leaves[path->leaf];
    double doubtful = 0;
    for (size_t i = leaf->first; i < leaf->first + leaf->count; i++)
        doubtful += may_become(&stacks->paths[i], path) ? stacks->paths[i].count : 0;
    struct share_sum sum = {0};
    add_leaf(&sum, stacks, leaf, path->count, doubtful,
             !leaf->function && leaf->count == 1 && !path->open);
    return share_of(stacks, sum);
}

static const struct swo_function *function_named(const struct swo_call_stacks *stacks,
                                                 const char *name)
{
    for (size_t i = 0; i < stacks->path_count; i++) {
        const struct swo_call_path *path = &stacks->paths[i];
        size_t at = swo_call_path_find(path, name);
        if (at < path->depth && !path->frames[at].inlined)
            return swo_symbols_function_at(stacks->symbols, path->frames[at].address);
    }
    return NULL;
}

void swo_possible_leaves(const struct swo_call_stacks *stacks, const char *name, bool *possible)
{
    const struct swo_function *function = function_named(stacks, name);
    struct swo_tally reached = {0};
    bool known =
        function && swo_calls_reach(swo_unwinder_calls(stacks->unwinder), function, &reached);
    for (size_t i = 0; i < stacks->leaf_count; i++) {
        const struct swo_call_leaf *leaf = &stacks->leaves[i];
        possible[i] = leaf->function
                          ? !known || swo_tally_get(&reached, leaf->function->address) ||
                                swo_names_find(&leaf->inlined, name) < leaf->inlined.count
                          : !known && strcmp(leaf->name, SWO_SLEEP_ROW) != 0;
    }
    swo_tally_free(&reached);
}

struct swo_figure swo_total_share(const struct swo_call_stacks *stacks, const char *name)
{
    bool *possible = swo_alloc(stacks->leaf_count, sizeof(bool));
    swo_possible_leaves(stacks, name, possible);
    struct share_sum sum = {0};
    for (const struct swo_call_leaf *leaf = stacks->leaves;
         leaf < stacks->leaves + stacks->leaf_count; leaf++) {
        double hits = 0, doubtful = 0;
        for (size_t i = leaf->first; i < leaf->first + leaf->count; i++) {
            const struct swo_call_path *path = &stacks->paths[i];
            bool hit = swo_call_path_find(path, name) < path->depth;
            hits += hit ? path->count : 0;
            doubtful += !hit && path->open ? path->count : 0;
        }
        bool certain = swo_call_path_find(&leaf->certain, name) < leaf->certain.depth;
        if (certain || hits || possible[leaf - stacks->leaves])
            add_leaf(&sum, stacks, leaf, hits, doubtful, certain);
    }
    free(possible);
    return share_of(stacks, sum);
}
