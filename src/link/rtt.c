#include "link/rtt.h"

#include <stddef.h>
#include <string.h>

#include "base/alloc.h"
#include "base/bytes.h"
#include "link/find_block.h"

#define HEADER_SIZE 24
#define NAME_STEP 32
#define SIZE_LIMIT (16u << 20)
#define MODE_MASK 3
#define MODE_BLOCKING 2 /* the firmware waits for room, and drops nothing */

#define DESCRIPTOR_SIZE sizeof(struct swo_rtt_descriptor)

static const char corrupt_hint[] =
    "the firmware may have written over it, or keep it in cached memory; reset the target, and "
    "check that --elf is the build that it runs";

#define corrupt(rtt, err, format, ...)                                                   \
    swo_fail_hint(err, SWO_BAD_INPUT, "rtt_corrupt", corrupt_hint,                       \
                  "the RTT control block at 0x%08x is corrupt: " format, (rtt)->address, \
                  __VA_ARGS__)

static uint32_t descriptor_at(const struct swo_rtt *rtt, size_t index)
{
    return rtt->address + HEADER_SIZE + index * DESCRIPTOR_SIZE;
}

static enum swo_status check_buffer(const struct swo_rtt *rtt, size_t index,
                                    const struct swo_rtt_descriptor *up, struct swo_error *err)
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

/* Firmware that starts afresh sets the offset to 0. */
static void look_for_other_reader(struct swo_rtt *rtt)
{
    for (size_t i = 0; i < rtt->up_count; i++) {
        const struct swo_rtt_channel *channel = &rtt->channels[i];
        uint32_t offset = rtt->buffers[i].read_offset;
        rtt->has_other_reader |=
            channel->declared && !channel->is_recorders && offset && offset != channel->read_offset;
    }
}

/* One request, as long as the numbers of buffers stay as they were. */
enum swo_status swo_rtt_check(struct swo_rtt *rtt, struct swo_error *err)
{
    uint32_t words[(HEADER_SIZE + sizeof rtt->buffers) / 4], *descriptors = words + HEADER_SIZE / 4;
    size_t known = rtt->up_count + rtt->down_count;
    rtt->up_count = rtt->down_count = 0;
    SWO_TRY(swo_link_read_words(rtt->link, rtt->address, words,
                                (HEADER_SIZE + known * DESCRIPTOR_SIZE) / 4, err));
    uint8_t id[sizeof SWO_RTT_ID + 1];
    for (size_t i = 0; i < sizeof id / 4; i++)
        swo_put_little_endian(id + 4 * i, 4, words[i]);
    rtt->present = memcmp(id, SWO_RTT_ID, sizeof SWO_RTT_ID) == 0;
    if (!rtt->present)
        return SWO_OK;
    uint32_t up = words[4], down = words[5];
    if (!up || up > SWO_RTT_BUFFER_LIMIT || down > SWO_RTT_BUFFER_LIMIT)
        return corrupt(rtt, err, "it claims %u up and %u down buffers", up, down);
    if (up + down > known)
        SWO_TRY(swo_link_read_words(rtt->link, descriptor_at(rtt, 0), descriptors,
                                    (up + down) * DESCRIPTOR_SIZE / 4, err));
    memcpy(rtt->buffers, descriptors, (up + down) * DESCRIPTOR_SIZE);
    for (size_t i = 0; i < up; i++)
        SWO_TRY(check_buffer(rtt, i, &rtt->buffers[i], err));
    rtt->up_count = up;
    rtt->down_count = down;
    look_for_other_reader(rtt);
    return SWO_OK;
}

static bool is_declared(const struct swo_rtt *rtt, size_t index)
{
    const struct swo_rtt_channel *channel = &rtt->channels[index];
    return channel->declared && channel->name_address == rtt->buffers[index].name;
}

static bool holds_bytes_for_us(const struct swo_rtt *rtt, size_t index)
{
    const struct swo_rtt_descriptor *up = &rtt->buffers[index];
    return up->size && up->read_offset != up->write_offset &&
           (!rtt->channels[index].is_recorders || (rtt->ring && rtt->ring->attached));
}

bool swo_rtt_has_news(const struct swo_rtt *rtt)
{
    for (size_t i = 0; i < rtt->up_count; i++)
        if (holds_bytes_for_us(rtt, i) || (rtt->buffers[i].size && !is_declared(rtt, i)))
            return true;
    return false;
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
static enum swo_status look_at_name(struct swo_rtt *rtt, size_t index, const struct swo_sink *sink,
                                    struct swo_error *err)
{
    uint32_t name = rtt->buffers[index].name;
    struct swo_stream_identity stream = {.id = SWO_STREAM_CHANNEL + index,
                                         .carrier = SWO_CARRIER_RTT};
    if (name)
        SWO_TRY(read_name(rtt, name, stream.name, sizeof stream.name, err));
    bool is_recorders = name % 4 == 0 && strcmp(stream.name, SWO_RING_ID) == 0;
    rtt->channels[index] = (struct swo_rtt_channel){.declared = true,
                                                    .name_address = name,
                                                    .stream = stream,
                                                    .is_recorders = is_recorders,
                                                    .read_offset = rtt->buffers[index].read_offset};
    if (!is_recorders)
        return swo_stream_declare(&stream, sink, err);
    if (!rtt->ring)
        return SWO_OK;
    rtt->ring->address = name;
    return swo_ring_follow(rtt->ring, err);
}

static uint32_t read_offset_at(const struct swo_rtt *rtt, size_t index)
{
    return descriptor_at(rtt, index) + offsetof(struct swo_rtt_descriptor, read_offset);
}

static enum swo_status free_buffer(struct swo_rtt *rtt, size_t index, struct swo_error *err)
{
    struct swo_rtt_descriptor *up = &rtt->buffers[index];
    SWO_TRY(swo_link_write32(rtt->link, read_offset_at(rtt, index), up->write_offset, err));
    rtt->channels[index].read_offset = up->read_offset = up->write_offset;
    return SWO_OK;
}

/* Firmware drops a write that does not fit, and leaves no sign. So a buffer counts as full when it
 * has no room for the longest of its lines or frames, taken as 1/16 to 1/4 of its size. */
static bool is_full(const struct swo_rtt_descriptor *up, uint32_t write_offset,
                    const struct swo_buffer *bytes)
{
    size_t longest = up->size / 16;
    for (size_t i = 0, start = 0; i < bytes->size; i++) {
        longest = SWO_MAX(longest, i + 1 - start);
        if (bytes->data[i] == '\n' || !bytes->data[i])
            start = i + 1;
    }
    uint32_t room = (up->read_offset + up->size - write_offset - 1) % up->size;
    return (up->flags & MODE_MASK) != MODE_BLOCKING && room < SWO_MIN(longest, up->size / 4);
}

static enum swo_status read_buffer(struct swo_rtt *rtt, size_t index, struct swo_buffer *out,
                                   struct swo_error *err)
{
    const struct swo_rtt_descriptor *up = &rtt->buffers[index];
    for (uint32_t at = up->read_offset, part; at != up->write_offset; at = (at + part) % up->size) {
        bool readable;
        part = (up->write_offset > at ? up->write_offset : up->size) - at;
        SWO_TRY(swo_try_read(rtt->link, up->data + at, swo_buffer_extend(out, part), part,
                             &readable, err));
        if (!readable)
            return corrupt(rtt, err, "up buffer %zu, at 0x%08x, cannot be read", index, up->data);
    }
    /* If the firmware started afresh meanwhile, these bytes may be of either run, and our offset
     * would make the whole buffer seem full. */
    uint32_t now[2]; /* the write offset, and the read offset */
    SWO_TRY(swo_link_read_words(rtt->link, read_offset_at(rtt, index) - 4, now, 2, err));
    bool afresh = !now[1] && (up->read_offset || now[0] < up->write_offset);
    rtt->channels[index].was_full = !afresh && is_full(up, now[0], out);
    if (!afresh)
        return free_buffer(rtt, index, err);
    swo_buffer_clear(out);
    return SWO_OK;
}

static enum swo_status take_buffer(struct swo_rtt *rtt, size_t index, const struct swo_sink *sink,
                                   struct swo_error *err)
{
    struct swo_buffer bytes = {0};
    enum swo_status status = read_buffer(rtt, index, &bytes, err);
    if (status == SWO_OK)
        status = rtt->channels[index].is_recorders
                     ? swo_ring_send(rtt->ring, bytes.data, bytes.size, sink, err)
                     : swo_send_channel(sink, index, bytes.data, bytes.size, err);
    swo_buffer_free(&bytes);
    return status;
}

enum swo_status swo_rtt_take(struct swo_rtt *rtt, const struct swo_sink *sink,
                             struct swo_error *err)
{
    for (size_t i = 0; i < rtt->up_count; i++) {
        if (rtt->buffers[i].size && !is_declared(rtt, i))
            SWO_TRY(look_at_name(rtt, i, sink, err));
        rtt->channels[i].was_full = false;
        if (holds_bytes_for_us(rtt, i))
            SWO_TRY(take_buffer(rtt, i, sink, err));
    }
    return SWO_OK;
}

uint32_t swo_rtt_write_offset_address(const struct swo_rtt *rtt, size_t index)
{
    return descriptor_at(rtt, index) + offsetof(struct swo_rtt_descriptor, write_offset);
}

enum swo_status swo_rtt_skip(struct swo_rtt *rtt, struct swo_error *err)
{
    for (size_t i = 0; i < rtt->up_count; i++)
        if (holds_bytes_for_us(rtt, i))
            SWO_TRY(free_buffer(rtt, i, err));
    return SWO_OK;
}

const struct swo_rtt_descriptor *swo_rtt_down(const struct swo_rtt *rtt, size_t index)
{
    if (index >= rtt->down_count)
        return NULL;
    const struct swo_rtt_descriptor *down = &rtt->buffers[rtt->up_count + index];
    return down->size && check_buffer(rtt, index, down, NULL) == SWO_OK ? down : NULL;
}

enum swo_status swo_rtt_put(struct swo_rtt *rtt, size_t index, uint8_t byte, bool *put,
                            struct swo_error *err)
{
    *put = false;
    if (!swo_rtt_down(rtt, index))
        return SWO_OK;
    struct swo_rtt_descriptor *down = &rtt->buffers[rtt->up_count + index];
    uint32_t next = (down->write_offset + 1) % down->size;
    if (next == down->read_offset)
        return SWO_OK;
    SWO_TRY(swo_link_write_item(rtt->link, SWO_CORE_PORT, down->data + down->write_offset, 1, byte,
                                err));
    SWO_TRY(swo_link_write32(rtt->link,
                             descriptor_at(rtt, rtt->up_count + index) +
                                 offsetof(struct swo_rtt_descriptor, write_offset),
                             next, err));
    down->write_offset = next;
    *put = true;
    return SWO_OK;
}
