/* The Cortex-M3 and M4 have three stages: a fetch unit keeps a short queue of words filled, the
 * decoder forms addresses, and the last stage executes. The rules come from the two TRMs' chapters
 * on instruction timing, made precise by counts from real chips (docs/board.md). Other cores get
 * a table of costs. */
#include "pipeline.h"

#define FETCH_TO_EXECUTE 3
#define FIRST_START 64 /* so that the times before it are positive */
#define FREED (FETCH_QUEUE_WORDS + 1)

enum bus {
    BUS_CODE,
    BUS_SYSTEM,
    BUS_PRIVATE
};

static uint64_t later(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static enum bus bus_of(uint32_t address)
{
    return address < 0x20000000 ? BUS_CODE : address < 0xE0000000 ? BUS_SYSTEM : BUS_PRIVATE;
}

/* An unaligned transfer is made of two or three aligned ones. */
static unsigned beats_of(const struct issue *issue)
{
    unsigned misaligned = issue->address & (issue->is.width - 1U);
    if (!misaligned || issue->is.beats != 1)
        return issue->is.beats;
    return issue->is.width == 4 && (misaligned & 1) ? 3 : 2;
}

static bool jumps_to(const struct issue *current, const struct issue *next)
{
    return next->pc != current->pc + current->is.size || (current->is.traits & TRAIT_JUMPS);
}

/* The system bus registers a fetch, so each takes two cycles and arrives later. */
static unsigned fetch_period(uint32_t pc)
{
    return 1 + (bus_of(pc) != BUS_CODE);
}

static unsigned fetch_latency(uint32_t pc)
{
    return FETCH_TO_EXECUTE + 2 * (bus_of(pc) != BUS_CODE);
}

static void fetch_from(struct pipeline *pipeline, uint32_t pc, uint64_t requested)
{
    pipeline->word = pc / 4;
    pipeline->requested = requested;
    pipeline->fetch_blocked = 0;
    for (int i = 0; i < FREED; i++)
        pipeline->freed[i] = 0;
}

/* When `next` could start if only fetching held it up. */
static inline uint64_t fetch(struct pipeline *pipeline, const struct issue *next, uint64_t now)
{
    uint32_t word = (next->pc + next->is.size - 1) / 4;
    if (word != pipeline->word) {
        uint64_t at = later(pipeline->requested + fetch_period(next->pc),
                            pipeline->freed[(word - FETCH_QUEUE_WORDS) % FREED]);
        while (now - at - 1 < 64 && pipeline->fetch_blocked >> (now - at - 1) & 1)
            at++;
        pipeline->word = word;
        pipeline->requested = at;
    }
    return pipeline->requested + fetch_latency(next->pc);
}

void pipeline_restart(struct pipeline *pipeline, const struct core *core, const struct issue *first)
{
    *pipeline = (struct pipeline){core, *first, .start = FIRST_START, .decoded = FIRST_START - 1};
    fetch_from(pipeline, first->pc + first->is.size - 1, FIRST_START - fetch_latency(first->pc));
}

/* Whether the next instruction starts while a single load or store still moves its data. */
static bool overlaps(const struct issue *current, const struct issue *next, bool depends,
                     bool decoded_in_time)
{
    const struct decoded *is = &current->is, *then = &next->is;
    bool same_bus = bus_of(current->address) == bus_of(next->address);
    if (is->unit == UNIT_LOAD)
        return decoded_in_time &&
               (then->unit == UNIT_NOP || ((then->unit == UNIT_LOAD || then->unit == UNIT_STORE) &&
                                           same_bus && !depends && !then->updates));
    if (is->unit != UNIT_STORE)
        return false;
    /* The write buffer takes a store, unless its data had to wait for a port of the registers. */
    bool stores = then->unit == UNIT_STORE || then->unit == UNIT_STORE_MANY;
    return is->index == NO_REGISTER ? !then->beats || (stores && same_bus) : then->unit == UNIT_NOP;
}

/* An address is formed a stage early, so it waits a cycle for a result. A transfer that nothing
 * overlaps has that cycle to spare. */
static bool stalls_for_address(const struct decoded *is, const struct decoded *then,
                               bool overlapped)
{
    if (then->traits & TRAIT_EARLY_BRANCH) /* it takes the later way instead */
        return false;
    if (is->unit == UNIT_STORE)
        return overlapped;
    return (then->early_reads & is->results) && (is->unit != UNIT_LOAD || is->updates);
}

static bool hosts_it(const struct issue *issue)
{
    const struct decoded *is = &issue->is;
    return is->size == 2 && !is->beats && !(is->traits & TRAIT_NO_FOLD) &&
           !(issue->conditional && (is->traits & TRAIT_COMPARES));
}

/* `plain` is a constant, for speed: the instruction takes one cycle and goes straight on. */
static inline __attribute__((always_inline)) struct cost
advance_three_stages(struct pipeline *pipeline, const struct issue *next, const bool plain)
{
    const struct issue *current = &pipeline->current;
    const struct decoded *is = &current->is;
    const uint64_t start = pipeline->start, first_cycle = plain || !pipeline->folded;
    const bool jumps = !plain && jumps_to(current, next);
    const unsigned beats = plain ? 0 : beats_of(current);
    unsigned lsu = beats ? beats + current->data_wait_states + jumps : 0;
    const uint64_t end = start + first_cycle + lsu + (plain ? 0 : is->cpi + current->extra_cycles);

    pipeline->fetch_blocked = end - start < 64 ? pipeline->fetch_blocked << (end - start) : 0;
    if (jumps) {
        bool early = (is->traits & TRAIT_EARLY_BRANCH) && !pipeline->waited;
        uint64_t target_known = early ? later(pipeline->decoded, start - 2) : end - 1;
        fetch_from(pipeline, next->pc, target_known + next->wait_states);
    } else if (beats && (current->address ^ current->pc) >> 24 == 0) { /* one memory serves both */
        pipeline->fetch_blocked |= ((1ULL << beats % 64) - 1) << 1;
    } else if (!plain && (is->traits & TRAIT_SPECULATES)) {
        pipeline->fetch_blocked |= 1U << 1;
    }
    const uint64_t fetched = fetch(pipeline, next, end);
    const bool depends = next->is.early_reads & (is->results | is->updates);
    const bool overlapped = beats && !jumps && overlaps(current, next, depends, fetched < end);
    uint64_t follows = end + jumps - overlapped;
    if (depends && !jumps)
        follows += stalls_for_address(is, &next->is, overlapped);
    follows = later(follows, fetched);
    lsu -= overlapped;
    const struct cost cost = {follows - start - first_cycle - lsu, lsu, !first_cycle};

    pipeline->fetch_blocked =
        follows < end ? pipeline->fetch_blocked >> 1 : pipeline->fetch_blocked << (follows - end);
    pipeline->decoded = jumps ? follows - 1 : later(start - !first_cycle, fetched - 1);
    pipeline->freed[next->pc / 4 % FREED] = pipeline->decoded;
    pipeline->freed[pipeline->word % FREED] = pipeline->decoded;
    pipeline->start = follows;
    pipeline->waited = depends;
    pipeline->folded = next->is.unit == UNIT_IT && fetched <= start && !jumps && hosts_it(current);
    return cost;
}

static struct cost advance_by_table(struct pipeline *pipeline, const struct issue *next)
{
    const struct core *core = pipeline->core;
    const struct issue *current = &pipeline->current;
    const struct decoded *is = &current->is, *then = &next->is;
    const bool jumps = jumps_to(current, next);
    struct cost cost = {is->cpi + current->extra_cycles, is->beats + current->data_wait_states,
                        pipeline->folded};
    bool then_waits =
        then->unit == UNIT_LOAD || (then->unit == UNIT_STORE && then->index != NO_REGISTER);
    if (jumps)
        cost.cpi += core->refill + next->wait_states;
    else if (core->mainline)
        cost.lsu -=
            is->unit == UNIT_LOAD ? then_waits : is->unit == UNIT_STORE && is->index == NO_REGISTER;
    bool pairs = core->dual_issue && then->unit == UNIT_ALU &&
                 (is->unit == UNIT_ALU || is->unit == UNIT_LOAD);
    pipeline->folded =
        !jumps && !cost.folded && (pairs || (then->unit == UNIT_IT && is->size == 2));
    return cost;
}

static __attribute__((noinline)) struct cost advance_in_general(struct pipeline *pipeline,
                                                                const struct issue *next)
{
    return pipeline->core->three_stages ? advance_three_stages(pipeline, next, false)
                                        : advance_by_table(pipeline, next);
}

struct cost pipeline_advance(struct pipeline *pipeline, const struct issue *next)
{
    bool plain = pipeline->current.is.unit == UNIT_ALU && pipeline->core->three_stages;
    struct cost cost =
        plain ? advance_three_stages(pipeline, next, true) : advance_in_general(pipeline, next);
    pipeline->current = *next;
    return cost;
}

struct cost pipeline_drain(const struct pipeline *pipeline)
{
    const struct decoded *is = &pipeline->current.is;
    return (struct cost){is->cpi, is->beats + (is->beats && pipeline->core->three_stages), false};
}

static unsigned leading_zeros(uint32_t value)
{
    return value ? __builtin_clz(value) : 32;
}

/* The divider finds four bits of the quotient a cycle. It sizes a negative divisor by its
 * complement. */
unsigned pipeline_divide_cycles(uint32_t code, uint32_t dividend, uint32_t divisor)
{
    bool is_signed = !(code & 0x20);
    if (dividend == 0 || divisor == 0)
        return 1;
    unsigned above = leading_zeros(is_signed && dividend >> 31 ? -dividend : dividend);
    unsigned below = leading_zeros(is_signed && divisor >> 31 ? ~divisor : divisor);
    if (is_signed && divisor >> 31 && above == 0)
        above = 1;
    return below < above ? 2 : 4 + (below - above) / 4;
}

/* The multiplier takes 16 bits of each operand at a time, and leaves out halves that are zero. */
unsigned pipeline_long_multiply_cycles(uint32_t code, uint32_t first, uint32_t second)
{
    /* By the halves of each that are in use: low, high or both. The last column is for a sign. */
    static const uint8_t multiply[3][4] = {{3, 4, 4, 5}, {4, 3, 4, 4}, {4, 4, 5, 5}};
    static const uint8_t accumulate[3][4] = {{3, 5, 5, 6}, {5, 5, 6, 6}, {5, 6, 7, 7}};
    if (first == 0 || second == 0)
        return 2;
    unsigned row = first >> 16 ? 1 + !!(first & 0xFFFF) : 0;
    unsigned column = second >> 16 ? 1 + !!(second & 0xFFFF) : 0;
    if (!(code & 0x20) && (second >> 31 || (first >> 31 && column == 1)))
        column = 3;
    return (code & 0x40 ? accumulate : multiply)[row][column] - 1U;
}
