/* Which function holds an address, and whether an instruction starts there. */
#include "symbols/internal.h"

/* A symbol without a size, as assembly leaves it, runs up to the next one that is not a local
 * label, or to the end of its section. */
static uint32_t implied_size(const struct swo_image *image, size_t index,
                             const struct swo_section *section)
{
    uint32_t start = image->table[index].address;
    if (!section)
        return 2;
    uint32_t end = section->address + section->size;
    for (size_t i = index + 1; i < image->symbol_count && image->table[i].address < end; i++) {
        const struct swo_symbol *next = &image->table[i];
        bool is_label = next->kind == SWO_LABEL_SYMBOL;
        if (next->address > start && next->kind != SWO_NUMBER_SYMBOL &&
            !(is_label && (next->binding == STB_LOCAL || next->absolute)))
            return next->address - start;
    }
    return end - start;
}

static bool starts_function(const struct swo_image *image, const struct swo_symbol *symbol,
                            const struct swo_section *section, uint64_t covered_to)
{
    if (symbol->kind == SWO_FUNCTION_SYMBOL)
        return symbol->size || symbol->address >= covered_to;
    if (symbol->kind != SWO_LABEL_SYMBOL || symbol->address < covered_to)
        return false;
    if (symbol->size && (symbol->absolute || (section && section->code)))
        return !swo_is_data(image, symbol->address);
    return !symbol->absolute && section && section->code && !swo_is_data(image, symbol->address);
}

void swo_functions_collect(struct swo_image *image)
{
    image->functions = swo_alloc(image->symbol_count, sizeof *image->functions);
    uint64_t covered_to = 0;
    for (size_t i = 0; i < image->symbol_count; i++) {
        const struct swo_symbol *symbol = &image->table[i];
        const struct swo_section *section = swo_section_at(image, symbol->address);
        bool is_alias = i && symbol[-1].address == symbol->address && !symbol[-1].absolute;
        size_t count = image->function_count;
        uint32_t address = symbol->address & ~1u;
        if (is_alias || (count && image->functions[count - 1].address == address) ||
            !starts_function(image, symbol, section, covered_to))
            continue;
        uint32_t size = symbol->size ? symbol->size : implied_size(image, i, section);
        size = SWO_MIN(size, UINT32_MAX - address);
        image->functions[image->function_count++] = (struct swo_function){
            .linkage = symbol->linkage,
            .image = image->name,
            .address = address,
            .size = size,
            .in_ram = section ? section->in_ram : address >> 29 == 1,
        };
        swo_spans_add(&image->function_spans, address, address + size, count);
        covered_to = SWO_MAX(covered_to, address + size);
    }
    swo_spans_sort(&image->function_spans);
}

const struct swo_function *swo_image_function_at(struct swo_image *image, uint32_t address)
{
    uint32_t at = swo_spans_find(&image->function_spans, address);
    if (at == SWO_NO_ITEM)
        return NULL;
    struct swo_function *function = &image->functions[at];
    if (!function->name)
        function->name = swo_demangle(image, function->linkage, true);
    return function;
}

/* The next place after `address` where decoding must start afresh: a function or a mapping. */
static uint32_t next_boundary(const struct swo_image *image, uint32_t address, uint32_t end)
{
    const struct swo_spans *functions = &image->function_spans;
    size_t next =
        swo_count_up_to(functions->all, functions->count, sizeof *functions->all, address);
    if (next < functions->count)
        end = SWO_MIN(end, functions->all[next].start);
    next = swo_count_up_to(image->mappings, image->mapping_count, sizeof *image->mappings, address);
    return next < image->mapping_count ? SWO_MIN(end, image->mappings[next].address) : end;
}

static void mark_instructions(const struct swo_image *image, struct swo_section *section)
{
    section->starts = swo_alloc(section->size / 16 + 1, 1);
    uint32_t base = section->address, end = base + section->size;
    for (uint32_t from = base, to; from < end; from = to) {
        to = next_boundary(image, from, end);
        if (swo_is_data(image, from))
            continue;
        for (uint64_t at = from - base; at + 2 <= to - base;
             at += swo_thumb_size(section->bytes + at))
            section->starts[at / 16] |= 1u << (at / 2 % 8);
    }
}

enum swo_fit swo_image_fit(struct swo_image *image, uint32_t address)
{
    address &= ~1u;
    struct swo_section *section = swo_section_at(image, address);
    if (!(section && section->code) &&
        swo_spans_find(&image->function_spans, address) == SWO_NO_ITEM)
        return SWO_OUTSIDE_CODE;
    /* Without the bytes, or the marks that tell code from data, nothing speaks against it. */
    if (!section || !section->bytes || !image->thumb || !image->mapping_count)
        return SWO_FITS;
    if (!section->starts)
        mark_instructions(image, section);
    uint32_t at = address - section->address;
    return section->starts[at / 16] >> (at / 2 % 8) & 1 ? SWO_FITS : SWO_MID_INSTRUCTION;
}
