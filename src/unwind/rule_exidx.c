/* The unwinding tables of Arm's exception handling ABI (EHABI, sections 6, 7 and 10.3). */
#include "base/bytes.h"
#include "symbols/frame_data.h"
#include "unwind/frame_rule.h"

#define ENTRY_BYTES 8
#define COMPACT (1u << 31)
#define CANTUNWIND 1u
#define FINISH 0xb0

/* Unwinding instructions: bytes of little-endian words, most significant first. */
struct opcodes {
    const uint8_t *words;
    size_t at, end;
};

/* A 31-bit offset from the word that holds it. */
static uint32_t prel31(uint32_t word, uint32_t place)
{
    return place + (word & ~COMPACT) + (word << 1 & COMPACT);
}

static unsigned next_byte(struct opcodes *opcodes)
{
    return opcodes->at < opcodes->end ? opcodes->words[opcodes->at++ ^ 3] : FINISH;
}

static void pop(struct swo_frame_rule *rule, unsigned mask)
{
    for (unsigned number = 0; number < SWO_SNAPSHOT_PC; number++) {
        if (mask >> number & 1) {
            rule->registers[number].kept = SWO_KEPT_ON_STACK;
            rule->registers[number].at = rule->offset;
            rule->offset += 4;
        }
    }
}

static uint32_t next_leb128(struct opcodes *opcodes)
{
    uint32_t number = 0;
    unsigned byte = 0x80;
    for (unsigned shift = 0; byte & 0x80 && shift < 32; shift += 7) {
        byte = next_byte(opcodes);
        number |= (byte & 0x7f) << shift;
    }
    return number;
}

/* False for one that refuses, is reserved, or has no meaning on a Cortex-M. */
static bool apply(unsigned op, struct opcodes *opcodes, struct swo_frame_rule *rule)
{
    if (op < 0x80) {
        uint32_t bytes = (op & 0x3f) * 4 + 4;
        rule->offset += op & 0x40 ? -bytes : bytes;
    } else if (op < 0x90) {
        unsigned mask = ((op & 15) << 8 | next_byte(opcodes)) << 4;
        pop(rule, mask);
        return mask && !(mask & (1u << SWO_SNAPSHOT_SP | 1u << SWO_SNAPSHOT_PC));
    } else if (op < 0xa0) {
        *rule = (struct swo_frame_rule){.base = op & 15};
        return rule->base != SWO_SNAPSHOT_SP && rule->base != SWO_SNAPSHOT_PC;
    } else if (op < 0xb0) {
        pop(rule, ((2u << (op & 7)) - 1) << 4 | (op & 8 ? 1u << SWO_SNAPSHOT_LR : 0));
    } else if (op == 0xb1) {
        pop(rule, next_byte(opcodes) & 15);
    } else if (op == 0xb2) {
        rule->offset += 0x204 + (next_leb128(opcodes) << 2);
    } else if (op == 0xb4) { /* the return address's authentication code */
        rule->offset += 4;
    } else if (op == 0xc8 || op == 0xc9) {
        rule->offset += 8 * ((next_byte(opcodes) & 15) + 1);
    } else if (op >= 0xd0 && op < 0xd8) {
        rule->offset += 8 * ((op & 7) + 1);
    } else {
        return false;
    }
    return true;
}

static bool find_opcodes(struct swo_symbols *symbols, uint32_t place, struct opcodes *opcodes)
{
    size_t size = 0;
    const uint8_t *words = swo_symbols_bytes_at(symbols, place, &size);
    uint32_t first = size >= 4 ? swo_little_endian(words, 4) : CANTUNWIND;
    if (first == CANTUNWIND)
        return false;
    if (!(first & COMPACT)) {
        words = swo_symbols_bytes_at(symbols, prel31(first, place), &size);
        if (size < 8)
            return false;
    }
    if (!(words[3] & 0x80)) /* after the address of GCC's or LLVM's personality routine */
        *opcodes = (struct opcodes){words, 5, 8 + 4 * (size_t)words[7]};
    else if (words[3] & 15)
        *opcodes = (struct opcodes){words, 2, 4 + 4 * (size_t)words[2]};
    else
        *opcodes = (struct opcodes){words, 1, 4};
    return opcodes->end <= size;
}

bool swo_rule_from_exidx(struct swo_symbols *symbols, uint32_t address, struct swo_frame_rule *rule)
{
    uint32_t table = 0;
    size_t size = 0;
    const uint8_t *entries = swo_symbols_unwind_index(symbols, address, &table, &size);
    size_t before = 0, after = size / ENTRY_BYTES;
    while (before < after) {
        size_t middle = (before + after) / 2, at = middle * ENTRY_BYTES;
        if (prel31(swo_little_endian(entries + at, 4), table + at) <= address)
            before = middle + 1;
        else
            after = middle;
    }
    struct opcodes opcodes;
    if (!before || !find_opcodes(symbols, table + before * ENTRY_BYTES - 4, &opcodes))
        return false;

    *rule = SWO_ENTRY_RULE;
    for (unsigned op; (op = next_byte(&opcodes)) != FINISH;)
        if (!apply(op, &opcodes, rule))
            return false;
    for (unsigned number = 0; number < SWO_SNAPSHOT_PC; number++)
        rule->registers[number].at -= rule->offset;
    return true;
}
