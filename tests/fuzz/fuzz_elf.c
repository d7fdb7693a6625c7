/* An ELF and every lookup in it. What is not an ELF is read as a line program, and as a name. */
#include "chip/registers.h"
#include "fuzz.h"
#include "symbols/disassembly.h"
#include "symbols/internal.h"
#include "symbols/line_program.h"
#include "symbols/parts.h"
#include "unwind/fault.h"

#define LOOKUP_LIMIT 12

static void take_sequence(void *context, const struct swo_line_row *rows, size_t count,
                          uint32_t end)
{
    (void)context, (void)end;
    require(rows && count >= 1);
}

/* With the file's own bytes as its stack, and addresses of its code in the registers. */
static void unwind_from(struct swo_symbols *symbols, uint32_t address, const uint8_t *data,
                        size_t size)
{
    struct swo_snapshot snapshot = {0};
    for (unsigned number = 0; number < SWO_SNAPSHOT_REGISTERS; number++)
        swo_snapshot_set(&snapshot, number, address % (uint32_t)size & ~3u);
    swo_snapshot_set(&snapshot, SWO_SNAPSHOT_PC, address);
    swo_snapshot_set(&snapshot, SWO_SNAPSHOT_LR, address & 2 ? address + 5 : 0xfffffff9);
    swo_snapshot_set(&snapshot, SWO_SNAPSHOT_XPSR, 3);
    swo_snapshot_add(&snapshot, (struct swo_memory_block){0, (uint32_t)size, data});
    swo_snapshot_add(&snapshot,
                     (struct swo_memory_block){SWO_CFSR, (uint32_t)size / 2, data + size / 2});
    json_t *fault = swo_fault_describe(symbols, &snapshot);
    require(swo_json_get_text(fault, "explanation")[0]);
    json_decref(fault);
}

static void look_up_address(struct swo_symbols *symbols, uint32_t address)
{
    struct swo_frame frames[SWO_FRAME_LIMIT];
    struct swo_error err = {0};
    size_t count = swo_symbols_frames_at(symbols, address, frames);
    require(count <= SWO_FRAME_LIMIT);
    if (count && frames[0].file) {
        char *location = swo_format("%s:%u", frames[0].file, frames[0].line);
        succeeded(swo_symbols_locate(symbols, location, &(uint32_t){0}, &err), &err);
        free(location);
    }
    swo_symbols_fit(symbols, address);
    const struct swo_function *function = swo_symbols_function_at(symbols, address);
    if (!function)
        return;
    require(address - function->address < function->size);
    struct swo_instruction *code = swo_disassemble(symbols, function, &count);
    for (size_t i = 1; i < count; i++)
        require(code[i].address == code[i - 1].address + code[i - 1].size);
    free(code);
    succeeded(swo_symbols_function_named(symbols, function->name, &function, &err), &err);
}

static void look_up_variables(struct swo_symbols *symbols)
{
    size_t count;
    const struct swo_variable *all = swo_symbols_variables(symbols, &count);
    for (size_t i = 0; i < count; i += 1 + count / LOOKUP_LIMIT) {
        struct swo_variable found;
        struct swo_error err = {0};
        char *element = swo_format("%s[1]", all[i].name);
        succeeded(swo_symbols_variable_named(symbols, all[i].name, &found, &err), &err);
        succeeded(swo_symbols_variable_named(symbols, element, &found, &err), &err);
        swo_symbols_variable_at(symbols, all[i].address + all[i].size / 2, &found);
        struct swo_variable_list scalars = {0};
        succeeded(swo_symbols_scalars(symbols, all[i].name, 64, &scalars, &err), &err);
        free(scalars.all);
        free(element);
    }
}

static void read_elf(const uint8_t *data, size_t size)
{
    struct swo_symbols *symbols;
    struct swo_error err = {0};
    if (!size || !succeeded(swo_symbols_load(data, size, NULL, 0, &symbols, &err), &err))
        return;
    const struct swo_image *image = swo_symbols_image(symbols, 0);
    for (size_t i = 0; i < image->function_count; i += 1 + image->function_count / LOOKUP_LIMIT)
        look_up_address(symbols, image->functions[i].address + image->functions[i].size / 2);
    for (size_t i = 0; i < image->function_count; i += 1 + image->function_count / 4)
        unwind_from(symbols, image->functions[i].address + image->functions[i].size / 2, data,
                    size);
    look_up_variables(symbols);
    for (unsigned number = 0; number < 32; number++)
        require(swo_symbols_exception(symbols, number).name[0]);
    swo_symbols_close(symbols);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size && data[0] == '_') {
        char *name = take_text(&(struct swo_fields){data, size, false}, "\n");
        struct swo_image *image = swo_alloc(1, sizeof *image);
        require(swo_demangle(image, name, true)[0]);
        swo_image_close(image);
        free(name);
    } else if (size >= SELFMAG && memcmp(data, ELFMAG, SELFMAG) == 0) {
        read_elf(data, size);
    } else {
        swo_line_program_run(data, size, take_sequence, NULL);
        read_elf(data, size);
    }
    return 0;
}
