#include "base/tally.h"

#include <string.h>

#include "base/alloc.h"

/* The slot that holds `key`, or the free one where it belongs. */
static struct swo_tally_slot *find(const struct swo_tally *tally, uint32_t key)
{
    /* An odd stride from the whole key visits every slot, and keeps dense runs from chaining. */
    uint32_t at = swo_tally_home(tally, key), stride = (key * 0x85ebca6bu) >> 11 | 1;
    while (tally->slots[at].count && tally->slots[at].key != key)
        at = (at + stride) & (tally->capacity - 1);
    return &tally->slots[at];
}

static void enlarge(struct swo_tally *tally)
{
    struct swo_tally old = *tally;
    tally->capacity = old.slots ? 2 * old.capacity : 1024;
    tally->slots = swo_alloc(tally->capacity, sizeof *tally->slots);
    for (uint32_t i = 0; old.slots && i < old.capacity; i++)
        if (old.slots[i].count)
            *find(tally, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

void swo_tally_add_slowly(struct swo_tally *tally, uint32_t key, uint64_t count)
{
    if (!count)
        return;
    /* Sparse while small, so that most keys sit in their home slot. */
    uint32_t room = tally->capacity < (1u << 16) ? tally->capacity / 4 : tally->capacity / 2;
    if (!tally->slots || (tally->used >= room && tally->used < SWO_TALLY_LIMIT))
        enlarge(tally);
    struct swo_tally_slot *slot = find(tally, key);
    if (!slot->count && tally->used >= SWO_TALLY_LIMIT) {
        tally->spilled += count;
        return;
    }
    tally->used += !slot->count;
    slot->key = key;
    slot->count += count;
}

uint64_t swo_tally_get(const struct swo_tally *tally, uint32_t key)
{
    return tally->slots ? find(tally, key)->count : 0;
}

void swo_tally_clear(struct swo_tally *tally)
{
    if (tally->slots)
        memset(tally->slots, 0, tally->capacity * sizeof *tally->slots);
    tally->used = 0;
    tally->spilled = 0;
}

void swo_tally_free(struct swo_tally *tally)
{
    free(tally->slots);
    *tally = (struct swo_tally){0};
}

void swo_tally_save(const struct swo_tally *tally, struct swo_buffer *out)
{
    uint32_t used = 0;
    for (uint32_t i = 0; i < tally->capacity; i++)
        used += tally->slots[i].count != 0;
    swo_put_number(out, tally->spilled);
    swo_put_number(out, used);
    for (uint32_t i = 0; i < tally->capacity; i++) {
        if (tally->slots[i].count) {
            swo_put_number(out, tally->slots[i].key);
            swo_put_number(out, tally->slots[i].count);
        }
    }
}

void swo_tally_merge(struct swo_tally *tally, struct swo_fields *in)
{
    tally->spilled += swo_get_number(in);
    for (uint64_t left = swo_get_at_most(in, SWO_TALLY_LIMIT); left && !in->damaged; left--) {
        uint32_t key = (uint32_t)swo_get_at_most(in, UINT32_MAX);
        swo_tally_add(tally, key, swo_get_at_most(in, UINT64_MAX >> 16));
    }
}
