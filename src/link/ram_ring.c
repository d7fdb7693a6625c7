#include "link/ram_ring.h"

#include <stddef.h>
#include <string.h>

#include "base/alloc.h"
#include "base/bytes.h"
#include "wire/recorder.h"

#define WORD_LIMIT (1u << 20)
#define FIRST_NAMED_ID 2
#define SOURCE_BITS 0xffu

static const char corrupt_hint[] =
    "the firmware may have written over it, or --elf may be of another build; reset the target";

#define corrupt(ring, err, format, ...)                                                          \
    swo_fail_hint(err, SWO_BAD_INPUT, "ring_corrupt", corrupt_hint,                              \
                  "the recorder's control block at 0x%08x is corrupt: " format, (ring)->address, \
                  __VA_ARGS__)

static unsigned name_count(const struct swo_ring_block *block)
{
    return block->shape & 0xff;
}

static unsigned name_size(const struct swo_ring_block *block)
{
    return (block->shape >> 8) & 0xff;
}

static bool uses_cyccnt(const struct swo_ring_block *block)
{
    return (block->shape >> 16) & 1;
}

static bool has_id(const struct swo_ring_block *block)
{
    uint8_t id[sizeof block->id];
    for (size_t i = 0; i < SWO_COUNT(block->id); i++)
        swo_put_little_endian(id + 4 * i, 4, block->id[i]);
    return memcmp(id, SWO_RING_ID, sizeof SWO_RING_ID) == 0;
}

/* The names and the words follow the control block, in the same structure. */
static enum swo_status check(const struct swo_ring *ring, struct swo_error *err)
{
    const struct swo_ring_block *block = &ring->block;
    uint32_t count = block->word_count;
    if (count < 64 || count > WORD_LIMIT || (count & (count - 1)))
        return corrupt(ring, err, "its ring has %u words, not a power of two from 64 to %u", count,
                       WORD_LIMIT);
    if (name_size(block) > SWO_RECORDER_NAME_LIMIT || name_count(block) > 250)
        return corrupt(ring, err, "it has %u names of %u bytes", name_count(block),
                       name_size(block));
    if (block->words_at % 4 || block->words_at - ring->address > 1u << 16 ||
        block->names_at - ring->address > (1u << 16) + 4 * count)
        return corrupt(ring, err, "it puts its ring at 0x%08x and its names at 0x%08x",
                       block->words_at, block->names_at);
    return SWO_OK;
}

static enum swo_status ask(struct swo_ring *ring, uint32_t source, struct swo_error *err)
{
    ring->request = ((ring->block.request | SOURCE_BITS) + 1) | source;
    return swo_link_write32(ring->link, ring->address + offsetof(struct swo_ring_block, request),
                            ring->request, err);
}

enum swo_status swo_ring_follow(struct swo_ring *ring, struct swo_error *err)
{
    uint32_t words[sizeof ring->block / 4];
    SWO_TRY(swo_link_read_words(ring->link, ring->address, words, SWO_COUNT(words), err));
    memcpy(&ring->block, words, sizeof words);
    ring->present = has_id(&ring->block);
    if (!ring->present || ring->block.request != ring->request)
        ring->asked = ring->attached = false;
    if (!ring->present)
        return SWO_OK;
    SWO_TRY(check(ring, err));

    if (!ring->asked) {
        ring->asked = true;
        ring->request_before = ring->block.request;
        return ask(ring, ring->source, err);
    }
    if (!ring->attached && ring->block.answered == ring->request) {
        ring->attached = ring->ever_attached = true;
        ring->next = ring->block.tail;
        /* `head` was read ahead of the answer, and may be from before it. */
        ring->block.head = ring->next;
    }
    return SWO_OK;
}

enum swo_status swo_ring_release(struct swo_ring *ring, struct swo_error *err)
{
    if (!ring->asked)
        return SWO_OK;
    ring->asked = ring->attached = false;
    return ask(ring, ring->request_before & SOURCE_BITS, err);
}

enum swo_status swo_send_channel(const struct swo_sink *sink, unsigned channel,
                                 const uint8_t *bytes, size_t size, struct swo_error *err)
{
    for (size_t at = 0; at < size; at += SWO_SIDEBAND_DATA_LIMIT) {
        struct swo_sideband sideband = {
            .kind = SWO_SIDEBAND_CHANNEL,
            .id = channel,
            .cycles = SWO_NO_CYCLES,
            .data = bytes + at,
            .size = SWO_MIN(size - at, SWO_SIDEBAND_DATA_LIMIT),
        };
        SWO_TRY(sink->sideband(sink->context, &sideband, err));
    }
    return SWO_OK;
}

static enum swo_status send_word(const struct swo_ring *ring, uint32_t word,
                                 const struct swo_sink *sink, struct swo_error *err)
{
    uint8_t bytes[4];
    swo_put_little_endian(bytes, sizeof bytes, word);
    return swo_send_channel(sink, ring->channel, bytes, sizeof bytes, err);
}

enum swo_status swo_ring_send(const struct swo_ring *ring, const uint8_t *bytes, size_t size,
                              const struct swo_sink *sink, struct swo_error *err)
{
    if (size && ring->has_offset && uses_cyccnt(&ring->block)) {
        SWO_TRY(send_word(ring, SWO_WORD_OFFSET_LOW | (ring->offset & 0xffff), sink, err));
        SWO_TRY(send_word(ring, SWO_WORD_OFFSET_HIGH | ring->offset >> 16, sink, err));
    }
    return swo_send_channel(sink, ring->channel, bytes, size, err);
}

/* Appends the `count` words that end at `head`, less any that were written over meanwhile. */
static enum swo_status read_newest(struct swo_ring *ring, uint32_t count, struct swo_buffer *out,
                                   struct swo_error *err)
{
    const struct swo_ring_block *block = &ring->block;
    /* The word after `head` may be half way through being replaced. */
    uint32_t kept = block->word_count - 1, head;
    count = SWO_MIN(count, kept);
    for (uint32_t left = count, part; left; left -= part) {
        uint32_t at = (block->head - left) % block->word_count;
        part = SWO_MIN(left, block->word_count - at);
        SWO_TRY(swo_link_read_block(ring->link, block->words_at + 4 * at,
                                    swo_buffer_extend(out, 4 * part), 4 * part, err));
    }
    SWO_TRY(swo_link_read32(ring->link, ring->address + offsetof(struct swo_ring_block, head),
                            &head, err));
    uint64_t age = (uint64_t)(head - block->head) + count;
    if (age > kept && count)
        swo_buffer_consume(out, 4 * SWO_MIN(age - kept, count));
    return SWO_OK;
}

enum swo_status swo_ring_drain(struct swo_ring *ring, const struct swo_sink *sink,
                               struct swo_error *err)
{
    uint32_t count = ring->block.head - ring->next;
    if (!ring->attached || !count)
        return SWO_OK;
    struct swo_buffer words = {0};
    enum swo_status status = read_newest(ring, count, &words, err);
    uint32_t missed = count - words.size / 4;
    if (status == SWO_OK && missed)
        status = send_word(ring, SWO_WORD_OVERWRITTEN | SWO_MIN(missed, 0xffffffu), sink, err);
    if (status == SWO_OK)
        status = swo_ring_send(ring, words.data, words.size, sink, err);
    if (status == SWO_OK)
        ring->next = ring->block.head;
    swo_buffer_free(&words);
    return status;
}

static enum swo_status send_names(struct swo_ring *ring, const struct swo_sink *sink,
                                  struct swo_error *err)
{
    struct swo_buffer words = {0};
    size_t count = name_count(&ring->block), size = name_size(&ring->block);
    char *names = swo_alloc(count * size + 1, 1);
    enum swo_status status =
        swo_link_read_block(ring->link, ring->block.names_at, names, count * size, err);
    swo_recorder_append_word(&words, SWO_WORD_HISTORY);
    for (size_t i = 0; i < count; i++) {
        if (names[i * size])
            swo_recorder_append_name(&words, FIRST_NAMED_ID + i, names + i * size, size);
    }
    /* Again, to part these words from the ring's. */
    swo_recorder_append_word(&words, SWO_WORD_HISTORY);
    if (status == SWO_OK)
        status = swo_send_channel(sink, ring->channel, words.data, words.size, err);
    free(names);
    swo_buffer_free(&words);
    return status;
}

static uint64_t time_covered(const struct swo_buffer *words)
{
    struct swo_recorder recorder = {0};
    struct swo_record record;
    uint64_t cycles = 0;
    for (size_t at = 0; at < words->size; at += 4) {
        if (swo_recorder_decode(&recorder, swo_little_endian(words->data + at, 4), &record))
            cycles += record.elapsed;
    }
    return cycles;
}

enum swo_status swo_ring_read_history(struct swo_ring *ring, const struct swo_sink *sink,
                                      uint64_t *cycles, struct swo_error *err)
{
    struct swo_buffer words = {0};
    enum swo_status status = read_newest(ring, ring->block.head, &words, err);
    if (status == SWO_OK && words.size)
        status = send_names(ring, sink, err);
    if (status == SWO_OK)
        status = swo_send_channel(sink, ring->channel, words.data, words.size, err);
    *cycles = time_covered(&words);
    swo_buffer_free(&words);
    return status;
}
