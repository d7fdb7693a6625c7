#include "unwind/unwind.h"

#include <string.h>

#include "base/alloc.h"
#include "base/tally.h"
#include "chip/registers.h"
#include "symbols/frame_data.h"
#include "unwind/frame_rule.h"
#include "wire/packet.h"

/* EXC_RETURN and the exception frame (Armv7-M ARM, B1.5.6 to B1.5.8; Armv8-M ARM, B3.19). */
#define EXC_RETURN_PREFIX 0xffffff80u
#define EXC_RETURN_ES (1u << 0)
#define EXC_RETURN_SPSEL (1u << 2)
#define EXC_RETURN_THREAD (1u << 3)
#define EXC_RETURN_BASIC (1u << 4)
#define EXC_RETURN_DCRS (1u << 5)
#define EXC_RETURN_S (1u << 6)
#define FNC_RETURN_PREFIX 0xfeu
#define LR_AT_RESET 0xffffffffu
#define XPSR_PADDED (1u << 9)
#define XPSR_THUMB (1u << 24)
#define XPSR_RESERVED 0x00c00000u
#define FPCCR_LSPACT (1u << 0)
#define FRAME_PC 24
#define BASIC_FRAME_BYTES 32
#define FP_FRAME_BYTES 104
#define CALLEE_FRAME_BYTES 40

#define CALLER_SAVED (0xfu | 1u << 12 | 1u << SWO_SNAPSHOT_LR)

struct known_rule {
    bool found;
    struct swo_frame_rule rule;
};

struct swo_unwinder {
    struct swo_symbols *symbols;
    struct swo_calls *calls;
    struct swo_tally places; /* an address: its place in `rules`, from 1 */
    struct known_rule *rules;
    size_t rule_count, rule_capacity;
};

struct stack_walk {
    struct swo_unwinder *unwinder;
    struct swo_snapshot state; /* the registers are those of the last entry */
    struct swo_stack *stack;
    enum swo_unwind_reach reach;
};

const char *swo_stack_end_name(enum swo_stack_end end)
{
    static const char *const names[] = {
        [SWO_STACK_COMPLETE] = "",
        [SWO_STACK_NO_CODE] = "(callers unknown: the code is not in the ELF)",
        [SWO_STACK_NO_RULE] = "(callers unknown: no frame data)",
        [SWO_STACK_NOT_READ] = "(callers unknown: the stack was not read this far)",
        [SWO_STACK_NOT_KEPT] = "(callers unknown: the return address was not kept)",
        [SWO_STACK_CORRUPT] = "(callers unknown: the stack is corrupt)",
        [SWO_STACK_OTHER_SECURITY] = "(callers unknown: in the other security state)",
        [SWO_STACK_TOO_DEEP] = "(callers unknown: too deep)",
        [SWO_STACK_SEVERAL_CALLERS] = "(callers unknown)",
    };
    return names[end];
}

const char *swo_stack_entry_kind_name(enum swo_stack_entry_kind kind)
{
    static const char *const names[] = {"running",   "interrupted", "call",
                                        "tail call", "derived",     "unknown"};
    return names[kind];
}

size_t swo_stack_entry_frames(struct swo_symbols *symbols, const struct swo_stack_entry *entry,
                              struct swo_frame frames[SWO_FRAME_LIMIT])
{
    bool gap = entry->kind == SWO_ENTRY_GAP;
    frames[0] = (struct swo_frame){.function = gap ? "(unknown tail calls)" : NULL};
    size_t count = gap ? 0 : swo_symbols_frames_at(symbols, entry->address, frames);
    return SWO_MAX(count, 1);
}

struct swo_unwinder *swo_unwinder_create(struct swo_symbols *symbols)
{
    struct swo_unwinder *unwinder = swo_alloc(1, sizeof *unwinder);
    unwinder->symbols = symbols;
    unwinder->calls = swo_calls_create(symbols);
    return unwinder;
}

void swo_unwinder_destroy(struct swo_unwinder *unwinder)
{
    swo_calls_destroy(unwinder->calls);
    swo_tally_free(&unwinder->places);
    free(unwinder->rules);
    free(unwinder);
}

struct swo_calls *swo_unwinder_calls(struct swo_unwinder *unwinder)
{
    return unwinder->calls;
}

static bool find_rule(struct swo_unwinder *unwinder, const struct swo_function *function,
                      uint32_t address, struct swo_frame_rule *rule)
{
    size_t count = 0;
    const struct swo_instruction *code = swo_calls_code(unwinder->calls, function, &count);
    const struct swo_instruction *here = swo_calls_instruction_at(unwinder->calls, address);
    struct swo_frame_rule coded;
    bool has_coded = swo_rule_from_code(code, count, address, &coded);
    if (swo_rule_from_dwarf(unwinder->symbols, address, rule)) {
        /* Frame data knows nothing of the pushes in inline assembly, nor, from clang and for
         * Thumb-1, of an epilogue. Where the instructions disagree, they are what ran. */
        if (has_coded && !rule->outermost &&
            (rule->base != SWO_SNAPSHOT_SP || rule->offset != coded.offset))
            *rule = coded;
        return true;
    }
    bool calls = here && (swo_is_call(here->effect.flow));
    if ((calls || !has_coded) && swo_rule_from_exidx(unwinder->symbols, address, rule))
        return true;
    *rule = coded;
    return has_coded;
}

static struct known_rule rule_at(struct swo_unwinder *unwinder, const struct swo_function *function,
                                 uint32_t address)
{
    size_t place = swo_tally_get(&unwinder->places, address);
    if (!place) {
        place = ++unwinder->rule_count;
        unwinder->rules =
            swo_grow(unwinder->rules, &unwinder->rule_capacity, place, sizeof *unwinder->rules);
        struct known_rule *added = &unwinder->rules[place - 1];
        added->found = find_rule(unwinder, function, address, &added->rule);
        swo_tally_add(&unwinder->places, address, place);
    }
    return unwinder->rules[place - 1];
}

/* Returns false, for the walk to stop. */
static bool end_with(struct swo_stack *stack, enum swo_stack_end end)
{
    stack->end = end;
    return false;
}

static bool add_entry(struct swo_stack *stack, struct swo_stack_entry entry)
{
    if (stack->count == SWO_STACK_LIMIT)
        return end_with(stack, SWO_STACK_TOO_DEEP);
    stack->entries[stack->count++] = entry;
    return true;
}

static bool add_tail_calls(struct swo_stack *stack, struct swo_tail_calls tail)
{
    bool room = tail.route != SWO_ROUTE_SEVERAL ||
                add_entry(stack, (struct swo_stack_entry){.kind = SWO_ENTRY_GAP});
    while (room && tail.count)
        room = add_entry(stack, (struct swo_stack_entry){.kind = SWO_ENTRY_TAIL_CALL,
                                                         .address = tail.sites[--tail.count]});
    return room;
}

/* A thread's first function has no return address, or one that was made up for it. */
static bool starts_thread(struct swo_symbols *symbols, const struct swo_function *function)
{
    static const char *const entries[] = {"z_thread_entry", "_tx_thread_shell_entry",
                                          "osThreadEntry"};
    for (size_t i = 0; i < SWO_COUNT(entries); i++)
        if (strcmp(function->linkage, entries[i]) == 0)
            return true;
    return function->address == (swo_symbols_vector(symbols, 1) & ~1u);
}

/* Turns the registers into the caller's, with the return address in LR. */
static bool restore_registers(struct stack_walk *walk, const struct swo_frame_rule *rule)
{
    const struct swo_snapshot callee = walk->state;
    uint32_t sp = callee.registers[rule->base] + rule->offset;
    walk->stack->lacked_register = !swo_snapshot_has(&callee, rule->base);
    if (walk->stack->lacked_register)
        return end_with(walk->stack, SWO_STACK_NOT_READ);
    if (sp < callee.registers[SWO_SNAPSHOT_SP] || sp % 4)
        return end_with(walk->stack, SWO_STACK_CORRUPT);
    for (unsigned number = 0; number < SWO_SNAPSHOT_PC; number++) {
        enum swo_kept kept = rule->registers[number].kept;
        uint32_t at = rule->registers[number].at, word = 0;
        unsigned holder = kept == SWO_KEPT_IN_REGISTER ? at : number;
        walk->state.known &= ~(1u << number);
        if (kept == SWO_KEPT_ON_STACK && swo_snapshot_word(&callee, sp + at, &word))
            swo_snapshot_set(&walk->state, number, word);
        else if (kept != SWO_KEPT_ON_STACK && kept != SWO_KEPT_NOWHERE &&
                 swo_snapshot_has(&callee, holder))
            swo_snapshot_set(&walk->state, number, callee.registers[holder]);
    }
    swo_snapshot_set(&walk->state, SWO_SNAPSHOT_SP, sp);
    bool stacked = rule->registers[SWO_SNAPSHOT_LR].kept == SWO_KEPT_ON_STACK;
    return swo_snapshot_has(&walk->state, SWO_SNAPSHOT_LR) ||
           end_with(walk->stack, stacked ? SWO_STACK_NOT_READ : SWO_STACK_NOT_KEPT);
}

static bool pop_exception_frame(struct stack_walk *walk, uint32_t exc_return)
{
    static const unsigned stacked[] = {
        0, 1, 2, 3, 12, SWO_SNAPSHOT_LR, SWO_SNAPSHOT_PC, SWO_SNAPSHOT_XPSR};
    struct swo_snapshot *state = &walk->state;
    unsigned exception = state->registers[SWO_SNAPSHOT_XPSR] & SWO_IPSR_MASK;
    bool thread = exc_return & EXC_RETURN_THREAD;
    unsigned pointer = thread && exc_return & EXC_RETURN_SPSEL ? SWO_SNAPSHOT_PSP : SWO_SNAPSHOT_SP;
    if (!(exc_return & EXC_RETURN_S) != !(exc_return & EXC_RETURN_ES))
        return end_with(walk->stack, SWO_STACK_OTHER_SECURITY);

    uint32_t sp =
        state->registers[pointer] + (exc_return & EXC_RETURN_DCRS ? 0 : CALLEE_FRAME_BYTES);
    for (unsigned i = 0; i < SWO_COUNT(stacked); i++) {
        uint32_t word = 0;
        if (!swo_snapshot_has(state, pointer) || !swo_snapshot_word(state, sp + 4 * i, &word))
            return end_with(walk->stack, SWO_STACK_NOT_READ);
        swo_snapshot_set(state, stacked[i], word);
    }
    uint32_t xpsr = state->registers[SWO_SNAPSHOT_XPSR];
    if (thread != !(xpsr & SWO_IPSR_MASK))
        return end_with(walk->stack, SWO_STACK_CORRUPT);
    uint32_t frame = sp;
    sp += (exc_return & EXC_RETURN_BASIC ? BASIC_FRAME_BYTES : FP_FRAME_BYTES) +
          (xpsr & XPSR_PADDED ? 4 : 0);
    swo_snapshot_set(state, SWO_SNAPSHOT_SP, sp);
    return add_entry(walk->stack, (struct swo_stack_entry){SWO_ENTRY_INTERRUPTED,
                                                           state->registers[SWO_SNAPSHOT_PC] & ~1u,
                                                           sp, exception, frame});
}

static bool return_from_exception(struct stack_walk *walk, const struct swo_function *function,
                                  uint32_t exc_return)
{
    struct swo_symbols *symbols = walk->unwinder->symbols;
    unsigned exception = walk->state.registers[SWO_SNAPSHOT_XPSR] & SWO_IPSR_MASK;
    if (!exception && swo_snapshot_has(&walk->state, SWO_SNAPSHOT_XPSR))
        return end_with(walk->stack, SWO_STACK_CORRUPT);
    uint32_t vector = exception ? swo_symbols_vector(symbols, exception) : 0;
    const struct swo_function *handler =
        vector ? swo_symbols_function_at(symbols, vector & ~1u) : NULL;
    if (handler && function &&
        !add_tail_calls(walk->stack, swo_calls_route(walk->unwinder->calls, handler, function)))
        return false;
    return walk->reach == SWO_UNWIND_CALLERS ? end_with(walk->stack, SWO_STACK_COMPLETE)
                                             : pop_exception_frame(walk, exc_return);
}

/* The xPSR of what looks like an exception frame at `sp`; else 0. */
static uint32_t stacked_xpsr(struct stack_walk *walk, uint32_t sp)
{
    uint32_t pc = 0, xpsr = 0;
    bool plausible = swo_snapshot_word(&walk->state, sp + FRAME_PC, &pc) &&
                     swo_snapshot_word(&walk->state, sp + FRAME_PC + 4, &xpsr) &&
                     (xpsr & (XPSR_THUMB | XPSR_RESERVED)) == XPSR_THUMB && pc % 2 == 0 &&
                     swo_symbols_fit(walk->unwinder->symbols, pc) == SWO_FITS;
    return plausible ? xpsr : 0;
}

/* A fault handler that never returns need not keep EXC_RETURN. Its frame is then on top of one of
 * the two stacks, and is taken only if they leave no doubt which. */
static bool find_fault_frame(struct stack_walk *walk, const struct swo_function *function)
{
    const uint32_t *registers = walk->state.registers;
    unsigned exception = registers[SWO_SNAPSHOT_XPSR] & SWO_IPSR_MASK;
    if (!swo_exception_is_fault(exception) || walk->reach != SWO_UNWIND_EXCEPTIONS ||
        (swo_symbols_vector(walk->unwinder->symbols, exception) & ~1u) != function->address)
        return end_with(walk->stack, SWO_STACK_NOT_KEPT);
    uint32_t on_main = stacked_xpsr(walk, registers[SWO_SNAPSHOT_SP]);
    bool from_handler = on_main & SWO_IPSR_MASK;
    bool on_process = !from_handler && stacked_xpsr(walk, registers[SWO_SNAPSHOT_PSP]);
    if (!on_main == !on_process)
        return end_with(walk->stack, SWO_STACK_NOT_KEPT);
    uint32_t frame = registers[on_process ? SWO_SNAPSHOT_PSP : SWO_SNAPSHOT_SP], control = 0,
             fp = 0;
    swo_snapshot_word(&walk->state, SWO_FPCCR, &control);
    swo_snapshot_word(&walk->state, SWO_FPCAR, &fp);
    bool extended = control & FPCCR_LSPACT && fp == frame + BASIC_FRAME_BYTES;
    return pop_exception_frame(walk, ~((on_process ? 0 : EXC_RETURN_SPSEL) |
                                       (from_handler ? EXC_RETURN_THREAD : 0) |
                                       (extended ? EXC_RETURN_BASIC : 0)));
}

static bool return_from_call(struct stack_walk *walk, const struct swo_function *function,
                             uint32_t link)
{
    struct swo_symbols *symbols = walk->unwinder->symbols;
    uint32_t address = link & ~1u;
    const struct swo_instruction *call =
        link & 1 ? swo_calls_instruction_at(walk->unwinder->calls, address - 2) : NULL;
    enum swo_flow flow =
        call && call->address + call->size == address ? call->effect.flow : SWO_FLOW_NEXT;
    const struct swo_function *after = swo_symbols_function_at(symbols, address);
    const struct swo_function *callee =
        flow == SWO_FLOW_CALL ? swo_symbols_function_at(symbols, call->effect.target) : NULL;
    struct swo_tail_calls tail = {.route = flow == SWO_FLOW_INDIRECT_CALL};
    if (callee)
        tail = swo_calls_route(walk->unwinder->calls, callee, function);

    if (tail.route == SWO_ROUTE_NONE) {
        /* A kernel has a task "return" to nothing, or to the start of a function that ends it. */
        bool in_thread = !(walk->state.registers[SWO_SNAPSHOT_XPSR] & SWO_IPSR_MASK);
        if (function && in_thread && (!link || (after && after->address == address)))
            return end_with(walk->stack, SWO_STACK_COMPLETE);
        return end_with(walk->stack, function ? SWO_STACK_CORRUPT : SWO_STACK_NO_CODE);
    }
    walk->state.known &= ~CALLER_SAVED;
    return add_tail_calls(walk->stack, tail) &&
           add_entry(walk->stack,
                     (struct swo_stack_entry){.kind = SWO_ENTRY_CALL,
                                              .address = call->address,
                                              .sp = walk->state.registers[SWO_SNAPSHOT_SP]});
}

/* A function that never returns may make calls without saving LR, which is then no caller's. */
static bool is_own_call(struct swo_unwinder *unwinder, const struct swo_function *function,
                        uint32_t link)
{
    const struct swo_instruction *call = swo_calls_instruction_at(unwinder->calls, link - 3);
    return call && swo_symbols_function_at(unwinder->symbols, call->address) == function &&
           rule_at(unwinder, function, call->address).rule.registers[SWO_SNAPSHOT_LR].kept !=
               SWO_KEPT_ON_STACK;
}

/* Adds the caller of the last entry. False at the end of the stack. */
static bool step(struct stack_walk *walk)
{
    struct swo_unwinder *unwinder = walk->unwinder;
    const struct swo_stack_entry *last = &walk->stack->entries[walk->stack->count - 1];
    const struct swo_function *function = swo_symbols_function_at(unwinder->symbols, last->address);
    /* A jump to nowhere pushes nothing, so LR still tells who made it. */
    struct known_rule known = {true, SWO_ENTRY_RULE};
    if (function)
        known = rule_at(unwinder, function, last->address);
    if (function && (starts_thread(unwinder->symbols, function) || known.rule.outermost))
        return end_with(walk->stack, SWO_STACK_COMPLETE);
    if (!known.found)
        return end_with(walk->stack, SWO_STACK_NO_RULE);
    if (!restore_registers(walk, &known.rule))
        return function && walk->stack->end == SWO_STACK_NOT_KEPT &&
               find_fault_frame(walk, function);

    uint32_t link = walk->state.registers[SWO_SNAPSHOT_LR];
    if (link == LR_AT_RESET)
        return end_with(walk->stack, function ? SWO_STACK_COMPLETE : SWO_STACK_NO_CODE);
    if ((link & EXC_RETURN_PREFIX) == EXC_RETURN_PREFIX)
        return return_from_exception(walk, function, link);
    if (link >> 24 == FNC_RETURN_PREFIX)
        return end_with(walk->stack, SWO_STACK_OTHER_SECURITY);
    if (function && known.rule.registers[SWO_SNAPSHOT_LR].kept == SWO_KEPT_UNCHANGED &&
        is_own_call(unwinder, function, link))
        return find_fault_frame(walk, function);
    return return_from_call(walk, function, link);
}

static void add_derived(struct swo_unwinder *unwinder, struct swo_stack *stack)
{
    for (size_t first = stack->count;;) {
        const struct swo_function *function =
            swo_symbols_function_at(unwinder->symbols, stack->entries[stack->count - 1].address);
        if (function && (starts_thread(unwinder->symbols, function) ||
                         swo_calls_is_handler(unwinder->calls, function))) {
            stack->end = SWO_STACK_COMPLETE;
            return;
        }
        uint32_t site = 0;
        if (!function || !swo_calls_only_site(unwinder->calls, function, &site))
            return;
        for (size_t i = first; i < stack->count; i++)
            if (stack->entries[i].address == site)
                return;
        if (!add_entry(stack, (struct swo_stack_entry){.kind = SWO_ENTRY_DERIVED, .address = site}))
            return;
    }
}

void swo_unwind(struct swo_unwinder *unwinder, const struct swo_snapshot *snapshot,
                enum swo_unwind_reach reach, struct swo_stack *stack)
{
    struct stack_walk walk = {unwinder, *snapshot, stack, reach};
    stack->count = 0;
    stack->lacked_register = false;
    add_entry(stack, (struct swo_stack_entry){.kind = SWO_ENTRY_RUNNING,
                                              .address = snapshot->registers[SWO_SNAPSHOT_PC] & ~1u,
                                              .sp = snapshot->registers[SWO_SNAPSHOT_SP]});
    while (step(&walk))
        continue;
    stack->lacked_memory = stack->end == SWO_STACK_NOT_READ && !stack->lacked_register;
    /* Code that a handler interrupted lies beyond any derived caller, and a crash report must not
     * hide that its stack is corrupt. */
    bool in_thread = !(walk.state.registers[SWO_SNAPSHOT_XPSR] & SWO_IPSR_MASK);
    bool intact = stack->end == SWO_STACK_NOT_KEPT || stack->end == SWO_STACK_COMPLETE;
    if (reach == SWO_UNWIND_CALLERS || (in_thread && intact))
        add_derived(unwinder, stack);
}

void swo_unwind_derived(struct swo_unwinder *unwinder, uint32_t address, struct swo_stack *stack)
{
    stack->count = 0;
    stack->end = SWO_STACK_SEVERAL_CALLERS;
    add_entry(stack, (struct swo_stack_entry){.kind = SWO_ENTRY_RUNNING, .address = address});
    add_derived(unwinder, stack);
}
