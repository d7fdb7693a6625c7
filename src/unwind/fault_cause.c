/* CFSR, HFSR and SFSR: Armv7-M ARM, B3.2.15 and B3.2.16; Armv8-M ARM, D1.2. */
#include "unwind/fault_cause.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/tally.h"
#include "chip/registers.h"
#include "symbols/frame_data.h"

#define MMARVALID (1u << 7)
#define BFARVALID (1u << 15)
#define SFARVALID (1u << 6)
#define IMPRECISERR (1u << 10)
#define PRECISERR (1u << 9)
#define DACCVIOL (1u << 1)
#define MSTKERR (1u << 4)
#define STKOF (1u << 20)
#define TASK_OVERFLOW_REACH (64u << 10) /* further down, the pointer is more likely corrupt */
#define SVCALL 11
#define PENDSV 14
#define RECURSION_DEPTH 8 /* equal return addresses that are worth a mention */

static const struct status_bit {
    uint32_t address;
    unsigned bit;
    const char *name;
    const char *meaning; /* NULL for one that adds nothing to the others */
} status_bits[] = {
    {SWO_CFSR, 0, "IACCVIOL", "jump to where no code may run"},
    {SWO_CFSR, 1, "DACCVIOL", "which the MPU forbids"},
    {SWO_CFSR, 3, "MUNSTKERR", "the MPU forbade reading the stack on return from an exception"},
    {SWO_CFSR, 4, "MSTKERR", "the MPU forbade writing the stack on entry to an exception"},
    {SWO_CFSR, 5, "MLSPERR", "the MPU forbade saving the floating-point registers"},
    {SWO_CFSR, 7, "MMARVALID", NULL},
    {SWO_CFSR, 8, "IBUSERR", "jump to where there is no memory"},
    {SWO_CFSR, 9, "PRECISERR", "where there is no memory"},
    {SWO_CFSR, 10, "IMPRECISERR",
     "a buffered write failed; the fault came later, so the PC is only near the write"},
    {SWO_CFSR, 11, "UNSTKERR", "the stack could not be read on return from an exception"},
    {SWO_CFSR, 12, "STKERR", "the stack could not be written on entry to an exception"},
    {SWO_CFSR, 13, "LSPERR", "the floating-point registers could not be saved"},
    {SWO_CFSR, 15, "BFARVALID", NULL},
    {SWO_CFSR, 16, "UNDEFINSTR", "an undefined instruction, as a trap or a panic leaves"},
    {SWO_CFSR, 17, "INVSTATE",
     "jump to an even address, as through a null or corrupt function pointer"},
    {SWO_CFSR, 18, "INVPC", "return from an exception with a bad EXC_RETURN or frame"},
    {SWO_CFSR, 19, "NOCP", "a floating-point instruction while the FPU is off or absent"},
    {SWO_CFSR, 20, "STKOF", NULL},
    {SWO_CFSR, 24, "UNALIGNED", "an unaligned access"},
    {SWO_CFSR, 25, "DIVBYZERO", "division by zero"},
    {SWO_HFSR, 1, "VECTTBL", "the vector table could not be read"},
    {SWO_HFSR, 30, "FORCED", NULL},
    {SWO_HFSR, 31, "DEBUGEVT", "a breakpoint with no debugger attached"},
    {SWO_SFSR, 0, "INVEP", "call of Secure code at no entry point"},
    {SWO_SFSR, 1, "INVIS", "the integrity signature on the stack is wrong"},
    {SWO_SFSR, 2, "INVER", "return from an exception into the wrong security state"},
    {SWO_SFSR, 3, "AUVIOL", "Non-secure access to Secure memory"},
    {SWO_SFSR, 4, "INVTRAN", "branch into Non-secure code without BXNS or BLXNS"},
    {SWO_SFSR, 5, "LSPERR", "the floating-point registers could not be saved"},
    {SWO_SFSR, 6, "SFARVALID", NULL},
    {SWO_SFSR, 7, "LSERR", "an error in the lazy saving of floating-point registers"},
};

/* 0 for one that this core lacks. */
static uint32_t register_at(const struct swo_fault_scene *scene, uint32_t address)
{
    uint32_t word = 0;
    swo_snapshot_word(scene->snapshot, address, &word);
    return word;
}

static const char *separator(const struct swo_buffer *text)
{
    return text->size ? "; " : "";
}

static const char *instruction_text(const struct swo_fault_scene *scene)
{
    const struct swo_instruction *instruction =
        scene->faulting ? swo_calls_instruction_at(scene->calls, scene->faulting->address) : NULL;
    return instruction ? instruction->text : "";
}

/* "read", "write", or NULL if the instruction is neither or unknown. */
static const char *access_of(const struct swo_fault_scene *scene)
{
    const char *text = instruction_text(scene);
    text += text[0] == 'v';
    if (!strncmp(text, "ld", 2) || !strncmp(text, "pop", 3))
        return "read";
    return !strncmp(text, "st", 2) || !strncmp(text, "push", 4) ? "write" : NULL;
}

static void explain_access(const struct swo_fault_scene *scene, const char *meaning,
                           uint32_t address_register, uint32_t valid, struct swo_buffer *text)
{
    const char *access = access_of(scene);
    uint32_t address = register_at(scene, address_register);
    swo_buffer_printf(text, "%s%s %s ", separator(text), access ? access : "access",
                      access && access[0] == 'r' ? "of" : "to");
    if (register_at(scene, SWO_CFSR) & valid)
        swo_buffer_printf(text, "0x%08X, %s", address, meaning);
    else
        swo_buffer_printf(text, "an unknown address, %s", meaning);
}

/* The length of the variable's own name, without the member or index. */
static size_t variable_at(struct swo_symbols *symbols, uint32_t address, const char **name)
{
    struct swo_variable variable = {.name = ""};
    swo_symbols_variable_at(symbols, address, &variable);
    *name = variable.name;
    return strcspn(variable.name, ".[");
}

/* The block that was read for a stack pointer, if memory begins only above that. */
static const struct swo_memory_block *block_above(const struct swo_snapshot *snapshot, uint32_t sp)
{
    uint32_t word = 0;
    for (size_t i = 0; sp && i < snapshot->block_count; i++)
        if (snapshot->blocks[i].address - sp <= SWO_OVERFLOW_REACH &&
            !swo_snapshot_word(snapshot, sp, &word))
            return &snapshot->blocks[i];
    return NULL;
}

/* With no frame to start from, repeated return addresses still show runaway recursion. */
static void name_recursion(const struct swo_fault_scene *scene,
                           const struct swo_memory_block *block, struct swo_buffer *text)
{
    struct swo_tally returns = {0};
    uint32_t commonest = 0, word = 0;
    for (uint32_t at = 0; at < block->size; at += 4) {
        const struct swo_instruction *call =
            swo_snapshot_word(scene->snapshot, block->address + at, &word) && word & 1
                ? swo_calls_instruction_at(scene->calls, word - 3)
                : NULL;
        if (!call || !swo_is_call(call->effect.flow))
            continue;
        swo_tally_add(&returns, call->address, 1);
        if (swo_tally_get(&returns, call->address) > swo_tally_get(&returns, commonest))
            commonest = call->address;
    }
    if (swo_tally_get(&returns, commonest) >= RECURSION_DEPTH)
        swo_buffer_printf(text, "; its last %u bytes hold %u calls made by %s", block->size,
                          (unsigned)swo_tally_get(&returns, commonest),
                          swo_symbols_function_at(scene->symbols, commonest)->name);
    swo_tally_free(&returns);
}

/* A stack that has left its own variable, or the free RAM, for another variable. */
static bool explain_overrun(const struct swo_fault_scene *scene, struct swo_buffer *text)
{
    const struct swo_stack_entry *faulting = scene->faulting, *base = faulting;
    if (!faulting)
        return false;
    while (base + 1 < scene->stack->entries + scene->stack->count &&
           base[1].kind != SWO_ENTRY_INTERRUPTED && base[1].kind != SWO_ENTRY_DERIVED)
        base++;
    bool on_main = faulting->frame != scene->snapshot->registers[SWO_SNAPSHOT_PSP];
    uint32_t top = on_main ? swo_symbols_vector(scene->symbols, 0) - 4 : base->sp;
    const char *victim = NULL, *own = NULL;
    size_t length = variable_at(scene->symbols, faulting->frame, &victim);
    size_t own_length = variable_at(scene->symbols, top, &own);
    /* Firmware may move its main stack to a variable that says so. */
    if (!length || top < faulting->frame ||
        (length == own_length && !strncmp(victim, own, length)) ||
        (on_main && strcasestr(victim, "stack")))
        return false;
    swo_buffer_printf(text, "stack overflow: the stack has grown down to 0x%08X, into %.*s",
                      faulting->frame, (int)length, victim);
    return true;
}

static bool is_switching(const struct swo_fault_scene *scene)
{
    uint32_t xpsr = 0;
    if (scene->faulting)
        swo_snapshot_word(scene->snapshot, scene->faulting->frame + 7 * 4, &xpsr);
    return (xpsr & SWO_IPSR_MASK) == PENDSV || (xpsr & SWO_IPSR_MASK) == SVCALL;
}

static bool explain_task_overflow(const struct swo_fault_scene *scene, struct swo_buffer *text)
{
    const struct swo_task_block *task = scene->task;
    uint32_t sp = scene->snapshot->registers[SWO_SNAPSHOT_PSP];
    if (!task || !sp || sp >= task->stack || task->stack - sp > TASK_OVERFLOW_REACH)
        return false;
    /* While the kernel switches, the stack may be the last task's. */
    if (is_switching(scene))
        return false;
    swo_buffer_printf(text, "stack overflow: task %s has grown %u bytes past its stack", task->name,
                      task->stack - sp);
    if (task->stack_size)
        swo_buffer_printf(text, " of %u", task->stack_size);
    const struct swo_memory_block *block = block_above(scene->snapshot, sp);
    if (block && !scene->faulting)
        name_recursion(scene, block, text);
    return true;
}

static bool explain_overflow(const struct swo_fault_scene *scene, struct swo_buffer *text)
{
    uint32_t cfsr = register_at(scene, SWO_CFSR);
    if (explain_task_overflow(scene, text))
        return true;
    for (unsigned number = SWO_SNAPSHOT_MSP; number <= SWO_SNAPSHOT_PSP; number++) {
        uint32_t sp = scene->snapshot->registers[number];
        const struct swo_memory_block *block = block_above(scene->snapshot, sp);
        if (!block || scene->faulting)
            continue;
        swo_buffer_printf(text, "stack overflow: the %s stack has grown down to 0x%08X, below RAM",
                          number == SWO_SNAPSHOT_MSP ? "main" : "process", sp);
        name_recursion(scene, block, text);
        return true;
    }
    if (cfsr & (STKOF | MSTKERR))
        swo_buffer_printf(text, "stack overflow: the stack has reached %s",
                          cfsr & STKOF ? "its limit register" : "memory that the MPU guards");
    return cfsr & (STKOF | MSTKERR) || explain_overrun(scene, text);
}

/* Armv6-M and Armv8-M Baseline have no status registers, and a handler may have cleared them. */
static const char *explain_by_instruction(const struct swo_fault_scene *scene)
{
    const char *text = instruction_text(scene), *access = access_of(scene);
    if (!scene->faulting)
        return "the core does not record why";
    if (swo_symbols_have_elf(scene->symbols) && !text[0])
        return "jump to an address outside the ELF's code";
    if (!strncmp(text, "udf", 3) || !strncmp(text, "trap", 4))
        return "an undefined instruction, as a trap or a panic leaves";
    if (!strncmp(text, "svc", 3) || !strncmp(text, "bkpt", 4))
        return "an SVC or a breakpoint that could not be taken";
    if (!access)
        return "the core does not record why";
    return access[0] == 'r'
               ? "a read failed: its address is unaligned, forbidden, or has no memory"
               : "a write failed: its address is unaligned, forbidden, or has no memory";
}

static double fault_address(const struct swo_fault_scene *scene)
{
    uint32_t cfsr = register_at(scene, SWO_CFSR);
    if (cfsr & (BFARVALID | MMARVALID))
        return register_at(scene, cfsr & BFARVALID ? SWO_BFAR : SWO_MMFAR);
    return register_at(scene, SWO_SFSR) & SFARVALID ? (double)register_at(scene, SWO_SFAR) : NAN;
}

void swo_fault_explain(const struct swo_fault_scene *scene, json_t *fault)
{
    struct swo_buffer text = {0};
    bool overflow = explain_overflow(scene, &text);
    json_t *causes = swo_json_add_array(fault, "causes");
    for (const struct status_bit *bit = status_bits; bit < status_bits + SWO_COUNT(status_bits);
         bit++) {
        uint32_t mask = 1u << bit->bit, in_cfsr = bit->address == SWO_CFSR ? mask : 0;
        if (!(register_at(scene, bit->address) & mask))
            continue;
        json_array_append_new(causes, json_string(bit->name));
        if (in_cfsr == PRECISERR)
            explain_access(scene, bit->meaning, SWO_BFAR, BFARVALID, &text);
        else if (in_cfsr == DACCVIOL)
            explain_access(scene, bit->meaning, SWO_MMFAR, MMARVALID, &text);
        else if (bit->meaning)
            swo_buffer_printf(&text, "%s%s", separator(&text), bit->meaning);
    }
    if (!text.size)
        swo_buffer_printf(&text, "%s", explain_by_instruction(scene));
    if (scene->locked_up) {
        json_array_append_new(causes, json_string("S_LOCKUP"));
        swo_buffer_printf(&text, "; the core locked up, since no handler could take a fault");
    }
    swo_json_set_text(fault, "explanation", swo_buffer_text(&text));
    swo_json_set_number(fault, "address", fault_address(scene));
    swo_json_set_bool(fault, "imprecise", register_at(scene, SWO_CFSR) & IMPRECISERR);
    swo_json_set_bool(fault, "stack_overflow", overflow);
    swo_buffer_free(&text);
}
