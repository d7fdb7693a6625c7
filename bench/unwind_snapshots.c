/* Unwinds the snapshots on standard input, each behind its length, and prints a JSON line for
 * each. It lets scripts compare the unwinder with other programs. */
#include <stdio.h>

#include "base/json.h"
#include "unwind/unwind.h"

static json_t *describe(struct swo_symbols *symbols, const struct swo_stack *stack)
{
    json_t *result = json_object(), *entries = swo_json_add_array(result, "entries");
    swo_json_set_text(result, "end", swo_stack_end_name(stack->end));
    for (const struct swo_stack_entry *at = stack->entries; at < stack->entries + stack->count;
         at++) {
        json_t *entry = swo_json_append_object(entries);
        swo_json_set_text(entry, "kind", swo_stack_entry_kind_name(at->kind));
        swo_json_set_count(entry, "address", at->address);
        swo_json_set_count(entry, "sp", at->sp);
        struct swo_frame frames[SWO_FRAME_LIMIT];
        json_t *names = swo_json_add_array(entry, "functions");
        for (size_t i = 0, count = swo_symbols_frames_at(symbols, at->address, frames); i < count;
             i++)
            json_array_append_new(names, swo_json_text(frames[i].function));
    }
    return result;
}

int main(int argc, char **argv)
{
    struct swo_symbols *symbols = NULL;
    struct swo_buffer input = {0};
    struct swo_error err = {.message = "usage: unwind-snapshots ELF < SNAPSHOTS"};
    if (argc != 2 || swo_symbols_open(argv[1], NULL, &symbols, &err) != SWO_OK ||
        swo_buffer_read_file(&input, "/dev/stdin", SIZE_MAX / 2, &err) != SWO_OK) {
        fprintf(stderr, "%s\n", err.message);
        return 2;
    }
    struct swo_unwinder *unwinder = swo_unwinder_create(symbols);
    struct swo_fields all = {input.data, input.size, false};
    while (all.left && !all.damaged) {
        struct swo_fields one = swo_get_bytes(&all, all.left);
        struct swo_snapshot snapshot = swo_snapshot_load(&one);
        struct swo_stack stack;
        swo_unwind(unwinder, &snapshot, SWO_UNWIND_EXCEPTIONS, &stack);
        json_t *result = describe(symbols, &stack);
        json_dumpf(result, stdout, SWO_JSON_FLAGS);
        putchar('\n');
        json_decref(result);
    }
    swo_unwinder_destroy(unwinder);
    swo_symbols_close(symbols);
    swo_buffer_free(&input);
    return 0;
}
