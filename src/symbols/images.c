#include "symbols/images.h"

#include <string.h>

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

void swo_symbols_put_in_force(struct swo_symbols *symbols, struct swo_image *const *images,
                              size_t count)
{
    if (!symbols)
        return;
    symbols->count = 0;
    for (size_t i = 0; i < symbols->given_count; i++)
        symbols->given[i]->in_force = false;
    for (size_t i = count; i--;) {
        if (images[i] && !images[i]->in_force) {
            images[i]->in_force = true;
            symbols->images[symbols->count++] = images[i];
        }
    }
    for (size_t i = symbols->given_count; i--;) {
        struct swo_image *image = symbols->given[i];
        if (!image->in_force &&
            (image->core == SWO_EVERY_CORE || image->core == (int)symbols->core))
            symbols->images[symbols->count++] = image;
    }
}

size_t swo_symbols_image_count(const struct swo_symbols *symbols)
{
    return symbols ? symbols->count : 0;
}

struct swo_image *swo_symbols_image(const struct swo_symbols *symbols, size_t index)
{
    return symbols->images[index];
}

struct swo_image *swo_symbols_image_at(const struct swo_symbols *symbols, uint32_t address)
{
    struct swo_image *holder = NULL;
    for (size_t i = 0; i < swo_symbols_image_count(symbols); i++) {
        struct swo_image *image = symbols->images[i];
        if (swo_spans_find(&image->function_spans, address) != SWO_NO_ITEM)
            return image;
        const struct swo_section *section = swo_section_at(image, address);
        /* What the running image keeps in RAM has replaced another's code there. */
        if (section && image->in_force && section->in_ram)
            return image;
        holder = !holder && section ? image : holder;
    }
    return holder;
}

struct swo_image *swo_symbols_image_of_table(const struct swo_symbols *symbols, uint32_t vtor)
{
    /* Many parts start from an alias of their flash at 0, and so with the lowest table. */
    struct swo_image *lowest = NULL;
    for (size_t i = 0; i < swo_symbols_image_count(symbols); i++) {
        struct swo_image *image = symbols->images[i];
        if (!image->vectors[1])
            continue;
        if (image->vector_table == vtor)
            return image;
        lowest = !lowest || image->vector_table < lowest->vector_table ? image : lowest;
    }
    return vtor == 0 ? lowest : NULL;
}

const char *swo_image_name(const struct swo_image *image)
{
    return image->name;
}

struct Elf *swo_image_elf(const struct swo_image *image)
{
    return image->elf;
}

struct Dwarf *swo_image_dwarf(const struct swo_image *image)
{
    return image->dwarf;
}

bool swo_image_next_resident(const struct swo_image *image, size_t *cursor,
                             struct swo_resident_bytes *resident)
{
    while (*cursor < image->section_spans.count) {
        const struct swo_section *section =
            &image->sections[image->section_spans.all[(*cursor)++].item];
        *resident = (struct swo_resident_bytes){section->address, section->size, section->bytes};
        if (section->resident)
            return true;
    }
    return false;
}
