#include "unwind/snapshot.h"

#include "base/bytes.h"

void swo_snapshot_add(struct swo_snapshot *snapshot, struct swo_memory_block block)
{
    if (block.size && snapshot->block_count < SWO_SNAPSHOT_BLOCK_LIMIT)
        snapshot->blocks[snapshot->block_count++] = block;
}

const uint8_t *swo_snapshot_bytes(const struct swo_snapshot *snapshot, uint32_t address,
                                  uint32_t size)
{
    for (size_t i = 0; i < snapshot->block_count; i++) {
        const struct swo_memory_block *block = &snapshot->blocks[i];
        if (address >= block->address && (uint64_t)address - block->address + size <= block->size)
            return block->bytes + (address - block->address);
    }
    return NULL;
}

bool swo_snapshot_word(const struct swo_snapshot *snapshot, uint32_t address, uint32_t *word)
{
    const uint8_t *bytes = swo_snapshot_bytes(snapshot, address, 4);
    if (bytes)
        *word = swo_little_endian(bytes, 4);
    return bytes;
}

void swo_snapshot_save(const struct swo_snapshot *snapshot, struct swo_buffer *out)
{
    swo_put_number(out, snapshot->known);
    for (unsigned number = 0; number < SWO_SNAPSHOT_REGISTERS; number++)
        if (swo_snapshot_has(snapshot, number))
            swo_put_number(out, snapshot->registers[number]);
    swo_put_number(out, snapshot->block_count);
    for (size_t i = 0; i < snapshot->block_count; i++) {
        swo_put_number(out, snapshot->blocks[i].address);
        swo_put_bytes(out, snapshot->blocks[i].bytes, snapshot->blocks[i].size);
    }
}

struct swo_snapshot swo_snapshot_load(struct swo_fields *in)
{
    struct swo_snapshot snapshot = {0};
    uint64_t known = swo_get_at_most(in, (1u << SWO_SNAPSHOT_REGISTERS) - 1);
    for (unsigned number = 0; number < SWO_SNAPSHOT_REGISTERS; number++)
        if (known >> number & 1)
            swo_snapshot_set(&snapshot, number, (uint32_t)swo_get_at_most(in, UINT32_MAX));
    for (uint64_t left = swo_get_at_most(in, SWO_SNAPSHOT_BLOCK_LIMIT); left; left--) {
        uint32_t address = (uint32_t)swo_get_at_most(in, UINT32_MAX);
        struct swo_fields bytes = swo_get_bytes(in, UINT32_MAX);
        swo_snapshot_add(&snapshot,
                         (struct swo_memory_block){address, (uint32_t)bytes.left, bytes.at});
    }
    return snapshot;
}
