#include "symbols/line_program.h"

#include <dwarf.h>

#include "symbols/internal.h"

struct machine {
    struct swo_fields in;
    unsigned instruction_size, line_range, opcode_base;
    int line_base;
    bool starts_as_statement;
    const uint8_t *operand_counts;
    struct swo_line_row row, *rows;
    size_t count, capacity;
};

static const uint8_t *skip(struct swo_fields *in, uint64_t size)
{
    in->damaged |= size > in->left;
    if (in->damaged)
        return NULL;
    in->at += size;
    in->left -= size;
    return in->at - size;
}

static uint32_t get_fixed(struct swo_fields *in, size_t size)
{
    const uint8_t *bytes = skip(in, size);
    return bytes ? swo_little_endian(bytes, size) : 0;
}

/* Signed LEB128, modulo 2^32. */
static uint32_t get_signed(struct swo_fields *in)
{
    size_t before = in->left;
    uint32_t value = (uint32_t)swo_get_number(in);
    size_t bits = 7 * (before - in->left);
    return bits && bits < 32 && value >> (bits - 1) ? value | UINT32_MAX << bits : value;
}

static bool read_header(struct machine *machine)
{
    struct swo_fields *in = &machine->in;
    uint32_t length = get_fixed(in, 4);
    if (length > in->left)
        return false;
    in->left = length;
    unsigned version = get_fixed(in, 2);
    skip(in, version >= 5 ? 2 : 0);
    uint32_t header_length = get_fixed(in, 4);
    struct swo_fields header = *in;
    skip(in, header_length);

    machine->instruction_size = get_fixed(&header, 1);
    skip(&header, version >= 4 ? 1 : 0);
    machine->starts_as_statement = get_fixed(&header, 1);
    machine->line_base = (int)(get_fixed(&header, 1) ^ 0x80) - 0x80;
    machine->line_range = get_fixed(&header, 1);
    machine->opcode_base = get_fixed(&header, 1);
    machine->operand_counts = skip(&header, machine->opcode_base - 1);
    return version >= 2 && version <= 5 && !header.damaged && machine->line_range;
}

static void start_sequence(struct machine *machine)
{
    machine->row = (struct swo_line_row){0, 1, 1, machine->starts_as_statement};
    machine->count = 0;
}

static void add_row(struct machine *machine)
{
    machine->rows =
        swo_grow(machine->rows, &machine->capacity, machine->count + 1, sizeof *machine->rows);
    machine->rows[machine->count++] = machine->row;
}

static void run_standard(struct machine *machine, unsigned opcode)
{
    struct swo_fields *in = &machine->in;
    struct swo_line_row *row = &machine->row;
    switch (opcode) {
    case DW_LNS_copy:
        add_row(machine);
        break;
    case DW_LNS_advance_pc:
        row->address += swo_get_number(in) * machine->instruction_size;
        break;
    case DW_LNS_advance_line:
        row->line += get_signed(in);
        break;
    case DW_LNS_set_file:
        row->file = swo_get_number(in);
        break;
    case DW_LNS_negate_stmt:
        row->statement = !row->statement;
        break;
    case DW_LNS_const_add_pc:
        row->address +=
            (255 - machine->opcode_base) / machine->line_range * machine->instruction_size;
        break;
    case DW_LNS_fixed_advance_pc:
        row->address += get_fixed(in, 2);
        break;
    default:
        for (unsigned i = 0; i < machine->operand_counts[opcode - 1]; i++)
            swo_get_number(in);
    }
}

static void run_extended(struct machine *machine, swo_sequence_fn *take, void *context)
{
    struct swo_fields operands = swo_get_bytes(&machine->in, machine->in.left);
    unsigned opcode = get_fixed(&operands, 1);
    if (opcode == DW_LNE_set_address) {
        machine->row.address = get_fixed(&operands, 4);
    } else if (opcode == DW_LNE_end_sequence) {
        if (machine->count)
            take(context, machine->rows, machine->count, machine->row.address);
        start_sequence(machine);
    }
}

void swo_line_program_run(const uint8_t *bytes, size_t size, swo_sequence_fn *take, void *context)
{
    struct machine machine = {.in = {.at = bytes, .left = size}};
    if (!read_header(&machine))
        return;
    start_sequence(&machine);
    while (machine.in.left && !machine.in.damaged) {
        unsigned opcode = get_fixed(&machine.in, 1);
        if (opcode >= machine.opcode_base) {
            unsigned step = opcode - machine.opcode_base;
            machine.row.address += step / machine.line_range * machine.instruction_size;
            machine.row.line += machine.line_base + step % machine.line_range;
            add_row(&machine);
        } else if (opcode) {
            run_standard(&machine, opcode);
        } else {
            run_extended(&machine, take, context);
        }
    }
    free(machine.rows);
}
