/* RTT and the recorder's ring, in a RAM that is the input, and that edits change between polls.
 * Whatever it holds, the host may write only the words that are the host's. */
#include "fuzz.h"
#include "link/find_block.h"
#include "link/rtt.h"

#define RAM 0x20000000u
#define RAM_SIZE 1024
#define POLLS 4

struct target {
    struct swo_link link;
    struct swo_buffer ram;
    struct swo_ring ring;
    struct swo_rtt rtt;
};

static enum swo_status read_ram(struct swo_link *link, struct swo_access access, uint8_t *data,
                                struct swo_error *err)
{
    const struct swo_buffer *ram = &((struct target *)link)->ram;
    uint64_t at = access.address - RAM, size = access.width * access.count;
    if (at + size > ram->size)
        return swo_fail(err, SWO_SYSTEM, "target_access", "no memory there");
    memcpy(data, ram->data + at, size);
    return SWO_OK;
}

static enum swo_status write_ram(struct swo_link *link, struct swo_access access,
                                 const uint8_t *data, struct swo_error *err)
{
    struct target *target = (struct target *)link;
    /* In SEGGER's layout, 24 bytes of header come before descriptors of 24. */
    uint32_t in_rtt = access.address - target->rtt.address;
    bool read_offset = in_rtt >= 24 && in_rtt < 24 + 24 * SWO_RTT_BUFFER_LIMIT && in_rtt % 24 == 16;
    require(access.width * access.count == 4);
    require(read_offset || access.address == target->ring.address + 36);
    SWO_TRY(read_ram(link, access, (uint8_t[4]){0}, err));
    memcpy(target->ram.data + (access.address - RAM), data, 4);
    return SWO_OK;
}

static enum swo_status poll_once(struct target *target, const struct swo_sink *sink, bool last,
                                 struct swo_error *err)
{
    if (target->rtt.address) {
        if (target->ring.address)
            SWO_TRY(swo_ring_follow(&target->ring, err));
        SWO_TRY(swo_rtt_check(&target->rtt, err));
        return swo_rtt_take(&target->rtt, sink, err);
    }
    SWO_TRY(swo_ring_follow(&target->ring, err));
    if (last && target->ring.present)
        return swo_ring_read_history(&target->ring, sink, &(uint64_t){0}, err);
    return swo_ring_drain(&target->ring, sink, err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct swo_link_ops operations = {.read = read_ram, .write = write_ram};
    struct target target = {.link = {.ops = &operations}};
    target.ring = (struct swo_ring){.link = &target.link, .channel = 24, .has_offset = size & 1};
    target.rtt = (struct swo_rtt){.link = &target.link, .ring = &target.ring};
    size_t image = SWO_MIN(size, RAM_SIZE);
    memset(swo_buffer_extend(&target.ram, RAM_SIZE), 0, RAM_SIZE);
    memcpy(target.ram.data, data, image);
    struct swo_fields edits = {data + image, size - image, false};

    require(swo_find_block(&target.link, SWO_RTT_ID, 0, &target.rtt.address, NULL) == SWO_OK);
    if (!target.rtt.address)
        require(swo_find_block(&target.link, SWO_RING_ID, 0, &target.ring.address, NULL) == SWO_OK);
    target.ring.source = target.rtt.address ? SWO_RING_RTT : SWO_RING_RAM;

    struct swo_chunk chunk = {0};
    struct swo_sink sink = chunk_sink(&chunk);
    struct swo_error err = {0};
    for (int poll = 1; poll <= POLLS; poll++) {
        if (!succeeded(poll_once(&target, &sink, poll == POLLS, &err), &err))
            break;
        take_edits(&edits, &target.ram);
    }
    succeeded(swo_ring_release(&target.ring, &err), &err);
    swo_chunk_free(&chunk);
    swo_buffer_free(&target.ram);
    return 0;
}
