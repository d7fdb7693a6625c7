/* Finds single instructions that take so many samples that the samples may keep step with them.
 * Unlike a repeat of the whole sequence, this shows in a few dozen samples, and it survives a
 * change of phase. */
#include "base/alloc.h"
#include "base/bytes.h"
#include "base/tally.h"
#include "estimate/aliasing.h"

enum {
    LEAST_HITS = 12,
    POINT_LIMIT = 8,
    /* With more samples than this on its other instructions, a function is seen to be a loop. */
    STRAY_HITS = 5,
    HITS_PER_STRAY = 50,

    BRANCH_TO_ITSELF = 0xe7fe,
    WAIT_FOR_EVENT = 0xbf20,
    WAIT_FOR_INTERRUPT = 0xbf30,
};

#define USUALLY 0.6
#define SELDOM 0.25

struct hot_address {
    const uint32_t *samples;
    size_t count;
    uint32_t address;
    const struct swo_function *function;
    size_t hits;
};

static bool is_inside(const struct hot_address *hot, uint32_t sample)
{
    return !(sample & 1) && sample - hot->function->address < hot->function->size;
}

static uint32_t halfword_at(struct swo_symbols *symbols, uint32_t address)
{
    size_t size = 0;
    const uint8_t *code = swo_symbols_bytes_at(symbols, address, &size);
    return code && size >= 2 ? swo_little_endian(code, 2) : 0;
}

/* A core may really stay at one instruction. One that waits may show the next. */
static bool may_rest_at(struct swo_symbols *symbols, uint32_t address)
{
    uint32_t here = halfword_at(symbols, address), before = halfword_at(symbols, address - 2);
    return here == BRANCH_TO_ITSELF || here == WAIT_FOR_EVENT || here == WAIT_FOR_INTERRUPT ||
           before == WAIT_FOR_EVENT || before == WAIT_FOR_INTERRUPT;
}

/* After how many samples the address usually comes again, with other functions between; or 0. */
static unsigned comes_again(const struct hot_address *hot)
{
    size_t same[POINT_LIMIT + 1] = {0}, stayed = 0;
    for (size_t i = 0; i + 1 < hot->count; i++) {
        if (hot->samples[i] != hot->address)
            continue;
        stayed += is_inside(hot, hot->samples[i + 1]);
        for (size_t lag = 1; lag <= POINT_LIMIT && i + lag < hot->count; lag++)
            same[lag] += hot->samples[i + lag] == hot->address;
    }
    double hits = (double)hot->hits;
    for (unsigned lag = 2; lag <= POINT_LIMIT && (double)stayed < SELDOM * hits; lag++)
        if ((double)same[lag] >= USUALLY * hits)
            return lag;
    return 0;
}

/* Whether the rest of its function has next to no samples. */
static bool stands_alone(const struct hot_address *hot)
{
    size_t inside = 0;
    for (size_t i = 0; i < hot->count; i++)
        inside += is_inside(hot, hot->samples[i]);
    size_t strays = inside - hot->hits;
    if (hot->hits >= HITS_PER_STRAY * (strays + 1) / 2)
        return true;
    /* With a quarter of all samples at stake, it takes less. */
    return 4 * hot->hits >= hot->count && strays <= STRAY_HITS;
}

/* Whether any function was sampled at two addresses, beside which one address can stand out. */
static bool scatters(const struct swo_tally *addresses, struct swo_symbols *symbols)
{
    struct swo_tally functions = {0};
    for (uint32_t i = 0; i < addresses->capacity; i++) {
        uint32_t address = addresses->slots[i].key;
        if (!addresses->slots[i].count)
            continue;
        const struct swo_function *function = swo_symbols_function_at(symbols, address);
        swo_tally_add(&functions, function ? function->address : address, 1);
    }
    bool found = functions.used < addresses->used;
    swo_tally_free(&functions);
    return found;
}

struct swo_repeat swo_aliasing_find_addresses(const uint32_t *samples, size_t count,
                                              struct swo_symbols *symbols)
{
    struct swo_tally addresses = {0};
    for (size_t i = 0; i < count; i++)
        if (!(samples[i] & 1))
            swo_tally_add(&addresses, samples[i], 1);
    bool scattered = scatters(&addresses, symbols);
    struct swo_repeat found = {0};
    for (uint32_t i = 0; i < addresses.capacity; i++) {
        size_t hits = addresses.slots[i].count;
        uint32_t address = addresses.slots[i].key;
        if (hits < SWO_MAX(LEAST_HITS, count / POINT_LIMIT))
            continue;
        struct hot_address hot = {samples, count, address,
                                  swo_symbols_function_at(symbols, address), hits};
        if (!hot.function || may_rest_at(symbols, address))
            continue;
        bool nearly_all = hits < count && count - hits <= SWO_MAX(1, count / HITS_PER_STRAY);
        unsigned points = comes_again(&hot);
        if (!points && (scattered || nearly_all) && stands_alone(&hot))
            points = 1;
        found.points = SWO_MAX(found.points, points);
        found.doubt += points ? (double)hits / (double)count : 0;
    }
    swo_tally_free(&addresses);
    return found;
}
