#include "symbols/frame_data.h"

#include <string.h>

#include "symbols/internal.h"

/* The linker leaves the entries of discarded functions at address 0, where some parts have code,
 * and libdw takes the first entry that covers an address. It passes over empty ones. */
static void empty_discarded_entries(struct swo_image *image, Elf_Data *data)
{
    const unsigned char *ident = (unsigned char *)elf_getident(image->elf, NULL);
    const struct swo_function *first = swo_image_function_at(image, 0);
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0, next = 0;
         dwarf_next_cfi(ident, data, false, at, &next, &entry) == 0 && next > at; at = next) {
        if (dwarf_cfi_cie_p(&entry) || entry.fde.end - entry.fde.start < 8)
            continue;
        uint8_t *range = (uint8_t *)entry.fde.start + 4;
        if (swo_little_endian(entry.fde.start, 4) <= 1 &&
            !(first && first->size == swo_little_endian(range, 4)))
            memset(range, 0, 4);
    }
}

Dwarf_CFI *swo_symbols_frame_table(struct swo_symbols *symbols, uint32_t address)
{
    struct swo_image *image = swo_symbols_image_at(symbols, address);
    if (!image || !image->dwarf)
        return NULL;
    Elf_Data *data = image->frame_table ? NULL : swo_dwarf_section(image, "debug_frame");
    if (data && data->d_buf) {
        empty_discarded_entries(image, data);
        image->frame_table = dwarf_getcfi(image->dwarf);
    }
    return image->frame_table;
}

const uint8_t *swo_symbols_unwind_index(struct swo_symbols *symbols, uint32_t address,
                                        uint32_t *start, size_t *size)
{
    struct swo_image *image = swo_symbols_image_at(symbols, address);
    for (Elf_Scn *scn = NULL; image && (scn = elf_nextscn(image->elf, scn));) {
        const Elf32_Shdr *header = elf32_getshdr(scn);
        if (header->sh_type == SHT_ARM_EXIDX && header->sh_size) {
            *start = header->sh_addr;
            return swo_image_bytes_at(image, header->sh_addr, size);
        }
    }
    *size = 0;
    return NULL;
}

const struct swo_function *swo_symbols_function(struct swo_symbols *symbols, size_t index)
{
    for (size_t i = 0; i < swo_symbols_image_count(symbols); i++) {
        struct swo_image *image = swo_symbols_image(symbols, i);
        if (index < image->function_count)
            return &image->functions[index];
        index -= image->function_count;
    }
    return NULL;
}

void swo_symbols_each_section(struct swo_symbols *symbols, swo_section_fn *visit, void *context)
{
    for (size_t i = 0; i < swo_symbols_image_count(symbols); i++) {
        const struct swo_image *image = swo_symbols_image(symbols, i);
        for (size_t at = 0; at < image->section_count; at++)
            if (image->sections[at].bytes)
                visit(context, image->sections[at].bytes, image->sections[at].size);
    }
}

uint32_t swo_symbols_vector(struct swo_symbols *symbols, unsigned number)
{
    struct swo_image *image =
        swo_symbols_image_count(symbols) ? swo_symbols_image(symbols, 0) : NULL;
    if (!image || !image->vectors[1] || number >= SWO_EXCEPTION_COUNT)
        return 0;
    size_t size = 0;
    return number ? image->vectors[number]
                  : swo_little_endian(swo_image_bytes_at(image, image->vector_table, &size), 4);
}
