/* The DWT's comparators, in the Armv7-M and Armv8-M encodings. */
#include "machine.h"

enum {
    COMP = 0,
    MASK = 4,
    FUNCTION = 8,
    STRIDE = 16
};
#define FUNCTION_MATCHED BIT(24)
#define V7_WRITABLE 0x000FFDAFU
#define V7_EMITRANGE BIT(5)
#define V7_CYCMATCH BIT(7)
#define V7_DATAVMATCH BIT(8)
#define V7_NOT_AN_ADDRESS (V7_CYCMATCH | V7_DATAVMATCH)
#define V7_HALT_ON_CYCLES (V7_CYCMATCH | 4)
#define V8_HALT_ON_CYCLES 0x811 /* a word; a debug event; the cycle counter */
#define V7_MAX_MASK 15
#define V8_WRITABLE 0x00000C3FU
#define V8_INSTRUCTION_LIMIT 3
#define V8_DATA_LIMIT 7

enum {
    ID_DATA_PC = 8,
    ID_DATA_ADDRESS = 9,
    ID_DATA_READ = 16,
    ID_DATA_WRITE = 17
};
enum {
    ON_READ = 1,
    ON_WRITE = 2,
    ON_DATA = ON_READ | ON_WRITE,
    ON_FETCH = 4
};
enum {
    DO_PC = 1,
    DO_ADDRESS = 2,
    DO_VALUE = 4,
    DO_MATCH = 8,
    DO_HALT = 16
};

/* What a comparator means, whichever way it was encoded. */
struct watch {
    uint32_t first, last;
    unsigned on, actions;
    unsigned address_source; /* the comparator that address packets name */
};

static unsigned comparator_count(const struct board *board)
{
    return board->dwt.features >> DWT_NUMCOMP_SHIFT;
}

static struct watch interpret_v7(const struct comparator *comparator, unsigned index)
{
    static const struct {
        uint8_t on, actions, with_emitrange;
    } functions[16] = {
        [0x1] = {ON_DATA, DO_PC, DO_ADDRESS},
        [0x2] = {ON_DATA, DO_VALUE, DO_ADDRESS | DO_VALUE},
        [0x3] = {ON_DATA, DO_PC | DO_VALUE, DO_ADDRESS | DO_VALUE},
        [0x4] = {ON_FETCH, DO_HALT, DO_HALT},
        [0x5] = {ON_READ, DO_HALT, DO_HALT},
        [0x6] = {ON_WRITE, DO_HALT, DO_HALT},
        [0x7] = {ON_DATA, DO_HALT, DO_HALT},
        [0xC] = {ON_READ, DO_VALUE, DO_ADDRESS},
        [0xD] = {ON_WRITE, DO_VALUE, DO_ADDRESS},
        [0xE] = {ON_READ, DO_PC | DO_VALUE, DO_ADDRESS | DO_VALUE},
        [0xF] = {ON_WRITE, DO_PC | DO_VALUE, DO_ADDRESS | DO_VALUE},
    };
    uint32_t function = comparator->function, ignored = BIT(comparator->mask) - 1;
    unsigned code = function & V7_NOT_AN_ADDRESS ? 0 : function & 15;
    return (struct watch){
        comparator->comp & ~ignored, comparator->comp | ignored, functions[code].on,
        function & V7_EMITRANGE ? functions[code].with_emitrange : functions[code].actions, index};
}

static struct watch interpret_v8(const struct board *board, unsigned index)
{
    static const uint8_t on[16] = {
        [0x2] = ON_FETCH, [0x4] = ON_DATA,  [0x5] = ON_WRITE, [0x6] = ON_READ,
        [0xC] = ON_DATA,  [0xD] = ON_WRITE, [0xE] = ON_READ};
    static const uint8_t actions[2][4] = {{0, DO_HALT, DO_MATCH, DO_PC},
                                          {0, DO_HALT, DO_VALUE, DO_PC | DO_VALUE}};
    const struct comparator *base = &board->dwt.comparators[index];
    unsigned match = base->function & 15;
    struct watch watch = {base->comp, base->comp + BIT(base->function >> 10 & 3) - 1, on[match],
                          actions[match >= 0xC][base->function >> 4 & 3], index};
    /* Only odd comparators can be the limit of a range. */
    unsigned limit_match = watch.on == ON_FETCH ? V8_INSTRUCTION_LIMIT : V8_DATA_LIMIT;
    if (index % 2 == 0 && index + 1 < comparator_count(board) &&
        (base[1].function & 15) == limit_match) {
        watch.last = base[1].comp;
        watch.address_source = index + 1;
        if (limit_match == V8_DATA_LIMIT && (base[1].function >> 4 & 3) == 3)
            watch.actions |= DO_ADDRESS;
    }
    return watch;
}

static struct watch interpret(const struct board *board, unsigned index)
{
    return board->core->v8 ? interpret_v8(board, index)
                           : interpret_v7(&board->dwt.comparators[index], index);
}

static bool covers(const struct watch *watch, unsigned on, uint32_t address, unsigned size)
{
    return (watch->on & on) && address <= watch->last && address + size - 1 >= watch->first;
}

static void compare(struct board *board, unsigned on, uint32_t address, unsigned size,
                    uint32_t value)
{
    if (!(board->debug.demcr & DEMCR_TRCENA))
        return;
    for (unsigned i = 0; i < comparator_count(board); i++) {
        struct watch watch = interpret(board, i);
        if (!covers(&watch, on, address, size))
            continue;
        board->dwt.comparators[i].matched = true;
        if (watch.actions & DO_HALT)
            debug_halt_soon(board, HALT_WATCHPOINT);
        if (watch.actions & DO_MATCH)
            itm_hardware(board, PACKET_DATA_PC, ID_DATA_PC + 2 * i, 1, 1);
        if (watch.actions & DO_PC)
            itm_hardware(board, PACKET_DATA_PC, ID_DATA_PC + 2 * i, 4, board->cpu.pc);
        if (watch.actions & DO_ADDRESS)
            itm_hardware(board, PACKET_DATA_ADDRESS, ID_DATA_ADDRESS + 2 * watch.address_source, 2,
                         address);
        if (watch.actions & DO_VALUE)
            itm_hardware(board, PACKET_DATA_VALUE,
                         (on == ON_WRITE ? ID_DATA_WRITE : ID_DATA_READ) + 2 * i, size, value);
    }
}

static void on_access(uc_engine *engine, uc_mem_type type, uint64_t address, int size,
                      int64_t value, void *context)
{
    (void)engine;
    /* The bus moves a doubleword as two words. */
    for (int done = 0; done < size; done += 4)
        compare(context, type == UC_MEM_WRITE ? ON_WRITE : ON_READ, address + done,
                size < 4 ? size : 4, (uint64_t)value >> 8 * done);
}

bool watch_names_instruction(const struct board *board, uint32_t address)
{
    for (unsigned i = 0; i < comparator_count(board); i++) {
        struct watch watch = interpret(board, i);
        if (covers(&watch, ON_FETCH, address, 1))
            return true;
    }
    return false;
}

void watch_instruction(struct board *board, uint32_t address)
{
    compare(board, ON_FETCH, address, 1, 0);
}

/* Only comparator 0 can match CYCCNT, and here it can only halt. */
static bool halts_on_cycles(const struct board *board)
{
    const struct comparator *first = &board->dwt.comparators[0];
    return board->core->v8 ? first->function == V8_HALT_ON_CYCLES
                           : first->function == V7_HALT_ON_CYCLES && first->mask == 0;
}

uint64_t watch_cycles_to_match(const struct board *board, uint32_t cyccnt)
{
    uint32_t ahead = board->dwt.comparators[0].comp - cyccnt - 1;
    return halts_on_cycles(board) ? ahead + 1ULL : NEVER;
}

void watch_match_cycles(struct board *board)
{
    board->dwt.comparators[0].matched = true;
    debug_halt_soon(board, HALT_WATCHPOINT);
}

/* A memory hook slows every access, so it exists only while a comparator needs it. */
void watch_update_hook(struct board *board)
{
    struct dwt *dwt = &board->dwt;
    if (!dwt->comparators_changed)
        return;
    dwt->comparators_changed = false;
    uint32_t first = UINT32_MAX, last = 0;
    for (unsigned i = 0; i < comparator_count(board); i++) {
        struct watch watch = interpret(board, i);
        if (watch.on & ON_DATA) {
            first = earlier(first, watch.first < 7 ? 0 : watch.first - 7);
            last = watch.last > last ? watch.last : last;
        }
    }
    if (!dwt->access_hook && first > last)
        return;
    if (dwt->access_hook)
        uc_hook_del(board->cpu.engine, dwt->access_hook);
    dwt->access_hook = 0;
    if (first <= last)
        uc_hook_add(board->cpu.engine, &dwt->access_hook,
                    UC_HOOK_MEM_READ_AFTER | UC_HOOK_MEM_WRITE, on_access, board, (uint64_t)first,
                    (uint64_t)last);
    memory_forget_translations(board);
}

uint32_t watch_read(struct board *board, uint32_t offset)
{
    static const uint32_t v8_abilities[MAX_COMPARATORS] = {0x0B, 0x1A, 0x0A, 0x1E};
    unsigned index = offset / STRIDE;
    if (index >= comparator_count(board))
        return 0;
    struct comparator *comparator = &board->dwt.comparators[index];
    if (offset % STRIDE != FUNCTION)
        return offset % STRIDE == COMP   ? comparator->comp
               : offset % STRIDE == MASK ? comparator->mask
                                         : 0;
    uint32_t value = comparator->function | (comparator->matched ? FUNCTION_MATCHED : 0);
    comparator->matched = false;
    return value | (board->core->v8 ? v8_abilities[index] << 27 : 0);
}

void watch_write(struct board *board, uint32_t offset, uint32_t value)
{
    unsigned index = offset / STRIDE;
    if (index >= comparator_count(board))
        return;
    struct comparator *comparator = &board->dwt.comparators[index];
    if (offset % STRIDE == COMP)
        comparator->comp = value;
    else if (offset % STRIDE == MASK && !board->core->v8)
        comparator->mask = earlier(value & 31, V7_MAX_MASK);
    else if (offset % STRIDE == FUNCTION)
        comparator->function = value & (board->core->v8 ? V8_WRITABLE : V7_WRITABLE);
    if (offset == COMP && halts_on_cycles(board)) /* no instruction or address is affected */
        return;
    board->dwt.comparators_changed = board->cpu.attention = true;
    cpu_forget_marks(&board->cpu);
}
