#include "link/rtt.h"

#include <stddef.h>
#include <string.h>

#include "base/alloc.h"
#include "base/bytes.h"
#include "link/find_block.h"
#include "timeline/stream.h"

#define HEADER_SIZE 24
#define NAME_STEP 32
#define SIZE_LIMIT (16u << 20)

struct descriptor {
    uint32_t name, data, size, write_offset, read_offset, flags;
};

#define DESCRIPTOR_WORDS (sizeof(struct descriptor) / 4)

struct rtt_block {
    size_t count;
    struct descriptor up[SWO_RTT_BUFFER_LIMIT];
};

static const char corrupt_hint[] =
    "the firmware may have written over it, or keep it in cached memory; reset the target, and "
    "check that --elf is the build that it runs";

#define corrupt(rtt, err, format, ...)                                                   \
    swo_fail_hint(err, SWO_BAD_INPUT, "rtt_corrupt", corrupt_hint,                       \
                  "the RTT control block at 0x%08x is corrupt: " format, (rtt)->address, \
                  __VA_ARGS__)

static uint32_t descriptor_at(const struct swo_rtt *rtt, size_t index)
{
    return rtt->address + HEADER_SIZE + index * sizeof(struct descriptor);
}

static enum swo_status check_buffer(const struct swo_rtt *rtt, size_t index,
                                    const struct descriptor *up, struct swo_error *err)
{
    if (!up->size)
        return SWO_OK;
    if (up->size > SIZE_LIMIT || !up->data || up->data + up->size < up->data)
        return corrupt(rtt, err, "up buffer %zu has %u bytes at 0x%08x", index, up->size, up->data);
    if (up->write_offset >= up->size || up->read_offset >= up->size)
        return corrupt(rtt, err,
                       "up buffer %zu has %u bytes, but its write offset is %u and its read "
                       "offset %u",
                       index, up->size, up->write_offset, up->read_offset);
    if (up->flags >> 24)
        return corrupt(rtt, err, "up buffer %zu has the flags 0x%08x", index, up->flags);
    return SWO_OK;
}

static enum swo_status read_block(struct swo_rtt *rtt, struct rtt_block *block,
                                  struct swo_error *err)
{
    uint32_t words[SWO_RTT_BUFFER_LIMIT * DESCRIPTOR_WORDS];
    block->count = 0;
    SWO_TRY(swo_link_read_block(rtt->link, rtt->address, words, HEADER_SIZE, err));
    rtt->present = memcmp(words, SWO_RTT_ID, sizeof SWO_RTT_ID) == 0;
    if (!rtt->present)
        return SWO_OK;
    uint32_t up = swo_little_endian((const uint8_t *)&words[4], 4),
             down = swo_little_endian((const uint8_t *)&words[5], 4);
    if (!up || up > SWO_RTT_BUFFER_LIMIT || down > SWO_RTT_BUFFER_LIMIT)
        return corrupt(rtt, err, "it claims %u up and %u down buffers", up, down);

    SWO_TRY(
        swo_link_read_words(rtt->link, descriptor_at(rtt, 0), words, up * DESCRIPTOR_WORDS, err));
    memcpy(block->up, words, up * sizeof *block->up);
    for (size_t i = 0; i < up; i++)
        SWO_TRY(check_buffer(rtt, i, &block->up[i], err));
    block->count = up;
    return SWO_OK;
}

enum swo_status swo_rtt_check(struct swo_rtt *rtt, struct swo_error *err)
{
    struct rtt_block block;
    return read_block(rtt, &block, err);
}

/* A little at a time, since the text may end just before memory does. */
static enum swo_status read_name(struct swo_rtt *rtt, uint32_t address, char *name, size_t room,
                                 struct swo_error *err)
{
    bool readable = true;
    for (size_t at = 0, part; readable && at + 1 < room && strlen(name) == at; at += part) {
        part = SWO_MIN(NAME_STEP - (address + at) % NAME_STEP, room - 1 - at);
        SWO_TRY(swo_try_read(rtt->link, address + at, name + at, part, &readable, err));
        name[readable ? at + part : at] = '\0';
    }
    return SWO_OK;
}

/* Declares a buffer by its name. That of the recorder's is the id that opens its own control
 * block. */
static enum swo_status look_at_name(struct swo_rtt *rtt, size_t index, uint32_t name,
                                    const struct swo_sink *sink, struct swo_error *err)
{
    if (rtt->declared[index] && name == rtt->name_seen[index])
        return SWO_OK;
    struct swo_stream_identity stream = {.id = SWO_STREAM_CHANNEL + index,
                                         .carrier = SWO_CARRIER_RTT};
    if (name)
        SWO_TRY(read_name(rtt, name, stream.name, sizeof stream.name, err));
    rtt->declared[index] = true;
    rtt->name_seen[index] = name;
    if (name % 4 || strcmp(stream.name, SWO_RING_ID) != 0)
        return swo_stream_declare(&stream, sink, err);
    rtt->ring->address = name;
    return SWO_OK;
}

static enum swo_status take(struct swo_rtt *rtt, size_t index, const struct descriptor *up,
                            struct swo_buffer *out, struct swo_error *err)
{
    for (uint32_t at = up->read_offset, part; at != up->write_offset; at = (at + part) % up->size) {
        bool readable;
        part = (up->write_offset > at ? up->write_offset : up->size) - at;
        SWO_TRY(swo_try_read(rtt->link, up->data + at, swo_buffer_extend(out, part), part,
                             &readable, err));
        if (!readable)
            return corrupt(rtt, err, "up buffer %zu, at 0x%08x, cannot be read", index, up->data);
    }
    return swo_link_write32(rtt->link,
                            descriptor_at(rtt, index) + offsetof(struct descriptor, read_offset),
                            up->write_offset, err);
}

static enum swo_status drain_buffer(struct swo_rtt *rtt, size_t index, const struct descriptor *up,
                                    const struct swo_sink *sink, struct swo_error *err)
{
    bool recorders = up->name && up->name == rtt->ring->address;
    if (up->read_offset == up->write_offset || (recorders && !rtt->ring->attached))
        return SWO_OK;
    struct swo_buffer bytes = {0};
    enum swo_status status = take(rtt, index, up, &bytes, err);
    if (status == SWO_OK)
        status = recorders ? swo_ring_send(rtt->ring, bytes.data, bytes.size, sink, err)
                           : swo_send_channel(sink, index, bytes.data, bytes.size, err);
    swo_buffer_free(&bytes);
    return status;
}

enum swo_status swo_rtt_drain(struct swo_rtt *rtt, const struct swo_sink *sink,
                              struct swo_error *err)
{
    struct rtt_block block;
    /* First, because the recorder moves both offsets as it answers. */
    if (rtt->ring->address)
        SWO_TRY(swo_ring_follow(rtt->ring, err));
    SWO_TRY(read_block(rtt, &block, err));
    bool known = rtt->ring->address;
    for (size_t i = 0; i < block.count; i++) {
        if (!block.up[i].size)
            continue;
        SWO_TRY(look_at_name(rtt, i, block.up[i].name, sink, err));
        SWO_TRY(drain_buffer(rtt, i, &block.up[i], sink, err));
    }
    return !known && rtt->ring->address ? swo_ring_follow(rtt->ring, err) : SWO_OK;
}
