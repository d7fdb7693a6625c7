/* Unwinds a window's stacks, and sorts them and its PC samples by the function that was running. */
#include "estimate/call_stacks.h"

#include <string.h>

#include "base/alloc.h"
#include "symbols/spans.h"

struct stack_loader {
    struct swo_call_stacks *stacks;
    struct swo_symbols *symbols;
    struct swo_unwinder *unwinder;
    size_t leaf_capacity, path_capacity;
    struct swo_tally leaf_places; /* a function's address: its leaf, from 1 */
};

static void add_frame(struct swo_call_path *path, struct swo_path_frame frame)
{
    path->frames = swo_resize(path->frames, path->depth + 1, sizeof *path->frames);
    path->frames[path->depth++] = frame;
    path->open |= frame.unknown;
}

static struct swo_call_path path_of(struct swo_symbols *symbols, const struct swo_stack *stack)
{
    struct swo_call_path path = {0};
    for (const struct swo_stack_entry *entry = stack->entries;
         entry < stack->entries + stack->count; entry++) {
        struct swo_frame frames[SWO_FRAME_LIMIT];
        size_t count = swo_stack_entry_frames(symbols, entry, frames);
        for (size_t i = 0; i < count; i++)
            add_frame(&path, (struct swo_path_frame){
                                 .name = frames[i].function ? frames[i].function : SWO_UNKNOWN_ROW,
                                 .address = entry->address,
                                 .derived = entry->kind == SWO_ENTRY_DERIVED,
                                 .inlined = i + 1 < count,
                                 .unknown = entry->kind == SWO_ENTRY_GAP,
                             });
    }
    if (stack->end != SWO_STACK_COMPLETE)
        add_frame(&path,
                  (struct swo_path_frame){.name = swo_stack_end_name(stack->end), .unknown = true});
    return path;
}

static struct swo_call_path derived_path(struct stack_loader *loader, uint32_t address)
{
    struct swo_stack stack;
    swo_unwind_derived(loader->unwinder, address, &stack);
    return path_of(loader->symbols, &stack);
}

static struct swo_call_path named_path(const char *name)
{
    struct swo_call_path path = {0};
    add_frame(&path, (struct swo_path_frame){.name = name});
    return path;
}

/* `key` is a function's address, or an odd number for what is no function. */
static size_t leaf_of(struct stack_loader *loader, uint32_t key, const char *name)
{
    struct swo_call_stacks *stacks = loader->stacks;
    size_t place = swo_tally_get(&loader->leaf_places, key);
    if (place)
        return place - 1;
    stacks->leaves = swo_grow(stacks->leaves, &loader->leaf_capacity, stacks->leaf_count + 1,
                              sizeof *stacks->leaves);
    struct swo_call_leaf *leaf = &stacks->leaves[stacks->leaf_count++];
    swo_tally_add(&loader->leaf_places, key, stacks->leaf_count);
    *leaf = (struct swo_call_leaf){
        .function = key % 2 ? NULL : swo_symbols_function_at(loader->symbols, key),
        .name = name,
        .certain = key % 2 ? named_path(name) : derived_path(loader, key),
    };
    /* What is inlined at its first instruction is not certain of the others. */
    while (leaf->certain.depth && leaf->certain.frames->inlined)
        memmove(leaf->certain.frames, leaf->certain.frames + 1,
                --leaf->certain.depth * sizeof *leaf->certain.frames);
    return stacks->leaf_count - 1;
}

enum {
    SLEEP_KEY = 1,
    UNKNOWN_KEY = 3,
    PROHIBITED_KEY = 5,
};

static size_t leaf_at(struct stack_loader *loader, uint32_t address)
{
    const struct swo_function *function = swo_symbols_function_at(loader->symbols, address);
    return function ? leaf_of(loader, function->address, function->name)
                    : leaf_of(loader, UNKNOWN_KEY, SWO_UNKNOWN_ROW);
}

static void add_path(struct stack_loader *loader, struct swo_call_path path, size_t leaf,
                     double count)
{
    struct swo_call_stacks *stacks = loader->stacks;
    stacks->paths = swo_grow(stacks->paths, &loader->path_capacity, stacks->path_count + 1,
                             sizeof *stacks->paths);
    path.leaf = leaf;
    path.count = count;
    stacks->paths[stacks->path_count++] = path;
}

/* A halt wakes a sleeping core, which then stands at its WFI or just after it. */
static bool was_asleep(struct stack_loader *loader, uint32_t pc)
{
    for (uint32_t address = pc - 2; address - (pc - 2) <= 2; address += 2) {
        const struct swo_instruction *instruction =
            swo_calls_instruction_at(swo_unwinder_calls(loader->unwinder), address);
        if (instruction && !strncmp(instruction->text, "wf", 2))
            return true;
    }
    return false;
}

static void take_stack(void *context, const struct swo_sideband *record)
{
    struct stack_loader *loader = context;
    struct swo_fields fields = {record->data, record->size, false};
    struct swo_snapshot snapshot = swo_snapshot_load(&fields);
    uint32_t pc = snapshot.registers[SWO_SNAPSHOT_PC] & ~1u;
    if (fields.damaged)
        return;
    struct swo_stack stack;
    swo_unwind(loader->unwinder, &snapshot, SWO_UNWIND_CALLERS, &stack);
    bool asleep = was_asleep(loader, pc);
    size_t leaf = asleep ? leaf_of(loader, SLEEP_KEY, SWO_SLEEP_ROW) : leaf_at(loader, pc);
    struct swo_call_path path =
        asleep ? named_path(SWO_SLEEP_ROW) : path_of(loader->symbols, &stack);
    loader->stacks->stacks++;
    loader->stacks->stopped_seconds += record->value * 1e-6;
    loader->stacks->open_stacks += path.open;
    loader->stacks->leaves[leaf].stacks++;
    add_path(loader, path, leaf, 1);
}

static void take_unnamed(struct stack_loader *loader, uint32_t key, const char *name,
                         uint64_t samples)
{
    if (!samples)
        return;
    size_t leaf = leaf_of(loader, key, name);
    loader->stacks->leaves[leaf].samples += (double)samples;
    if (!loader->stacks->leaves[leaf].stacks)
        add_path(loader, named_path(name), leaf, (double)samples);
}

static void take_samples(struct stack_loader *loader, const struct swo_profile *profile)
{
    for (uint32_t i = 0; i < profile->addresses.capacity; i++) {
        const struct swo_tally_slot *slot = &profile->addresses.slots[i];
        if (!slot->count)
            continue;
        size_t leaf = leaf_at(loader, slot->key);
        loader->stacks->leaves[leaf].samples += (double)slot->count;
        struct swo_frame frames[SWO_FRAME_LIMIT];
        for (size_t depth = swo_symbols_frames_at(loader->symbols, slot->key, frames); depth-- > 1;)
            if (frames[depth - 1].function)
                swo_names_add(&loader->stacks->leaves[leaf].inlined, frames[depth - 1].function);
        if (!loader->stacks->leaves[leaf].stacks)
            add_path(loader, derived_path(loader, slot->key), leaf, (double)slot->count);
    }
    take_unnamed(loader, SLEEP_KEY, SWO_SLEEP_ROW, profile->asleep);
    take_unnamed(loader, UNKNOWN_KEY, SWO_UNKNOWN_ROW, profile->addresses.spilled);
    take_unnamed(loader, PROHIBITED_KEY, SWO_PROHIBITED_ROW, profile->prohibited);
}

static int compare_paths(const void *left, const void *right)
{
    const struct swo_call_path *a = left, *b = right;
    int order =
        a->leaf != b->leaf ? SWO_COMPARE(a->leaf, b->leaf) : SWO_COMPARE(a->depth, b->depth);
    for (size_t i = 0; !order && i < a->depth; i++)
        order = strcmp(a->frames[i].name, b->frames[i].name);
    return order;
}

static void merge_paths(struct swo_call_stacks *stacks)
{
    if (stacks->path_count)
        qsort(stacks->paths, stacks->path_count, sizeof *stacks->paths, compare_paths);
    size_t kept = 0;
    for (size_t i = 0; i < stacks->path_count; i++) {
        struct swo_call_path path = stacks->paths[i];
        if (kept && compare_paths(&stacks->paths[kept - 1], &path) == 0) {
            stacks->paths[kept - 1].count += path.count;
            free(path.frames);
            continue;
        }
        struct swo_call_leaf *leaf = &stacks->leaves[path.leaf];
        leaf->first = leaf->count++ ? leaf->first : kept;
        stacks->paths[kept++] = path;
    }
    stacks->path_count = kept;
}

void swo_call_stacks_load(const struct swo_selection *selection, struct swo_call_stacks *stacks)
{
    *stacks = (struct swo_call_stacks){.shares = swo_shares_of(selection)};
    struct swo_symbols *symbols = swo_selection_symbols(selection);
    struct stack_loader loader = {
        .stacks = stacks, .symbols = symbols, .unwinder = swo_unwinder_create(symbols)};
    /* A task's part of a window has no one span, so it goes by the ELF alone. */
    if (selection->recording && selection->settings->trace.stacks_hz && !selection->part)
        swo_recording_visit_sideband(selection->recording,
                                     (struct swo_window){selection->from, selection->reaches_end
                                                                              ? UINT64_MAX
                                                                              : selection->to},
                                     SWO_SIDEBAND_STACK, take_stack, &loader);
    stacks->symbols = symbols;
    stacks->unwinder = loader.unwinder;
    take_samples(&loader, stacks->shares.sampling.profile);
    if (!stacks->shares.sampling.samples) { /* the stacks are then the only samples */
        stacks->shares = (struct swo_shares){.sampling.samples = (double)stacks->stacks};
        for (size_t i = 0; i < stacks->leaf_count; i++)
            stacks->leaves[i].samples = stacks->leaves[i].stacks;
    }
    merge_paths(stacks);
    swo_tally_free(&loader.leaf_places);
}

void swo_call_stacks_free(struct swo_call_stacks *stacks)
{
    for (size_t i = 0; i < stacks->path_count; i++)
        free(stacks->paths[i].frames);
    for (size_t i = 0; i < stacks->leaf_count; i++) {
        free(stacks->leaves[i].certain.frames);
        swo_names_free(&stacks->leaves[i].inlined);
    }
    swo_unwinder_destroy(stacks->unwinder);
    free(stacks->paths);
    free(stacks->leaves);
}
