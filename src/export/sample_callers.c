/* The formats want whole samples, each with its own address, so that self time stays as precise as
 * the profile's. Each address's samples are dealt to its function's stacks in proportion. */
#include <math.h>

#include "base/alloc.h"
#include "export/samples.h"

static struct swo_sample under(struct swo_sample sample, const struct swo_call_path *path,
                               uint64_t count)
{
    size_t own = 0;
    while (path->frames[own++].inlined)
        continue;
    sample.count = count;
    sample.callers = path->frames + own;
    sample.caller_count = path->depth - own;
    return sample;
}

static void append(struct swo_samples *samples, struct swo_sample sample)
{
    samples->items =
        swo_grow(samples->items, &samples->capacity, samples->count + 1, sizeof sample);
    samples->items[samples->count++] = sample;
}

/* `owed` carries each path's rounding on to the function's next address. */
static void deal(struct swo_samples *samples, struct swo_sample sample,
                 const struct swo_call_leaf *leaf, double *owed)
{
    const struct swo_call_path *paths = samples->stacks->paths;
    size_t end = leaf->first + leaf->count;
    for (size_t i = leaf->first; i < end; i++)
        owed[i] +=
            (double)sample.count * paths[i].count / (leaf->stacks ? leaf->stacks : leaf->samples);
    for (uint64_t left = sample.count; left;) {
        size_t most = leaf->first;
        for (size_t i = most; i < end; i++)
            most = owed[i] > owed[most] ? i : most;
        uint64_t count = (uint64_t)fmin(fmax(floor(owed[most]), 1), (double)left);
        append(samples, under(sample, &paths[most], count));
        owed[most] -= (double)count;
        left -= count;
    }
}

void swo_samples_add_callers(struct swo_samples *samples, const struct swo_selection *selection)
{
    struct swo_call_stacks *stacks = samples->stacks = swo_alloc(1, sizeof *stacks);
    swo_call_stacks_load(selection, stacks);
    struct swo_tally leaves = {0};
    for (size_t i = 0; i < stacks->leaf_count; i++)
        if (stacks->leaves[i].function)
            swo_tally_add(&leaves, stacks->leaves[i].function->address, i + 1);

    struct swo_sample *plain = samples->items;
    size_t count = samples->count;
    double *owed = swo_alloc(stacks->path_count, sizeof *owed);
    samples->items = NULL;
    samples->count = samples->capacity = 0;
    for (size_t i = 0; i < count; i++) {
        const struct swo_function *function =
            plain[i].kind == SWO_SAMPLE_IS_CODE
                ? swo_symbols_function_at(stacks->symbols, plain[i].address)
                : NULL;
        size_t place = function ? swo_tally_get(&leaves, function->address) : 0;
        if (place)
            deal(samples, plain[i], &stacks->leaves[place - 1], owed);
        else
            append(samples, plain[i]);
    }
    free(owed);
    free(plain);
    swo_tally_free(&leaves);
}
