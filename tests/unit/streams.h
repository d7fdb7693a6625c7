/* Streams for tests: an encoder written from the manual, and a collector of what comes out. */
#ifndef SWO_TESTS_STREAMS_H
#define SWO_TESTS_STREAMS_H

#include "unit.h"

#include "timeline/timeline.h"

struct packet_list {
    struct swo_packet *items;
    size_t count, capacity;
};

static inline void list_packet(struct packet_list *list, struct swo_packet packet)
{
    list->items = swo_grow(list->items, &list->capacity, list->count + 1, sizeof packet);
    list->items[list->count++] = packet;
}

static inline void collect_batch(void *list, const struct swo_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        struct swo_packet packet = batch->packets[i];
        packet.offset += (uint32_t)batch->offset;
        list_packet(list, packet);
    }
}

static const struct swo_timeline_options usual_options = {.prescaler = 1, .bias = 1};

/* Feeds pieces of random sizes up to `most`; 0 feeds it whole. */
static inline struct packet_list decode_in_pieces(const struct swo_buffer *stream, size_t most,
                                                  uint64_t seed)
{
    struct packet_list list = {0};
    struct swo_timeline *timeline = swo_timeline_create(&usual_options, collect_batch, &list);
    for (size_t at = 0, size; at < stream->size; at += size) {
        size = most ? 1 + next_random(&seed) % most : stream->size;
        size = SWO_MIN(size, stream->size - at);
        swo_timeline_feed(timeline, stream->data + at, size);
    }
    swo_timeline_finish(timeline);
    swo_timeline_destroy(timeline);
    return list;
}

static inline void emit(struct swo_buffer *out, unsigned header, uint32_t payload, unsigned size)
{
    *swo_buffer_extend(out, 1) = (uint8_t)header;
    for (unsigned i = 0; i < size; i++)
        *swo_buffer_extend(out, 1) = (uint8_t)(payload >> 8 * i);
}

static inline void emit_continued(struct swo_buffer *out, unsigned header, uint32_t value)
{
    emit(out, header, 0, 0);
    swo_put_number(out, value); /* LEB128 is the manual's continued payload */
}

/* Appends one well-formed packet and returns its kind and value. A `varied` stream uses every
 * header there is; otherwise it uses the few that one firmware would. */
static inline struct swo_packet emit_random(struct swo_buffer *out, uint64_t *seed, bool varied)
{
    uint64_t bits = next_random(seed);
    uint32_t value = (uint32_t)next_random(seed);
    unsigned code = varied ? 1 + (bits >> 8) % 3 : 1, size = code == 3 ? 4 : code;
    uint32_t sized = value & (UINT32_MAX >> (32 - 8 * size));
    unsigned id = varied ? (bits >> 16) % 32 : 0;
    switch (bits % (varied ? 12 : 7)) {
    case 0:
        emit(out, id << 3 | code, sized, size);
        return (struct swo_packet){.kind = SWO_STIMULUS, .value = sized};
    case 1:
        value = varied ? value : 0x08000000 + (value & 0xffe);
        emit(out, 0x17, value, 4);
        return (struct swo_packet){.kind = SWO_PC_SAMPLE, .value = value};
    case 2:
        emit(out, 0x05, value & 0x3f, 1);
        return (struct swo_packet){.kind = SWO_EVENT_COUNTER, .value = value & 0x3f};
    case 3:
        value = (varied ? value & 0x1ff : 15 + (value & 3)) | (uint32_t)(1 + (bits >> 8) % 3) << 12;
        emit(out, 0x0e, value, 2);
        return (struct swo_packet){.kind = SWO_EXCEPTION, .value = value};
    case 4:
    case 5:
    case 6:
        value >>= varied ? 4 + (bits >> 24) % 28 : 20;
        emit_continued(out, 0xc0 | (id & 3) << 4, value);
        return (struct swo_packet){.kind = SWO_LOCAL_TIMESTAMP, .value = value};
    case 7:
        emit(out, (1 + value % 6) << 4, 0, 0);
        return (struct swo_packet){.kind = SWO_LOCAL_TIMESTAMP, .value = 1 + value % 6};
    case 8:
        id = 8 + id % 16;
        emit(out, id << 3 | 4 | code, sized, size);
        return (struct swo_packet){.kind = id >= 16 ? SWO_DATA_VALUE
                                           : id % 2 ? SWO_DATA_ADDRESS
                                                    : SWO_DATA_PC,
                                   .value = sized};
    case 9:
        emit_continued(out, 0x94, value >> 4);
        return (struct swo_packet){.kind = SWO_GLOBAL_TIMESTAMP, .value = value >> 4};
    case 10:
        emit(out, 0x70, 0, 0);
        return (struct swo_packet){.kind = SWO_OVERFLOW};
    default:
        append_hex(out, value & 1 ? "00 00 00 00 00 80" : "00 00 00 00 00 00 00 80");
        return (struct swo_packet){.kind = SWO_SYNC};
    }
}

#endif
