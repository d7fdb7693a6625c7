/* Counts by 32-bit key, in bounded memory. */
#ifndef SWO_BASE_TALLY_H
#define SWO_BASE_TALLY_H

#include "base/buffer.h"

/* Counts for keys beyond this many distinct ones go to `spilled`. */
#define SWO_TALLY_LIMIT (1u << 18)

struct swo_tally_slot {
    uint64_t count; /* zero marks a free slot */
    uint32_t key;
};

/* Zero-initialise. To walk it, visit the `capacity` slots and skip the free ones. */
struct swo_tally {
    struct swo_tally_slot *slots;
    uint32_t capacity, used;
    uint64_t spilled;
};

void swo_tally_add_slowly(struct swo_tally *tally, uint32_t key, uint64_t count);

static inline uint32_t swo_tally_home(const struct swo_tally *tally, uint32_t key)
{
    /* Code addresses are even and dense, so the low bits alone spread them without collisions;
     * the hashed high bits keep flash and RAM apart. */
    return ((key >> 1) + (((key >> 7) * 0x9e3779b1u) >> 12)) & (tally->capacity - 1);
}

static inline void swo_tally_add(struct swo_tally *tally, uint32_t key, uint64_t count)
{
    struct swo_tally_slot *slot = tally->slots ? &tally->slots[swo_tally_home(tally, key)] : NULL;
    if (slot && slot->count && slot->key == key)
        slot->count += count;
    else
        swo_tally_add_slowly(tally, key, count);
}

uint64_t swo_tally_get(const struct swo_tally *tally, uint32_t key);
void swo_tally_clear(struct swo_tally *tally);
void swo_tally_free(struct swo_tally *tally);
void swo_tally_save(const struct swo_tally *tally, struct swo_buffer *out);
/* Adds saved counts to those held. */
void swo_tally_merge(struct swo_tally *tally, struct swo_fields *in);

#endif
