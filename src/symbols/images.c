#include "symbols/images.h"

#include <string.h>

#include "symbols/internal.h"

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

bool swo_symbols_have_elf(const struct swo_symbols *symbols)
{
    return swo_symbols_image_count(symbols) > 0;
}

bool swo_images_are_alike(const struct swo_image *a, const struct swo_image *b)
{
    bool alike = a->section_count == b->section_count;
    for (size_t i = 0; alike && i < a->section_count; i++) {
        const struct swo_section *x = &a->sections[i], *y = &b->sections[i];
        alike = x->address == y->address && x->size == y->size &&
                (x->bytes && y->bytes ? memcmp(x->bytes, y->bytes, x->size) == 0
                                      : x->bytes == y->bytes);
    }
    return alike;
}
