#include "analysis/vector_tables.h"

#include "analysis/profile.h"
#include "base/alloc.h"

static void *create(const struct swo_settings *settings)
{
    (void)settings;
    return swo_alloc(1, sizeof(struct swo_vector_tables));
}

static void see(struct swo_vector_tables *tables, uint32_t vtor)
{
    size_t kept = 0;
    for (size_t i = tables->count == SWO_IMAGE_LIMIT; i < tables->count; i++)
        if (tables->seen[i] != vtor)
            tables->seen[kept++] = tables->seen[i];
    tables->seen[kept] = vtor;
    tables->count = kept + 1;
}

static void feed(void *self, const struct swo_stretch *stretch)
{
    struct swo_vector_tables *tables = self;
    const struct swo_sideband *sideband = stretch->batch.sideband;
    bool changes = sideband && sideband->kind == SWO_SIDEBAND_VECTOR_TABLE;
    if (changes) {
        tables->known = true;
        tables->current = sideband->value;
    }
    if (changes || (tables->known && !tables->count))
        see(tables, tables->current);
}

static void clear_totals(void *self)
{
    ((struct swo_vector_tables *)self)->count = 0;
}

static void save_totals(const void *self, struct swo_buffer *out)
{
    const struct swo_vector_tables *tables = self;
    swo_put_number(out, tables->count);
    for (size_t i = 0; i < tables->count; i++)
        swo_put_number(out, tables->seen[i]);
}

static void merge_totals(void *self, struct swo_fields *in)
{
    for (uint64_t left = swo_get_at_most(in, SWO_IMAGE_LIMIT); left; left--)
        see(self, (uint32_t)swo_get_at_most(in, UINT32_MAX));
}

static void save_state(const void *self, struct swo_buffer *out)
{
    const struct swo_vector_tables *tables = self;
    swo_put_number(out, tables->known);
    swo_put_number(out, tables->current);
}

static void load_state(void *self, struct swo_fields *in)
{
    struct swo_vector_tables *tables = self;
    tables->known = swo_get_at_most(in, 1);
    tables->current = (uint32_t)swo_get_at_most(in, UINT32_MAX);
}

const struct swo_analysis swo_vector_tables_analysis = {
    create, free, feed, clear_totals, save_totals, merge_totals, save_state, load_state,
};

/* The images with samples outside RAM, the one with the most last. */
static size_t find_sampled(const struct swo_tally *addresses, struct swo_symbols *symbols,
                           struct swo_image **images)
{
    uint64_t samples[SWO_IMAGE_LIMIT] = {0};
    size_t total = swo_symbols_image_count(symbols), count = 0;
    for (size_t k = 0; k < addresses->capacity; k++) {
        const struct swo_tally_slot *slot = &addresses->slots[k];
        const struct swo_function *function =
            slot->count ? swo_symbols_function_at(symbols, slot->key) : NULL;
        for (size_t i = 0; function && !function->in_ram && i < total; i++)
            if (function->image == swo_image_name(swo_symbols_image(symbols, i)))
                samples[i] += slot->count;
    }
    for (;;) {
        size_t least = total;
        for (size_t i = 0; i < total; i++)
            if (samples[i] && (least == total || samples[i] <= samples[least]))
                least = i;
        if (least == total)
            return count;
        images[count++] = swo_symbols_image(symbols, least);
        samples[least] = 0;
    }
}

void swo_summary_put_in_force(const struct swo_summary *summary, struct swo_symbols *symbols)
{
    if (swo_symbols_image_count(symbols) < 2)
        return;
    const struct swo_vector_tables *tables = swo_summary_part(summary, SWO_ANALYSIS_VECTOR_TABLES);
    const struct swo_profile *profile = swo_summary_part(summary, SWO_ANALYSIS_PROFILE);
    struct swo_image *images[2 * SWO_IMAGE_LIMIT];
    bool told = tables->count > 0;
    for (size_t i = 0; i < tables->count; i++) {
        images[i] = swo_symbols_image_of_table(symbols, tables->seen[i]);
        told &= images[i] != NULL;
    }
    size_t count = tables->count;
    if (!told) {
        swo_symbols_put_in_force(symbols, NULL, 0);
        count += find_sampled(&profile->addresses, symbols, images + count);
    }
    swo_symbols_put_in_force(symbols, images, count);
}
