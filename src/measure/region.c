#include "measure/region.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/tally.h"
#include "link/core.h"

#define IPSR_MASK 0x1ffu

/* Looks for a BL to its own first instruction (Armv7-M ARM, A7.7.18). */
static bool calls_itself(struct swo_symbols *symbols, const struct swo_function *function)
{
    size_t size = 0;
    const uint8_t *code = swo_symbols_bytes_at(symbols, function->address, &size);
    for (size_t at = 0; code && at + 4 <= SWO_MIN(size, function->size); at += 2) {
        uint32_t first = code[at] | code[at + 1] << 8, second = code[at + 2] | code[at + 3] << 8;
        bool near_and_backward = (first & 0xfc00) == 0xf400 && (second & 0xf800) == 0xf800;
        uint32_t back = (1u << 22) - ((first & 0x3ff) << 12 | (second & 0x7ff) << 1);
        if (near_and_backward && back == at + 4)
            return true;
    }
    return false;
}

static bool is_identifier(const char *text)
{
    while (isalnum((unsigned char)*text) || *text == '_')
        text++;
    return !*text;
}

/* Of several plain names for one function, such as snprintf and sniprintf, the user's is kept. */
static bool is_alias(const char *name, const struct swo_function *function)
{
    return is_identifier(name) && is_identifier(function->name) &&
           !isdigit((unsigned char)name[0]) && strncmp(name, "_Z", 2) != 0;
}

enum swo_status swo_code_region_find(struct swo_symbols *symbols, const char *function,
                                     const char *start, const char *stop,
                                     struct swo_code_region *region, struct swo_error *err)
{
    *region = (struct swo_code_region){.is_function = function != NULL};
    const struct swo_function *holder = NULL;
    if (function && swo_symbols_function_named(symbols, function, &holder, err) == SWO_OK) {
        region->start = holder->address;
    } else if (function) { /* a label in assembly, or an address with no ELF */
        if (swo_symbols_locate(symbols, function, &region->start, NULL) != SWO_OK ||
            swo_symbols_function_at(symbols, region->start))
            return err->status;
        holder = NULL;
    } else {
        SWO_TRY(swo_symbols_locate(symbols, start, &region->start, err));
        SWO_TRY(swo_symbols_locate(symbols, stop, &region->stop, err));
        holder = swo_symbols_function_at(symbols, region->start);
        region->recursive = holder && holder == swo_symbols_function_at(symbols, region->stop) &&
                            calls_itself(symbols, holder);
    }
    if (holder) {
        region->function_start = holder->address;
        region->function_end = holder->address + holder->size;
        region->is_main = function && strcmp(holder->name, "main") == 0;
        if (holder->in_ram)
            swo_symbols_locate(symbols, "main", &region->main, NULL);
    }
    if (function)
        snprintf(region->label, sizeof region->label, "%s",
                 holder && !is_alias(function, holder) ? holder->name : function);
    else
        snprintf(region->label, sizeof region->label, "%.90s to %.90s", start, stop);
    return SWO_OK;
}

static enum swo_status read_register(struct swo_run_control *control, unsigned number,
                                     uint32_t *value, struct swo_error *err)
{
    return swo_core_read_register(control->link, number, value, err);
}

/* A handler returns to where its exception frame says. */
static enum swo_status find_exit(struct swo_run_control *control,
                                 const struct swo_code_region *region, struct swo_region_exit *exit,
                                 struct swo_error *err)
{
    *exit = (struct swo_region_exit){.address = region->stop};
    SWO_TRY(read_register(control, SWO_REGISTER_SP, &exit->sp, err));
    if (!region->is_function)
        return SWO_OK;
    uint32_t lr = 0;
    SWO_TRY(read_register(control, SWO_REGISTER_LR, &lr, err));
    exit->address = lr & ~1u;
    if (lr == UINT32_MAX)
        return swo_fail_hint(err, SWO_BAD_INPUT, "no_return", "use --start and --stop",
                             "%s has nowhere to return to", region->label);
    struct swo_interrupted interrupted;
    SWO_TRY(swo_run_control_interrupted(control, &interrupted, err));
    if (interrupted.found)
        *exit = (struct swo_region_exit){interrupted.pc, exit->sp, true, interrupted.exception};
    return SWO_OK;
}

enum swo_status swo_region_enter(struct swo_run_control *control,
                                 const struct swo_code_region *region, double deadline,
                                 struct swo_region_exit *exit, struct swo_error *err)
{
    if (control->pc != region->start)
        SWO_TRY(swo_run_control_run_to(control, region->start, deadline, err));
    for (;;) {
        SWO_TRY(find_exit(control, region, exit, err));
        if (!region->is_function || exit->address <= region->function_start ||
            exit->address >= region->function_end)
            return SWO_OK;
        SWO_TRY(swo_run_control_run_to(control, region->start, deadline, err));
    }
}

/* A deeper call, a handler or another task may pass the same address; the stack tells. */
static enum swo_status has_ended(struct swo_run_control *control,
                                 const struct swo_code_region *region,
                                 const struct swo_region_exit *exit, bool *ended,
                                 struct swo_error *err)
{
    uint32_t value = 0;
    *ended = control->pc == exit->address;
    if (!*ended || !(region->is_function || region->recursive))
        return SWO_OK;
    SWO_TRY(read_register(control, exit->leaves_handler ? SWO_REGISTER_XPSR : SWO_REGISTER_SP,
                          &value, err));
    *ended = exit->leaves_handler  ? (value & IPSR_MASK) == exit->exception
             : region->is_function ? value == exit->sp
                                   : value >= exit->sp;
    if (!*ended && region->recursive && region->start == region->function_start)
        return swo_fail_hint(err, SWO_BAD_INPUT, "recursive_start",
                             "use --function, or start after its prologue",
                             "the region starts before a recursive function makes its frame, so "
                             "its calls cannot be told apart");
    return SWO_OK;
}

/* A bkpt anywhere but under main may be a failed assertion, and a short run would look good. */
static bool ends_with_program(const struct swo_run_control *control,
                              const struct swo_code_region *region)
{
    return region->is_function && (control->ended == SWO_ENDED_BY_EXIT ||
                                   (control->ended == SWO_ENDED_AT_BKPT && region->is_main));
}

enum swo_status swo_region_run(struct swo_run_control *control,
                               const struct swo_code_region *region,
                               const struct swo_region_exit *exit, double deadline,
                               struct swo_error *err)
{
    for (bool ended = false; !ended;) {
        enum swo_status status = swo_run_control_run_to(control, exit->address, deadline, err);
        if (status != SWO_OK)
            return ends_with_program(control, region) ? SWO_OK : status;
        SWO_TRY(has_ended(control, region, exit, &ended, err));
    }
    return SWO_OK;
}

/* The start may head a loop, and then reaching it would not mean that a run begins. */
enum swo_status swo_region_leave(struct swo_run_control *control,
                                 const struct swo_code_region *region, double deadline,
                                 struct swo_error *err)
{
    uint32_t end = region->is_function ? region->function_end : region->stop;
    if (region->function_end)
        end = SWO_MIN(end, region->function_end);
    if (control->pc < region->start || control->pc >= end)
        return SWO_OK;
    if (!region->is_function)
        return swo_run_control_run_to(control, region->stop, deadline, err);
    struct swo_region_exit exit;
    SWO_TRY(swo_region_enter(control, region, deadline, &exit, err));
    return swo_region_run(control, region, &exit, deadline, err);
}

/* How many instructions an IT governs; 0 for any other opcode. */
static unsigned if_then_length(uint32_t opcode)
{
    return (opcode & 0xff00) == 0xbf00 && (opcode & 0xf) ? 4 - (unsigned)__builtin_ctz(opcode) : 0;
}

static enum swo_status step_once(struct swo_run_control *control, struct swo_tally *opcodes,
                                 struct swo_steps *steps, struct swo_error *err)
{
    const uint32_t known = 1u << 16, pc = control->pc;
    uint32_t opcode = (uint32_t)swo_tally_get(opcodes, pc);
    if (!opcode) {
        SWO_TRY(swo_link_read_item(control->link, SWO_CORE_PORT, pc, 2, &opcode, err));
        swo_tally_add(opcodes, pc, known | opcode);
    }
    SWO_TRY(swo_run_control_step(control, err));
    if ((opcode & 0xffff) == SWO_SEMIHOSTING_BKPT) /* the host did it, not the core */
        return SWO_OK;
    unsigned governed = if_then_length(opcode);
    steps->if_thens += governed > 0;
    /* An emulator may take the whole block in one step. */
    steps->instructions += 1 + (control->pc == pc + 2 ? 0 : governed);
    return SWO_OK;
}

enum swo_status swo_region_step(struct swo_run_control *control,
                                const struct swo_code_region *region,
                                const struct swo_region_exit *exit, uint64_t limit,
                                struct swo_steps *steps, struct swo_error *err)
{
    struct swo_tally opcodes = {0};
    enum swo_status status = SWO_OK;
    *steps = (struct swo_steps){0};
    while (status == SWO_OK && !steps->finished && steps->instructions < limit) {
        status = step_once(control, &opcodes, steps, err);
        if (status == SWO_OK)
            status = has_ended(control, region, exit, &steps->finished, err);
    }
    swo_tally_free(&opcodes);
    steps->finished |= ends_with_program(control, region);
    return steps->finished ? SWO_OK : status;
}
