#include "unwind/fault.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "chip/registers.h"
#include "unwind/fault_cause.h"
#include "wire/packet.h"

#define KERNEL_CORES 2

static void add_frame(json_t *frames, const char *kind, struct swo_frame frame, double address)
{
    json_t *row = swo_json_append_object(frames);
    swo_json_set_text(row, "function", frame.function);
    swo_json_set_text(row, "file", frame.file);
    swo_json_set_number(row, "line", frame.line ? (double)frame.line : NAN);
    swo_json_set_number(row, "address", address);
    swo_json_set_text(row, "kind", kind);
}

/* Entries `from` up to `to`, with the calls that are inlined in them. */
static void add_frames(json_t *frames, struct swo_symbols *symbols, const struct swo_stack *stack,
                       size_t from, size_t to)
{
    for (const struct swo_stack_entry *entry = stack->entries + from; entry < stack->entries + to;
         entry++) {
        struct swo_frame inlined[SWO_FRAME_LIMIT];
        size_t count = swo_stack_entry_frames(symbols, entry, inlined);
        for (size_t i = 0; i < count; i++)
            add_frame(frames, i + 1 < count ? "inlined" : swo_stack_entry_kind_name(entry->kind),
                      inlined[i], entry->kind == SWO_ENTRY_GAP ? NAN : (double)entry->address);
    }
}

static void add_registers(const struct swo_fault_scene *scene, json_t *fault)
{
    static const char *const stacked[] = {"r0", "r1", "r2", "r3", "r12", "lr", "pc", "xpsr"};
    static const struct {
        const char *name;
        uint32_t address;
    } status[] = {{"cfsr", SWO_CFSR}, {"hfsr", SWO_HFSR}};
    json_t *registers = swo_json_add_object(fault, "registers");
    uint32_t word = 0;
    for (unsigned i = 0; scene->faulting && i < SWO_COUNT(stacked); i++)
        if (swo_snapshot_word(scene->snapshot, scene->faulting->frame + 4 * i, &word))
            swo_json_set_count(registers, stacked[i], word);
    if (scene->faulting)
        swo_json_set_count(registers, "sp", scene->faulting->sp);
    for (size_t i = 0; i < SWO_COUNT(status); i++)
        if (swo_snapshot_word(scene->snapshot, status[i].address, &word))
            swo_json_set_count(registers, status[i].name, word);
}

static void add_place(const struct swo_fault_scene *scene, json_t *fault)
{
    const struct swo_stack_entry *faulting = scene->faulting;
    struct swo_frame frames[SWO_FRAME_LIMIT] = {0};
    const struct swo_instruction *instruction = NULL;
    if (faulting) {
        swo_symbols_frames_at(scene->symbols, faulting->address, frames);
        instruction = swo_calls_instruction_at(scene->calls, faulting->address);
    }
    swo_json_set_number(fault, "pc", faulting ? (double)faulting->address : NAN);
    swo_json_set_text(fault, "instruction", instruction ? instruction->text : NULL);
    swo_json_set_text(fault, "function", frames->function);
    swo_json_set_text(fault, "file", frames->file);
    swo_json_set_number(fault, "line", frames->line ? (double)frames->line : NAN);
}

/* "place": "in parse (main.c:12)"; "text": the name, that, and the explanation. */
static void add_sentence(json_t *fault)
{
    struct swo_buffer text = {0};
    const json_t *frame = NULL, *stack = json_object_get(fault, "stack");
    /* After a jump to nowhere, the place worth naming is the jump. */
    bool jumped = !swo_json_get_text(fault, "function")[0];
    if (isfinite(swo_json_get_number(fault, "pc")))
        frame = json_array_get(stack, jumped);
    const char *file = swo_json_get_text(frame, "file"), *slash = strrchr(file, '/');
    if (isfinite(swo_json_get_number(frame, "address")))
        swo_buffer_printf(&text, "%s %s",
                          jumped                                  ? "after a call in"
                          : swo_json_get_bool(fault, "imprecise") ? "near"
                                                                  : "in",
                          swo_json_get_text(frame, "function"));
    else if (isfinite(swo_json_get_number(fault, "pc")))
        swo_buffer_printf(&text, "at 0x%08X", (uint32_t)swo_json_get_number(fault, "pc"));
    if (file[0])
        swo_buffer_printf(&text, " (%s:%.0f)", slash ? slash + 1 : file,
                          swo_json_get_number(frame, "line"));
    swo_json_set_text(fault, "place", swo_buffer_text(&text));
    swo_json_set(fault, "text",
                 swo_json_printf("%s%s%s: %s", swo_json_get_text(fault, "name"),
                                 text.size ? " " : "", swo_buffer_text(&text),
                                 swo_json_get_text(fault, "explanation")));
    swo_buffer_free(&text);
}

static bool is_locked_up(const struct swo_snapshot *snapshot)
{
    uint32_t dhcsr = 0;
    return swo_snapshot_word(snapshot, SWO_DHCSR, &dhcsr) && dhcsr & SWO_DHCSR_S_LOCKUP;
}

bool swo_snapshot_is_faulted(const struct swo_snapshot *snapshot)
{
    return is_locked_up(snapshot) ||
           swo_exception_is_fault(snapshot->registers[SWO_SNAPSHOT_XPSR] & SWO_IPSR_MASK);
}

static bool read_snapshot(void *snapshot, uint32_t address, void *data, uint32_t size)
{
    const uint8_t *bytes = swo_snapshot_bytes(snapshot, address, size);
    if (bytes)
        memcpy(data, bytes, size);
    return bytes;
}

/* A snapshot holds the pointer of the core that it is of, and no other's. */
static bool find_task(struct swo_symbols *symbols, struct swo_snapshot snapshot,
                      struct swo_task_block *task)
{
    struct swo_memory memory = {read_snapshot, &snapshot};
    struct swo_kernel kernel;
    for (unsigned core = 0; core < KERNEL_CORES; core++)
        if (swo_kernel_find(symbols, core, &kernel, NULL) == SWO_OK &&
            swo_running_task_read(&kernel, symbols, &memory, task))
            return true;
    return false;
}

json_t *swo_fault_describe(struct swo_symbols *symbols, const struct swo_snapshot *snapshot)
{
    struct swo_task_block task;
    struct swo_unwinder *unwinder = swo_unwinder_create(symbols);
    struct swo_stack stack;
    swo_unwind(unwinder, snapshot, SWO_UNWIND_EXCEPTIONS, &stack);
    struct swo_fault_scene scene = {symbols,
                                    swo_unwinder_calls(unwinder),
                                    snapshot,
                                    &stack,
                                    NULL,
                                    is_locked_up(snapshot),
                                    find_task(symbols, *snapshot, &task) ? &task : NULL};
    size_t first = 0;
    while (first < stack.count && !swo_exception_is_fault(stack.entries[first].exception))
        first++;
    scene.faulting = first < stack.count ? &stack.entries[first] : NULL;

    unsigned exception = scene.faulting ? scene.faulting->exception
                                        : snapshot->registers[SWO_SNAPSHOT_XPSR] & SWO_IPSR_MASK;
    json_t *fault = json_object();
    swo_json_set_count(fault, "exception", exception);
    swo_json_set_text(fault, "name",
                      scene.locked_up ? "Lock-up" : swo_symbols_exception(NULL, exception).name);
    swo_json_set_bool(fault, "locked_up", scene.locked_up);
    swo_json_set_text(fault, "task", scene.task ? task.name : NULL);
    swo_fault_explain(&scene, fault);
    add_place(&scene, fault);
    json_t *frames = swo_json_add_array(fault, "stack");
    add_frames(frames, symbols, &stack, first, stack.count);
    if (stack.end != SWO_STACK_COMPLETE)
        add_frame(frames, "unknown", (struct swo_frame){.function = swo_stack_end_name(stack.end)},
                  NAN);
    add_frames(swo_json_add_array(fault, "handler_stack"), symbols, &stack, 0, first);
    add_registers(&scene, fault);
    add_sentence(fault);
    swo_unwinder_destroy(unwinder);
    return fault;
}
