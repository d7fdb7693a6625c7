#include "symbols/effect.h"

#include <capstone.h>

enum {
    SP = 1 << 13,
    LR = 1 << 14,
    PC = 1 << 15,
};

/* 0 for anything but a core register. */
static unsigned bit_of(unsigned reg)
{
    if (reg >= ARM_REG_R0 && reg <= ARM_REG_R12)
        return 1u << (reg - ARM_REG_R0);
    return reg == ARM_REG_SP ? SP : reg == ARM_REG_LR ? LR : reg == ARM_REG_PC ? PC : 0;
}

static unsigned operand_bit(const cs_arm *arm, int index)
{
    const cs_arm_op *operand = &arm->operands[index];
    return index < arm->op_count && operand->type == ARM_OP_REG ? bit_of(operand->reg) : 0;
}

static void take_list(const cs_arm *arm, int first, bool push, struct swo_effect *effect)
{
    for (int i = first; i < arm->op_count; i++) {
        int reg = arm->operands[i].reg, size = reg >= ARM_REG_D0 && reg <= ARM_REG_D31 ? 8 : 4;
        effect->sp_change += push ? -size : size;
        *(push ? &effect->pushed : &effect->popped) |= operand_bit(arm, i);
    }
}

/* "str r4, [sp, #-4]!" and "ldrd r4, r5, [sp], #8". False for other addressing. */
static bool take_indexed(const cs_arm *arm, int registers, bool store, struct swo_effect *effect)
{
    const cs_arm_op *memory = &arm->operands[registers], *after = memory + 1;
    bool post_indexed = arm->op_count > registers + 1 && after->type == ARM_OP_IMM;
    if (memory->type != ARM_OP_MEM || memory->mem.base != ARM_REG_SP ||
        !(arm->writeback || post_indexed))
        return false;
    effect->sp_change = post_indexed ? after->imm : memory->mem.disp;
    unsigned first = operand_bit(arm, 0), second = registers == 2 ? operand_bit(arm, 1) : 0;
    if (store != post_indexed && (!second || first < second))
        *(store ? &effect->pushed : &effect->popped) = first | second;
    return true;
}

/* Whether it moves SP by a constant. */
static bool take_stack(const cs_insn *decoded, struct swo_effect *effect)
{
    const cs_arm *arm = &decoded->detail->arm;
    const cs_arm_op *last = &arm->operands[arm->op_count ? arm->op_count - 1 : 0];
    unsigned id = decoded->id;
    switch (id) {
    case ARM_INS_PUSH:
    case ARM_INS_VPUSH:
    case ARM_INS_POP:
    case ARM_INS_VPOP:
        take_list(arm, 0, id == ARM_INS_PUSH || id == ARM_INS_VPUSH, effect);
        return true;
    case ARM_INS_STMDB:
    case ARM_INS_LDM:
        if (operand_bit(arm, 0) != SP || !arm->writeback)
            return false;
        take_list(arm, 1, id == ARM_INS_STMDB, effect);
        return true;
    case ARM_INS_STR:
    case ARM_INS_LDR:
        return take_indexed(arm, 1, id == ARM_INS_STR, effect);
    case ARM_INS_STRD:
    case ARM_INS_LDRD:
        return take_indexed(arm, 2, id == ARM_INS_STRD, effect);
    case ARM_INS_ADD:
    case ARM_INS_ADDW:
    case ARM_INS_SUB:
    case ARM_INS_SUBW:
        if (last->type != ARM_OP_IMM || operand_bit(arm, 0) != SP ||
            operand_bit(arm, arm->op_count - 2) != SP)
            return false;
        effect->sp_change = id == ARM_INS_ADD || id == ARM_INS_ADDW ? last->imm : -last->imm;
        return true;
    default:
        return false;
    }
}

static enum swo_flow flow_of(const cs_insn *decoded, const struct swo_effect *effect,
                             const struct swo_effect_history *history)
{
    const cs_arm *arm = &decoded->detail->arm;
    switch (decoded->id) {
    case ARM_INS_B:
    case ARM_INS_CBZ:
    case ARM_INS_CBNZ:
        return SWO_FLOW_BRANCH;
    case ARM_INS_BL:
        return SWO_FLOW_CALL;
    case ARM_INS_BLX:
        return SWO_FLOW_INDIRECT_CALL;
    case ARM_INS_BX: /* Thumb-1 cannot pop LR, so it returns through another register */
        return operand_bit(arm, 0) & (LR | history->popped) ? SWO_FLOW_RETURN
                                                            : SWO_FLOW_INDIRECT_BRANCH;
    case ARM_INS_TBB:
    case ARM_INS_TBH:
        return SWO_FLOW_TABLE;
    case ARM_INS_UDF:
    case ARM_INS_TRAP:
        return SWO_FLOW_STOP;
    default:
        break;
    }
    if (!((effect->written | effect->popped) & PC))
        return SWO_FLOW_NEXT;
    if (effect->popped & PC || operand_bit(arm, 1) == LR)
        return SWO_FLOW_RETURN;
    return decoded->id == ARM_INS_LDR && arm->operands[1].mem.index == ARM_REG_INVALID
               ? SWO_FLOW_INDIRECT_BRANCH
               : SWO_FLOW_TABLE;
}

static void take_constant(const cs_insn *decoded, struct swo_effect *effect,
                          struct swo_effect_history *history)
{
    const cs_arm *arm = &decoded->detail->arm;
    unsigned bit = operand_bit(arm, 0);
    if (!bit || arm->op_count != 2 || arm->operands[1].type != ARM_OP_IMM)
        return;
    uint16_t *low = &history->low_halves[__builtin_ctz(bit)];
    if (decoded->id == ARM_INS_MOVW)
        *low = (uint16_t)arm->operands[1].imm;
    else if (decoded->id == ARM_INS_MOVT)
        effect->constant = (uint32_t)arm->operands[1].imm << 16 | *low;
}

struct swo_effect swo_effect_of(uintptr_t capstone, const struct cs_insn *decoded,
                                struct swo_effect_history *history)
{
    const cs_arm *arm = &decoded->detail->arm;
    struct swo_effect effect = {0};
    cs_regs read, written;
    uint8_t read_count = 0, written_count = 0;
    cs_regs_access(capstone, decoded, read, &read_count, written, &written_count);
    for (size_t i = 0; i < written_count; i++)
        effect.written |= bit_of(written[i]);
    if (take_stack(decoded, &effect))
        effect.written &= effect.sp_change < 0 ? 0 : ~SP;

    effect.flow = flow_of(decoded, &effect, history);
    if (effect.flow == SWO_FLOW_BRANCH || effect.flow == SWO_FLOW_CALL)
        effect.target = (uint32_t)arm->operands[arm->op_count - 1].imm;
    if (swo_is_call(effect.flow))
        effect.written = LR;
    effect.conditional =
        decoded->id == ARM_INS_CBZ || decoded->id == ARM_INS_CBNZ ||
        (decoded->id != ARM_INS_IT && arm->cc != ARM_CC_AL && arm->cc != ARM_CC_INVALID);
    effect.padding = decoded->id == ARM_INS_NOP ||
                     (decoded->id == ARM_INS_MOV && operand_bit(arm, 0) == operand_bit(arm, 1));
    take_constant(decoded, &effect, history);
    history->popped =
        effect.flow == SWO_FLOW_NEXT ? (history->popped & ~effect.written) | effect.popped : 0;
    return effect;
}
