/* A halted core's registers and some blocks of its memory. A recording keeps these as they were
 * read, so that a better unwinder improves old recordings. */
#ifndef SWO_UNWIND_SNAPSHOT_H
#define SWO_UNWIND_SNAPSHOT_H

#include "base/buffer.h"

/* r0 to r12, then these, numbered as in DCRSR. */
enum swo_snapshot_register {
    SWO_SNAPSHOT_SP = 13,
    SWO_SNAPSHOT_LR,
    SWO_SNAPSHOT_PC,
    SWO_SNAPSHOT_XPSR,
    SWO_SNAPSHOT_MSP,
    SWO_SNAPSHOT_PSP,
    SWO_SNAPSHOT_REGISTERS,
};

#define SWO_IPSR_MASK 0x1ffu /* of xPSR and of ICSR: the exception that is running */
#define SWO_SNAPSHOT_BLOCK_LIMIT 16
/* For a stack pointer that has left RAM, memory is looked for this many bytes above it. */
#define SWO_OVERFLOW_REACH 8192u

struct swo_memory_block {
    uint32_t address, size;
    const uint8_t *bytes; /* borrowed */
};

/* Zero-initialise. */
struct swo_snapshot {
    uint32_t registers[SWO_SNAPSHOT_REGISTERS];
    uint32_t known; /* bit n: register n was read */
    struct swo_memory_block blocks[SWO_SNAPSHOT_BLOCK_LIMIT];
    size_t block_count;
};

static inline bool swo_snapshot_has(const struct swo_snapshot *snapshot, unsigned number)
{
    return snapshot->known >> number & 1;
}

static inline void swo_snapshot_set(struct swo_snapshot *snapshot, unsigned number, uint32_t value)
{
    snapshot->registers[number] = value;
    snapshot->known |= 1u << number;
}

/* Ignores an empty block, and those past the limit. */
void swo_snapshot_add(struct swo_snapshot *snapshot, struct swo_memory_block block);
/* NULL unless one block holds them all. */
const uint8_t *swo_snapshot_bytes(const struct swo_snapshot *snapshot, uint32_t address,
                                  uint32_t size);
/* False unless the word was read. */
bool swo_snapshot_word(const struct swo_snapshot *snapshot, uint32_t address, uint32_t *word);

void swo_snapshot_save(const struct swo_snapshot *snapshot, struct swo_buffer *out);
/* The blocks point into the fields. */
struct swo_snapshot swo_snapshot_load(struct swo_fields *in);

#endif
