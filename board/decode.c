/* Encodings: Armv7-M ARM, chapter A5. Cycles: the Cortex-M3 and M4 TRMs' timing tables. */
#include "decode.h"

static bool matches(uint32_t halfword, uint32_t mask, uint32_t value)
{
    return (halfword & mask) == value;
}

/* As a destination or a base, the PC means no register at all. */
static uint16_t mask_of(unsigned number)
{
    return number < REGISTER_PC ? 1U << number : 0;
}

static void arithmetic(unsigned result, struct decoded *out)
{
    out->unit = UNIT_ALU;
    out->results = mask_of(result);
    out->traits = out->results ? 0 : TRAIT_COMPARES;
}

static void transfer(enum unit unit, unsigned base, unsigned beats, struct decoded *out)
{
    out->unit = unit;
    out->base = base;
    out->beats = beats;
    out->width = 4;
    out->early_reads = mask_of(base);
}

static void transfer_one(bool loads, unsigned data, unsigned base, unsigned width,
                         struct decoded *out)
{
    transfer(loads ? UNIT_LOAD : UNIT_STORE, base, 1, out);
    out->width = width;
    out->results = loads ? mask_of(data) : 0;
}

static void add_index(unsigned index, unsigned shift, struct decoded *out)
{
    out->index = index;
    out->shift = shift;
    out->early_reads |= mask_of(index);
}

/* Only a list that writes its base back makes the next instruction wait for its last register. */
static void transfer_list(bool loads, unsigned base, bool writes_back, unsigned list,
                          struct decoded *out)
{
    transfer(loads ? UNIT_LOAD_MANY : UNIT_STORE_MANY, base, __builtin_popcount(list), out);
    if (loads && list >> REGISTER_PC)
        out->traits = TRAIT_JUMPS;
    out->updates = writes_back ? mask_of(base) : 0;
    if (loads && list && writes_back)
        out->results = mask_of(31 - __builtin_clz(list));
}

static void decode_hint(unsigned hint, struct decoded *out)
{
    out->kind = hint >= 1 && hint <= 4 ? INSTRUCTION_YIELD + hint - 1 : INSTRUCTION_PLAIN;
    out->unit = hint == 0 ? UNIT_NOP : UNIT_OTHER;
}

static void decode_narrow_transfer(uint32_t op, struct decoded *out)
{
    static const uint8_t widths[] = {4, 2, 1, 1, 4, 2, 1, 2};
    bool loads = op & 0x800;
    if (op < 0x5000) {
        transfer_one(true, op >> 8 & 7, REGISTER_PC, 4, out);
    } else if (op < 0x6000) {
        transfer_one((op >> 9 & 7) >= 3, op & 7, op >> 3 & 7, widths[op >> 9 & 7], out);
        add_index(op >> 6 & 7, 0, out);
    } else if (op < 0x9000) {
        transfer_one(loads, op & 7, op >> 3 & 7, op < 0x7000 ? 4 : op < 0x8000 ? 1 : 2, out);
    } else {
        transfer_one(loads, op >> 8 & 7, REGISTER_SP, 4, out);
    }
}

/* ADD, CMP and MOV of any register; BX and BLX. */
static void decode_high_registers(uint32_t op, struct decoded *out)
{
    unsigned opcode = op >> 8 & 3, source = op >> 3 & 15, result = (op >> 4 & 8) | (op & 7);
    bool jumps = opcode == 2 ? result == REGISTER_PC : opcode == 3;
    if (jumps && source == REGISTER_LR) {
        out->traits = TRAIT_EARLY_BRANCH | TRAIT_JUMPS | TRAIT_NO_FOLD;
        out->early_reads = mask_of(REGISTER_LR);
    } else if (opcode == 3 || (opcode != 1 && result == REGISTER_PC)) {
        out->traits = TRAIT_JUMPS | TRAIT_NO_FOLD;
        out->cpi = opcode == 0;
    } else {
        arithmetic(opcode == 1 ? NO_REGISTER : result, out);
    }
}

static void decode_miscellaneous(const struct core *core, uint32_t op, struct decoded *out)
{
    if (matches(op, 0xF600, 0xB400)) { /* PUSH, POP */
        transfer_list(op & 0x800, REGISTER_SP, true, (op & 0xFF) | (op & 0x100) << 7, out);
    } else if (matches(op, 0xF500, 0xB100)) { /* CBZ, CBNZ */
        out->traits = TRAIT_NO_FOLD;
    } else if (matches(op, 0xFF00, 0xB000)) {
        arithmetic(REGISTER_SP, out);
    } else if (matches(op, 0xF700, 0xB200)) { /* extend, reverse */
        arithmetic(op & 7, out);
    } else if (matches(op, 0xFFE0, 0xB660)) {
        out->kind = INSTRUCTION_UNMASK;
    } else if (matches(op, 0xFF00, 0xBE00)) {
        out->kind = INSTRUCTION_BKPT;
    } else if (matches(op, 0xFF0F, 0xBF00)) {
        decode_hint(op >> 4 & 15, out);
    } else if (matches(op, 0xFF00, 0xBF00)) {
        out->kind = core->mainline ? INSTRUCTION_IT : INSTRUCTION_UNDEFINED;
        out->unit = UNIT_IT;
        out->traits = TRAIT_NO_FOLD;
    }
}

static void decode_narrow_multiply(uint32_t op, struct decoded *out)
{
    arithmetic(op & 7, out);
    out->traits = TRAIT_NO_FOLD;
}

static void decode_narrow(const struct core *core, uint32_t op, struct decoded *out)
{
    unsigned opcode = op >> 6 & 15;
    if (op < 0x2000)
        arithmetic(op & 7, out);
    else if (op < 0x4000 || matches(op, 0xF000, 0xA000))
        arithmetic(matches(op, 0xF800, 0x2800) ? NO_REGISTER : op >> 8 & 7, out);
    else if (matches(op, 0xFFC0, 0x4340))
        decode_narrow_multiply(op, out);
    else if (op < 0x4400) /* TST, CMP and CMN only set flags */
        arithmetic(opcode == 8 || opcode == 10 || opcode == 11 ? NO_REGISTER : op & 7, out);
    else if (op < 0x4800)
        decode_high_registers(op, out);
    else if (op < 0xA000)
        decode_narrow_transfer(op, out);
    else if (op < 0xC000)
        decode_miscellaneous(core, op, out);
    else if (op < 0xD000)
        transfer_list(op & 0x800, op >> 8 & 7, true, op & 0xFF, out);
    else if (matches(op, 0xFF00, 0xDF00))
        out->kind = INSTRUCTION_SVC;
    else
        out->traits =
            TRAIT_EARLY_BRANCH | TRAIT_NO_FOLD | (op < 0xE000 ? TRAIT_SPECULATES : TRAIT_JUMPS);
}

static void decode_floating_point(uint32_t op, uint32_t op2, struct decoded *out)
{
    bool is_double = op2 & 0x100;
    enum unit unit = op & 0x10 ? UNIT_LOAD_MANY : UNIT_STORE_MANY;
    if (matches(op, 0xFFE0, 0xEC40)) { /* VMOV of two core registers */
        out->cpi = 1;
    } else if (matches(op, 0xFF20, 0xED00)) { /* VLDR, VSTR */
        transfer(unit, op & 15, 1 + is_double, out);
    } else if (matches(op, 0xFE00, 0xEC00)) { /* VLDM, VSTM, VPUSH, VPOP */
        transfer(unit, op & 15, op2 & 0x3F, out);
    } else if (matches(op, 0xFF00, 0xEE00) && !(op2 & 0x10)) {
        unsigned opcode = op & 0xB0;
        bool square_root = matches(op, 0xBF, 0xB1) && matches(op2, 0xC0, 0xC0);
        if (opcode == 0x80 || square_root)
            out->cpi = is_double ? 29 : 13;
        else if (opcode == 0x00 || opcode == 0x10 || opcode == 0x90 || opcode == 0xA0)
            out->cpi = 2; /* multiply and accumulate */
    }
}

static void decode_dual_or_exclusive(uint32_t op, uint32_t op2, struct decoded *out)
{
    bool loads = op & 0x10;
    if (op & 0x120) { /* LDRD, STRD */
        transfer(loads ? UNIT_LOAD_MANY : UNIT_STORE_MANY, op & 15, 2, out);
        out->updates = op & 0x20 ? mask_of(op & 15) : 0;
        out->results = loads && out->updates ? mask_of(op2 >> 8 & 15) : 0;
    } else if (matches(op, 0xFFF0, 0xE8D0) && matches(op2, 0xE0, 0)) { /* TBB, TBH */
        transfer_one(true, REGISTER_PC, op & 15, op2 & 0x10 ? 2 : 1, out);
        add_index(op2 & 15, op2 >> 4 & 1, out);
        out->traits = TRAIT_JUMPS;
        out->cpi = 1;
    } else {
        transfer(loads ? UNIT_LOAD_MANY : UNIT_STORE_MANY, op & 15, 1, out);
        out->kind = loads ? INSTRUCTION_EXCLUSIVE : INSTRUCTION_PLAIN;
    }
}

static void decode_wide_transfer(uint32_t op, uint32_t op2, struct decoded *out)
{
    unsigned base = op & 15;
    transfer_one(op & 0x10, op2 >> 12, base, 1U << (op >> 5 & 3), out);
    if ((op & 0x80) || base == REGISTER_PC) {
        out->offset = op & 0x80 ? op2 : -op2;
    } else if (matches(op2, 0xFC0, 0)) {
        add_index(op2 & 15, op2 >> 4 & 3, out);
    } else {
        out->offset = !(op2 & 0x400) ? 0 : op2 & 0x200 ? op2 : -op2;
        out->updates = op2 & 0x100 ? mask_of(base) : 0;
    }
}

static void decode_multiply(const struct core *core, uint32_t op, uint32_t op2, struct decoded *out)
{
    bool slow = core == core_of_kind(CORE_M3);
    out->results = mask_of(op2 >> 8 & 15);
    if (matches(op, 0xFFD0, 0xFB90)) {
        out->kind = INSTRUCTION_DIVIDE;
    } else if (op & 0x80) {
        out->kind = slow ? INSTRUCTION_LONG_MULTIPLY : INSTRUCTION_PLAIN;
        out->results |= slow ? 0 : mask_of(op2 >> 12);
    } else {
        out->cpi = slow && op2 >> 12 != 15; /* MLA, MLS */
    }
}

static void decode_branch_or_control(uint32_t op, uint32_t op2, struct decoded *out)
{
    if (op2 & 0x5000) { /* B, BL */
        out->traits = TRAIT_EARLY_BRANCH | TRAIT_JUMPS;
    } else if (!matches(op, 0x380, 0x380)) {
        out->traits = TRAIT_EARLY_BRANCH | TRAIT_SPECULATES;
    } else if (matches(op, 0xFFE0, 0xF380)) { /* MSR */
        out->kind = INSTRUCTION_UNMASK;
        out->cpi = 1;
    } else if (op == 0xF3AF && matches(op2, 0xFF00, 0x8000)) {
        decode_hint(op2 & 0xFF, out);
    } else if (op == 0xF3BF && matches(op2, 0xFFF0, 0x8F60)) { /* ISB */
        out->traits = TRAIT_JUMPS;
    }
}

static void decode_wide(const struct core *core, uint32_t op, uint32_t op2, struct decoded *out)
{
    if (matches(op, 0xFE40, 0xE800))
        transfer_list(op & 0x10, op & 15, op & 0x20, op2, out);
    else if (matches(op, 0xFE40, 0xE840))
        decode_dual_or_exclusive(op, op2, out);
    else if (matches(op, 0xEC00, 0xEC00))
        decode_floating_point(op, op2, out);
    else if (matches(op, 0xFE00, 0xF800))
        decode_wide_transfer(op, op2, out);
    else if (matches(op, 0xFF00, 0xFB00))
        decode_multiply(core, op, op2, out);
    else if (matches(op, 0xF800, 0xF000) && (op2 & 0x8000))
        decode_branch_or_control(op, op2, out);
    else
        arithmetic(op2 >> 8 & 15, out);
}

struct decoded decode(const struct core *core, uint32_t code)
{
    uint32_t op = code & 0xFFFF;
    struct decoded out = {.size = op >= 0xE800 ? 4 : 2, .base = NO_REGISTER, .index = NO_REGISTER};
    if (out.size == 2)
        decode_narrow(core, op, &out);
    else
        decode_wide(core, op, code >> 16, &out);
    return out;
}

/* The decoder does not know yet that the condition will fail, so it still does its part. */
struct decoded decode_skipped(const struct decoded *is)
{
    unsigned speculates = is->traits & TRAIT_EARLY_BRANCH ? TRAIT_SPECULATES : 0;
    return (struct decoded){is->size,
                            .unit = UNIT_NOP,
                            .traits = (is->traits & (TRAIT_NO_FOLD | TRAIT_COMPARES)) | speculates,
                            .base = NO_REGISTER,
                            .index = NO_REGISTER,
                            .early_reads = is->beats ? is->early_reads : 0};
}
