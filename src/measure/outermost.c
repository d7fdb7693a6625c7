#include "measure/outermost.h"

#include "base/alloc.h"
#include "link/core.h"
#include "unwind/unwind.h"

#define PAGE 1024u /* a read past the end of RAM fails, and RAM ends on such a boundary */
#define STACK_LIMIT (64 * PAGE)

/* Reads the stack a page at a time, for as long as the unwinder wants more. */
static enum swo_status read_stack(struct swo_link *link, struct swo_unwinder *unwinder,
                                  struct swo_stack *stack, struct swo_error *err)
{
    unsigned numbers[SWO_SNAPSHOT_REGISTERS];
    for (unsigned i = 0; i < SWO_SNAPSHOT_REGISTERS; i++)
        numbers[i] = i;
    struct swo_snapshot snapshot = {.known = (1u << SWO_SNAPSHOT_REGISTERS) - 1, .block_count = 1};
    SWO_TRY(swo_core_read_registers(link, numbers, SWO_COUNT(numbers), snapshot.registers, err));
    uint8_t *bytes = swo_alloc(STACK_LIMIT + PAGE, 1);
    struct swo_memory_block *block = &snapshot.blocks[0];
    *block = (struct swo_memory_block){snapshot.registers[SWO_SNAPSHOT_SP], 0, bytes};
    for (bool more = true; more;) {
        swo_unwind(unwinder, &snapshot, SWO_UNWIND_CALLERS, stack);
        uint32_t from = block->address + block->size, size = PAGE - from % PAGE;
        more = stack->end == SWO_STACK_NOT_READ && block->size < STACK_LIMIT &&
               swo_link_read_block(link, from, bytes + block->size, size, NULL) == SWO_OK;
        block->size += size;
    }
    free(bytes);
    return SWO_OK;
}

/* The outermost entry that lies in the function, or 0. */
static size_t earliest_call(const struct swo_stack *stack, const struct swo_code_region *region)
{
    size_t found = 0;
    for (size_t i = 1; i < stack->count; i++)
        if (stack->entries[i].kind != SWO_ENTRY_GAP &&
            stack->entries[i].address >= region->function_start &&
            stack->entries[i].address < region->function_end)
            found = i;
    return found;
}

/* Where the call that `stack` has at `index` returns to; false if the stack does not say. */
static bool exit_of(struct swo_symbols *symbols, const struct swo_stack *stack, size_t index,
                    struct swo_region_exit *exit)
{
    for (size_t i = index + 1; i < stack->count; i++) {
        const struct swo_stack_entry *caller = &stack->entries[i];
        size_t size = 0;
        const uint8_t *code = swo_symbols_bytes_at(symbols, caller->address, &size);
        if (caller->kind != SWO_ENTRY_CALL || !caller->sp || !code || size < 2)
            continue;
        bool wide = code[1] >= 0xe8;
        *exit = (struct swo_region_exit){caller->address + (wide ? 4 : 2), .sp = caller->sp};
        return true;
    }
    return false;
}

enum swo_status swo_region_enter_outermost(struct swo_run_control *control,
                                           struct swo_symbols *symbols,
                                           const struct swo_code_region *region, double deadline,
                                           struct swo_region_exit *exit, bool *certain,
                                           struct swo_error *err)
{
    struct swo_unwinder *unwinder = swo_unwinder_create(symbols);
    struct swo_stack *stack = swo_alloc(1, sizeof *stack);
    enum swo_status status = read_stack(control->link, unwinder, stack, err);
    for (size_t index; status == SWO_OK && (index = earliest_call(stack, region));) {
        exit_of(symbols, stack, index, exit); /* else this call's own end is a step outwards */
        status = swo_region_run(control, region, exit, deadline, err);
        if (status == SWO_OK)
            status = swo_region_enter(control, region, deadline, exit, err);
        if (status == SWO_OK)
            status = read_stack(control->link, unwinder, stack, err);
    }
    *certain = stack->end == SWO_STACK_COMPLETE;
    free(stack);
    swo_unwinder_destroy(unwinder);
    return status;
}
