/* Encodings: Armv7-M ARM, chapter A5. Cycles: the Cortex-M3 and M4 TRMs' timing tables. */
#include "decode.h"

static bool matches(uint32_t halfword, uint32_t mask, uint32_t value)
{
    return (halfword & mask) == value;
}

static void arithmetic(struct decoded *out)
{
    out->offers |= OVERLAP_DUAL;
    out->wants |= OVERLAP_DUAL;
}

static void load(struct decoded *out)
{
    out->lsu = 1;
    out->offers |= OVERLAP_LOAD | OVERLAP_DUAL;
    out->wants |= OVERLAP_LOAD;
}

/* A store with an immediate offset goes through the write buffer, where the core has one. */
static void store(const struct core *core, bool register_offset, struct decoded *out)
{
    out->lsu = register_offset || !core->mainline;
    out->wants |= out->lsu ? OVERLAP_LOAD : 0;
}

static uint8_t hint_kind(unsigned hint)
{
    return hint >= 1 && hint <= 4 ? INSTRUCTION_YIELD + hint - 1 : INSTRUCTION_PLAIN;
}

static void decode_narrow(const struct core *core, uint32_t op, struct decoded *out)
{
    out->offers = OVERLAP_IT;
    if (matches(op, 0xF800, 0x4800)) {
        load(out);
        out->literal = true;
    } else if (matches(op, 0xF000, 0x5000)) {
        if ((op >> 9 & 7) >= 3)
            load(out);
        else
            store(core, true, out);
    } else if (op >= 0x6000 && op < 0xA000) {
        if (op & 0x800)
            load(out);
        else
            store(core, false, out);
    } else if (matches(op, 0xF600, 0xB400)) { /* PUSH, POP */
        out->lsu = __builtin_popcount(op & 0x1FF);
    } else if (matches(op, 0xF000, 0xC000)) { /* STM, LDM */
        out->lsu = __builtin_popcount(op & 0xFF);
    } else if (matches(op, 0xFFE0, 0xB660)) {
        out->kind = INSTRUCTION_UNMASK;
    } else if (matches(op, 0xFF00, 0xBE00)) {
        out->kind = INSTRUCTION_BKPT;
    } else if (matches(op, 0xFF0F, 0xBF00)) {
        out->kind = hint_kind(op >> 4 & 15);
    } else if (matches(op, 0xFF00, 0xBF00)) {
        out->kind = core->mainline ? INSTRUCTION_IT : INSTRUCTION_UNDEFINED;
        out->offers = 0;
        out->wants = OVERLAP_IT;
    } else if (matches(op, 0xFF00, 0xDF00)) {
        out->kind = INSTRUCTION_SVC;
    } else if (op < 0x4700 || matches(op, 0xF000, 0xA000)) {
        arithmetic(out);
    }
}

static void decode_floating_point(uint32_t op, uint32_t op2, struct decoded *out)
{
    bool is_double = op2 & 0x100;
    if (matches(op, 0xFFE0, 0xEC40)) { /* VMOV of two core registers */
        out->cpi = 1;
    } else if (matches(op, 0xFF20, 0xED00)) { /* VLDR, VSTR */
        out->lsu = 1 + is_double;
        out->literal = (op & 15) == 15;
    } else if (matches(op, 0xFE00, 0xEC00)) { /* VLDM, VSTM, VPUSH, VPOP */
        out->lsu = op2 & 0x3F;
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
    if (op & 0x120) { /* LDRD, STRD */
        out->lsu = 2;
        out->literal = (op & 15) == 15;
    } else if (matches(op, 0xFFF0, 0xE8D0) && matches(op2, 0xE0, 0)) { /* TBB, TBH */
        out->lsu = 1;
        out->cpi = 1;
        out->literal = true;
    } else {
        out->lsu = 1;
        out->kind = op & 0x10 ? INSTRUCTION_EXCLUSIVE : INSTRUCTION_PLAIN;
    }
}

static void decode_wide(const struct core *core, uint32_t op, uint32_t op2, struct decoded *out)
{
    bool slow_multiplier = core == core_of_kind(CORE_M3);
    if (matches(op, 0xFE40, 0xE800)) { /* LDM, STM */
        out->lsu = __builtin_popcount(op2);
    } else if (matches(op, 0xFE40, 0xE840)) {
        decode_dual_or_exclusive(op, op2, out);
    } else if (matches(op, 0xEC00, 0xEC00)) {
        decode_floating_point(op, op2, out);
    } else if (matches(op, 0xFE10, 0xF810)) {
        load(out);
        out->literal = (op & 15) == 15;
    } else if (matches(op, 0xFF10, 0xF800)) {
        store(core, !(op & 0x80) && matches(op2, 0xFC0, 0), out);
    } else if (matches(op, 0xFFD0, 0xFB90)) {
        out->kind = INSTRUCTION_DIVIDE;
    } else if (matches(op, 0xFF80, 0xFB80)) { /* long multiply */
        out->cpi = slow_multiplier ? (op & 0x40 ? 4 : 3) : 0;
    } else if (matches(op, 0xFF80, 0xFB00)) { /* MUL, MLA, MLS */
        out->cpi = slow_multiplier && op2 >> 12 != 15;
    } else if (matches(op, 0xF800, 0xF000) && (op2 & 0x8000)) { /* branches and control */
        if (matches(op, 0xFFE0, 0xF380) && matches(op2, 0xD000, 0x8000)) {
            out->kind = INSTRUCTION_UNMASK;
            out->cpi = 1;
        } else if (op == 0xF3AF && matches(op2, 0xFF00, 0x8000)) {
            out->kind = hint_kind(op2 & 0xFF);
        } else if (op == 0xF3BF && matches(op2, 0xFFF0, 0x8F60)) { /* ISB */
            out->cpi = core->refill;
        }
    } else {
        arithmetic(out);
    }
}

struct decoded decode(const struct core *core, uint32_t code)
{
    uint32_t op = code & 0xFFFF;
    struct decoded out = {.size = op >= 0xE800 ? 4 : 2};
    if (out.size == 2)
        decode_narrow(core, op, &out);
    else
        decode_wide(core, op, code >> 16, &out);
    if (!core->dual_issue)
        out.wants &= ~OVERLAP_DUAL;
    if (!core->mainline)
        out.wants = 0;
    return out;
}

/* The divider stops early: 2 to 12 cycles, by the length of the quotient. */
unsigned decode_divide_cycles(uint32_t code, uint32_t dividend, uint32_t divisor)
{
    if (!(code & 0x20)) {
        dividend = dividend >> 31 ? -dividend : dividend;
        divisor = divisor >> 31 ? -divisor : divisor;
    }
    if (divisor == 0 || dividend < divisor)
        return 1;
    return 1 + (unsigned)(__builtin_clz(divisor) - __builtin_clz(dividend) + 1) / 3;
}
