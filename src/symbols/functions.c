/* Which function holds an address, and whether an instruction starts there. */
#include "symbols/internal.h"

/* A symbol without a size, as assembly leaves it, runs up to the next one that is not a local
 * label, or to the end of its section. */
static uint32_t implied_size(const struct swo_symbols *symbols, size_t index,
                             const struct swo_section *section)
{
    uint32_t start = symbols->table[index].address;
    if (!section)
        return 2;
    uint32_t end = section->address + section->size;
    for (size_t i = index + 1; i < symbols->symbol_count && symbols->table[i].address < end; i++) {
        const struct swo_symbol *next = &symbols->table[i];
        bool is_label = next->kind == SWO_LABEL_SYMBOL;
        if (next->address > start && !(is_label && (next->binding == STB_LOCAL || next->absolute)))
            return next->address - start;
    }
    return end - start;
}

static bool starts_function(const struct swo_symbols *symbols, const struct swo_symbol *symbol,
                            const struct swo_section *section, uint64_t covered_to)
{
    if (symbol->kind == SWO_FUNCTION_SYMBOL)
        return symbol->size || symbol->address >= covered_to;
    if (symbol->kind != SWO_LABEL_SYMBOL || symbol->address < covered_to)
        return false;
    if (symbol->size && (symbol->absolute || (section && section->code)))
        return !swo_is_data(symbols, symbol->address);
    return !symbol->absolute && section && section->code && !swo_is_data(symbols, symbol->address);
}

void swo_functions_collect(struct swo_symbols *symbols)
{
    symbols->functions = swo_alloc(symbols->symbol_count, sizeof *symbols->functions);
    uint64_t covered_to = 0;
    for (size_t i = 0; i < symbols->symbol_count; i++) {
        const struct swo_symbol *symbol = &symbols->table[i];
        const struct swo_section *section = swo_section_at(symbols, symbol->address);
        bool is_alias = i && symbol[-1].address == symbol->address && !symbol[-1].absolute;
        size_t count = symbols->function_count;
        uint32_t address = symbol->address & ~1u;
        if (is_alias || (count && symbols->functions[count - 1].address == address) ||
            !starts_function(symbols, symbol, section, covered_to))
            continue;
        uint32_t size = symbol->size ? symbol->size : implied_size(symbols, i, section);
        size = SWO_MIN(size, UINT32_MAX - address);
        symbols->functions[symbols->function_count++] = (struct swo_function){
            .linkage = symbol->linkage,
            .address = address,
            .size = size,
            .in_ram = section ? section->in_ram : address >> 29 == 1,
        };
        swo_spans_add(&symbols->function_spans, address, address + size, count);
        covered_to = SWO_MAX(covered_to, address + size);
    }
    swo_spans_sort(&symbols->function_spans);
}

const struct swo_function *swo_symbols_function_at(struct swo_symbols *symbols, uint32_t address)
{
    uint32_t at = symbols ? swo_spans_find(&symbols->function_spans, address) : SWO_NO_ITEM;
    if (at == SWO_NO_ITEM)
        return NULL;
    struct swo_function *function = &symbols->functions[at];
    if (!function->name)
        function->name = swo_demangle(symbols, function->linkage, true);
    return function;
}

/* The next place after `address` where decoding must start afresh: a function or a mapping. */
static uint32_t next_boundary(const struct swo_symbols *symbols, uint32_t address, uint32_t end)
{
    const struct swo_spans *functions = &symbols->function_spans;
    size_t next =
        swo_count_up_to(functions->all, functions->count, sizeof *functions->all, address);
    if (next < functions->count)
        end = SWO_MIN(end, functions->all[next].start);
    next = swo_count_up_to(symbols->mappings, symbols->mapping_count, sizeof *symbols->mappings,
                           address);
    return next < symbols->mapping_count ? SWO_MIN(end, symbols->mappings[next].address) : end;
}

static void mark_instructions(const struct swo_symbols *symbols, struct swo_section *section)
{
    section->starts = swo_alloc(section->size / 16 + 1, 1);
    uint32_t base = section->address, end = base + section->size;
    for (uint32_t from = base, to; from < end; from = to) {
        to = next_boundary(symbols, from, end);
        if (swo_is_data(symbols, from))
            continue;
        for (uint64_t at = from - base; at + 2 <= to - base;
             at += swo_thumb_size(section->bytes + at))
            section->starts[at / 16] |= 1u << (at / 2 % 8);
    }
}

enum swo_fit swo_symbols_fit(struct swo_symbols *symbols, uint32_t address)
{
    if (!symbols)
        return SWO_OUTSIDE_CODE;
    address &= ~1u;
    struct swo_section *section = swo_section_at(symbols, address);
    if (!(section && section->code) &&
        swo_spans_find(&symbols->function_spans, address) == SWO_NO_ITEM)
        return SWO_OUTSIDE_CODE;
    /* Without the bytes, or the marks that tell code from data, nothing speaks against it. */
    if (!section || !section->bytes || !symbols->thumb || !symbols->mapping_count)
        return SWO_FITS;
    if (!section->starts)
        mark_instructions(symbols, section);
    uint32_t at = address - section->address;
    return section->starts[at / 16] >> (at / 2 % 8) & 1 ? SWO_FITS : SWO_MID_INSTRUCTION;
}
