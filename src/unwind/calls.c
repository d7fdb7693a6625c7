#include "unwind/calls.h"

#include "base/alloc.h"
#include "base/bytes.h"
#include "base/tally.h"
#include "symbols/frame_data.h"
#include "symbols/spans.h"
#include "wire/packet.h"

#define ROUTE_STEP_LIMIT 256 /* functions that one search may visit */

struct function_code {
    struct swo_instruction *code;
    size_t count;
};

struct swo_calls {
    struct swo_symbols *symbols;
    struct swo_tally places; /* a function's address: its place in `functions`, from 1 */
    struct function_code *functions;
    size_t count, capacity;

    /* By a function's address. */
    bool surveyed;
    struct swo_tally site_counts, site_sums; /* of one site, the sum is its address */
    struct swo_tally pointers, vectors;      /* the pointers include the vectors */
};

struct swo_calls *swo_calls_create(struct swo_symbols *symbols)
{
    struct swo_calls *calls = swo_alloc(1, sizeof *calls);
    calls->symbols = symbols;
    return calls;
}

void swo_calls_destroy(struct swo_calls *calls)
{
    for (size_t i = 0; i < calls->count; i++)
        free(calls->functions[i].code);
    free(calls->functions);
    swo_tally_free(&calls->places);
    swo_tally_free(&calls->site_counts);
    swo_tally_free(&calls->site_sums);
    swo_tally_free(&calls->pointers);
    swo_tally_free(&calls->vectors);
    free(calls);
}

const struct swo_instruction *swo_calls_code(struct swo_calls *calls,
                                             const struct swo_function *function, size_t *count)
{
    size_t place = swo_tally_get(&calls->places, function->address);
    if (!place) {
        place = ++calls->count;
        calls->functions =
            swo_grow(calls->functions, &calls->capacity, place, sizeof *calls->functions);
        struct function_code *added = &calls->functions[place - 1];
        added->code = swo_disassemble(calls->symbols, function, &added->count);
        swo_tally_add(&calls->places, function->address, place);
    }
    *count = calls->functions[place - 1].count;
    return calls->functions[place - 1].code;
}

const struct swo_instruction *swo_calls_instruction_at(struct swo_calls *calls, uint32_t address)
{
    const struct swo_function *function = swo_symbols_function_at(calls->symbols, address);
    size_t count = 0;
    const struct swo_instruction *code = function ? swo_calls_code(calls, function, &count) : NULL;
    size_t before = swo_count_up_to(code, count, sizeof *code, address);
    return code && before && address - code[before - 1].address < code[before - 1].size
               ? &code[before - 1]
               : NULL;
}

/* The other function that an instruction goes on in, by a branch or by running off its end. */
static const struct swo_function *tail_callee(struct swo_calls *calls,
                                              const struct swo_function *function,
                                              const struct swo_instruction *instruction)
{
    const struct swo_effect *effect = &instruction->effect;
    bool goes_on = effect->flow == SWO_FLOW_NEXT && !effect->padding;
    if (effect->flow != SWO_FLOW_BRANCH && !goes_on)
        return NULL;
    const struct swo_function *callee = swo_symbols_function_at(
        calls->symbols, goes_on ? instruction->address + instruction->size : effect->target);
    return callee == function ? NULL : callee;
}

static const struct swo_function *any_callee(struct swo_calls *calls,
                                             const struct swo_function *function,
                                             const struct swo_instruction *instruction)
{
    return instruction->effect.flow == SWO_FLOW_CALL
               ? swo_symbols_function_at(calls->symbols, instruction->effect.target)
               : tail_callee(calls, function, instruction);
}

bool swo_calls_reach(struct swo_calls *calls, const struct swo_function *function,
                     struct swo_tally *reached)
{
    const struct swo_function **waiting = NULL;
    size_t waiting_count = 0, capacity = 0;
    bool direct = true;
    for (; function && direct; function = waiting_count ? waiting[--waiting_count] : NULL) {
        size_t count = 0;
        const struct swo_instruction *code = swo_calls_code(calls, function, &count);
        for (size_t i = 0; i < count; i++) {
            enum swo_flow flow = code[i].effect.flow;
            const struct swo_function *callee = any_callee(calls, function, &code[i]);
            direct &= callee || !(swo_is_call(flow) || flow == SWO_FLOW_INDIRECT_BRANCH);
            if (!callee || swo_tally_get(reached, callee->address))
                continue;
            swo_tally_add(reached, callee->address, 1);
            waiting =
                swo_grow(waiting, &capacity, waiting_count + 1, sizeof(struct swo_function *));
            waiting[waiting_count++] = callee;
        }
    }
    free(waiting);
    return direct;
}

struct route_search {
    struct swo_calls *calls;
    const struct swo_function *to;
    const struct swo_function *path[SWO_TAIL_LIMIT];
    struct swo_tail_calls tried, found;
    unsigned steps;
};

/* Keeps the functions that all routes so far begin with. */
static void add_route(struct route_search *search, size_t length, bool certain)
{
    struct swo_tail_calls *found = &search->found;
    struct swo_symbols *symbols = search->calls->symbols;
    if (found->route == SWO_ROUTE_NONE) {
        *found = search->tried;
        found->count = length;
        found->route = certain ? SWO_ROUTE_ONE : SWO_ROUTE_SEVERAL;
        return;
    }
    size_t shared = 0;
    while (shared < SWO_MIN(length, found->count) &&
           swo_symbols_function_at(symbols, found->sites[shared]) == search->path[shared])
        shared++;
    if (!certain || shared != length || shared != found->count)
        found->route = SWO_ROUTE_SEVERAL;
    found->count = shared;
}

/* NOLINTNEXTLINE(misc-no-recursion): at most SWO_TAIL_LIMIT deep */
static void search_from(struct route_search *search, const struct swo_function *from, size_t depth)
{
    for (size_t i = 0; i < depth; i++)
        if (search->path[i] == from)
            return;
    if (from == search->to || depth == SWO_TAIL_LIMIT || ++search->steps > ROUTE_STEP_LIMIT) {
        add_route(search, depth, from == search->to);
        return;
    }
    size_t count = 0;
    const struct swo_instruction *code = swo_calls_code(search->calls, from, &count);
    for (size_t i = 0; i < count; i++) {
        const struct swo_function *callee = tail_callee(search->calls, from, &code[i]);
        search->path[depth] = from;
        search->tried.sites[depth] = code[i].address;
        if (callee)
            search_from(search, callee, depth + 1);
        else if (code[i].effect.flow == SWO_FLOW_INDIRECT_BRANCH)
            add_route(search, depth + 1, false);
    }
}

struct swo_tail_calls swo_calls_route(struct swo_calls *calls, const struct swo_function *from,
                                      const struct swo_function *to)
{
    struct route_search search = {.calls = calls, .to = to};
    search_from(&search, from, 0);
    return search.found;
}

static void count_pointer(struct swo_calls *calls, struct swo_tally *tally, uint32_t word)
{
    const struct swo_function *function =
        word & 1 ? swo_symbols_function_at(calls->symbols, word - 1) : NULL;
    if (function && function->address == word - 1)
        swo_tally_add(tally, function->address, 1);
}

static void survey_function(struct swo_calls *calls, const struct swo_function *function)
{
    size_t count = 0;
    struct swo_instruction *code = swo_disassemble(calls->symbols, function, &count);
    for (size_t i = 0; i < count; i++) {
        const struct swo_effect *effect = &code[i].effect;
        if (swo_symbols_function_at(calls->symbols, code[i].address) != function)
            continue; /* a function within this one has its own turn */
        const struct swo_function *callee = any_callee(calls, function, &code[i]);
        if (callee) {
            swo_tally_add(&calls->site_counts, callee->address, 1);
            swo_tally_add(&calls->site_sums, callee->address, code[i].address);
        }
        count_pointer(calls, &calls->pointers, effect->constant);
    }
    free(code);
}

/* Any bytes that spell a function's address count as a pointer, at any alignment. */
static void survey_bytes(void *context, const uint8_t *bytes, size_t size)
{
    struct swo_calls *calls = context;
    for (size_t at = 0; at + 4 <= size; at++)
        count_pointer(calls, &calls->pointers, swo_little_endian(bytes + at, 4));
}

void swo_calls_survey(struct swo_calls *calls)
{
    if (calls->surveyed)
        return;
    calls->surveyed = true;
    const struct swo_function *function = NULL;
    for (size_t i = 0; (function = swo_symbols_function(calls->symbols, i)); i++)
        survey_function(calls, function);
    swo_symbols_each_section(calls->symbols, survey_bytes, calls);
    for (unsigned number = 1; number < SWO_EXCEPTION_COUNT; number++)
        count_pointer(calls, &calls->vectors, swo_symbols_vector(calls->symbols, number));
}

bool swo_calls_is_handler(struct swo_calls *calls, const struct swo_function *function)
{
    swo_calls_survey(calls);
    uint64_t vectors = swo_tally_get(&calls->vectors, function->address);
    return vectors && vectors >= swo_tally_get(&calls->pointers, function->address) &&
           !swo_tally_get(&calls->site_counts, function->address);
}

bool swo_calls_only_site(struct swo_calls *calls, const struct swo_function *function,
                         uint32_t *site)
{
    swo_calls_survey(calls);
    *site = (uint32_t)swo_tally_get(&calls->site_sums, function->address);
    return swo_tally_get(&calls->site_counts, function->address) == 1 &&
           !swo_tally_get(&calls->pointers, function->address);
}
