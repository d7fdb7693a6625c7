/* Opening and closing a set of images. */
#include <string.h>

#include "symbols/defmt_table.h"
#include "symbols/images.h"
#include "symbols/internal.h"

struct swo_symbols *swo_symbols_create(unsigned core)
{
    struct swo_symbols *symbols = swo_alloc(1, sizeof *symbols);
    symbols->core = core;
    return symbols;
}

void swo_symbols_close(struct swo_symbols *symbols)
{
    if (!symbols)
        return;
    for (size_t i = 0; i < symbols->given_count; i++)
        swo_image_close(symbols->given[i]);
    for (size_t i = 0; i < SWO_EXCEPTION_COUNT; i++)
        free(symbols->svd_names[i]);
    swo_buffer_free(&symbols->svd_text);
    swo_svd_tree_free(symbols->svd_tree);
    free(symbols->variables);
    free(symbols);
}

/* The first address at which both hold resident bytes that differ. An application that embeds a
 * copy of its bootloader therefore does not clash with it. */
static bool find_clash(const struct swo_image *a, const struct swo_image *b, uint32_t *address)
{
    const struct swo_spans *left = &a->section_spans, *right = &b->section_spans;
    for (size_t i = 0, j = 0; i < left->count && j < right->count;) {
        const struct swo_section *x = &a->sections[left->all[i].item];
        const struct swo_section *y = &b->sections[right->all[j].item];
        uint32_t x_end = x->address + x->size, y_end = y->address + y->size;
        uint32_t to = x->resident && y->resident ? SWO_MIN(x_end, y_end) : 0;
        for (*address = SWO_MAX(x->address, y->address); *address < to; ++*address)
            if (x->bytes[*address - x->address] != y->bytes[*address - y->address])
                return true;
        if (!x->resident || (y->resident && x_end <= y_end))
            i++;
        else
            j++;
    }
    return false;
}

static enum swo_status check_overlaps(const struct swo_symbols *symbols,
                                      const struct swo_image *image, struct swo_error *err)
{
    for (size_t i = 0; i < symbols->given_count; i++) {
        const struct swo_image *other = symbols->given[i];
        bool apart = other->core != image->core && other->core != SWO_EVERY_CORE &&
                     image->core != SWO_EVERY_CORE;
        uint32_t address;
        if (apart || !find_clash(other, image, &address))
            continue;
        swo_error_set(err, SWO_BAD_INPUT, "images_overlap",
                      "%s and %s overlap: they hold different bytes at 0x%08x", other->name,
                      image->name, address);
        swo_hint(err,
                 "leave out the one that is not on the chip; if they run on different cores, say "
                 "which, as in --elf 0=%s --elf 1=%s",
                 other->name, image->name);
        return SWO_BAD_INPUT;
    }
    return SWO_OK;
}

enum swo_status swo_symbols_add_image(struct swo_symbols *symbols, const char *path, int core,
                                      struct swo_buffer *file, struct swo_error *err)
{
    const char *slash = strrchr(path, '/');
    struct swo_image *image = swo_alloc(1, sizeof *image);
    image->name = swo_strdup(slash ? slash + 1 : path);
    image->core = core;
    image->file = *file;
    *file = (struct swo_buffer){0};
    enum swo_status status = symbols->given_count < SWO_IMAGE_LIMIT
                                 ? swo_image_read(image, path, err)
                                 : swo_fail(err, SWO_BAD_INPUT, "too_large",
                                            "the limit is %d ELF files", SWO_IMAGE_LIMIT);
    if (status == SWO_OK)
        status = check_overlaps(symbols, image, err);
    if (status != SWO_OK) {
        swo_image_close(image);
        return status;
    }
    swo_functions_collect(image);
    swo_vectors_read(image);
    symbols->given[symbols->given_count++] = image;
    swo_symbols_put_in_force(symbols, NULL, 0);
    return SWO_OK;
}

void swo_image_close(struct swo_image *image)
{
    swo_variables_free(image->variables);
    swo_units_free(image->units);
    swo_defmt_table_free(image->defmt);
    for (size_t i = 0; i < image->section_count; i++)
        free(image->sections[i].starts);
    free(image->sections);
    free(image->section_spans.all);
    free(image->table);
    free(image->mappings);
    free(image->functions);
    free(image->function_spans.all);
    swo_names_free(&image->texts);
    dwarf_end(image->dwarf);
    elf_end(image->elf);
    swo_buffer_free(&image->file);
    free(image->name);
    free(image);
}

static enum swo_status hand_over(enum swo_status status, struct swo_symbols *made,
                                 struct swo_symbols **symbols)
{
    *symbols = status == SWO_OK ? made : NULL;
    if (status != SWO_OK)
        swo_symbols_close(made);
    return status;
}

enum swo_status swo_symbols_open(const char *elf_path, const char *svd_path,
                                 struct swo_symbols **symbols, struct swo_error *err)
{
    struct swo_symbols *made = swo_symbols_create(0);
    struct swo_buffer file = {0};
    enum swo_status status = SWO_OK;
    if (elf_path)
        status = swo_buffer_read_file(&file, elf_path, SWO_ELF_LIMIT, err);
    if (elf_path && status == SWO_OK)
        status = swo_symbols_add_image(made, elf_path, SWO_EVERY_CORE, &file, err);
    if (svd_path && status == SWO_OK)
        status = swo_buffer_read_file(&file, svd_path, SWO_SVD_LIMIT, err);
    if (svd_path && status == SWO_OK)
        status = swo_symbols_add_svd(made, svd_path, file.data, file.size, err);
    swo_buffer_free(&file);
    return hand_over(status, made, symbols);
}

enum swo_status swo_symbols_load(const void *elf, size_t elf_size, const void *svd, size_t svd_size,
                                 struct swo_symbols **symbols, struct swo_error *err)
{
    *symbols = NULL;
    if (elf_size > SWO_ELF_LIMIT || svd_size > SWO_SVD_LIMIT)
        return swo_fail(err, SWO_BAD_INPUT, "too_large",
                        "the limits are %zu MiB for an ELF and %zu MiB for an SVD file",
                        SWO_ELF_LIMIT >> 20, SWO_SVD_LIMIT >> 20);
    struct swo_symbols *made = swo_symbols_create(0);
    enum swo_status status = SWO_OK;
    if (elf_size) {
        struct swo_buffer file = {0};
        swo_buffer_append(&file, elf, elf_size);
        status = swo_symbols_add_image(made, "the ELF", SWO_EVERY_CORE, &file, err);
    }
    if (svd_size && status == SWO_OK)
        status = swo_symbols_add_svd(made, "the SVD file", svd, svd_size, err);
    return hand_over(status, made, symbols);
}
