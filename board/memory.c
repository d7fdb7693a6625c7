/* Flash and RAM. The board and Unicorn share one mapping, so neither copies from the other. */
#include <sys/mman.h>

#include "machine.h"

#define MIB (1U << MEMORY_BLOCK_SHIFT)
#define MAPPING_SIZE ((1ULL << 32) + 4096) /* a word read at the last halfword stays inside */

/* Where common parts have memory. An ELF adds whatever else it needs. */
static const struct {
    uint32_t address, size;
} usual_memory[] = {
    {0x00000000, 4 * MIB}, {0x08000000, 4 * MIB}, {0x10000000, MIB}, {0x1FF00000, MIB},
    {0x20000000, 4 * MIB}, {0x24000000, MIB},     {0x30000000, MIB}, {0x38000000, MIB},
};

bool memory_create(struct memory *memory)
{
    void *bytes = mmap(NULL, MAPPING_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (bytes == MAP_FAILED)
        return false;
    memory->bytes = bytes;
    for (size_t i = 0; i < sizeof usual_memory / sizeof *usual_memory; i++)
        memory_add(memory, usual_memory[i].address, usual_memory[i].size);
    return true;
}

void memory_destroy(struct memory *memory)
{
    if (memory->bytes)
        munmap(memory->bytes, MAPPING_SIZE);
}

bool memory_add(struct memory *memory, uint32_t address, uint64_t size)
{
    if (size == 0)
        return true;
    uint64_t end = address + size;
    if (end > 0xE0000000 || (end > 0x40000000 && address < 0x60000000))
        return false;
    for (uint64_t block = address / MIB; block <= (end - 1) / MIB; block++)
        memory->present[block] = true;
    return true;
}

bool memory_holds(const struct memory *memory, uint32_t address, uint32_t size)
{
    return memory->present[address / MIB] && memory->present[(address + size - 1) / MIB];
}

bool memory_map_into_engine(struct board *board)
{
    const struct memory *memory = &board->memory;
    for (size_t first = 0, end; first < MEMORY_BLOCKS; first = end + 1) {
        for (end = first; end < MEMORY_BLOCKS && memory->present[end];)
            end++;
        if (end > first && uc_mem_map_ptr(board->cpu.engine, first * MIB, (end - first) * MIB,
                                          UC_PROT_ALL, memory->bytes + first * MIB) != UC_ERR_OK)
            return false;
    }
    return true;
}

void memory_note_executed(struct memory *memory, uint32_t address)
{
    /* Unicorn translates ahead, but never far past the end of a page. */
    uint32_t start = address & ~0xFFFU, end = start + 0x1000, block = address / MIB;
    if (memory->executed[block].end == 0 || start < memory->executed[block].start)
        memory->executed[block].start = start;
    if (end > memory->executed[block].end)
        memory->executed[block].end = end;
}

/* A flush of the whole cache would do, but Unicorn 2.0 then clears a gigabyte. */
void memory_forget_translations(struct board *board)
{
    for (size_t block = 0; block < MEMORY_BLOCKS; block++) {
        uint64_t start = board->memory.executed[block].start;
        uint64_t end = board->memory.executed[block].end;
        if (end)
            uc_ctl_remove_cache(board->cpu.engine, start, end);
    }
}

void memory_patch(struct board *board, uint32_t address, unsigned size, uint32_t value)
{
    struct memory *memory = &board->memory;
    memcpy(memory->bytes + address, &value, size);
    uint64_t start = address, end = start + size;
    if (end > memory->executed[address / MIB].start && start < memory->executed[address / MIB].end)
        uc_ctl_remove_cache(board->cpu.engine, start, end);
}
