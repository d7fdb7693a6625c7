#include <dwarf.h>
#include <stdlib.h>

#include "symbols/frame_data.h"
#include "unwind/frame_rule.h"

static bool take_base(Dwarf_Frame *frame, struct swo_frame_rule *rule)
{
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    if (dwarf_frame_cfa(frame, &ops, &count) != 0 || count != 1 || ops->atom != DW_OP_bregx ||
        ops->number >= SWO_SNAPSHOT_PC)
        return false;
    rule->base = (unsigned)ops->number;
    rule->offset = (uint32_t)ops->number2;
    return true;
}

/* libdw restates each rule as a location expression. */
static void take_register(Dwarf_Frame *frame, unsigned number, struct swo_frame_rule *rule)
{
    Dwarf_Op room[3], *ops = NULL;
    size_t count = 0;
    rule->registers[number].kept = SWO_KEPT_NOWHERE;
    if (dwarf_frame_register(frame, (int)number, room, &ops, &count) != 0)
        return;
    if (!count) {
        rule->registers[number].kept = ops ? SWO_KEPT_NOWHERE : SWO_KEPT_UNCHANGED;
        rule->outermost |= ops && number == SWO_SNAPSHOT_LR;
    } else if (ops->atom == DW_OP_call_frame_cfa &&
               (count == 1 || (count == 2 && ops[1].atom == DW_OP_plus_uconst))) {
        rule->registers[number].kept = SWO_KEPT_ON_STACK;
        rule->registers[number].at = count == 2 ? (uint32_t)ops[1].number : 0;
    } else if (count == 1 && ops->atom == DW_OP_regx && ops->number < SWO_SNAPSHOT_PC) {
        rule->registers[number].kept = SWO_KEPT_IN_REGISTER;
        rule->registers[number].at = (uint32_t)ops->number;
    }
}

bool swo_rule_from_dwarf(struct swo_symbols *symbols, uint32_t address, struct swo_frame_rule *rule)
{
    Dwarf_CFI *table = swo_symbols_frame_table(symbols, address);
    Dwarf_Frame *frame = NULL;
    if (!table || dwarf_cfi_addrframe(table, address, &frame) != 0)
        return false;
    *rule = SWO_ENTRY_RULE;
    bool found = take_base(frame, rule);
    for (unsigned number = 0; found && number < SWO_SNAPSHOT_PC; number++)
        take_register(frame, number, rule);
    free(frame);
    return found;
}
