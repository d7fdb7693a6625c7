/* Follows a function's branches from its first instruction, and keeps track of the stack. */
#include "base/alloc.h"
#include "symbols/spans.h"
#include "unwind/frame_rule.h"

/* `rule` holds before the instruction. */
struct code_path {
    size_t at;
    struct swo_frame_rule rule;
    bool lost; /* the stack pointer moved by an amount that is not a constant */
};

struct code_walk {
    const struct swo_instruction *code;
    size_t count;
    bool *seen;
    /* Paths yet to follow. A call may never return, and what follows it is then some other path's
     * code, so those after calls go last. */
    struct code_path *branches, *after_calls;
    size_t branch_count, after_call_count;
    struct code_path at_table; /* at the latest jump whose targets are not in the instruction */
    bool has_table;
};

static void apply(const struct swo_effect *effect, struct code_path *path)
{
    struct swo_frame_rule *rule = &path->rule;
    rule->offset -= (uint32_t)effect->sp_change;
    path->lost |= effect->written >> SWO_SNAPSHOT_SP & 1;
    uint32_t pushed_at = -rule->offset, popped_from = pushed_at - (uint32_t)effect->sp_change;
    for (unsigned number = 0; number < SWO_SNAPSHOT_PC; number++) {
        enum swo_kept *kept = &rule->registers[number].kept;
        uint32_t *at = &rule->registers[number].at;
        bool pushed = effect->pushed >> number & 1, popped = effect->popped >> number & 1;
        if (pushed && *kept == SWO_KEPT_UNCHANGED) {
            *kept = SWO_KEPT_ON_STACK;
            *at = pushed_at;
        } else if (popped && *kept == SWO_KEPT_ON_STACK && *at == popped_from) {
            *kept = SWO_KEPT_UNCHANGED;
        } else if ((popped || effect->written >> number & 1) && *kept == SWO_KEPT_UNCHANGED) {
            *kept = SWO_KEPT_NOWHERE;
        }
        pushed_at += pushed ? 4 : 0;
        popped_from += popped ? 4 : 0;
    }
}

static size_t index_of(const struct code_walk *walk, uint32_t address)
{
    size_t before = swo_count_up_to(walk->code, walk->count, sizeof *walk->code, address);
    const struct swo_instruction *last = before ? &walk->code[before - 1] : NULL;
    return last && address - last->address < last->size ? before - 1 : walk->count;
}

/* True once `path` has reached `goal`. */
static bool follow(struct code_walk *walk, struct code_path *path, size_t goal)
{
    struct code_path unconditional = *path; /* as if no conditional instruction had run */
    for (; path->at < walk->count && !walk->seen[path->at]; path->at++) {
        if (path->at == goal)
            return true;
        const struct swo_effect *effect = &walk->code[path->at].effect;
        walk->seen[path->at] = true;
        apply(effect, path);
        struct code_path next = *path;
        if (effect->flow == SWO_FLOW_BRANCH) {
            next.at = index_of(walk, effect->target);
            walk->branches[walk->branch_count++] = next;
        } else if (swo_is_call(effect->flow)) {
            next.at++;
            walk->after_calls[walk->after_call_count++] = next;
        }
        /* Thumb-1 has no TBB, so it calls a helper that reads the table after the call. */
        bool table_follows = effect->flow == SWO_FLOW_CALL && next.at < walk->count &&
                             walk->code[next.at].is_data && !walk->has_table;
        if (effect->flow == SWO_FLOW_TABLE || table_follows) {
            walk->at_table = next;
            walk->has_table = true;
        }
        if (!effect->conditional && effect->flow != SWO_FLOW_NEXT)
            return false;
        unconditional.at = path->at;
        if (!effect->conditional)
            unconditional = *path;
        else if (effect->flow != SWO_FLOW_NEXT)
            *path = unconditional;
    }
    return false;
}

static bool next_path(struct code_walk *walk, struct code_path *path)
{
    if (walk->branch_count || walk->after_call_count) {
        *path = walk->branch_count ? walk->branches[--walk->branch_count]
                                   : walk->after_calls[--walk->after_call_count];
        return true;
    }
    /* What no branch names is a case of the switch. */
    while (walk->has_table && walk->at_table.at < walk->count && walk->seen[walk->at_table.at])
        walk->at_table.at++;
    *path = walk->at_table;
    return walk->has_table && path->at < walk->count;
}

bool swo_rule_from_code(const struct swo_instruction *code, size_t count, uint32_t address,
                        struct swo_frame_rule *rule)
{
    struct code_walk walk = {
        .code = code,
        .count = count,
        .seen = swo_alloc(count, sizeof(bool)),
        .branches = swo_alloc(count, sizeof(struct code_path)),
        .after_calls = swo_alloc(count, sizeof(struct code_path)),
    };
    size_t goal = index_of(&walk, address);
    struct code_path path = {.rule = SWO_ENTRY_RULE};
    bool reached = false;
    while (!(reached = follow(&walk, &path, goal)) && next_path(&walk, &path))
        continue;
    *rule = path.rule;
    free(walk.seen);
    free(walk.branches);
    free(walk.after_calls);
    return reached && !path.lost;
}
