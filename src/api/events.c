/* Packets as public events. The public numbers never change, so that the inner ones may. */
#include "api/api.h"

static const swoscope_kind kinds[SWO_KIND_COUNT] = {
    [SWO_SYNC] = SWOSCOPE_SYNC,
    [SWO_OVERFLOW] = SWOSCOPE_OVERFLOW,
    [SWO_LOCAL_TIMESTAMP] = SWOSCOPE_LOCAL_TIMESTAMP,
    [SWO_GLOBAL_TIMESTAMP] = SWOSCOPE_GLOBAL_TIMESTAMP,
    [SWO_EXTENSION] = SWOSCOPE_EXTENSION,
    [SWO_STIMULUS] = SWOSCOPE_STIMULUS,
    [SWO_EVENT_COUNTER] = SWOSCOPE_EVENT_COUNTER,
    [SWO_EXCEPTION] = SWOSCOPE_EXCEPTION,
    [SWO_PC_SAMPLE] = SWOSCOPE_PC_SAMPLE,
    [SWO_DATA_PC] = SWOSCOPE_DATA_PC,
    [SWO_DATA_ADDRESS] = SWOSCOPE_DATA_ADDRESS,
    [SWO_DATA_VALUE] = SWOSCOPE_DATA_VALUE,
    [SWO_PMU_OVERFLOW] = SWOSCOPE_PMU_OVERFLOW,
    [SWO_UNDECODED] = SWOSCOPE_UNDECODED,
    [SWO_HOST_LOSS] = SWOSCOPE_HOST_LOSS,
    [SWO_BREAK] = SWOSCOPE_BREAK,
    [SWO_CHANNEL_DATA] = SWOSCOPE_CHANNEL_DATA,
};

const char *swoscope_kind_name(uint32_t kind)
{
    for (enum swo_kind inner = SWO_SYNC; kind && inner < SWO_KIND_COUNT; inner++)
        if (kinds[inner] == kind)
            return swo_kind_name(inner);
    return NULL;
}

static uint32_t flags_of(const struct swo_packet *packet)
{
    return (packet->flags & SWO_UNTIMED ? SWOSCOPE_UNTIMED : 0) |
           (packet->flags & SWO_APPROXIMATE ? SWOSCOPE_APPROXIMATE : 0) |
           (packet->flags & SWO_UNBOUNDED ? SWOSCOPE_UNBOUNDED : 0) |
           (packet->flags & SWO_WRITE ? SWOSCOPE_WRITE : 0) |
           (packet->flags & SWO_POLLED ? SWOSCOPE_POLLED : 0);
}

static swoscope_event event_of(const struct swo_batch *batch, const struct swo_packet *packet)
{
    swoscope_event event = {.cycle = packet->cycle,
                            .slack = packet->slack,
                            .offset = batch->offset + packet->offset,
                            .value = packet->value,
                            .kind = kinds[packet->kind],
                            .flags = flags_of(packet),
                            .id = packet->id,
                            .size = packet->size};
    if (packet->kind == SWO_EXCEPTION) {
        event.id = swo_exception_number(packet);
        event.value = swo_exception_action(packet);
    } else if (packet->kind == SWO_PC_SAMPLE && packet->size == 1) {
        event.flags |= packet->value == SWO_SAMPLE_ASLEEP ? SWOSCOPE_ASLEEP : SWOSCOPE_PROHIBITED;
        event.value = 0;
    } else if (packet->kind == SWO_GLOBAL_TIMESTAMP && packet->id == 2) {
        event.value |= (uint64_t)packet->size << 32;
        event.size = 0;
    } else if (packet->kind == SWO_BREAK || packet->kind == SWO_HOST_LOSS) {
        event.id = event.size = 0;
    }
    return event;
}

void swo_api_deliver(struct swo_api_listener *listener, const struct swo_batch *batch)
{
    for (size_t i = 0; i < batch->count && !listener->done; i++) {
        const struct swo_packet *packet = &batch->packets[i];
        listener->done = packet->cycle >= listener->window.to;
        if (listener->done || packet->cycle < listener->window.from || !kinds[packet->kind])
            continue;
        swoscope_event event = event_of(batch, packet);
        listener->done = !listener->take(listener->context, &event);
    }
}
